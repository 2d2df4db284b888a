// Counts the items of many boxes into *bins*, each a stretch of layers along its box's axis. An item keeps only its cell
// and its bin's number. When boxes are divided, the bin tells its new box, so dividing and counting are one pass.
import { fieldBits, orderAcross } from './cells';
import { moveToFrame } from './chunk-cells';
import {
  arrays,
  CHUNK_ITEMS,
  DESK_HAS_COUNTS,
  deskOf,
  keyOf,
  keysOfChunk,
  lengthOfChunk,
  loadsOfChunk,
  SPLITS,
} from './layout';
import { points } from './points';
import { quantise } from './quantise';

@unmanaged
class Box {
  // These four are read as one vector. A cell, shifted by `toLayer` and masked, is its layer in widths of a bin.
  mask: u32;
  /** The first bin takes all of those up to `least`, and the last all from `greatest` on. */
  least: i32;
  greatest: i32;
  /** From those to a bin's number. */
  offset: i32;
  toLayer: u32;
  /** The same shift for a key. */
  keyToLayer: u32;
  lastBin: u32;
  axis: u32;
  /** In a box that is being divided: its pivot, and the address of its lower side, after which the upper one comes. */
  pivotKey: u64;
  pivotItem: u32;
  lower: usize;
  /** What `writeBoxValues` gives its items. */
  value: i32;
}

export const BOX_BYTES: usize = (offsetof<Box>() + 15) & ~15;

@unmanaged
class Tables {
  earlierBoxes: usize;
  boxes: usize;
  /** By earlier bin: the address of its items' new box; or if they differ, that of the earlier box. */
  heirs: usize;
  binCount: u32;
  /** For each thread: by bin, a u32 count without loads, and a u64 count and a u64 load with them. */
  histograms: usize;
  /** By bin, and for the end: the u64 count and load before it. */
  prefixes: usize;
  /** u32 and u8 by bin; see box-gather.ts. */
  cursors: usize;
  wanted: usize;
}

/** It lies where the curve's buckets would. */
export const tables = changetype<Tables>(SPLITS);

/** Cells take the place of keys, and u32 bins that of records. */
export function binsOfChunk(chunk: u32): usize {
  return arrays.records + chunk * CHUNK_ITEMS * 4;
}

/** Keeps the cells of a chunk of points. */
export function keepCells(chunk: u32, slot: usize, _thread: u32): void {
  quantise(slot, lengthOfChunk(chunk), keysOfChunk(chunk));
}

/** The same for a chunk that `boundAndQuantise` has read. */
export function keepSurveyedCells(chunk: u32, _slot: usize, _thread: u32): void {
  moveToFrame(chunk);
}

/** Puts all the items in one bin, and the places after them up to a multiple of eight. */
export function joinBins(): void {
  memory.fill(binsOfChunk(0), 0, ((arrays.count + 7) & ~7) << 2);
}

export function useBoxTables(
  binCount: u32,
  earlierBoxes: usize,
  boxes: usize,
  heirs: usize,
  histograms: usize,
  prefixes: usize,
  cursors: usize,
  wanted: usize,
): void {
  tables.binCount = binCount;
  tables.earlierBoxes = earlierBoxes;
  tables.boxes = boxes;
  tables.heirs = heirs;
  tables.histograms = histograms;
  tables.prefixes = prefixes;
  tables.cursors = cursors;
  tables.wanted = wanted;
}

/** A box whose bins part at `marks` layers, which are `first`, `first + 1` and so on, times 2^shift. */
export function describeBox(at: usize, axis: u32, first: u32, shift: u32, marks: u32, firstBin: u32, value: i32): void {
  const box = changetype<Box>(at);
  const bits = fieldBits(points.dimensions);
  box.mask = (u32.MAX_VALUE >> (32 - bits)) >> shift;
  box.toLayer = (points.dimensions - 1 - axis) * bits + shift;
  box.keyToLayer = (points.dimensions - 1) * bits + shift;
  box.least = first - 1;
  box.greatest = <i32>min<i64>(<i64>first - 1 + marks, i32.MAX_VALUE);
  box.offset = firstBin - box.least;
  box.lastBin = firstBin + marks;
  box.axis = axis;
  box.lower = 0;
  box.value = value;
}

export function boxAt(index: u32): usize {
  return tables.boxes + index * BOX_BYTES;
}

export function axisOf(box: usize): u32 {
  return changetype<Box>(box).axis;
}

export function firstBinOf(box: usize): u32 {
  return changetype<Box>(box).least + changetype<Box>(box).offset;
}

