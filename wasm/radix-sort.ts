// Sorts gathered buckets by key, equal keys in input order. A record is 32 key bits above the item's index, so
// comparing whole records is stable; records that tie on those bits are sorted again on the key's low word.
import { plan } from './buckets';
import {
  arrays,
  bitLength,
  DESK_DIGIT_COUNTS,
  deskOf,
  GATHERED,
  keyOf,
  MARKED,
  MAX_DIGIT_BITS,
  recordAt,
  SORTED,
  SPANS,
  STATES,
  startOf,
} from './layout';

const INSERTION_SORT_BYTES: u32 = 16 * 8;
export const BUCKETS_A_TASK: u32 = 256;

function insertionSort(from: usize, to: usize): void {
  for (let at = from + 8; at < to; at += 8) {
    const record = load<u64>(at);
    let hole = at;
    for (; hole > from && load<u64>(hole - 8) > record; hole -= 8) store<u64>(hole, load<u64>(hole - 8));
    store<u64>(hole, record);
  }
}

/** Orders all but short runs, most significant digit first. Each depth takes at least 5 of the 32 bits. */
function distribute(from: usize, to: usize, counts: usize, scratch: usize): void {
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
  for (let at = from, copy = scratch; at < to; at += 8, copy += 8) {
    store<u64>(copy, load<u64>(at));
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
  for (let at = scratch, end = at + (to - from); at < end; at += 8) {
    const word = counts + (((load<u32>(at, 4) - least) >> shift) << 2);
    const target = load<usize>(word);
    store<u64>(target, load<u64>(at));
    store<usize>(word, target + 8);
  }
  if (longest <= INSERTION_SORT_BYTES) return;
  for (let word = counts, start = from; word < countsEnd; word += 4) {
    const end = load<usize>(word);
    if (end - start > INSERTION_SORT_BYTES) distribute(start, end, countsEnd, scratch);
    start = end;
  }
}

function sortRecords(from: usize, to: usize, thread: u32): void {
  if (to - from > INSERTION_SORT_BYTES) {
    distribute(from, to, deskOf(thread) + DESK_DIGIT_COUNTS, arrays.scratch + thread * arrays.scratchBytesEach);
  }
  inline.always(insertionSort(from, to));
}

function sortTies(from: usize, to: usize, thread: u32): void {
  for (let start = from; start + 8 < to; ) {
    let end = start + 8;
    while (end < to && load<u32>(end, 4) === load<u32>(start, 4)) end += 8;
    if (end - start > 8) {
      for (let at = start; at < end; at += 8) store<u32>(at, u32(keyOf(load<u32>(at))), 4);
      sortRecords(start, end, thread);
    }
    start = end;
  }
}

/** For a gathered bucket. */
export function sortBucket(bucket: u32, thread: u32): void {
  store<u8>(bucket, GATHERED | SORTED, STATES);
  const from = recordAt(startOf(bucket));
  const to = recordAt(startOf(bucket + 1));
  if (to - from <= 8) return;
  sortRecords(from, to, thread);
  if (load<u8>(bucket, SPANS) > 32) sortTies(from, to, thread);
}

export function countSortTasks(): u32 {
  return (plan.bucketCount + BUCKETS_A_TASK - 1) / BUCKETS_A_TASK;
}

/** Once the marked buckets are gathered. */
export function sortMarked(task: u32, _slot: usize, thread: u32): void {
  for (
    let bucket = task * BUCKETS_A_TASK, end = min(bucket + BUCKETS_A_TASK, plan.bucketCount);
    bucket < end;
    bucket++
  ) {
    if (load<u8>(bucket, STATES) & MARKED) sortBucket(bucket, thread);
  }
}
