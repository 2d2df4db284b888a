import { CurvecutError } from './errors.js';
import { formatCount } from './format-number.js';

/** The CPU backend's working memory for this many items fits WebAssembly's 4 GiB. A group takes this many a rank. */
export const MAX_ITEMS = 120_000_000;
export const MAX_PARTS = 2 ** 21;
/** Rebalancing holds several trees, at 3 kB a part in all, and Node's heap is 4 GiB by default. */
export const MAX_REBALANCED_BOXES = 2 ** 20;
export const MAX_PLAN_RANGES = 2 ** 24;
/** In a plan whose regions are written as polygons. Each takes a few kilobytes of the file. */
export const MAX_OUTLINED_RANGES = 2 ** 16;
/** The most planes above a leaf of a `boxes` plan. Each level costs a pass over the items. */
export const MAX_TREE_DEPTH = 128;
/** In one call, over all parts. They take 15 bytes each on the way, and 7 in the end. */
export const MAX_GHOSTS = 100_000_000;
/** In periods: what a ghost's shift of 8 bits holds. */
export const MAX_GHOST_SHIFT = 127;
/** The periodic images of the parts' boxes that one search for ghosts weighs, at 36 bytes each. */
export const MAX_ZONE_IMAGES = 16_000_000;
export const MAX_RING_POINTS = 2 ** 24;
export const MAX_RING_MEMBERS = 2 ** 20;
/** Every two ranks share a MessageChannel. */
export const MAX_PORT_RANKS = 512;
/** MPI counts in 32-bit integers. */
export const MAX_MPI_MESSAGE_BYTES = 2 ** 31 - 1;
/** On one rank: the most entries that a Map holds. */
export const MAX_DIRECTORY_RECORDS = 2 ** 24;
/** In a column that names sets, owners or rows, for the same reason. */
export const MAX_LABELS = 2 ** 24;
/** In characters: a row of a text file, or one value in GeoJSON. */
export const MAX_LINE_LENGTH = 2 ** 24;
/** Lists and objects inside each other, in any JSON that is read. */
export const MAX_JSON_DEPTH = 256;

export function checkLimit(what: string, count: number, limit: number): void {
  if (count <= limit) return;
  const [got, most] = [count, limit].map(formatCount);
  throw new CurvecutError('LIMIT_EXCEEDED', `too many ${what}: got ${got}, and the limit is ${most}`);
}
