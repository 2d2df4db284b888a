// A box's items are a list of clumps. A plane deals them out whole, but for those in its own bin, which it parts.
import { binning, binOfKey, CLUMP_BYTES, Clump, loadBetween } from './box-bins';
import { fieldBits } from './cells';
import { arrays, CHUNK_ITEMS, lengthOfChunk, SPLITS } from './layout';
import { points } from './points';

@unmanaged
export class Box {
  /** The addresses of its clumps. */
  first: usize;
  end: usize;
  axis: u32;
  /** Shifting a cell down by so much leaves its layer in the lowest bits. */
  toLayer: u32;
  // While it is divided: the index of the first of the one or two boxes that take its place, and its pivot.
  heir: u32;
  pivotItem: u32;
  pivotKey: u64;
  // A question about it; see box-questions.ts.
  low: u64;
  high: u64;
  firstMark: u64;
  shift: u32;
  marks: u32;
  kind: u8;
  isTie: bool;
  isByLoad: bool;
  splitsTies: bool;
  answer: usize;
  /** Only keeps the compiler from dropping the reads of `warm`. */
  warmed: u32;
}

export const BOX_BYTES: usize = offsetof<Box>();
/** The pivot of a box that stays whole. */
const NO_PIVOT: u64 = u64.MAX_VALUE;

/** The boxes of the running pass. */
@unmanaged
class Boxes {
  first: usize;
  end: usize;
  bytesATask: usize;
  /** The first of those that take their place, if they are being divided. */
  heirs: usize;
}

const boxes = changetype<Boxes>(SPLITS + 64);

export function useBoxes(first: usize, count: u32, boxesATask: u32, heirs: usize): void {
  boxes.heirs = heirs;
  boxes.first = first;
  boxes.end = first + count * BOX_BYTES;
  boxes.bytesATask = boxesATask * BOX_BYTES;
}

/** The address of a task's first box. */
export function boxesOf(task: u32): usize {
  return min(boxes.first + task * boxes.bytesATask, boxes.end);
}

export function binOf(clump: usize, axis: u32): u32 {
  return load<u8>(clump + axis, offsetof<Clump>('bins'));
}

/** An item's key across its box's axis, as `orderAcross` gives it. */
export function keyAt(box: Box, at: usize): u64 {
  const cell = load<u64>(at);
  const after = box.toLayer;
  const earlier = ((cell >> after) >> popcnt(binning.layerMask)) << after;
  return (((cell >> after) & binning.layerMask) << binning.layerShift) | earlier | (cell & ((u64(1) << after) - 1));
}

/** The low words of four cells, once they are shifted. */
export function shiftFour(at: usize, shift: u32): v128 {
  return v128.shuffle<u32>(i64x2.shr_u(v128.load(at), shift), i64x2.shr_u(v128.load(at, 16), shift), 0, 2, 4, 6);
}

/** `findInLayers` takes so many items at once. */
export const BLOCK_BYTES: usize = 64 * 8;

/** A bit for each item of a block, set if its layer is from `low` to `high`. */
export function findInLayers(box: Box, start: usize, end: usize, low: u32, high: u32): u64 {
  const bytes = min(end - start, BLOCK_BYTES);
  const shift = box.toLayer;
  const mask = i32x4.splat(binning.layerMask);
  const lows = i32x4.splat(low);
  const highs = i32x4.splat(high);
  let outside: u64 = 0;
  for (let offset = (bytes + 63) & ~63; offset; ) {
    offset -= 64;
    const front = v128.and(inline.always(shiftFour(start + offset, shift)), mask);
    const back = v128.and(inline.always(shiftFour(start + offset + 32, shift)), mask);
    const signs = i16x8.narrow_i32x4_s(
      v128.or(i32x4.sub(front, lows), i32x4.sub(highs, front)),
      v128.or(i32x4.sub(back, lows), i32x4.sub(highs, back)),
    );
    outside = (outside << 8) | i16x8.bitmask(signs);
  }
  return ~outside & (u64.MAX_VALUE >> (64 - (bytes >> 3)));
}

/** The two sides of a division start with the same room. The lower fills it from the start, and the upper from the end. */
export function describeBox(box: Box, first: usize, end: usize, axis: u32): void {
  box.first = first;
  box.end = end;
  box.axis = axis;
  box.toLayer = binning.layerShift - axis * fieldBits(points.dimensions);
  box.kind = 0;
}

/** Gives a box its pivot, or none if the key is negative. It returns how many bytes its heirs' clumps may take. */
export function planDivision(box: Box, pivotKey: u64, pivotItem: u32, heir: u32): usize {
  box.heir = heir;
  box.pivotKey = pivotKey;
  box.pivotItem = pivotItem;
  const axis = box.axis;
  const bin = binOfKey(axis, pivotKey);
  let parted: u32 = 0;
  for (let at = box.first, end = box.end; at < end; at += CLUMP_BYTES) parted += u32(binOf(at, axis) === bin);
  return box.end - box.first + parted * CLUMP_BYTES;
}

/**
 * Brings some bins' items into cache. Clumps lie far apart, and a loop that only reads waits for many of them at once.
 * @param toIndex 0 leaves out their indices
 */
export function warm(box: Box, firstBin: u32, lastBin: u32, toIndex: usize): void {
  const axis = box.axis;
  const toLoad = binning.toLoad;
  let sum: u32 = 0;
  for (let clump = box.first, last = box.end; clump < last; clump += CLUMP_BYTES) {
    if (binOf(clump, axis) - firstBin > lastBin - firstBin) continue;
    for (let at = changetype<Clump>(clump).start & ~63, end = changetype<Clump>(clump).end; at < end; at += 64) {
      sum += load<u32>(at) + load<u32>(at + toIndex) + load<u32>(at + toLoad);
    }
  }
  box.warmed = sum;
}

