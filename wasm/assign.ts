// Owners in input order. Most items take their bucket's owner, which needs no sort and no scatter.
import { bucketCount } from './buckets';
import { BUCKET_WORDS, bucketIds, itemAt, startOf } from './layout';
import { mark, sortMarked } from './radix-sort';

/**
 * Gives each bucket the owner of its first curve index, and sorts those with a range start inside. It replaces each f64
 * start with the end of that bucket, or leaves it if it lies between buckets: the caller owes owners up to there.
 */
export function bucketOwners(starts: usize, owners: usize, length: u32): void {
  const firstBuckets = owners + (length << 2);
  let bucket: u32 = 0;
  for (let range: u32 = 0; range < length; range++) {
    const start = <u32>load<f64>(starts + (range << 3));
    while (startOf(bucket) < start) bucket++;
    if (startOf(bucket) > start) mark(bucket - 1);
    store<f64>(starts + (range << 3), startOf(bucket));
    store<u32>(firstBuckets + (range << 2), bucket);
  }
  sortMarked();
  bucket = bucketCount;
  for (let range = length; range-- > 0; ) {
    const owner = load<i32>(owners + (range << 2));
    const first = load<u32>(firstBuckets + (range << 2));
    while (bucket > first) store<i32>(--bucket << 2, owner, BUCKET_WORDS);
  }
}

export function lookUpOwners(first: u32, length: u32, owners: usize): void {
  for (let id = bucketIds + (first << 1), end = id + (length << 1); id < end; id += 2, owners += 4) {
    store<i32>(owners, load<i32>(u32(load<u16>(id)) << 2, BUCKET_WORDS));
  }
}

/** With every bucket sorted. */
export function writeOrder(first: u32, length: u32, order: usize): void {
  for (let index: u32 = 0; index < length; index++) store<u32>(order + (index << 2), itemAt(first + index));
}
