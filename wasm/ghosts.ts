// The kernels behind GhostKernels of src/core/ghost-kernels.ts, which describes boxes, splits and candidates.
// A point is four i32: its place on the lattice, and its own radius.

const POINT_BYTES: u32 = 16;
export const BOX_BYTES: u32 = 32;
const SPLIT_BYTES: u32 = 32;
const SCOPE_BYTES: u32 = 32;
export const BLOCK_BYTES: u32 = 128;
/** Added to an (item, block) pair, it gives the next block. */
const NEXT_BLOCK: u64 = 0x100000000;
const LATTICE_LIMIT: f64 = 0x10000000;
/** 1.5 * 2^52: adding it leaves a small whole number in the low word, in two's complement. */
const TO_INTEGER: f64 = 6755399441055744;

function toUnits(coordinates: v128, scale: v128, origins: v128): v128 {
  const zero = f64x2.splat(0);
  // A tiny negative product underflows to -0, yet its floor is -1.
  const ceiling = v128.bitselect(f64x2.splat(-1), f64x2.splat(Infinity), f64x2.lt(coordinates, zero));
  const units = f64x2.sub(f64x2.pmin(f64x2.floor(f64x2.mul(coordinates, scale)), ceiling), origins);
  const clamped = f64x2.pmin(f64x2.pmax(units, f64x2.splat(-LATTICE_LIMIT)), f64x2.splat(LATTICE_LIMIT));
  return f64x2.add(clamped, f64x2.splat(TO_INTEGER));
}

/** Turns interleaved doubles into points. `radii` is 0 if the items have none. False if a coordinate is not finite. */
export function placePoints(
  coordinates: usize,
  radii: usize,
  points: usize,
  length: u32,
  dimensions: u32,
  scale: f64,
  originX: f64,
  originY: f64,
  originZ: f64,
): bool {
  const scales = f64x2.splat(scale);
  const planeOrigins = f64x2(originX, originY);
  const depthOrigins = f64x2.splat(originZ);
  // x - x is 0 unless x is infinite or NaN.
  let notFinite = f64x2.splat(0);
  for (let item: u32 = 0; item < length; item++, coordinates += dimensions << 3, points += POINT_BYTES) {
    const xy = v128.load(coordinates);
    const z = dimensions === 3 ? v128.load64_zero(coordinates, 16) : f64x2.splat(0);
    notFinite = v128.or(notFinite, v128.or(f64x2.sub(xy, xy), f64x2.sub(z, z)));
    const place = i32x4.shuffle(toUnits(xy, scales, planeOrigins), toUnits(z, scales, depthOrigins), 0, 2, 4, 4);
    v128.store(points, i32x4.replace_lane(place, 3, radii ? load<i32>(radii + (item << 2)) : 0));
  }
  return !v128.any_true(notFinite);
}

export function clearBoxes(boxes: usize, count: u32): void {
  for (let box = boxes, end = boxes + count * BOX_BYTES; box < end; box += BOX_BYTES) {
    v128.store(box, i32x4(i32.MAX_VALUE, i32.MAX_VALUE, i32.MAX_VALUE, 0));
    v128.store(box, i32x4(i32.MIN_VALUE, i32.MIN_VALUE, i32.MIN_VALUE, 0), 16);
  }
}

function addToBox(box: usize, point: v128): void {
  const low = i32x4.min_s(v128.load(box), i32x4.replace_lane(point, 3, i32.MAX_VALUE));
  v128.store(box, i32x4.add(low, i32x4(0, 0, 0, 1)));
  v128.store(box, i32x4.max_s(v128.load(box, 16), point), 16);
}

/** Extends the box of each point's clump. */
export function measureClumps(points: usize, clumps: usize, length: u32, boxes: usize): void {
  const end = clumps + (length << 2);
  for (; clumps < end; clumps += 4, points += POINT_BYTES) {
    addToBox(boxes + load<u32>(clumps) * BOX_BYTES, v128.load(points));
  }
}

/**
 * Moves points to their clumps' children, and extends the children's boxes. `splits` begin at clump `first`, with a
 * blank one before them, and `boxes` begin at clump `firstChild`.
 */
export function splitClumps(
  points: usize,
  clumps: usize,
  length: u32,
  splits: usize,
  first: i32,
  boxes: usize,
  firstChild: u32,
): void {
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
      addToBox(
        boxes + (load<u32>(clumps + (item << 2)) - firstChild) * BOX_BYTES,
        v128.load(points + item * POINT_BYTES),
      );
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
export function listBlocks(clumps: usize, first: u32, end: u32, scopes: usize, pairs: usize, full: usize): u32 {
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

/** Writes a byte for each (item, block) pair, with a bit for each of the block's zones that the item is near. */
export function testBlocks(
  points: usize,
  clumps: usize,
  scopes: usize,
  blocks: usize,
  pairs: usize,
  count: u32,
  answers: usize,
): void {
  const zero = i32x4.splat(0);
  const signs = i16x8(1, -1, 1, -1, 1, -1, 1, -1);
  for (let pair: u32 = 0; pair < count; pair++) {
    const item = load<u32>(pairs + (pair << 3));
    const block = blocks + load<u32>(pairs + (pair << 3), 4) * BLOCK_BYTES;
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
    store<u8>(answers + pair, ~i16x8.bitmask(i16x8.gt_s(i16x8.narrow_i32x4_s(first, second), zero)));
  }
}

/** Writes the distinct (item, destination) pairs that the answers give, and perhaps one more. Returns their number. */
export function listCopies(pairs: usize, count: u32, answers: usize, destinations: usize, copies: usize): u32 {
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
