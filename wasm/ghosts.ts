// The kernels behind GhostKernels of src/backend/ghost-kernels.ts, which describes boxes, splits and candidates.
// A point is four i32: its place on the lattice, and its own radius.
import { CHUNK_ITEMS, GHOST_PASS, indexOfSlot } from './layout';
import { points as format } from './points';

const POINT_BYTES: u32 = 16;
const MEASURED_BYTES: u32 = 40;
const SPLIT_BYTES: u32 = 32;
const SCOPE_BYTES: u32 = 32;
export const BLOCK_BYTES: u32 = 128;
/** Added to an (item, block) pair, it gives the next block. */
const NEXT_BLOCK: u64 = 0x100000000;
const LATTICE_LIMIT: f64 = 0x10000000;
/** 1.5 * 2^52: adding it leaves a small whole number in the low word, in two's complement. */
const TO_INTEGER: f64 = 6755399441055744;

/** The items of a `matchItems` task. Their pairs nearly always fit one batch. */
export const MATCHED_ITEMS: u32 = 2048;
/** Items are tested against about this many blocks at a time, so that the pairs stay in cache. */
const BATCH_BLOCKS: u32 = 16384;

/** What the tasks of the running pass need. */
@unmanaged
class GhostPass {
  count: u32;
  points: usize;
  clumps: usize;
  /** Each thread extends boxes of its own, which follow those of the thread before. */
  boxes: usize;
  boxCount: u32;
  threads: u32;

  /** i32 by item; the address is 0 if the items have none. */
  radii: usize;
  areFinite: bool;
  scale: f64;
  originX: f64;
  originY: f64;
  originZ: f64;

  /** They begin at clump `firstSplit`, with a blank one before them, and the boxes begin at clump `firstChild`. */
  splits: usize;
  firstSplit: i32;
  firstChild: u32;

  scopes: usize;
  blocks: usize;
  destinations: usize;
  /** One for each slot. */
  batches: usize;
  /** The most pairs in one. */
  batchRoom: u32;
}

const pass = changetype<GhostPass>(GHOST_PASS);

export function describeGhostItems(count: u32, points: usize, clumps: usize): void {
  pass.count = count;
  pass.points = points;
  pass.clumps = clumps;
}

function toUnits(coordinates: v128, scale: v128, origins: v128): v128 {
  const zero = f64x2.splat(0);
  // A tiny negative product underflows to -0, yet its floor is -1.
  const ceiling = v128.bitselect(f64x2.splat(-1), f64x2.splat(Infinity), f64x2.lt(coordinates, zero));
  const units = f64x2.sub(f64x2.pmin(f64x2.floor(f64x2.mul(coordinates, scale)), ceiling), origins);
  const clamped = f64x2.pmin(f64x2.pmax(units, f64x2.splat(-LATTICE_LIMIT)), f64x2.splat(LATTICE_LIMIT));
  return f64x2.add(clamped, f64x2.splat(TO_INTEGER));
}

function placePoints<T>(coordinates: usize, radii: usize, points: usize, length: u32): void {
  const dimensions = format.dimensions;
  const scales = f64x2.splat(pass.scale);
  const planeOrigins = f64x2(pass.originX, pass.originY);
  const depthOrigins = f64x2.splat(pass.originZ);
  // x - x is 0 unless x is infinite or NaN.
  let notFinite = f64x2.splat(0);
  for (let item: u32 = 0; item < length; item++, coordinates += dimensions * sizeof<T>(), points += POINT_BYTES) {
    const xy = sizeof<T>() === 8 ? v128.load(coordinates) : f64x2.promote_low_f32x4(v128.load64_zero(coordinates));
    const z = f64x2.splat(dimensions === 3 ? f64(load<T>(coordinates + 2 * sizeof<T>())) : 0);
    notFinite = v128.or(notFinite, v128.or(f64x2.sub(xy, xy), f64x2.sub(z, z)));
    const place = i32x4.shuffle(toUnits(xy, scales, planeOrigins), toUnits(z, scales, depthOrigins), 0, 2, 4, 4);
    v128.store(points, i32x4.replace_lane(place, 3, radii ? load<i32>(radii + (item << 2)) : 0));
  }
  if (v128.any_true(notFinite)) pass.areFinite = false;
}

function boxesOf(thread: u32): usize {
  return pass.boxes + thread * pass.boxCount * MEASURED_BYTES;
}

