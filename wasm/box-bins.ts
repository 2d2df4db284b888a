// Groups the items by place once, so that a plane need look only at those near it. Each axis is divided into *bins*:
// stretches of layers that hold about as many items each. The input is divided into *sections*, one for each task. The
// items of one section that share their bin on every axis are a *clump*, and lie side by side.
//
// The sorted items are in columns of 8 bytes an item, each of which takes the place that the one before has left: the
// cells that of the curve's records, any loads that of the cells, and the u32 indices the last. An item goes by the
// address of its cell.
import { fieldBits } from './cells';
import { arrays, bitLength, DESK_HISTOGRAM, deskOf, keyOf, SPLITS, STAGE } from './layout';
import { points } from './points';

@unmanaged
export class Clump {
  start: usize;
  end: usize;
  load: u64;
  /** A byte for each axis. */
  bins: u32;
}

export const CLUMP_BYTES: usize = offsetof<Clump>();

@unmanaged
class Binning {
  /** On each axis. */
  bins: u32;
  /** A layer's bin is looked up by its highest bits, which are its *step*. */
  steps: u32;
  sectionItems: u32;
  /** Each section's in turn, the empty ones too. */
  clumps: usize;
  /** For each thread, a u32 for each item of a section. Later, one for each section; see `labelClumps`. */
  lists: usize;
  /** The column of indices. Each has room for an i32 after it. */
  indices: usize;
  /** From an item's cell to its index, and to its load. The latter is 0 if every load is 1. */
  toIndex: usize;
  toLoad: usize;
  /** How many low bits of a key tell apart the cells of one layer, and those of one step. */
  layerShift: u32;
  stepShift: u32;
  layerMask: u32;
}

/** These lie where the curve's buckets would. */
export const binning = changetype<Binning>(SPLITS);
/** u32 by axis and bin, and for the end: its first step. */
const FIRST_STEPS: usize = SPLITS + 128;
/** u8 by axis and step: its bin. A step past the last has a bin past the last. */
const BINS: usize = FIRST_STEPS + 3 * 1024;
const MOST_STEP_BITS: u32 = 14;
const BINS_BYTES: usize = (1 << MOST_STEP_BITS) + 64;
const MOST_SAMPLED: u32 = 4096;
/** Keys across an axis are under 2^63 in both 2D and 3D. */
const KEY_BITS: u32 = 63;

export function binOfKey(axis: u32, key: u64): u32 {
  return load<u8>(axis * BINS_BYTES + min(u32(key >> binning.stepShift), binning.steps), BINS);
}

export function firstKeyIn(axis: u32, bin: u32): u64 {
  return u64(load<u32>((axis << 10) + (bin << 2), FIRST_STEPS)) << binning.stepShift;
}

/** Places at most 255 bins an axis by a sample of the cells. They decide how much work there is, never an answer. */
export function planBins(bins: u32, sectionItems: u32, clumps: usize, lists: usize): void {
  const bits = fieldBits(points.dimensions);
  const stepBits = min(MOST_STEP_BITS, bitLength(arrays.count));
  const steps: u32 = 1 << stepBits;
  binning.lists = lists;
  binning.bins = bins;
  binning.sectionItems = sectionItems;
  binning.clumps = clumps;
  binning.indices = arrays.loads ? arrays.loads : arrays.keys;
  binning.toIndex = binning.indices - arrays.records;
  binning.toLoad = arrays.loads ? arrays.keys - arrays.records : 0;
  binning.layerShift = (points.dimensions - 1) * bits;
  binning.stepShift = KEY_BITS - stepBits;
  binning.layerMask = u32.MAX_VALUE >> (32 - bits);
  binning.steps = steps;
  const sampled = min(MOST_SAMPLED, arrays.count);
  for (let axis: u32 = 0; axis < points.dimensions; axis++) {
    const shift = KEY_BITS - stepBits - axis * bits;
    memory.fill(STAGE, 0, (steps + 1) << 2);
    for (let index: u32 = 0; index < sampled; index++) {
      // Multiples of the golden ratio follow no period in the input.
      const item = u32((u64(index * 0x9e3779b9) * arrays.count) >> 32);
      const word = (u32(keyOf(item) >> shift) & (steps - 1)) << 2;
      store<u32>(word, load<u32>(word, STAGE) + bins, STAGE);
    }
    for (let step: u32 = 0, begun: u32 = 0, before: u32 = 0; step <= steps; step++) {
      for (; begun < bins + u32(step === steps) && before >= begun * sampled; begun++) {
        store<u32>((axis << 10) + (begun << 2), step, FIRST_STEPS);
      }
      store<u8>(axis * BINS_BYTES + step, begun - 1, BINS);
      before += load<u32>(step << 2, STAGE);
    }
  }
}

