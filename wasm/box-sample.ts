// The sample on which `boxes` chooses its splits. It is a list for each axis, sorted along that axis, and the items of a
// box are the same stretch of every list. src/spatial/boxes/sample.ts drives these kernels, on one thread.
import { bitLength, STAGE } from './layout';

/** A list holds all that a pass over it needs, so that it reads memory in order. */
@unmanaged
class Entry {
  /** On the list's axis. */
  cell: i32;
  /** 1 over the distance within which a plane may cut the item's edges. */
  slope: f32;
  load: f32;
  item: u32;
}

export const ENTRY_BYTES: usize = 16;
const DIGIT_BITS: u32 = 11;

export let axes: u32 = 0;
/** Three i32 an item. */
let cells: usize = 0;
let lists: usize = 0;
let listBytes: usize = 0;
/** u8 by item, while a box is parted. */
let sides: usize = 0;

export function entryAt(axis: u32, index: u32): usize {
  return lists + axis * listBytes + index * ENTRY_BYTES;
}

export function loadAt(entry: usize): f64 {
  return changetype<Entry>(entry).load;
}

/** Takes f32 spacings and loads. `listRoom` holds a list for each axis and a spare one. They are still to be sorted. */
export function listSample(
  count: u32,
  dimensions: u32,
  itemCells: usize,
  spacings: usize,
  loads: usize,
  listRoom: usize,
  sideRoom: usize,
): void {
  axes = dimensions;
  cells = itemCells;
  lists = listRoom;
  listBytes = count * ENTRY_BYTES;
  sides = sideRoom;
  for (let item: u32 = 0; item < count; item++) {
    const slope = <f32>1 / (load<f32>(spacings + (item << 2)) + 0.5);
    for (let axis: u32 = 0; axis < dimensions; axis++) {
      const entry = changetype<Entry>(entryAt(axis, item));
      entry.cell = load<i32>(itemCells + ((3 * item + axis) << 2));
      entry.slope = slope;
      entry.load = load<f32>(loads + (item << 2));
      entry.item = item;
    }
  }
}

/** One stable pass of a radix sort. It reads the next entry before it writes the present one; see box-bins.ts. */
function sortByDigit(from: usize, bytes: usize, to: usize, shift: u32, bits: u32): void {
  const mask: u32 = (1 << bits) - 1;
  const end = from + bytes;
  memory.fill(STAGE, 0, 4 << bits);
  for (let at = from, word = wordOf(at, shift, mask); at < end; at += ENTRY_BYTES) {
    const next = wordOf(at + ENTRY_BYTES, shift, mask);
    store<usize>(word, load<usize>(word, STAGE) + ENTRY_BYTES, STAGE);
    word = next;
  }
  for (let word: u32 = 0, next = to; word <= mask << 2; word += 4) {
    const size = load<usize>(word, STAGE);
    store<usize>(word, next, STAGE);
    next += size;
  }
  for (let at = from, word = wordOf(at, shift, mask), target = load<usize>(word, STAGE); at < end; at += ENTRY_BYTES) {
    const entry = v128.load(at);
    const next = wordOf(at + ENTRY_BYTES, shift, mask);
    store<usize>(word, target + ENTRY_BYTES, STAGE);
    const nextTarget = load<usize>(next, STAGE);
    v128.store(target, entry);
    word = next;
    target = nextTarget;
  }
}

/** The offset of the counter of an entry's digit. */
function wordOf(entry: usize, shift: u32, mask: u32): usize {
  return ((load<u32>(entry) >> shift) & mask) << 2;
}

/** Sorts a stretch of every list. */
export function sortSample(from: u32, to: u32, cellBits: u32): void {
  const bytes = (to - from) * ENTRY_BYTES;
  const bits = min(DIGIT_BITS, max(4, bitLength(to - from)));
  for (let axis: u32 = 0; axis < axes; axis++) {
    const list = entryAt(axis, from);
    const spare = entryAt(axes, 0);
    let source = list;
    for (let shift: u32 = 0; shift < cellBits; shift += bits) {
      const target = source === list ? spare : list;
      sortByDigit(source, bytes, target, shift, bits);
      source = target;
    }
    if (source === spare) memory.copy(list, spare, bytes);
  }
}

/** The first index of a sorted stretch whose cell is over `cell`. */
function firstOver(axis: u32, from: u32, to: u32, cell: i32): u32 {
  while (from < to) {
    const middle = (from + to) >> 1;
    if (load<i32>(entryAt(axis, middle)) > cell) to = middle;
    else from = middle + 1;
  }
  return from;
}

function markSide(axis: u32, from: u32, to: u32, side: u8): void {
  const marks = sides;
  for (let at = entryAt(axis, from), end = entryAt(axis, to); at < end; at += ENTRY_BYTES) {
    store<u8>(marks + changetype<Entry>(at).item, side);
  }
}

/** Puts a stretch's lower items before its upper ones, keeping their order, and returns where the upper ones start. */
function lowerFirst(axis: u32, from: u32, to: u32): u32 {
  const marks = sides;
  const spare = entryAt(axes, 0);
  let lower = entryAt(axis, from);
  let upper = spare;
  // Writing each item to both sides, and keeping it on one, avoids a branch that cannot be predicted.
  for (let at = lower, end = entryAt(axis, to); at < end; at += ENTRY_BYTES) {
    const entry = v128.load(at);
    const step = <usize>load<u8>(marks + changetype<Entry>(at).item) * ENTRY_BYTES;
    v128.store(lower, entry);
    v128.store(upper, entry);
    lower += ENTRY_BYTES - step;
    upper += step;
  }
  memory.copy(lower, spare, upper - spare);
  return to - <u32>((upper - spare) / ENTRY_BYTES);
}

/**
 * Parts a stretch by a plane, and returns where its upper side starts. The rule is that of `BoxTree`.
 * @param keepsCell whether the plane's own cell stays on the lower side
 */
export function partSample(from: u32, to: u32, axis: u32, x: i32, y: i32, z: i32, keepsCell: bool): u32 {
  const layer = axis === 0 ? x : axis === 1 ? y : z;
  const layerStart = firstOver(axis, from, to, layer - 1);
  const layerEnd = firstOver(axis, layerStart, to, layer);
  markSide(axis, from, layerStart, 0);
  markSide(axis, layerEnd, to, 1);
  for (let index = layerStart; index < layerEnd; index++) {
    const item = changetype<Entry>(entryAt(axis, index)).item;
    const cell = cells + 12 * item;
    let difference = load<i32>(cell) - x;
    if (difference === 0) difference = load<i32>(cell, 4) - y;
    if (difference === 0) difference = load<i32>(cell, 8) - z;
    store<u8>(sides + item, u8(difference >= i32(keepsCell)));
  }
  for (let other: u32 = 0; other < axes; other++) if (other !== axis) lowerFirst(other, from, to);
  return lowerFirst(axis, layerStart, layerEnd);
}