/** Begins a pass that measures `count` clumps. */
export function clearBoxes(boxes: usize, count: u32, threads: u32): void {
  pass.boxes = boxes;
  pass.boxCount = count;
  pass.threads = threads;
  for (let box = boxes, end = boxesOf(threads); box < end; box += MEASURED_BYTES) {
    v128.store(box, i32x4(i32.MAX_VALUE, i32.MAX_VALUE, i32.MAX_VALUE, 0));
    v128.store(box, i32x4(i32.MIN_VALUE, i32.MIN_VALUE, i32.MIN_VALUE, 0), 16);
    store<u64>(box, 0, 32);
  }
}

function addGrades(box: usize, sum: u32, squares: u32): void {
  store<u32>(box, load<u32>(box, 32) + sum, 32);
  store<u32>(box, load<u32>(box, 36) + squares, 36);
}

function addToBox(box: usize, point: v128): void {
  const radius = i32x4.extract_lane(point, 3);
  if (radius) {
    const shift = 28 - clz(radius | 8);
    const grade = 8 * shift + (radius >> shift);
    inline.always(addGrades(box, grade, grade * grade));
  }
  const low = i32x4.min_s(v128.load(box), i32x4.replace_lane(point, 3, i32.MAX_VALUE));
  v128.store(box, i32x4.add(low, i32x4(0, 0, 0, 1)));
  v128.store(box, i32x4.max_s(v128.load(box, 16), point), 16);
}

/** Ends that pass, with the whole boxes in place of the first thread's. */
export function mergeBoxes(): void {
  for (let thread: u32 = 1; thread < pass.threads; thread++) {
    for (
      let box = pass.boxes, end = boxesOf(1), other = boxesOf(thread);
      box < end;
      box += MEASURED_BYTES, other += MEASURED_BYTES
    ) {
      const items = load<i32>(box, 12) + load<i32>(other, 12);
      v128.store(box, i32x4.replace_lane(i32x4.min_s(v128.load(box), v128.load(other)), 3, items));
      v128.store(box, i32x4.max_s(v128.load(box, 16), v128.load(other, 16)), 16);
      addGrades(box, load<u32>(other, 32), load<u32>(other, 36));
    }
  }
}

export function describeLattice(radii: usize, scale: f64, originX: f64, originY: f64, originZ: f64): void {
  pass.radii = radii;
  pass.areFinite = true;
  pass.scale = scale;
  pass.originX = originX;
  pass.originY = originY;
  pass.originZ = originZ;
}

/** Turns the coordinates in a slot into points, and extends the box of each one's clump. */
export function measureClumps(chunk: u32, slot: usize, thread: u32): void {
  const first = chunk * CHUNK_ITEMS;
  const length = min(CHUNK_ITEMS, pass.count - first);
  const radii = pass.radii ? pass.radii + (first << 2) : 0;
  const boxes = boxesOf(thread);
  let point = pass.points + first * POINT_BYTES;
  if (format.isFloat32) placePoints<f32>(slot + format.skew, radii, point, length);
  else placePoints<f64>(slot, radii, point, length);
  for (let clump = pass.clumps + (first << 2), end = clump + (length << 2); clump < end; clump += 4) {
    inline.always(addToBox(boxes + load<u32>(clump) * MEASURED_BYTES, v128.load(point)));
    point += POINT_BYTES;
  }
}

export function werePointsFinite(): bool {
  return pass.areFinite;
}

export function describeSplits(splits: usize, firstSplit: i32, firstChild: u32): void {
  pass.splits = splits;
  pass.firstSplit = firstSplit;
  pass.firstChild = firstChild;
}

/** Moves a chunk's points to their clumps' children, and extends the children's boxes. */
export function splitClumps(chunk: u32, _slot: usize, thread: u32): void {
  const points = pass.points + chunk * CHUNK_ITEMS * POINT_BYTES;
  const clumps = pass.clumps + chunk * CHUNK_ITEMS * 4;
  const length = min(CHUNK_ITEMS, pass.count - chunk * CHUNK_ITEMS);
  const splits = pass.splits;
  const first = pass.firstSplit;
  const firstChild = pass.firstChild;
  const boxes = boxesOf(thread);
  for (let run: u32 = 0; run < length; run += 64) {
    // After the first round few points move, and a branch for each would be mispredicted.
    let moving: u64 = 0;
    for (let item = min(run + 64, length); item > run; ) {
      item--;
      moving = (moving << 1) | load<u32>(splits + max(load<i32>(clumps + (item << 2)) - first, -1) * SPLIT_BYTES, 28);
    }
    for (let rest = moving; rest; rest &= rest - 1) {
      const item = run + u32(ctz(rest));
      const point = points + item * POINT_BYTES;
      const split = splits + (load<i32>(clumps + (item << 2)) - first) * SPLIT_BYTES;
      const child =
        load<i32>(split, 12) +
        (load<i32>(point) >> load<i32>(split)) * load<i32>(split, 16) +
        (load<i32>(point, 4) >> load<i32>(split, 4)) * load<i32>(split, 20) +
        (load<i32>(point, 8) >> load<i32>(split, 8)) * load<i32>(split, 24);
      store<i32>(clumps + (item << 2), child);
    }
    for (let rest = moving; rest; rest &= rest - 1) {
      const item = run + u32(ctz(rest));
      const box = boxes + (load<u32>(clumps + (item << 2)) - firstChild) * MEASURED_BYTES;
      inline.always(addToBox(box, v128.load(points + item * POINT_BYTES)));
    }
  }
}