// Many processors, in virtual machines above all, hold a load back until they know the address of every store before it.
// So the loops over items read for several of them before they write for any.

/** Lists the address of each cell's clump's cursor. */
function findCursors(cells: usize, list: usize, end: usize, cursors: usize): void {
  const bins = binning.bins;
  const mask: u32 = binning.steps - 1;
  const toStep = binning.stepShift - binning.layerShift;
  for (const is3d = points.dimensions === 3; list < end; list += 4, cells += 8) {
    const steps = load<u64>(cells) >> toStep;
    const last = u32(steps) & mask;
    const clump: u32 = is3d
      ? (load<u8>(last, BINS + 2 * BINS_BYTES) * bins + load<u8>(u32(steps >> 21) & mask, BINS + BINS_BYTES)) * bins +
        load<u8>(u32(steps >> 42), BINS)
      : load<u8>(last, BINS + BINS_BYTES) * bins + load<u8>(u32(steps >> 32), BINS);
    store<usize>(list, cursors + (clump << 2));
  }
}

/** Moves a cursor on by an item, and returns where it was. */
function advance(cursor: usize): usize {
  const at = load<usize>(cursor);
  store<usize>(cursor, at + 8);
  return at;
}

/** Advances each listed cursor, and lists where it was at `target`, which moves by `step` for each four. */
function advanceAll(list: usize, end: usize, target: usize, step: usize): void {
  for (; list < end; list += 16, target += step) {
    const four = v128.load(list);
    store<usize>(target, advance(i32x4.extract_lane(four, 0)));
    store<usize>(target, advance(i32x4.extract_lane(four, 1)), 4);
    store<usize>(target, advance(i32x4.extract_lane(four, 2)), 8);
    store<usize>(target, advance(i32x4.extract_lane(four, 3)), 12);
  }
}

/** Moves u64 values to the listed places in a column. With no source, the values count up from `first`. */
function scatter(list: usize, end: usize, column: usize, source: usize, first: u32): void {
  const columns = i32x4.splat(column);
  const twos = i64x2.splat(2);
  let back = i64x2(i64(first) - 2, i64(first) - 1);
  for (let at = source + (first << 3); list < end; list += 16, at += 32) {
    const four = i32x4.add(v128.load(list), columns);
    const front = source ? v128.load(at) : i64x2.add(back, twos);
    back = source ? v128.load(at, 16) : i64x2.add(front, twos);
    v128.store64_lane(i32x4.extract_lane(four, 0), front, 0);
    v128.store64_lane(i32x4.extract_lane(four, 1), front, 1);
    v128.store64_lane(i32x4.extract_lane(four, 2), back, 0);
    v128.store64_lane(i32x4.extract_lane(four, 3), back, 1);
  }
}

export function loadBetween(start: usize, end: usize): u64 {
  const toLoad = binning.toLoad;
  if (!toLoad) return (end - start) >> 3;
  let sum: u64 = 0;
  for (; start < end; start += 8) sum += load<u64>(start + toLoad);
  return sum;
}

/** Sorts a section into its clumps. All sections but the last have a multiple of four items. */
export function sortSection(section: u32, slot: usize, thread: u32): void {
  const bins = binning.bins;
  const count = bins * bins * (points.dimensions === 3 ? bins : 1);
  const cursors = deskOf(thread) + DESK_HISTOGRAM;
  const first = section * binning.sectionItems;
  const list = binning.lists + thread * binning.sectionItems * 4;
  const end = list + min(binning.sectionItems, arrays.count - first) * 4;
  memory.fill(cursors, 0, (count + 1) << 2);
  // The places after the last item, up to a multiple of four, have a cursor of their own, which comes last.
  for (let at = end; (at - list) & 15; at += 4) store<usize>(at, cursors + (count << 2));
  findCursors(arrays.keys + (first << 3), list, end, cursors);
  advanceAll(list, end, slot, 0);
  for (let at = cursors, next = first << 3; at <= cursors + (count << 2); at += 4) {
    const bytes = load<u32>(at);
    store<u32>(at, next);
    next += bytes;
  }
  advanceAll(list, end, list, 16);
  scatter(list, end, arrays.records, arrays.keys, first);
  if (arrays.loads) scatter(list, end, arrays.keys, arrays.loads, first);
  scatter(list, end, binning.indices, 0, first);
  for (let index: u32 = 0, start = arrays.records + (first << 3); index < count; index++) {
    const clump = changetype<Clump>(binning.clumps + (section * count + index) * CLUMP_BYTES);
    clump.start = start;
    clump.end = arrays.records + load<u32>(cursors + (index << 2));
    clump.load = loadBetween(start, clump.end);
    clump.bins = index + (256 - bins) * (index / bins + ((index / (bins * bins)) << 8));
    start = clump.end;
  }
}
