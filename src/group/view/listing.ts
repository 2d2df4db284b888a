// Items spelled out one by one, which happens only near the cuts.

import { mergeIntervals, spellOut } from '../../core/intervals.js';
import { turnIfDue } from '../../core/task.js';
import type { CurveView } from '../../core/view.js';
import { wordsOf } from '../../core/words.js';

/** Some items in curve order, as they travel. */
export interface ItemList {
  keys: BigUint64Array;
  /** Empty where all loads are equal. */
  loads: BigUint64Array;
  /** The rank that holds each; in a list of ties, how many items each has. */
  tags: Uint32Array;
}

export const NO_ITEMS: ItemList = { keys: new BigUint64Array(), loads: new BigUint64Array(), tags: new Uint32Array() };

/** `listItems` for a view that has none. */
async function listByLookUps(
  view: CurveView,
  intervals: number[],
  withLoads: boolean,
): Promise<Omit<ItemList, 'tags'>> {
  const curveIndices = spellOut(intervals);
  // A view's answers may share a buffer, all of which a port would copy.
  const keys = (await view.keysAt(curveIndices)).keys.slice();
  if (!withLoads) return { keys, loads: NO_ITEMS.loads };
  await view.fetchPrefixes({ loads: [], curveIndices: intervals });
  const prefixAt = (curveIndex: number): bigint => view.prefixAt(curveIndex) as bigint;
  return { keys, loads: keys.map((_, item) => prefixAt(curveIndices[item] + 1) - prefixAt(curveIndices[item])) };
}

/**
 * A rank's own listings. A batch at a time stays in the cache.
 * @param batches each a flat list of rising intervals of its curve indices, without their ends
 * @param tag what every item gets: the rank, or a count of 1 for `joinTies`
 */
export async function listOwn(local: CurveView, batches: number[][], tag: number, withLoads: boolean) {
  // So that a view that sorts lazily makes one pass over its items, and not one a batch.
  if (batches.length > 1) await local.fetchPrefixes({ loads: [], curveIndices: batches.flat() });
  const listings: ItemList[] = [];
  for (const batch of batches) {
    await turnIfDue();
    const intervals = mergeIntervals(batch);
    const { keys, loads } =
      intervals.length === 0
        ? NO_ITEMS
        : await (local.listItems?.(intervals) ?? listByLookUps(local, intervals, withLoads));
    listings.push({ keys, loads: withLoads ? loads : NO_ITEMS.loads, tags: new Uint32Array(keys.length).fill(tag) });
  }
  return listings;
}

/** Where the items of two sorted lists go in their merge. It has no branch, since every other one would be mispredicted. */
function interleave(left: Uint32Array, right: Uint32Array, leftTargets: Uint32Array, rightTargets: Uint32Array): void {
  let inLeft = 0;
  let inRight = 0;
  while (inLeft < leftTargets.length && inRight < rightTargets.length) {
    const leftHigh = left[2 * inLeft + 1];
    const rightHigh = right[2 * inRight + 1];
    const takesLeft =
      Number(leftHigh < rightHigh) | (Number(leftHigh === rightHigh) & Number(left[2 * inLeft] <= right[2 * inRight]));
    leftTargets[inLeft] = inLeft + inRight;
    rightTargets[inRight] = inLeft + inRight;
    inLeft += takesLeft;
    inRight += 1 - takesLeft;
  }
  countOn(leftTargets, inLeft, inRight);
  countOn(rightTargets, inRight, inLeft);
}

function countOn(targets: Uint32Array, first: number, othersBefore: number): void {
  for (let item = first; item < targets.length; item++) targets[item] = item + othersBefore;
}

function scatter(from: ItemList, targets: Uint32Array, to: ItemList): void {
  const hasLoads = from.loads.length > 0;
  for (let item = 0; item < targets.length; item++) {
    const target = targets[item];
    to.keys[target] = from.keys[item];
    to.tags[target] = from.tags[item];
    if (hasLoads) to.loads[target] = from.loads[item];
  }
}

/** Merges by key; of equal keys, `left`'s come first. */
export function mergeListings(left: ItemList, right: ItemList): ItemList {
  if (left.keys.length === 0 || right.keys.length === 0) return left.keys.length === 0 ? right : left;
  const length = left.keys.length + right.keys.length;
  const merged = {
    keys: new BigUint64Array(length),
    loads: new BigUint64Array(left.loads.length + right.loads.length),
    tags: new Uint32Array(length),
  };
  const [leftTargets, rightTargets] = [new Uint32Array(left.keys.length), new Uint32Array(right.keys.length)];
  interleave(wordsOf(left.keys), wordsOf(right.keys), leftTargets, rightTargets);
  scatter(left, leftTargets, merged);
  scatter(right, rightTargets, merged);
  return merged;
}

/** One entry for each key, with the sums of the loads and the counts of those that have it. It overwrites the list. */
export function joinTies({ keys, loads, tags: counts }: ItemList): ItemList {
  const words = wordsOf(keys);
  let last = -1;
  for (let at = 0; at < keys.length; at++) {
    const isTied = at > 0 && words[2 * at] === words[2 * last] && words[2 * at + 1] === words[2 * last + 1];
    if (!isTied) keys[++last] = keys[at];
    counts[last] = isTied ? counts[last] + counts[at] : counts[at];
    if (loads.length > 0) loads[last] = isTied ? loads[last] + loads[at] : loads[at];
  }
  return { keys: keys.slice(0, last + 1), loads: loads.slice(0, last + 1), tags: counts.slice(0, last + 1) };
}

/** A segment's ties, once they have arrived: the curve index after each, and the prefix unless all loads are equal. */
export interface ListedTies {
  ends: number[];
  prefixes: BigUint64Array;
}

/** Takes the ties from `first` on that hold the items from `start` to `end`, as `takeListed` does. */
export function takeTies(list: ItemList, first: number, start: number, end: number, prefix: bigint): ListedTies {
  const ends: number[] = [];
  for (let done = start; done < end; ends.push(done)) done += list.tags[first + ends.length];
  return { ends, prefixes: takeListed(list, first, ends.length, prefix).ends.subarray(first, first + ends.length) };
}

/** A segment's items, once they have arrived: those from `first` on in arrays that a batch of segments shares. */
export interface ListedItems {
  first: number;
  keys: BigUint64Array;
  /** The prefix after each item; empty where all loads are equal. */
  ends: BigUint64Array;
  endWords: Uint32Array;
  ranks: Uint32Array;
}

/** Takes `count` items of a listing, whose loads it overwrites with prefixes. */
export function takeListed(
  { keys, loads, tags: ranks }: ItemList,
  first: number,
  count: number,
  prefix: bigint,
): ListedItems {
  if (loads.length > 0) {
    loads[first] += prefix;
    for (let item = first + 1; item < first + count; item++) loads[item] += loads[item - 1];
  }
  return { first, keys, ends: loads, endWords: wordsOf(loads), ranks };
}

/** How many of the first `count` items a rank holds. */
export function countHeld({ first, ranks }: ListedItems, count: number, rank: number): number {
  let held = 0;
  for (let item = first; item < first + count; item++) held += Number(ranks[item] === rank);
  return held;
}
