// From curve indices to keys and back. Each kernel takes `length` rising questions, and puts three arrays of as many
// 8-byte answers after them: f64 run starts, f64 run ends, and u64 keys or prefixes.
import { bucketCount, bucketOfKey } from './buckets';
import { itemAt, keyOf, loadOf, prefixOf, SPANS, startOf } from './layout';
import { mark, sortMarked } from './radix-sort';
import { bucketOfCurveIndex } from './scan';
import { greatestKey, leastKey } from './survey';

/** The first curve index in the sorted [from, to) whose key is above `key`, or equal too if `orEqual`. */
function firstAbove(from: u32, to: u32, key: u64, orEqual: bool): u32 {
  while (from < to) {
    const middle = (from + to) >> 1;
    const other = keyOf(itemAt(middle));
    if (other > key || (orEqual && other === key)) to = middle;
    else from = middle + 1;
  }
  return from;
}

function answer(question: usize, length: u32, runStart: u32, runEnd: u32, value: u64): void {
  store<f64>(question + length * 8, runStart);
  store<f64>(question + length * 16, runEnd);
  store<u64>(question + length * 24, value);
}

export function keysAt(questions: usize, length: u32): void {
  const end = questions + (length << 3);
  for (let at = questions, bucket: u32 = 0, bucketEnd: u32 = 0; at < end; at += 8) {
    const curveIndex = <u32>load<f64>(at);
    if (curveIndex >= bucketEnd) {
      bucket = bucketOfCurveIndex(curveIndex);
      bucketEnd = startOf(bucket + 1);
      mark(bucket);
    }
    store<u32>(at, curveIndex);
    store<u32>(at, bucket, 4);
  }
  sortMarked();
  for (let at = questions; at < end; at += 8) {
    const curveIndex = load<u32>(at);
    const first = startOf(load<u32>(at, 4));
    const last = startOf(load<u32>(at, 4) + 1) - 1;
    const key = keyOf(itemAt(curveIndex));
    const sharedBefore = curveIndex > first && keyOf(itemAt(curveIndex - 1)) === key;
    const sharedAfter = curveIndex < last && keyOf(itemAt(curveIndex + 1)) === key;
    const runStart = sharedBefore ? firstAbove(first, curveIndex, key, true) : curveIndex;
    const runEnd = sharedAfter ? firstAbove(curveIndex, last + 1, key, false) : curveIndex + 1;
    answer(at, length, runStart, runEnd, key);
  }
}

function startsBucket(key: u64, bucket: u32): bool {
  return ctz(key) >= load<u8>(bucket, SPANS);
}

/** Without `withEnds` the run ends mean nothing, and a key that starts a bucket needs no sort. */
export function findKeys(questions: usize, length: u32, withEnds: bool): void {
  const end = questions + (length << 3);
  for (let at = questions; at < end; at += 8) {
    const key = load<u64>(at);
    if (key < leastKey || key > greatestKey) continue;
    const bucket = bucketOfKey(key);
    if (withEnds || !startsBucket(key, bucket)) mark(bucket);
  }
  sortMarked();
  let curveIndex: u32 = 0;
  let prefix: u64 = 0;
  for (let at = questions; at < end; at += 8) {
    const key = load<u64>(at);
    if (key < leastKey || key > greatestKey) {
      const edge = key < leastKey ? 0 : bucketCount;
      answer(at, length, startOf(edge), startOf(edge), prefixOf(edge));
      continue;
    }
    const bucket = bucketOfKey(key);
    if (curveIndex < startOf(bucket)) {
      curveIndex = startOf(bucket);
      prefix = prefixOf(bucket);
    }
    if (!withEnds && startsBucket(key, bucket)) {
      answer(at, length, curveIndex, curveIndex, prefix);
      continue;
    }
    const runStart = firstAbove(curveIndex, startOf(bucket + 1), key, true);
    for (; curveIndex < runStart; curveIndex++) prefix += loadOf(itemAt(curveIndex));
    answer(at, length, runStart, firstAbove(runStart, startOf(bucket + 1), key, false), prefix);
  }
}
