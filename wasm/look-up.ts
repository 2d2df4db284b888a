// From curve indices to keys and back. Each look-up takes `length` rising questions, and is two kernels: the first
// marks the buckets that must be sorted, and the second writes f64 run starts, f64 run ends, and u64 keys or prefixes.
import { bucketOfKey } from './buckets';
import { mark } from './gather';
import { itemAt, keyOf, loadOf, prefixOf, SPANS, startOf } from './layout';
import { bucketOfCurveIndex } from './scan';

/** The first curve index in the sorted [from, to) whose key is above `key`, or equal too if `orEqual`. */
export function firstAbove(from: u32, to: u32, key: u64, orEqual: bool): u32 {
  while (from < to) {
    const middle = (from + to) >> 1;
    const other = keyOf(itemAt(middle));
    if (other > key || (orEqual && other === key)) to = middle;
    else from = middle + 1;
  }
  return from;
}

/** Replaces each f64 curve index with a u32 curve index and its u32 bucket. */
export function markCurveIndices(questions: usize, length: u32): void {
  for (let at = questions, end = at + (length << 3), bucket: u32 = 0, bucketEnd: u32 = 0; at < end; at += 8) {
    const curveIndex = <u32>load<f64>(at);
    if (curveIndex >= bucketEnd) {
      bucket = bucketOfCurveIndex(curveIndex);
      bucketEnd = startOf(bucket + 1);
      mark(bucket);
    }
    store<u32>(at, curveIndex);
    store<u32>(at, bucket, 4);
  }
}

export function keysAt(questions: usize, length: u32, runStarts: usize, runEnds: usize, keys: usize): void {
  for (let at: usize = 0; at < length << 3; at += 8) {
    const curveIndex = load<u32>(questions + at);
    const bucket = load<u32>(questions + at, 4);
    const first = startOf(bucket);
    const last = startOf(bucket + 1) - 1;
    const key = keyOf(itemAt(curveIndex));
    const sharedBefore = curveIndex > first && keyOf(itemAt(curveIndex - 1)) === key;
    const sharedAfter = curveIndex < last && keyOf(itemAt(curveIndex + 1)) === key;
    store<f64>(runStarts + at, sharedBefore ? firstAbove(first, curveIndex, key, true) : curveIndex);
    store<f64>(runEnds + at, sharedAfter ? firstAbove(curveIndex, last + 1, key, false) : curveIndex + 1);
    store<u64>(keys + at, key);
  }
}

/** No item of a bucket comes before its least possible key, so without the run's end that key needs no sort. */
function needsSort(key: u64, bucket: u32, withEnds: bool): bool {
  return withEnds || ctz(key) < load<u8>(bucket, SPANS);
}

export function markKeys(questions: usize, length: u32, withEnds: bool): void {
  for (let at = questions, end = at + (length << 3); at < end; at += 8) {
    const bucket = bucketOfKey(load<u64>(at));
    if (needsSort(load<u64>(at), bucket, withEnds)) mark(bucket);
  }
}

/** Without `withEnds` it writes no run ends. */
export function findKeys(
  questions: usize,
  length: u32,
  runStarts: usize,
  runEnds: usize,
  prefixes: usize,
  withEnds: bool,
): void {
  let curveIndex: u32 = 0;
  let prefix: u64 = 0;
  for (let at: usize = 0; at < length << 3; at += 8) {
    const key = load<u64>(questions + at);
    const bucket = bucketOfKey(key);
    if (curveIndex < startOf(bucket)) {
      curveIndex = startOf(bucket);
      prefix = prefixOf(bucket);
    }
    if (needsSort(key, bucket, withEnds)) {
      const runStart = firstAbove(curveIndex, startOf(bucket + 1), key, true);
      for (; curveIndex < runStart; curveIndex++) prefix += loadOf(itemAt(curveIndex));
    }
    store<f64>(runStarts + at, curveIndex);
    store<u64>(prefixes + at, prefix);
    if (withEnds) store<f64>(runEnds + at, firstAbove(curveIndex, startOf(bucket + 1), key, false));
  }
}

/** Writes the u64 keys and loads of sorted items. Both lie scattered, and a loop this plain lets the misses overlap. */
export function listStretch(from: u32, to: u32, keys: usize, loads: usize): void {
  for (let curveIndex = from; curveIndex < to; curveIndex++, keys += 8, loads += 8) {
    store<u64>(keys, keyOf(itemAt(curveIndex)));
    store<u64>(loads, loadOf(itemAt(curveIndex)));
  }
}