export function lastBinOf(box: usize): u32 {
  return changetype<Box>(box).lastBin;
}

export function binOfKey(at: usize, key: u64): u32 {
  const box = changetype<Box>(at);
  const layer = <i64>(key >> box.keyToLayer);
  return <i32>min<i64>(max<i64>(layer, box.least), box.greatest) + box.offset;
}

/** Hands an earlier box's items on to the box with that index, and those from the pivot on to the next. */
export function bequeath(index: u32, heir: u32, isDivided: bool, pivotKey: u64, pivotItem: u32): void {
  const at = tables.earlierBoxes + index * BOX_BYTES;
  const box = changetype<Box>(at);
  const lower = boxAt(heir);
  const parted = isDivided ? binOfKey(at, pivotKey) : u32.MAX_VALUE;
  for (let bin = firstBinOf(at), heirs = tables.heirs; bin <= box.lastBin; bin++) {
    store<usize>(heirs + (bin << 2), bin === parted ? at : lower + usize(bin > parted) * BOX_BYTES);
  }
  box.pivotKey = pivotKey;
  box.pivotItem = pivotItem;
  box.lower = lower;
  // In place of a bin, `findBins` now gives the items of the pivot's bin the complement of this index.
  box.least = box.greatest = 0;
  box.offset = ~index;
}

/** The new box of an item in a pivot's bin, from the address of its bin. */
function heirByPivot(earlier: usize, at: usize): usize {
  const box = changetype<Box>(earlier);
  const item = <u32>(at - arrays.records) >> 2;
  const key = orderAcross(keyOf(item), box.axis, points.dimensions);
  const isUpper = key === box.pivotKey ? item >= box.pivotItem : key > box.pivotKey;
  return box.lower + usize(isUpper) * BOX_BYTES;
}

function entryBytes(): usize {
  return arrays.loads ? 16 : 4;
}

function histogramAt(thread: u32): usize {
  return tables.histograms + thread * ((tables.binCount * entryBytes() + 63) & ~63);
}

function shiftToLayer(cell: u64, box: usize): i32 {
  return i32(cell >> changetype<Box>(box).toLayer);
}

/** Replaces the items' bins with those of their new boxes, four at a time. */
function findBins(at: usize, end: usize, cells: usize): void {
  for (const heirs = tables.heirs; at < end; at += 16, cells += 32) {
    const a = load<usize>(heirs + (load<u32>(at) << 2));
    const b = load<usize>(heirs + (load<u32>(at, 4) << 2));
    const c = load<usize>(heirs + (load<u32>(at, 8) << 2));
    const d = load<usize>(heirs + (load<u32>(at, 12) << 2));
    const shifted = i32x4(
      inline.always(shiftToLayer(load<u64>(cells), a)),
      inline.always(shiftToLayer(load<u64>(cells, 8), b)),
      inline.always(shiftToLayer(load<u64>(cells, 16), c)),
      inline.always(shiftToLayer(load<u64>(cells, 24), d)),
    );
    // From a vector for each box to one for each field.
    const frontsOfAB = v128.shuffle<u32>(v128.load(a), v128.load(b), 0, 4, 1, 5);
    const backsOfAB = v128.shuffle<u32>(v128.load(a), v128.load(b), 2, 6, 3, 7);
    const frontsOfCD = v128.shuffle<u32>(v128.load(c), v128.load(d), 0, 4, 1, 5);
    const backsOfCD = v128.shuffle<u32>(v128.load(c), v128.load(d), 2, 6, 3, 7);
    const layers = v128.and(shifted, v128.shuffle<u64>(frontsOfAB, frontsOfCD, 0, 2));
    const raised = i32x4.max_s(layers, v128.shuffle<u64>(frontsOfAB, frontsOfCD, 1, 3));
    const clamped = i32x4.min_s(raised, v128.shuffle<u64>(backsOfAB, backsOfCD, 0, 2));
    v128.store(at, i32x4.add(clamped, v128.shuffle<u64>(backsOfAB, backsOfCD, 1, 3)));
  }
}

/** Finds the bins of the few items that were in a pivot's, of which it looks at eight at a time. */
function findPartedBins(first: usize, end: usize): void {
  for (; first < end; first += 32) {
    const halves = i16x8.narrow_i32x4_s(v128.load(first), v128.load(first, 16));
    for (let parted = i16x8.bitmask(halves); parted; parted &= parted - 1) {
      const at = first + (ctz(parted) << 2);
      const heir = heirByPivot(tables.earlierBoxes + ~load<u32>(at) * BOX_BYTES, at);
      const cell = load<u64>(arrays.keys + ((at - arrays.records) << 1));
      store<u32>(at, binOfKey(heir, orderAcross(cell, axisOf(heir), points.dimensions)));
    }
  }
}