function swap(a: usize, b: usize): void {
  const value = load<u64>(a);
  store<u64>(a, load<u64>(b));
  store<u64>(b, value);
}

/** Puts a clump's items that are before its box's pivot first, and returns where the others start. */
function lowerFirst(box: Box, start: usize, end: usize): usize {
  const layer = u32(box.pivotKey >> binning.layerShift);
  const toIndex = binning.toIndex;
  const toLoad = binning.toLoad;
  let upper = start;
  for (; start < end; start += BLOCK_BYTES) {
    let lower = findInLayers(box, start, end, 0, layer);
    for (let bits = findInLayers(box, start, end, layer, layer); bits; bits &= bits - 1) {
      const at = start + (usize(ctz(bits)) << 3);
      if (keyAt(box, at) >= box.pivotKey + u64(load<u32>(at + toIndex) < box.pivotItem)) lower ^= bits & -bits;
    }
    // The block's lower items are due in the next places from `upper` on. Those that lie there already stay.
    const count = i32(popcnt(lower));
    const gap = i32((start - upper) >> 3);
    const staying = max(count - gap, 0);
    let holes = gap < 64 ? ~(lower << gap) : u64.MAX_VALUE;
    for (let bits = staying < 64 ? (lower >> staying) << staying : 0; bits; bits &= bits - 1, holes &= holes - 1) {
      const at = start + (usize(ctz(bits)) << 3);
      const hole = upper + (usize(ctz(holes)) << 3);
      swap(at, hole);
      swap(at + toIndex, hole + toIndex);
      if (toLoad) swap(at + toLoad, hole + toLoad);
    }
    upper += count << 3;
  }
  return upper;
}

/** Returns the bytes that the clump takes, which are none if it is empty. */
export function writeClump(at: usize, start: usize, end: usize, load: u64, bins: u32): usize {
  if (start === end) return 0;
  const clump = changetype<Clump>(at);
  clump.start = start;
  clump.end = end;
  clump.load = load;
  clump.bins = bins;
  return CLUMP_BYTES;
}

function divide(box: Box): void {
  const axis = box.axis;
  const pivotBin = binOfKey(axis, box.pivotKey);
  warm(box, pivotBin, pivotBin, binning.toIndex);
  const heir = boxes.heirs + box.heir * BOX_BYTES;
  const lowerBox = changetype<Box>(heir);
  let lower = lowerBox.first;
  let upper = lowerBox.end;
  for (let at = box.first, last = box.end; at < last; at += CLUMP_BYTES) {
    const clump = changetype<Clump>(at);
    const start = clump.start;
    const end = clump.end;
    const bin = binOf(at, axis);
    let middle = bin < pivotBin ? end : start;
    let below = bin < pivotBin ? clump.load : 0;
    if (bin === pivotBin) {
      middle = lowerFirst(box, start, end);
      below = loadBetween(start, middle);
    }
    const above = clump.load - below;
    const bins = clump.bins;
    lower += inline.always(writeClump(lower, start, middle, below, bins));
    upper -= inline.always(writeClump(upper - CLUMP_BYTES, middle, end, above, bins));
  }
  lowerBox.end = lower;
  if (box.pivotKey !== NO_PIVOT) changetype<Box>(heir + BOX_BYTES).first = upper;
}

export function divideBoxes(task: u32, _slot: usize, _thread: u32): void {
  for (let at = boxesOf(task), end = boxesOf(task + 1); at < end; at += BOX_BYTES) divide(changetype<Box>(at));
}

// Values go back to input order a section at a time, so that no two threads write to one cache line.

/** A clump whose load is no longer needed. */
@unmanaged
class Labelled {
  start: usize;
  end: usize;
  value: i32;
  next: usize;
}

/** Gives a box's clumps a value, and chains each to the others of its section. The lists' room has the chains' heads. */
export function labelClumps(box: Box, value: i32): void {
  for (let at = box.first; at < box.end; at += CLUMP_BYTES) {
    const clump = changetype<Labelled>(at);
    const head = binning.lists + ((((clump.start - arrays.records) >> 3) / binning.sectionItems) << 2);
    clump.value = value;
    clump.next = load<usize>(head);
    store<usize>(head, at);
  }
}

/** After `labelClumps` for every box. An item's value goes after the index that lies at its place in the input. */
export function spreadValues(section: u32, _slot: usize, _thread: u32): void {
  const column = binning.indices;
  const toIndex = column - arrays.records;
  for (let next = load<usize>(binning.lists + (section << 2)); next; next = changetype<Labelled>(next).next) {
    const clump = changetype<Labelled>(next);
    const value = clump.value;
    // An item that is taken twice gets the same value.
    for (let at = clump.start + toIndex, last = clump.end - 8 + toIndex; at <= last; at += 32) {
      const a = load<u32>(at);
      const b = load<u32>(min(at + 8, last));
      const c = load<u32>(min(at + 16, last));
      const d = load<u32>(min(at + 24, last));
      store<i32>(column + (a << 3), value, 4);
      store<i32>(column + (b << 3), value, 4);
      store<i32>(column + (c << 3), value, 4);
      store<i32>(column + (d << 3), value, 4);
    }
  }
}

export function writeBoxValues(chunk: u32, slot: usize, _thread: u32): void {
  let at = binning.indices + chunk * CHUNK_ITEMS * 8;
  for (const end = slot + (lengthOfChunk(chunk) << 2); slot < end; slot += 16, at += 32) {
    v128.store(slot, inline.always(shiftFour(at, 32)));
  }
}
