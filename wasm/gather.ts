// Brings together the items of the buckets that a question has marked, in one pass over all items. Any thread lists a
// chunk's items in a slot; the caller then places the lists in turn, which keeps each bucket in input order.
import { plan } from './buckets';
import { hilbertKeys } from './hilbert';
import {
  arrays,
  BUCKET_WORDS,
  bucketIdsOfChunk,
  CHUNK_ITEMS,
  DESK_KEYS,
  deskOf,
  GATHERED,
  keyOf,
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
  /** The LISTED buckets: how many, the first and the latest. */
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

/** Has the next pass over the items gather a bucket. */
function list(bucket: u32): void {
  const state = load<u8>(bucket, STATES);
  if (state & (GATHERED | LISTED)) return;
  store<u8>(bucket, state | LISTED, STATES);
  // Where its next record goes.
  store<u32>(bucket << 2, startOf(bucket), BUCKET_WORDS);
  if (marks.listed++ === 0) marks.firstListed = bucket;
  marks.lastListed = bucket;
}

/** Asks for a bucket to be gathered, and perhaps sorted. */
export function mark(bucket: u32): void {
  const state = load<u8>(bucket, STATES);
  if (state & (SORTED | MARKED)) return;
  store<u8>(bucket, state | MARKED, STATES);
  marks.buckets++;
  marks.items += startOf(bucket + 1) - startOf(bucket);
  list(bucket);
}

export function markAll(): void {
  for (let bucket: u32 = 0; bucket < plan.bucketCount; bucket++) mark(bucket);
}

/** Ends a round of marking. Buckets that were not sorted in it are left to the first look-up in them, if any. */
export function clearMarks(): void {
  const others = i8x16.splat(i8(~(MARKED | LISTED)));
  for (let bucket: u32 = 0, end = plan.bucketCount; bucket < end; bucket += 16) {
    const states = v128.load(bucket, STATES);
    const gathered = v128.and(i8x16.lt_s(states, i8x16.splat(0)), i8x16.splat(GATHERED));
    v128.store(bucket, v128.or(v128.and(states, others), gathered), STATES);
  }
  marks.buckets = marks.items = marks.listed = 0;
}

/** For buckets that have just been counted. */
export function resetStates(): void {
  memory.fill(STATES, 0, plan.bucketCount + 1);
  marks.buckets = marks.items = marks.listed = 0;
}

/** A bit for each of 16 items, set if its bucket is LISTED. */
function listedAmong16(id: usize): u64 {
  let states = i8x16.splat(0);
  states = v128.load8_lane(load<u16>(id), states, 0, STATES);
  states = v128.load8_lane(load<u16>(id, 2), states, 1, STATES);
  states = v128.load8_lane(load<u16>(id, 4), states, 2, STATES);
  states = v128.load8_lane(load<u16>(id, 6), states, 3, STATES);
  states = v128.load8_lane(load<u16>(id, 8), states, 4, STATES);
  states = v128.load8_lane(load<u16>(id, 10), states, 5, STATES);
  states = v128.load8_lane(load<u16>(id, 12), states, 6, STATES);
  states = v128.load8_lane(load<u16>(id, 14), states, 7, STATES);
  states = v128.load8_lane(load<u16>(id, 16), states, 8, STATES);
  states = v128.load8_lane(load<u16>(id, 18), states, 9, STATES);
  states = v128.load8_lane(load<u16>(id, 20), states, 10, STATES);
  states = v128.load8_lane(load<u16>(id, 22), states, 11, STATES);
  states = v128.load8_lane(load<u16>(id, 24), states, 12, STATES);
  states = v128.load8_lane(load<u16>(id, 26), states, 13, STATES);
  states = v128.load8_lane(load<u16>(id, 28), states, 14, STATES);
  states = v128.load8_lane(load<u16>(id, 30), states, 15, STATES);
  return u32(i8x16.bitmask(states));
}

/** Whether any of 64 items is in one of two buckets. */
function anyIn(id: usize, first: v128, second: v128): bool {
  let found = i16x8.splat(0);
  for (const end = id + 128; id < end; id += 16) {
    found = v128.or(found, v128.or(i16x8.eq(v128.load(id), first), i16x8.eq(v128.load(id), second)));
  }
  return v128.any_true(found);
}

/** Writes the u32 items of a chunk whose buckets are LISTED. Returns how many. */
function listItems(chunk: u32, items: usize): u32 {
  // A question about an end of the curve lists so few buckets that comparing is quicker than looking up.
  const areFew = marks.listed <= 2;
  const first = i16x8.splat(<i16>marks.firstListed);
  const last = i16x8.splat(<i16>marks.lastListed);
  let listed = items;
  let item = chunk * CHUNK_ITEMS;
  for (let id = bucketIdsOfChunk(chunk), end = item + lengthOfChunk(chunk); item < end; item += 64, id += 128) {
    if (areFew && !anyIn(id, first, last)) continue;
    let bits = inline.always(listedAmong16(id)) | (inline.always(listedAmong16(id + 32)) << 16);
    bits |= (inline.always(listedAmong16(id + 64)) << 32) | (inline.always(listedAmong16(id + 96)) << 48);
    const next = listed + (u32(popcnt(bits)) << 2);
    // Writing four at a time, wanted or not, leaves fewer branches to mispredict.
    do {
      store<u32>(listed, item + u32(ctz(bits)));
      bits &= bits - 1;
      store<u32>(listed, item + u32(ctz(bits)), 4);
      bits &= bits - 1;
      store<u32>(listed, item + u32(ctz(bits)), 8);
      bits &= bits - 1;
      store<u32>(listed, item + u32(ctz(bits)), 12);
      bits &= bits - 1;
      listed += 16;
    } while (bits);
    listed = next;
  }
  return u32(listed - items) >> 2;
}

/** Replaces some items' cells with their keys. No item is listed twice. */
function keyItems(items: usize, length: u32, thread: u32): void {
  const keys = deskOf(thread) + DESK_KEYS;
  for (let at: u32 = 0; at < length; at++) store<u64>(keys + (at << 3), keyOf(load<u32>(items + (at << 2))));
  hilbertKeys(keys, length, plan.dimensions, keys, thread, 0);
  for (let at: u32 = 0; at < length; at++) {
    store<u64>(arrays.keys + (load<u32>(items + (at << 2)) << 3), load<u64>(keys + (at << 3)));
  }
}

export function listMarked(chunk: u32, slot: usize, thread: u32): void {
  const items = slot + LIST_ITEMS;
  const length = listItems(chunk, items);
  if (plan.skippedLevels) keyItems(items, length, thread);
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