/**
 * Writes an (item, block) pair for each block of the items from `first` to `end`, or until the pairs pass `full`. It may
 * write 4 more after them. It leaves their number at `pairs - 8`, and gives the item to go on from.
 *
 * Items differ in their number of blocks, so a loop that tested them here would often be mispredicted, with nothing to
 * do while the next block is fetched. Writing four pairs whatever the number avoids that.
 */
function listBlocks(clumps: usize, first: u32, end: u32, scopes: usize, pairs: usize, full: usize): u32 {
  let pair = pairs;
  let item = first;
  for (; item < end && pair < full; item++) {
    const scope = scopes + load<u32>(clumps + (item << 2)) * SCOPE_BYTES;
    let both = u64(item) | (u64(load<u32>(scope, 20)) << 32);
    let to = pair;
    pair += load<u32>(scope, 24) << 3;
    do {
      store<u64>(to, both);
      store<u64>(to, both + NEXT_BLOCK, 8);
      store<u64>(to, both + 2 * NEXT_BLOCK, 16);
      store<u64>(to, both + 3 * NEXT_BLOCK, 24);
      both += 4 * NEXT_BLOCK;
      to += 32;
    } while (to < pair);
  }
  store<u32>(pairs - 8, u32(pair - pairs) >> 3);
  return item;
}

/** For four zones: the squared distance from a point, less the square of the larger radius. */
function excessOver(zones: usize, xy: v128, z: v128, zRadius: v128, zero: v128, signs: v128): v128 {
  const across = i16x8.max_s(i16x8.max_s(i16x8.sub(v128.load(zones), xy), i16x8.sub(xy, v128.load(zones, 32))), zero);
  // Beside each gap in z, the same steps give the larger of the two radii.
  const deep = i16x8.max_s(
    i16x8.max_s(i16x8.sub(v128.load(zones, 64), z), i16x8.sub(zRadius, v128.load(zones, 96))),
    zero,
  );
  return i32x4.add(i32x4.dot_i16x8_s(across, across), i32x4.dot_i16x8_s(deep, i16x8.mul(deep, signs)));
}

/** A bit for each of a block's first seven zones that has the destination of the next. */
function runsIn(destinations: usize): u32 {
  const first = i32x4.eq(v128.load(destinations), v128.load(destinations, 4));
  const last = v128.load(destinations, 16);
  const second = i32x4.eq(last, i32x4.shuffle(last, last, 1, 2, 3, 3));
  return i16x8.bitmask(i16x8.narrow_i32x4_s(first, second)) & 127;
}

/** Writes a byte for each (item, block) pair, with a bit at the last zone of each destination that the item is near. */
function testBlocks(
  points: usize,
  clumps: usize,
  scopes: usize,
  blocks: usize,
  destinations: usize,
  pairs: usize,
  count: u32,
  answers: usize,
): void {
  const zero = i32x4.splat(0);
  const signs = i16x8(1, -1, 1, -1, 1, -1, 1, -1);
  for (let pair: u32 = 0; pair < count; pair++) {
    const item = load<u32>(pairs + (pair << 3));
    const number = load<u32>(pairs + (pair << 3), 4);
    const block = blocks + number * BLOCK_BYTES;
    const scope = scopes + load<u32>(clumps + (item << 2)) * SCOPE_BYTES;
    const shifted = i32x4.shr_s(
      i32x4.sub(v128.load(points + item * POINT_BYTES), v128.load(scope)),
      load<i32>(scope, 16),
    );
    const point = i16x8.narrow_i32x4_s(i32x4.add(shifted, i32x4(0, 0, 0, 1)), shifted);
    const xy = i32x4.shuffle(point, point, 0, 0, 0, 0);
    const zRadius = i32x4.shuffle(point, point, 1, 1, 1, 1);
    const z = i32x4.shuffle(shifted, shifted, 2, 2, 2, 2);
    const first = inline.always(excessOver(block, xy, z, zRadius, zero, signs));
    const second = inline.always(excessOver(block + 16, xy, z, zRadius, zero, signs));
    const near = ~i16x8.bitmask(i16x8.gt_s(i16x8.narrow_i32x4_s(first, second), zero));
    const runs = inline.always(runsIn(destinations + (number << 5)));
    // The sum carries a bit from anywhere in a run to its end.
    store<u8>(answers + pair, (((near & runs) + runs) | near) & ~runs);
  }
}

