// Single look-ups among the gathered buckets, each of which is sorted and summed by the first look-up in it.
// A sorted record no longer needs its 32 key bits. Each pair of records uses that room for one 64-bit prefix: the one
// after the pair.
import { plan } from './buckets';
import { mark } from './gather';
import {
  FOUND_END,
  FOUND_START,
  GATHERED,
  itemAt,
  loadOf,
  MARKED,
  prefixOf,
  recordAt,
  SORTED,
  STATES,
  startOf,
  WEIGHED,
} from './layout';
import { BUCKETS_A_TASK, sortBucket } from './radix-sort';
import { bucketOfCurveIndex } from './scan';

/** Turns f64 intervals into u64 ones that hold every integer whose nearest double they held. */
function toIntegers(intervals: usize): void {
  for (let at = intervals, from = 0.0; from < Infinity; at += 16) {
    from = load<f64>(at);
    const low = <u64>ceil(from);
    const high = <u64>load<f64>(at, 8);
    store<u64>(at, from < Infinity ? low - (low >> 53) : u64.MAX_VALUE);
    store<u64>(at, high + min(high >> 53, ~high), 8);
  }
}

/**
 * Marks the buckets that some f64 intervals touch. They are disjoint [from, to] pairs in rising order, and the last is at
 * infinity, so that no loop need check for the end of the list.
 */
export function markIntervals(byLoad: usize, byCurveIndex: usize): void {
  toIntegers(byLoad);
  toIntegers(byCurveIndex);
  for (let bucket: u32 = 0, buckets = plan.bucketCount; bucket < buckets; bucket++) {
    const end = u64(startOf(bucket + 1));
    if (load<u64>(byCurveIndex) < end && startOf(bucket) < end) {
      while (load<u64>(byCurveIndex, 8) < startOf(bucket)) byCurveIndex += 16;
      if (load<u64>(byCurveIndex) < end) mark(bucket);
    }
    const after = prefixOf(bucket + 1);
    if (load<u64>(byLoad) <= after && prefixOf(bucket) < after) {
      while (load<u64>(byLoad, 8) < prefixOf(bucket)) byLoad += 16;
      if (load<u64>(byLoad) <= after) mark(bucket);
    }
  }
}

/** False if the bucket is not gathered. */
export function weigh(bucket: u32, thread: u32): bool {
  const state = load<u8>(bucket, STATES);
  if (state & WEIGHED) return true;
  if (!(state & GATHERED)) return false;
  if (!(state & SORTED)) sortBucket(bucket, thread);
  store<u8>(bucket, GATHERED | SORTED | WEIGHED, STATES);
  let prefix = prefixOf(bucket);
  for (let curveIndex = startOf(bucket), end = startOf(bucket + 1); curveIndex + 1 < end; curveIndex += 2) {
    prefix += loadOf(itemAt(curveIndex)) + loadOf(itemAt(curveIndex + 1));
    store<u32>(recordAt(curveIndex), u32(prefix), 4);
    store<u32>(recordAt(curveIndex), u32(prefix >> 32), 12);
  }
  return true;
}

/** Does at once, on any thread, what the first look-up in each marked bucket would do. */
export function weighMarked(task: u32, _slot: usize, thread: u32): void {
  const first = task * BUCKETS_A_TASK;
  for (let bucket = first, end = min(first + BUCKETS_A_TASK, plan.bucketCount); bucket < end; bucket++) {
    if (!(load<u8>(bucket, STATES) & MARKED)) continue;
    sortBucket(bucket, thread);
    weigh(bucket, thread);
  }
}

/** The prefix after that many pairs of a weighed bucket's items. */
function prefixAfter(bucket: u32, pairs: u32): u64 {
  if (pairs === 0) return prefixOf(bucket);
  const pair = recordAt(startOf(bucket) + 2 * pairs - 2);
  return (u64(load<u32>(pair, 12)) << 32) | load<u32>(pair, 4);
}

/** With few items a part, one look-up after another lands in the same bucket. */
let recentBucket: u32 = 0;

function bucketCovering(offset: u64): u32 {
  let bucket = recentBucket;
  if (bucket < plan.bucketCount && prefixOf(bucket) <= offset && offset < prefixOf(bucket + 1)) return bucket;
  bucket = 0;
  for (let size = plan.bucketCount; size > 1; size -= size >> 1) {
    bucket += (size >> 1) & -u32(prefixOf(bucket + (size >> 1)) <= offset);
  }
  recentBucket = bucket;
  return bucket;
}

/** The curve index of the item that covers a load under the total, or -1 if it is not at hand. See FOUND_START. */
export function findItem(offset: u64): i32 {
  const bucket = bucketCovering(offset);
  if (!weigh(bucket, 0)) return -1;
  let pairs: u32 = 0;
  for (let size = ((startOf(bucket + 1) - startOf(bucket)) >> 1) + 1; size > 1; size -= size >> 1) {
    pairs += (size >> 1) & -u32(prefixAfter(bucket, pairs + (size >> 1)) <= offset);
  }
  let curveIndex = startOf(bucket) + 2 * pairs;
  let start = prefixAfter(bucket, pairs);
  let end = start + loadOf(itemAt(curveIndex));
  if (end <= offset) {
    start = end;
    end += loadOf(itemAt(++curveIndex));
  }
  store<u64>(FOUND_START, start);
  store<u64>(FOUND_END, end);
  return curveIndex;
}

/** Puts the prefix at a curve index up to `count` at FOUND_START, or returns false if it is not at hand. */
export function findPrefix(curveIndex: u32): bool {
  const bucket = bucketOfCurveIndex(curveIndex);
  const depth = curveIndex - startOf(bucket);
  if (depth > 0 && !weigh(bucket, 0)) return false;
  store<u64>(FOUND_START, prefixAfter(bucket, depth >> 1) + (depth & 1 ? loadOf(itemAt(curveIndex - 1)) : 0));
  return true;
}

/** Replaces f64 curve indices with about their f64 prefixes, taking the items of a bucket to weigh the same. */
export function estimatePrefixes(curveIndices: usize, length: u32): void {
  for (let at = curveIndices, end = at + (length << 3); at < end; at += 8) {
    const curveIndex = <u32>load<f64>(at);
    const bucket = bucketOfCurveIndex(curveIndex);
    const depth = curveIndex - startOf(bucket);
    const share = depth > 0 ? f64(depth) / f64(startOf(bucket + 1) - startOf(bucket)) : 0;
    store<f64>(at, f64(prefixOf(bucket)) + share * f64(prefixOf(bucket + 1) - prefixOf(bucket)));
  }
}