function countOne(histogram: usize, bin: u32): void {
  store<u32>(histogram + (bin << 2), load<u32>(histogram + (bin << 2)) + 1);
}

function countBins(at: usize, end: usize, histogram: usize): void {
  for (; at + 16 <= end; at += 16) {
    inline.always(countOne(histogram, load<u32>(at)));
    inline.always(countOne(histogram, load<u32>(at, 4)));
    inline.always(countOne(histogram, load<u32>(at, 8)));
    inline.always(countOne(histogram, load<u32>(at, 12)));
  }
  for (; at < end; at += 4) countOne(histogram, load<u32>(at));
}

function weighOne(histogram: usize, bin: u32, countAndLoad: v128): void {
  v128.store(histogram + (bin << 4), i64x2.add(v128.load(histogram + (bin << 4)), countAndLoad));
}

function weighBins(at: usize, end: usize, histogram: usize, loads: usize): void {
  const ones = i64x2.splat(1);
  for (; at + 16 <= end; at += 16, loads += 32) {
    inline.always(weighOne(histogram, load<u32>(at), v128.load64_lane(loads, ones, 1)));
    inline.always(weighOne(histogram, load<u32>(at, 4), v128.load64_lane(loads, ones, 1, 8)));
    inline.always(weighOne(histogram, load<u32>(at, 8), v128.load64_lane(loads, ones, 1, 16)));
    inline.always(weighOne(histogram, load<u32>(at, 12), v128.load64_lane(loads, ones, 1, 24)));
  }
  for (; at < end; at += 4, loads += 8) weighOne(histogram, load<u32>(at), v128.load64_lane(loads, ones, 1));
}

/** After `clearCounts`, and `bequeath` for each earlier box. */
export function fillBins(chunk: u32, _slot: usize, thread: u32): void {
  const histogram = histogramAt(thread);
  if (!load<u32>(deskOf(thread), DESK_HAS_COUNTS)) memory.fill(histogram, 0, tables.binCount * entryBytes());
  store<u32>(deskOf(thread), 1, DESK_HAS_COUNTS);
  const bins = binsOfChunk(chunk);
  const end = bins + (lengthOfChunk(chunk) << 2);
  // The places after the last item, up to a multiple of eight, get bins too, which nothing counts.
  findBins(bins, bins + ((end - bins + 31) & ~31), keysOfChunk(chunk));
  findPartedBins(bins, end);
  if (arrays.loads) weighBins(bins, end, histogram, loadsOfChunk(chunk));
  else countBins(bins, end, histogram);
}

/** Adds up the threads' histograms into the prefixes. */
export function scanBins(): void {
  const prefixes = tables.prefixes;
  const bins = tables.binCount;
  const hasLoads = arrays.loads !== 0;
  memory.fill(prefixes, 0, (bins + 1) << 4);
  memory.fill(tables.cursors, 0, bins << 2);
  memory.fill(tables.wanted, 0, bins);
  for (let thread: u32 = 0; thread < arrays.threads; thread++) {
    if (!load<u32>(deskOf(thread), DESK_HAS_COUNTS)) continue;
    const histogram = histogramAt(thread);
    let sum = i64x2.splat(0);
    for (let bin: u32 = 0; bin < bins; bin++) {
      const entry = hasLoads ? v128.load(histogram + (bin << 4)) : i64x2.splat(load<u32>(histogram + (bin << 2)));
      sum = i64x2.add(sum, entry);
      v128.store(prefixes + (bin << 4), i64x2.add(v128.load(prefixes + (bin << 4), 16), sum), 16);
    }
  }
}

/** After `bequeath` for each earlier box, writes the i32 value of each item's new box to the slot. */
export function writeBoxValues(chunk: u32, slot: usize, _thread: u32): void {
  const heirs = tables.heirs;
  for (let at = binsOfChunk(chunk), end = at + (lengthOfChunk(chunk) << 2); at < end; at += 4, slot += 4) {
    let heir = load<usize>(heirs + (load<u32>(at) << 2));
    if (changetype<Box>(heir).lower) heir = heirByPivot(heir, at);
    store<i32>(slot, changetype<Box>(heir).value);
  }
}
