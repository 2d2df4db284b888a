// Owners in input order. Most items take their bucket's owner, which needs no sort and no scatter. The *exceptions*
// are the items that follow a range's start within its bucket.
import { plan } from './buckets';
import { mark } from './gather';
import { arrays, BUCKET_OWNERS, bucketIdsOfChunk, CHUNK_ITEMS, itemAt, lengthOfChunk, startOf } from './layout';

// The ranges: f64 curve indices at which they start, and i32 owners.
let starts: usize = 0;
let owners: usize = 0;
let rangeCount: u32 = 0;

// Where `listExceptions` has got to.
let nextRange: u32 = 0;
let nextBucket: u32 = 0;
let curveIndex: u32 = 0;
let stretchEnd: u32 = 0;

function startOfRange(range: u32): u32 {
  return range < rangeCount ? <u32>load<f64>(starts + (range << 3)) : arrays.count;
}

/** Gives each bucket the owner of its first curve index, and marks the buckets that have exceptions. */
export function planOwners(rangeStarts: usize, rangeOwners: usize, length: u32): void {
  starts = rangeStarts;
  owners = rangeOwners;
  rangeCount = length;
  nextRange = nextBucket = curveIndex = stretchEnd = 0;
  let bucket: u32 = 0;
  for (let range: u32 = 0, buckets = plan.bucketCount; range < length; range++) {
    const end = startOfRange(range + 1);
    const owner = load<i32>(owners + (range << 2));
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

/**
 * Writes the next exceptions' u32 items and i32 owners, a chunk at most, once the marked buckets are sorted.
 * Returns how many; 0 when there are no more.
 */
export function listExceptions(items: usize, itemOwners: usize): u32 {
  let length: u32 = 0;
  while (length < CHUNK_ITEMS) {
    if (curveIndex < stretchEnd) {
      store<u32>(items + (length << 2), itemAt(curveIndex++));
      store<i32>(itemOwners + (length++ << 2), load<i32>(owners + ((nextRange - 1) << 2)));
    } else if (nextRange < rangeCount) {
      curveIndex = startOfRange(nextRange++);
      while (startOf(nextBucket) < curveIndex) nextBucket++;
      stretchEnd = min(startOf(nextBucket), startOfRange(nextRange));
    } else {
      break;
    }
  }
  return length;
}

/** Writes the u32 items at a chunk of curve indices to the slot, with every bucket sorted. */
export function writeOrder(chunk: u32, slot: usize, _thread: u32): void {
  for (let index: u32 = 0, length = lengthOfChunk(chunk); index < length; index++) {
    store<u32>(slot + (index << 2), itemAt(chunk * CHUNK_ITEMS + index));
  }
}
