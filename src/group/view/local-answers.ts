// This rank's share of the answers in a round, from its own view. Segments come in curve order.
import type { CurveView } from '../../core/backend.js';
import { type Listing, NO_ITEMS } from './listing.js';
import type { Stretch } from './segments.js';

const NO_KEY = 2n ** 64n - 1n;

const isHeld = (segment: Stretch): boolean => segment.localEnd > segment.localStart;

/** The least and the greatest key in each segment. */
export async function localExtents(local: CurveView, segments: Stretch[]): Promise<BigUint64Array> {
  const ends = segments.filter(isHeld).flatMap((segment) => [segment.localStart, segment.localEnd - 1]);
  const keys = ends.length > 0 ? (await local.keysAt(Float64Array.from(ends))).keys : [];
  let next = 0;
  return BigUint64Array.from(
    segments.flatMap((segment) => (isHeld(segment) ? [keys[next++], keys[next++]] : [NO_KEY, 0n])),
  );
}

export function mergeExtents(left: BigUint64Array, right: BigUint64Array): BigUint64Array {
  return left.map((key, index) => {
    const isBetter = index % 2 === 0 ? right[index] < key : right[index] > key;
    return isBetter ? right[index] : key;
  });
}

/** `listItems` for a view that has none. */
async function listByQuestions(
  local: CurveView,
  stretches: number[],
  withLoads: boolean,
): Promise<Omit<Listing, 'ranks'>> {
  const curveIndices: number[] = [];
  for (let at = 0; at < stretches.length; at += 2)
    for (let curveIndex = stretches[at]; curveIndex < stretches[at + 1]; curveIndex++) curveIndices.push(curveIndex);
  // A view's answers may share a buffer, all of which a port would copy.
  const keys = (await local.keysAt(Float64Array.from(curveIndices))).keys.slice();
  const loads = new BigUint64Array(keys.length);
  if (!withLoads) return { keys, loads };
  await local.fetchPrefixes({ loads: [], curveIndices: stretches });
  curveIndices.forEach((curveIndex, item) => {
    loads[item] = (local.prefixAt(curveIndex + 1) as bigint) - (local.prefixAt(curveIndex) as bigint);
  });
  return { keys, loads };
}

/** This rank's items in some segments, with those that adjoin as one stretch. */
function stretchesOf(segments: Stretch[]): number[] {
  const stretches: number[] = [];
  for (const { localStart, localEnd } of segments.filter(isHeld)) {
    if (stretches.at(-1) === localStart) stretches[stretches.length - 1] = localEnd;
    else stretches.push(localStart, localEnd);
  }
  return stretches;
}

/** One listing for each batch of segments. A batch at a time stays in the cache. */
export async function localListings(
  local: CurveView,
  batches: Stretch[][],
  rank: number,
  withLoads: boolean,
): Promise<Listing[]> {
  const stretchesOfBatches = batches.map(stretchesOf);
  // So that a view that sorts lazily makes one pass over its items, and not one a batch.
  if (batches.length > 1) await local.fetchPrefixes({ loads: [], curveIndices: stretchesOfBatches.flat() });
  const listings: Listing[] = [];
  for (const stretches of stretchesOfBatches) {
    const { keys, loads } =
      stretches.length === 0
        ? NO_ITEMS
        : (local.listItems?.(stretches) ?? (await listByQuestions(local, stretches, withLoads)));
    listings.push({ keys, loads: withLoads ? loads : NO_ITEMS.loads, ranks: new Uint32Array(keys.length).fill(rank) });
  }
  return listings;
}
