// Answers what a box's bins are too coarse for. One pass gathers the items of the few bins that are wanted, and every
// later question looks only at those. A bin's *cursor* is 0 until then, and afterwards the end of its records.
import { axisOf, binOfKey, binsOfChunk, boxAt, firstBinOf, lastBinOf, tables } from './box-bins';
import { orderAcross } from './cells';
import { arrays, CHUNK_ITEMS, lengthOfChunk, loadOf } from './layout';
import { points } from './points';

@unmanaged
class Record {
  /** First, so that it is at the record's address. */
  cell: u64;
  item: u32;
  bin: u32;
}

const RECORD_BYTES: usize = 16;

// A list in a slot, after its u32 length.
const LIST_RECORDS: usize = 64;
const LIST_ITEMS: usize = LIST_RECORDS + CHUNK_ITEMS * RECORD_BYTES;

function prefixAt(bin: u32): v128 {
  return v128.load(tables.prefixes + (bin << 4));
}

function countIn(bin: u32): u32 {
  return load<u32>(tables.prefixes + (bin << 4), 16) - load<u32>(tables.prefixes + (bin << 4));
}

function cursorOf(bin: u32): usize {
  return load<usize>(tables.cursors + (bin << 2));
}

function firstRecordOf(bin: u32): usize {
  return cursorOf(bin) - countIn(bin) * RECORD_BYTES;
}

/** The nearest bin before or after another that has items, as far as `limit`; or that other if there is none. */
function nearestFilled(bin: u32, limit: u32): u32 {
  const step = limit < bin ? -1 : 1;
  for (let next = bin; next !== limit; ) {
    next += step;
    if (countIn(next) > 0) return next;
  }
  return bin;
}

/** How many items the bins of a box's keys hold that are not yet gathered. */
export function countUngathered(index: u32, low: u64, high: u64): u32 {
  let count: u32 = 0;
  for (let bin = binOfKey(boxAt(index), low), last = binOfKey(boxAt(index), high); bin <= last; bin++) {
    if (cursorOf(bin) === 0) count += countIn(bin);
  }
  return count;
}

/**
 * Wants the bins of a box's keys, and the nearest with items on each side, which an outline will need. It gives them
 * room for records from `free` on, and returns where that ends.
 * @param withEnds whether those on the sides may be the box's first and last, which can hold most of its items
 */
export function wantKeys(index: u32, low: u64, high: u64, withEnds: bool, free: usize): usize {
  const box = boxAt(index);
  const first = binOfKey(box, low);
  const last = binOfKey(box, high);
  const from = nearestFilled(first, min(first, firstBinOf(box) + u32(!withEnds)));
  const to = nearestFilled(last, max<i32>(last, lastBinOf(box) - u32(!withEnds)));
  for (let bin = from; bin <= to; bin++) {
    if (cursorOf(bin) !== 0 || countIn(bin) === 0) continue;
    store<u8>(tables.wanted + bin, 128);
    store<usize>(tables.cursors + (bin << 2), free);
    free += countIn(bin) * RECORD_BYTES;
  }
  return free;
}

/** A bit for each of eight items, set if its bin is wanted. */
function wantedAmong8(wanted: usize, at: usize): u32 {
  let flags = i8x16.splat(0);
  flags = v128.load8_lane(wanted + load<u32>(at), flags, 0);
  flags = v128.load8_lane(wanted + load<u32>(at, 4), flags, 1);
  flags = v128.load8_lane(wanted + load<u32>(at, 8), flags, 2);
  flags = v128.load8_lane(wanted + load<u32>(at, 12), flags, 3);
  flags = v128.load8_lane(wanted + load<u32>(at, 16), flags, 4);
  flags = v128.load8_lane(wanted + load<u32>(at, 20), flags, 5);
  flags = v128.load8_lane(wanted + load<u32>(at, 24), flags, 6);
  flags = v128.load8_lane(wanted + load<u32>(at, 28), flags, 7);
  return i8x16.bitmask(flags);
}

