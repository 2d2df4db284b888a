// Answers the questions of src/core/boxed-items.ts. Each looks at the items of a few bins, and takes other clumps whole.
import { binning, binOfKey, CLUMP_BYTES, Clump, firstKeyIn } from './box-bins';
import {
  BLOCK_BYTES,
  BOX_BYTES,
  Box,
  binOf,
  boxesOf,
  findInLayers,
  keyAt,
  shiftFour,
  warm,
  writeClump,
} from './box-clumps';
import { arrays, bitLength } from './layout';

// The kinds of question. A box that is asked none has 0.
const TALLY: u8 = 1;
const OUTLINE: u8 = 2;
const SELECTION: u8 = 3;

/** A u64 count and a u64 load. */
const TALLY_BYTES: usize = 16;
// A selection's answer is the outline of its key, the tallies on both sides of its item, those of its tie, and then
// the u32 indices between which the item lies.
const BEFORE: usize = 32;
const THROUGH: usize = 48;
const TIE: usize = 64;
const INDICES: usize = 96;

/** So many tallies stay in the nearest cache. */
const MOST_MARK_BITS: u32 = 10;
const TIE_MARK_BITS: u32 = 8;
/** After the tallies, a slot has a clump, and then three columns for the items that `keepAround` copies. */
const KEPT: usize = 2 ** 14 + 64;
const KEPT_BYTES: usize = 2 ** 14;

// From an item's cell to its other columns, in the clumps that are being looked at.
let toLoad: usize = 0;
let toIndex: usize = 0;

export function askOutline(box: Box, answer: usize, low: u64, high: u64): void {
  box.kind = OUTLINE;
  box.answer = answer;
  box.low = low;
  box.high = high;
}

/** The marks of a `Ruler` lie from `low` to `high` or just after, or else among the items with that one key. */
export function askTally(
  box: Box,
  answer: usize,
  low: u64,
  high: u64,
  isTie: bool,
  firstMark: u64,
  shift: u32,
  marks: u32,
): void {
  askOutline(box, answer, low, high);
  box.kind = TALLY;
  box.isTie = isTie;
  box.firstMark = firstMark;
  box.shift = shift;
  box.marks = marks;
}

export function askSelection(box: Box, answer: usize, isByLoad: bool, goal: u64, splitsTies: bool): void {
  askOutline(box, answer, goal, goal);
  box.kind = SELECTION;
  box.isTie = false;
  box.isByLoad = isByLoad;
  box.splitsTies = splitsTies;
}

function addTo(tally: usize, countAndLoad: v128): void {
  v128.store(tally, i64x2.add(v128.load(tally), countAndLoad));
}

function tallyOf(clump: Clump): v128 {
  return i64x2((clump.end - clump.start) >> 3, clump.load);
}

/** Adds each item to the tally of the first mark after it, or to the one past the last mark. */
function tallyItems(box: Box, at: usize, end: usize, tallies: usize): void {
  for (; at < end; at += 8) {
    const key = keyAt(box, at);
    let offset = i64(key - box.firstMark);
    if (box.isTie)
      offset = key === box.low ? load<u32>(at + toIndex) - box.firstMark : key < box.low ? -1 : i64.MAX_VALUE;
    const mark = min(max(offset >> box.shift, -1), i64(box.marks) - 1) + 1;
    addTo(tallies + (usize(mark) << 4), i64x2(1, toLoad ? load<u64>(at + toLoad) : 1));
  }
}

/** The same, four at a time, where the marks lie between layers. */
function tallyLayers(box: Box, at: usize, end: usize, tallies: usize): void {
  const bits = box.shift - binning.layerShift;
  const shift = box.toLayer + bits;
  const mask = i32x4.splat(binning.layerMask >> bits);
  const before = i32x4.splat(u32(box.firstMark >> box.shift) - 1);
  const pastLast = i32x4.splat(box.marks);
  const firstTally = i32x4.splat(tallies);
  const ones = i64x2.splat(1);
  const fours = i32x4.splat(4);
  // It turns negative in the lanes that are past the end.
  let left = i32x4.sub(i32x4.splat((end - at) >> 3), i32x4(1, 2, 3, 4));
  for (const offset = toLoad; at < end; at += 32, left = i32x4.sub(left, fours)) {
    const marks = i32x4.sub(i32x4.max_s(v128.and(inline.always(shiftFour(at, shift)), mask), before), before);
    const four = i32x4.add(i32x4.shl(i32x4.min_u(v128.or(marks, i32x4.shr_s(left, 31)), pastLast), 4), firstTally);
    const front = offset ? v128.load(at + offset) : ones;
    const back = offset ? v128.load(at + offset, 16) : ones;
    addTo(i32x4.extract_lane(four, 0), v128.shuffle<u64>(ones, front, 0, 2));
    addTo(i32x4.extract_lane(four, 1), v128.shuffle<u64>(ones, front, 1, 3));
    addTo(i32x4.extract_lane(four, 2), v128.shuffle<u64>(ones, back, 0, 2));
    addTo(i32x4.extract_lane(four, 3), v128.shuffle<u64>(ones, back, 1, 3));
  }
}

