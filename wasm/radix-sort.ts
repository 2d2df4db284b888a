// Sorts the marked buckets by key, equal keys in input order. A record is 32 key bits above the item's index, so
// comparing whole records is stable; records that tie on those bits are sorted again on the key's low word.
import { bitLength, bucketCount } from './buckets';
import {
  BUCKET_WORDS,
  bucketIds,
  CHUNK_ITEMS,
  count,
  DIGIT_COUNTS,
  GATHERED,
  keyOf,
  LISTED,
  MARKED,
  MAX_DIGIT_BITS,
  records,
  SORTED,
  SPANS,
  STAGE,
  STATES,
  scratch,
  startOf,
} from './layout';

const INSERTION_SORT_BYTES: u32 = 16 * 8;

let isGatherDue = false;
let isSortDue = false;

/** Asks for a bucket to be sorted by the next `sortMarked`, or only gathered by the next `gatherMarked`. */
export function mark(bucket: u32): void {
  const state = load<u8>(bucket, STATES);
  if (state & SORTED) return;
  store<u8>(bucket, state | MARKED | (state & GATHERED ? 0 : LISTED), STATES);
  store<u32>(bucket << 2, startOf(bucket), BUCKET_WORDS);
  isGatherDue = isGatherDue || !(state & GATHERED);
  isSortDue = true;
}

export function markAll(): void {
  for (let bucket: u32 = 0; bucket < bucketCount; bucket++) inline.always(mark(bucket));
}

function insertionSort(from: usize, to: usize): void {
  for (let at = from + 8; at < to; at += 8) {
    const record = load<u64>(at);
    let hole = at;
    for (; hole > from && load<u64>(hole - 8) > record; hole -= 8) store<u64>(hole, load<u64>(hole - 8));
    store<u64>(hole, record);
  }
}

/** Orders all but short runs, most significant digit first. Each depth takes at least 5 of the 32 bits. */
function distribute(from: usize, to: usize, counts: usize): void {
  let least = u32.MAX_VALUE;
  let greatest: u32 = 0;
  for (let at = from; at < to; at += 8) {
    least = min(least, load<u32>(at, 4));
    greatest = max(greatest, load<u32>(at, 4));
  }
  if (least === greatest) return;
  const rangeBits = bitLength(greatest - least);
  const shift = rangeBits - min(rangeBits, min(MAX_DIGIT_BITS, bitLength((to - from) >> 3)));
  const countsEnd = counts + ((((greatest - least) >> shift) + 1) << 2);

  for (let word = counts; word < countsEnd; word += 4) store<u32>(word, 0);
  for (let at = from; at < to; at += 8) {
    const word = counts + (((load<u32>(at, 4) - least) >> shift) << 2);
    store<u32>(word, load<u32>(word) + 8);
  }
  let longest: u32 = 0;
  for (let word = counts, next = from; word < countsEnd; word += 4) {
    const bytes = load<u32>(word);
    store<usize>(word, next);
    next += bytes;
    longest = max(longest, bytes);
  }
  memory.copy(scratch, from, to - from);
  for (let at = scratch, end = at + (to - from); at < end; at += 8) {
    const word = counts + (((load<u32>(at, 4) - least) >> shift) << 2);
    const target = load<usize>(word);
    store<u64>(target, load<u64>(at));
    store<usize>(word, target + 8);
  }
  if (longest <= INSERTION_SORT_BYTES) return;
  for (let word = counts, start = from; word < countsEnd; word += 4) {
    const end = load<usize>(word);
    if (end - start > INSERTION_SORT_BYTES) distribute(start, end, countsEnd);
    start = end;
  }
}

function sortRecords(from: usize, to: usize): void {
  if (to - from > INSERTION_SORT_BYTES) distribute(from, to, DIGIT_COUNTS);
  inline.always(insertionSort(from, to));
}

function sortTies(from: usize, to: usize): void {
  for (let start = from; start + 8 < to; ) {
    let end = start + 8;
    while (end < to && load<u32>(end, 4) === load<u32>(start, 4)) end += 8;
    if (end - start > 8) {
      for (let at = start; at < end; at += 8) store<u32>(at, u32(keyOf(load<u32>(at))), 4);
      sortRecords(start, end);
    }
    start = end;
  }
}

/** Lists the items of [first, end) whose buckets are LISTED, with no branch to mispredict. Returns the list's end. */
function listMarked(first: u32, end: u32): usize {
  let listed = STAGE;
  for (let item = first, id = bucketIds + (first << 1); item < end; item++, id += 2) {
    store<u32>(listed, item);
    listed += load<u8>(load<u16>(id), STATES) & LISTED;
  }
  return listed;
}

/** One pass over all items, which puts those of LISTED buckets in place in input order. */
function gatherListed(): void {
  for (let first: u32 = 0; first < count; first += CHUNK_ITEMS) {
    for (let at = STAGE, end = listMarked(first, min(first + CHUNK_ITEMS, count)); at < end; at += 4) {
      const item = load<u32>(at);
      const bucket = <u32>load<u16>(bucketIds + (item << 1));
      const curveIndex = load<u32>(bucket << 2, BUCKET_WORDS);
      store<u32>(bucket << 2, curveIndex + 1, BUCKET_WORDS);
      const varyingBits = keyOf(item) << (64 - load<u8>(bucket, SPANS));
      store<u64>(records + (curveIndex << 3), ((varyingBits >> 32) << 32) | item);
    }
  }
}

/** For a GATHERED bucket. */
export function sortBucket(bucket: u32): void {
  store<u8>(bucket, GATHERED | SORTED, STATES);
  const from = records + (startOf(bucket) << 3);
  const to = records + (startOf(bucket + 1) << 3);
  if (to - from <= 8) return;
  sortRecords(from, to);
  if (load<u8>(bucket, SPANS) > 32) sortTies(from, to);
}

function finishMarked(sorts: bool): void {
  if (isGatherDue) gatherListed();
  for (let bucket: u32 = 0, end = isSortDue ? bucketCount : 0; bucket < end; bucket++) {
    if (!(load<u8>(bucket, STATES) & MARKED)) continue;
    if (sorts) inline.always(sortBucket(bucket));
    else store<u8>(bucket, GATHERED, STATES);
  }
  isGatherDue = isSortDue = false;
}

export function sortMarked(): void {
  finishMarked(true);
}

/** Leaves each bucket's sort to the first look-up in it, if there is one. */
export function gatherMarked(): void {
  finishMarked(false);
}