/** Lists a chunk's items in the wanted bins. */
export function listWanted(chunk: u32, slot: usize, _thread: u32): void {
  const wanted = tables.wanted;
  let next = slot + LIST_ITEMS;
  for (let at = binsOfChunk(chunk), end = at + (lengthOfChunk(chunk) << 2); at < end; at += 32) {
    for (let bits = inline.always(wantedAmong8(wanted, at)); bits; bits &= bits - 1) {
      const place = at + (ctz(bits) << 2);
      store<usize>(next, place);
      next += usize(place < end) << 2;
    }
  }
  const length = (next - slot - LIST_ITEMS) >> 2;
  store<u32>(slot, length);
  for (let index: u32 = 0; index < length; index++) {
    const at = load<usize>(slot + (index << 2), LIST_ITEMS);
    const record = changetype<Record>(slot + LIST_RECORDS + index * RECORD_BYTES);
    record.item = (at - arrays.records) >> 2;
    record.bin = load<u32>(at);
    record.cell = load<u64>(arrays.keys + (record.item << 3));
  }
}

export function placeWanted(slot: usize): void {
  for (let at = slot + LIST_RECORDS, end = at + load<u32>(slot) * RECORD_BYTES; at < end; at += RECORD_BYTES) {
    const cursor = tables.cursors + (changetype<Record>(at).bin << 2);
    const target = load<usize>(cursor);
    v128.store(target, v128.load(at));
    store<usize>(cursor, target + RECORD_BYTES);
  }
}

export function clearWanted(): void {
  memory.fill(tables.wanted, 0, tables.binCount);
}

/** Writes the u64 count and load before each of a box's bins but the first. */
export function tallyBins(index: u32, tallies: usize): void {
  const first = firstBinOf(boxAt(index));
  const before = prefixAt(first);
  for (let bin = first + 1, last = lastBinOf(boxAt(index)); bin <= last; bin++, tallies += 16) {
    v128.store(tallies, i64x2.sub(prefixAt(bin), before));
  }
}

/**
 * The same for the marks of a `Ruler`. The bins from `low` to `high` are gathered, and all marks lie in them or just after.
 * @param isTie whether the marks are indices among the items with the key `low`
 */
export function tallyGathered(
  index: u32,
  low: u64,
  high: u64,
  isTie: bool,
  first: u64,
  shift: u32,
  marks: u32,
  tallies: usize,
): void {
  const box = boxAt(index);
  const axis = axisOf(box);
  const dimensions = points.dimensions;
  const ones = i64x2.splat(1);
  memory.fill(tallies, 0, marks << 4);
  for (let bin = binOfKey(box, low), last = binOfKey(box, high); bin <= last; bin++) {
    for (let at = firstRecordOf(bin), end = cursorOf(bin); at < end; at += RECORD_BYTES) {
      const record = changetype<Record>(at);
      const key = inline.always(orderAcross(load<u64>(at), axis, dimensions));
      if (key > high) continue;
      const offset = <i64>((isTie ? <u64>record.item : key) - first);
      const mark = key < low || offset < 0 ? 0 : (offset >> shift) + 1;
      if (mark >= <i64>marks) continue;
      const entry = tallies + ((<usize>mark) << 4);
      v128.store(entry, i64x2.add(v128.load(entry), i64x2.replace_lane(ones, 1, loadOf(record.item))));
    }
  }
  let sum = i64x2.sub(prefixAt(binOfKey(box, low)), prefixAt(firstBinOf(box)));
  for (const end = tallies + (marks << 4); tallies < end; tallies += 16) {
    sum = i64x2.add(sum, v128.load(tallies));
    v128.store(tallies, sum);
  }
}

/** Writes the four u64 of `Outlines`, once `wantKeys` has had its bins gathered with the ends. */
export function outlineGathered(index: u32, low: u64, high: u64, outline: usize): void {
  const box = boxAt(index);
  const axis = axisOf(box);
  const dimensions = points.dimensions;
  let previous: u64 = 0;
  let least: u64 = 0;
  let greatest: u64 = 0;
  let next: u64 = 0;
  const last = nearestFilled(binOfKey(box, high), lastBinOf(box));
  for (let bin = nearestFilled(binOfKey(box, low), firstBinOf(box)); bin <= last; bin++) {
    for (let at = firstRecordOf(bin), end = cursorOf(bin); at < end; at += RECORD_BYTES) {
      const key = inline.always(orderAcross(load<u64>(at), axis, dimensions));
      previous = max(previous, select<u64>(key + 1, 0, key < low));
      next = max(next, select<u64>(~key, 0, key > high));
      if (key - low > high - low) continue;
      least = max(least, ~key);
      greatest = max(greatest, key + 1);
    }
  }
  store<u64>(outline, previous);
  store<u64>(outline, least, 8);
  store<u64>(outline, greatest, 16);
  store<u64>(outline, next, 24);
}