/** Writes the distinct (item, destination) pairs that the answers give, and perhaps one more. Returns their number. */
function listCopies(pairs: usize, count: u32, answers: usize, destinations: usize, copies: usize): u32 {
  store<u64>(answers + count, 0);
  let to = copies;
  let last: u64 = u64.MAX_VALUE;
  for (let run: u32 = 0; run < count; run += 8) {
    for (let near = load<u64>(answers + run); near; near &= near - 1) {
      const bit = u32(ctz(near));
      const pair = pairs + ((run + (bit >> 3)) << 3);
      const destination = load<u32>(destinations + (load<u32>(pair, 4) << 5) + ((bit & 7) << 2));
      const copy = u64(load<u32>(pair)) | (u64(destination) << 32);
      store<u64>(to, copy);
      to += u32(copy !== last) << 3;
      last = copy;
    }
  }
  return u32(to - copies) >> 3;
}

/** Its pairs, their answers and its copies follow it. */
@unmanaged
class Batch {
  nextItem: u32;
  endItem: u32;
  /** Where `listBlocks` leaves it. */
  pairCount: u32;
  copyCount: u32;
}

/** The last item of a batch may bring the most blocks of any clump, and the kernels write a little past their ends. */
function roomFor(mostBlocks: u32): u32 {
  return (BATCH_BLOCKS + mostBlocks + 64) & ~15;
}

/** A pair has 8 bytes, an answer, and up to 8 copies of 8 bytes. */
function bytesOfBatch(room: u32): usize {
  return offsetof<Batch>() + room * 73;
}

export function batchBytes(mostBlocks: u32): usize {
  return bytesOfBatch(roomFor(mostBlocks));
}

export function describeCandidates(
  scopes: usize,
  blocks: usize,
  destinations: usize,
  batches: usize,
  mostBlocks: u32,
): void {
  pass.scopes = scopes;
  pass.blocks = blocks;
  pass.destinations = destinations;
  pass.batches = batches;
  pass.batchRoom = roomFor(mostBlocks);
}

function batchOf(slot: usize): Batch {
  return changetype<Batch>(pass.batches + indexOfSlot(slot) * bytesOfBatch(pass.batchRoom));
}

/** Where a slot's batch has its (item, destination) pairs. */
export function copiesIn(slot: usize): usize {
  return changetype<usize>(batchOf(slot)) + offsetof<Batch>() + pass.batchRoom * 9;
}

export function countCopiesIn(slot: usize): u32 {
  return batchOf(slot).copyCount;
}

/** Replaces the copies with those of the next items of the slot's task. False if it has no more. */
export function matchNextBatch(slot: usize): bool {
  const batch = batchOf(slot);
  if (batch.nextItem === batch.endItem) return false;
  const pairs = changetype<usize>(batch) + offsetof<Batch>();
  const answers = pairs + pass.batchRoom * 8;
  batch.nextItem = listBlocks(pass.clumps, batch.nextItem, batch.endItem, pass.scopes, pairs, pairs + BATCH_BLOCKS * 8);
  testBlocks(pass.points, pass.clumps, pass.scopes, pass.blocks, pass.destinations, pairs, batch.pairCount, answers);
  batch.copyCount = listCopies(pairs, batch.pairCount, answers, pass.destinations, copiesIn(slot));
  return true;
}

/** Finds the copies of a task's first batch of items. */
export function matchItems(task: u32, slot: usize, _thread: u32): void {
  const batch = batchOf(slot);
  batch.nextItem = task * MATCHED_ITEMS;
  batch.endItem = min(batch.nextItem + MATCHED_ITEMS, pass.count);
  matchNextBatch(slot);
}