function isByLayers(box: Box): bool {
  return !box.isTie && box.shift >= binning.layerShift;
}

/** Leaves in the slot, for each mark, the tally of the items since the one before. A selection has no use for the first. */
function tallyMarks(box: Box, slot: usize): void {
  const axis = box.axis;
  const firstBin = binOfKey(axis, box.low);
  const lastBin = binOfKey(axis, box.high);
  memory.fill(slot, 0, box.marks * TALLY_BYTES);
  for (let at = box.first, end = box.end; at < end; at += CLUMP_BYTES) {
    const bin = binOf(at, axis);
    const clump = changetype<Clump>(at);
    if (bin - firstBin <= lastBin - firstBin) {
      if (isByLayers(box)) tallyLayers(box, clump.start, clump.end, slot);
      else tallyItems(box, clump.start, clump.end, slot);
    } else if (box.kind === TALLY && bin < firstBin) addTo(slot, tallyOf(clump));
  }
}

function tally(box: Box, slot: usize): void {
  tallyMarks(box, slot);
  for (let offset: usize = 0, sum = i64x2.splat(0); offset < box.marks * TALLY_BYTES; offset += TALLY_BYTES) {
    sum = i64x2.add(sum, v128.load(slot + offset));
    v128.store(box.answer + offset, sum);
  }
}

function raise(at: usize, value: u64): void {
  store<u64>(at, max(load<u64>(at), value));
}

function outlineItems(box: Box, clump: Clump): void {
  const low = box.low;
  const width = box.high - low;
  // Keys are taken from `low` round to it again, so the nearest before it is the greatest, and after `high` the least.
  let least = u64.MAX_VALUE;
  let greatest: u64 = 0;
  for (let at = clump.start, end = clump.end; at < end; at += 8) {
    const offset = keyAt(box, at) - low;
    if (offset > width) {
      least = min(least, offset);
      greatest = max(greatest, offset);
    } else {
      raise(box.answer + 8, ~(offset + low));
      raise(box.answer + 16, offset + low + 1);
    }
  }
  if (greatest === 0) return;
  if (greatest + low < low) raise(box.answer, greatest + low + 1);
  if (least + low >= low) raise(box.answer + 24, ~(least + low));
}

/** Writes the four u64 of `Outlines`. It looks in the nearest bin with items on a side only if it has no key there yet. */
function outline(box: Box): void {
  const axis = box.axis;
  let firstBin: i32 = binOfKey(axis, box.low);
  let lastBin: i32 = binOfKey(axis, box.high);
  memory.fill(box.answer, 0, BEFORE);
  while (true) {
    let earlier = -1;
    let later = 256;
    for (let at = box.first, end = box.end; at < end; at += CLUMP_BYTES) {
      const bin: i32 = binOf(at, axis);
      earlier = max(earlier, select(bin, -1, bin < firstBin));
      later = min(later, select(bin, 256, bin > lastBin));
      if (u32(bin - firstBin) <= u32(lastBin - firstBin)) outlineItems(box, changetype<Clump>(at));
    }
    const lacksEarlier = earlier >= 0 && !load<u64>(box.answer);
    const lacksLater = later < 256 && !load<u64>(box.answer, 24);
    if (!lacksEarlier && !lacksLater) return;
    if (lacksEarlier) firstBin = earlier;
    if (lacksLater) lastBin = later;
  }
}

/** Moves a selection's tallies in to both sides of the one among `tallies` that passes its goal, and returns its index. */
function passGoal(box: Box, goal: u64, tallies: usize): u32 {
  const column = usize(box.isByLoad) << 3;
  let before = v128.load(box.answer, BEFORE);
  let left = goal - load<u64>(box.answer + column, BEFORE);
  let index: u32 = 0;
  for (; index + 2 < box.marks && load<u64>(tallies + column) <= left; index++, tallies += TALLY_BYTES) {
    left -= load<u64>(tallies + column);
    before = i64x2.add(before, v128.load(tallies));
  }
  v128.store(box.answer, before, BEFORE);
  v128.store(box.answer, i64x2.add(before, v128.load(tallies)), THROUGH);
  return index;
}

function countInSpan(box: Box): u32 {
  return load<u32>(box.answer, THROUGH) - load<u32>(box.answer, BEFORE);
}

/** Tallies by marks that span from `low` to `high`, and returns the last of them that is not after the selected item. */
function closeIn(box: Box, goal: u64, low: u64, high: u64, shift: u32, slot: usize): u64 {
  box.shift = shift;
  box.firstMark = (low >> shift) << shift;
  box.marks = u32((high - box.firstMark) >> shift) + 2;
  tallyMarks(box, slot);
  return box.firstMark + (u64(passGoal(box, goal, slot + TALLY_BYTES)) << shift);
}

/** The nearest mark that way from another after which there are items; or else -1, or the last mark. */
function nearestFilled(box: Box, mark: u32, step: i32, slot: usize): u32 {
  do mark += step;
  while (mark < box.marks - 1 && !load<u32>(slot + (mark << 4), TALLY_BYTES));
  return mark;
}

