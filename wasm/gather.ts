// Brings together the items of the buckets that a question has marked, in one pass over all items. Any thread lists a
// chunk's items in a slot; the caller then places the lists in turn, which keeps each bucket in input order.
import { plan } from './buckets';
import {
  arrays,
  BUCKET_WORDS,
  bucketIdsOfChunk,
  CHUNK_ITEMS,
  GATHERED,
  LISTED,
  lengthOfChunk,
  MARKED,
  MARKS,
  recordAt,
  SORTED,
  SPANS,
  STATES,
  startOf,
} from './layout';

// A list in a slot.
const LIST_LENGTH: usize = 0;
const LIST_RECORDS: usize = 64;
const LIST_BUCKETS: usize = LIST_RECORDS + CHUNK_ITEMS * 8;
const LIST_ITEMS: usize = LIST_BUCKETS + CHUNK_ITEMS * 4;

/** What has been marked since `clearMarks`. */
@unmanaged
class Marks {
  buckets: u32;
  items: u32;
  /** Of those buckets, the ones that are still to be gathered: how many, the first and the latest. */
  listed: u32;
  firstListed: u32;
  lastListed: u32;
}

const marks = changetype<Marks>(MARKS);

export function markedBuckets(): u32 {
  return marks.buckets;
}

export function markedItems(): u32 {
  return marks.items;
}

export function listedBuckets(): u32 {
  return marks.listed;
}

/** Asks for a bucket to be gathered, and perhaps sorted. */
export function mark(bucket: u32): void {
  const state = load<u8>(bucket, STATES);
  if (state & (SORTED | MARKED)) return;
  store<u8>(bucket, state | MARKED | (state & GATHERED ? 0 : LISTED), STATES);
  marks.buckets++;
  marks.items += startOf(bucket + 1) - startOf(bucket);
  if (state & GATHERED) return;
  // Where its next record goes.
  store<u32>(bucket << 2, startOf(bucket), BUCKET_WORDS);
  if (marks.listed++ === 0) marks.firstListed = bucket;
  marks.lastListed = bucket;
}

export function markAll(): void {
  for (let bucket: u32 = 0; bucket < plan.bucketCount; bucket++) mark(bucket);
}

/** Ends a round of marking. Buckets that were not sorted in it are left to the first look-up in them, if any. */
export function clearMarks(): void {
  const marked = i8x16.splat(MARKED);
  const others = i8x16.splat(~(MARKED | LISTED));
  for (let bucket: u32 = 0, end = plan.bucketCount; bucket < end; bucket += 16) {
    const states = v128.load(bucket, STATES);
    const gathered = v128.and(i8x16.eq(v128.and(states, marked), marked), i8x16.splat(GATHERED));
    v128.store(bucket, v128.or(v128.and(states, others), gathered), STATES);
  }
  marks.buckets = marks.items = marks.listed = 0;
}

function listIfMarked(listed: usize, item: u32, id: usize, ahead: u32): usize {
  store<u32>(listed, item + ahead);
  return listed + (load<u8>(load<u16>(id + 2 * ahead), STATES) & LISTED);
}

/** Writes the u32 items of a chunk whose buckets are LISTED, with no branch to mispredict. Returns how many. */
function listItems(chunk: u32, items: usize): u32 {
  let listed = items;
  let item = chunk * CHUNK_ITEMS;
  let id = bucketIdsOfChunk(chunk);
  const end = item + lengthOfChunk(chunk);
  if (marks.listed <= 2) {
    // A question about an end of the curve lists so few buckets that vectors can pass over most items.
    const first = i16x8.splat(<i16>marks.firstListed);
    const last = i16x8.splat(<i16>marks.lastListed);
    for (; item + 8 <= end; item += 8, id += 16) {
      if (!v128.any_true(v128.or(i16x8.eq(v128.load(id), first), i16x8.eq(v128.load(id), last)))) continue;
      for (let ahead: u32 = 0; ahead < 8; ahead++) listed = listIfMarked(listed, item, id, ahead);
    }
  }
  for (; item + 4 <= end; item += 4, id += 8) {
    listed = inline.always(listIfMarked(listed, item, id, 0));
    listed = inline.always(listIfMarked(listed, item, id, 1));
    listed = inline.always(listIfMarked(listed, item, id, 2));
    listed = inline.always(listIfMarked(listed, item, id, 3));
  }
  for (; item < end; item++, id += 2) listed = inline.always(listIfMarked(listed, item, id, 0));
  return u32(listed - items) >> 2;
}

export function listMarked(chunk: u32, slot: usize, _thread: u32): void {
  const items = slot + LIST_ITEMS;
  const length = listItems(chunk, items);
  const keys = arrays.keys;
  const bucketIds = arrays.bucketIds;
  for (let at: u32 = 0; at < length; at++) {
    const item = load<u32>(items + (at << 2));
    const key = load<u64>(keys + (item << 3));
    const bucket = <u32>load<u16>(bucketIds + (item << 1));
    const varyingBits = key << (64 - load<u8>(bucket, SPANS));
    store<u64>(slot + (at << 3), ((varyingBits >> 32) << 32) | item, LIST_RECORDS);
    store<u32>(slot + (at << 2), bucket << 2, LIST_BUCKETS);
  }
  store<u32>(slot, length, LIST_LENGTH);
}

export function placeListed(slot: usize): void {
  const records = recordAt(0);
  for (let at: u32 = 0, length = load<u32>(slot, LIST_LENGTH); at < length; at++) {
    const word = load<u32>(slot + (at << 2), LIST_BUCKETS);
    const curveIndex = load<u32>(word, BUCKET_WORDS);
    store<u32>(word, curveIndex + 1, BUCKET_WORDS);
    store<u64>(records + (curveIndex << 3), load<u64>(slot + (at << 3), LIST_RECORDS));
  }
}
