// Owners in input order. Most items take their bucket's owner, which needs no sort and no scatter. The *exceptions*
// are the items that follow a range's start within its bucket.
import { plan } from './buckets';
import { mark } from './gather';
import { arrays, BUCKET_OWNERS, bucketIdsOfChunk, CHUNK_ITEMS, itemAt, lengthOfChunk, startOf } from './layout';

function startOfRange(starts: usize, range: u32, rangeCount: u32): u32 {
  return range < rangeCount ? <u32>load<f64>(starts + (range << 3)) : arrays.count;
}

/**
 * Gives each bucket the owner of its first curve index, and marks the buckets that have exceptions.
 * It replaces each range's f64 start with two u32: the curve indices at which its exceptions start and end.
 */
export function planOwners(starts: usize, owners: usize, rangeCount: u32): void {
  let bucket: u32 = 0;
  for (let range: u32 = 0, buckets = plan.bucketCount; range < rangeCount; range++) {
    const start = startOfRange(starts, range, rangeCount);
    const end = startOfRange(starts, range + 1, rangeCount);
    const owner = load<i32>(owners + (range << 2));
    store<u32>(starts + (range << 3), start);
    store<u32>(starts + (range << 3), min(startOf(bucket), end), 4);
    for (; bucket < buckets && startOf(bucket) < end; bucket++) store<i32>(bucket << 2, owner, BUCKET_OWNERS);
    if (startOf(bucket) > end) mark(bucket - 1);
  }
}

export function ownerOf(bucket: u32): i32 {
  return load<i32>(bucket << 2, BUCKET_OWNERS);
}

/** Writes the i32 owner of each item's bucket to the slot, in fours. */
export function lookUpOwners(chunk: u32, slot: usize, _thread: u32): void {
  for (let id = bucketIdsOfChunk(chunk), end = id + (lengthOfChunk(chunk) << 1); id < end; id += 8, slot += 16) {
    store<i32>(slot, ownerOf(load<u16>(id)));
    store<i32>(slot, ownerOf(load<u16>(id, 2)), 4);
    store<i32>(slot, ownerOf(load<u16>(id, 4)), 8);
    store<i32>(slot, ownerOf(load<u16>(id, 6)), 12);
  }
}

/** Writes the u32 items at a chunk of curve indices to the slot, with every bucket sorted. */
export function writeOrder(chunk: u32, slot: usize, _thread: u32): void {
  for (let index: u32 = 0, length = lengthOfChunk(chunk); index < length; index++) {
    store<u32>(slot + (index << 2), itemAt(chunk * CHUNK_ITEMS + index));
  }
}