/**
 * Copies the items after a mark, and after the nearest with items on each side, to a clump that stands in for all the
 * box's. It does not if they are many, or if a side has none.
 */
function keepAround(box: Box, mark: u32, slot: usize): void {
  const earlier = nearestFilled(box, mark, -1, slot);
  const later = nearestFilled(box, mark, 1, slot);
  if (max(earlier, later) >= box.marks - 1) return;
  const beside = load<u32>(slot + (earlier << 4), TALLY_BYTES) + load<u32>(slot + (later << 4), TALLY_BYTES);
  if (beside + countInSpan(box) > KEPT_BYTES >> 3) return;
  const firstLayer = u32(box.firstMark >> binning.layerShift);
  const low = firstLayer + (earlier << (box.shift - binning.layerShift));
  const high = firstLayer + ((later + 1) << (box.shift - binning.layerShift)) - 1;
  const axis = box.axis;
  const bin = binOfKey(axis, box.low);
  const kept = slot + KEPT + 32;
  let next = kept;
  for (let clump = box.first; clump < box.end; clump += CLUMP_BYTES) {
    if (binOf(clump, axis) !== bin) continue;
    for (let at = changetype<Clump>(clump).start, end = changetype<Clump>(clump).end; at < end; at += BLOCK_BYTES) {
      for (let bits = findInLayers(box, at, end, low, high); bits; bits &= bits - 1, next += 8) {
        const item = at + (usize(ctz(bits)) << 3);
        store<u64>(next, load<u64>(item));
        store<u64>(next, load<u64>(item + toIndex), KEPT_BYTES);
        store<u64>(next, load<u64>(item + toLoad), 2 * KEPT_BYTES);
      }
    }
  }
  toIndex = KEPT_BYTES;
  if (toLoad) toLoad = 2 * KEPT_BYTES;
  box.first = slot + KEPT;
  box.end = box.first + writeClump(box.first, kept, next, 0, bin << (8 * axis));
}

/** Finds the bin of a selection's item, and then tallies ever less of it, until all that is left has one key. */
function findKey(box: Box, goal: u64, slot: usize): void {
  const axis = box.axis;
  const first = box.first;
  box.marks = binning.bins + 1;
  memory.fill(slot, 0, box.marks * TALLY_BYTES);
  for (let at = first, end = box.end; at < end; at += CLUMP_BYTES) {
    addTo(slot + binOf(at, axis) * TALLY_BYTES, tallyOf(changetype<Clump>(at)));
  }
  v128.store(box.answer, i64x2.splat(0), BEFORE);
  const bin = passGoal(box, goal, slot);
  warm(box, bin, bin, 0);
  box.low = firstKeyIn(axis, bin);
  box.high = firstKeyIn(axis, bin + 1) - 1;
  for (let count: u32 = 1; ; ) {
    // Where marks part nothing, the items are far closer than they, or tied.
    if (countInSpan(box) <= 1 || countInSpan(box) === count) {
      outline(box);
      box.low = ~load<u64>(box.answer, 8);
      box.high = load<u64>(box.answer, 16) - 1;
      if (box.low >= box.high) return;
    }
    count = countInSpan(box);
    const spanBits = bitLength(box.high - box.low);
    const leastShift = spanBits > binning.layerShift ? binning.layerShift : 0;
    const shift: u32 = max<i32>(leastShift, spanBits - min(MOST_MARK_BITS, bitLength(count) + 1));
    const mark = closeIn(box, goal, box.low, box.high, shift, slot);
    if (box.first === first && isByLayers(box)) keepAround(box, u32((mark - box.firstMark) >> shift), slot);
    box.low = max(box.low, mark);
    box.high = min(box.high, mark + (u64(1) << shift) - 1);
  }
}

function selectItem(box: Box, slot: usize): void {
  const goal = box.low;
  const first = box.first;
  const end = box.end;
  findKey(box, goal, slot);
  memory.copy(box.answer + TIE, box.answer + BEFORE, 2 * TALLY_BYTES);
  box.isTie = true;
  let low: u32 = 0;
  let high = arrays.count - 1;
  while (box.splitsTies && countInSpan(box) > 1) {
    const shift: u32 = max<i32>(0, bitLength(high - low) - TIE_MARK_BITS);
    low = u32(closeIn(box, goal, low, high, shift, slot));
    high = min(high, low + (1 << shift) - 1);
  }
  store<u32>(box.answer, low, INDICES);
  store<u32>(box.answer, high, INDICES + 4);
  box.first = first;
  box.end = end;
}

/** Each box's question is answered once. */
export function answerBoxes(task: u32, slot: usize, _thread: u32): void {
  for (let at = boxesOf(task), end = boxesOf(task + 1); at < end; at += BOX_BYTES) {
    const box = changetype<Box>(at);
    toLoad = binning.toLoad;
    toIndex = binning.toIndex;
    if (box.kind === SELECTION) selectItem(box, slot);
    else if (box.kind) {
      warm(box, binOfKey(box.axis, box.low), binOfKey(box.axis, box.high), 0);
      if (box.kind === OUTLINE) outline(box);
      else tally(box, slot);
    }
    box.kind = 0;
  }
}
