// This rank's share of the answers in a round, from its own view. Segments come in curve order.
import type { CurveView, FoundKeys } from '../core/backend.js';
import { lastAtMost } from '../core/search.js';
import type { Listing } from './listing.js';
import type { Stretch } from './segments.js';

const NO_KEY = 2n ** 64n - 1n;

const isHeld = (segment: Stretch): boolean => segment.localEnd > segment.localStart;

/** The local curve index and prefix at which each of some keys starts. */
export async function localStarts(local: CurveView, keys: BigUint64Array): Promise<Omit<FoundKeys, 'runEnds'>> {
  if (keys.length === 0) return { runStarts: new Float64Array(), prefixes: keys };
  return local.findKeyStarts?.(keys) ?? local.findKeys(keys);
}

/** The prefix at each of some local curve indices. */
export async function localPrefixes(local: CurveView, curveIndices: number[]): Promise<bigint[]> {
  if (curveIndices.length === 0) return [];
  const known = await local.outline({ loads: [], curveIndices: curveIndices.flatMap((at) => [at, at]) });
  return curveIndices.map((at) => known.prefixes[lastAtMost(known.curveIndices, at)]);
}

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

function writeLoads(prefixes: BigUint64Array, from: number, count: number, loads: BigUint64Array, to: number): void {
  for (let item = 0; item < count; item++) loads[to + item] = prefixes[from + item + 1] - prefixes[from + item];
}

const countOf = (segments: Stretch[]): number =>
  segments.reduce((sum, segment) => sum + segment.localEnd - segment.localStart, 0);

/** One listing for each batch of segments, each in buffers of its own. The view is asked once for all. */
export async function localListings(
  local: CurveView,
  batches: Stretch[][],
  rank: number,
  withLoads: boolean,
): Promise<Listing[]> {
  const held = batches.flat().filter(isHeld);
  const curveIndices = new Float64Array(countOf(held));
  let next = 0;
  for (const segment of held) for (let at = segment.localStart; at < segment.localEnd; at++) curveIndices[next++] = at;
  const keys = next > 0 ? (await local.keysAt(curveIndices)).keys : new BigUint64Array();
  const request = { loads: [], curveIndices: held.flatMap((segment) => [segment.localStart, segment.localEnd]) };
  const known = withLoads && next > 0 ? await local.outline(request) : undefined;

  let first = 0;
  return batches.map((segments) => {
    const count = countOf(segments);
    const loads = new BigUint64Array(withLoads ? count : 0);
    let item = 0;
    for (const { localStart, localEnd } of segments) {
      if (known)
        writeLoads(known.prefixes, lastAtMost(known.curveIndices, localStart), localEnd - localStart, loads, item);
      item += localEnd - localStart;
    }
    first += count;
    return { keys: keys.slice(first - count, first), loads, ranks: new Uint32Array(count).fill(rank) };
  });
}
