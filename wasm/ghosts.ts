// The kernels behind GhostKernels of src/core/ghost-kernels.ts, which describes boxes, splits and candidates.
// A point is four i32: its place on the lattice, and its own radius.

const POINT_BYTES: u32 = 16;
const BOX_BYTES: u32 = 32;
const SPLIT_BYTES: u32 = 32;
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

/** Moves points to their clumps' children. `splits` begin at clump `first`, and `boxes` at clump `firstChild`. */
export function splitClumps(
  points: usize,
  clumps: usize,
  length: u32,
  splits: usize,
  first: u32,
  boxes: usize,
  firstChild: u32,
): void {
  const end = clumps + (length << 2);
  for (; clumps < end; clumps += 4, points += POINT_BYTES) {
    const clump = load<u32>(clumps);
    if (clump < first) continue;
    const split = splits + (clump - first) * SPLIT_BYTES;
    if (load<u32>(split, 28) === 0) continue;
    const child =
      load<i32>(split, 12) +
      (load<i32>(points) >> load<i32>(split)) * load<i32>(split, 16) +
      (load<i32>(points, 4) >> load<i32>(split, 4)) * load<i32>(split, 20) +
      (load<i32>(points, 8) >> load<i32>(split, 8)) * load<i32>(split, 24);
    store<i32>(clumps, child);
    addToBox(boxes + (child - firstChild) * BOX_BYTES, v128.load(points));
  }
}

/** Whether a point is within the larger of its radius and a zone's. The squares are exact. */
function isNear(point: v128, zone: usize): bool {
  const high = v128.load(zone, 16);
  const gaps = i32x4.max_s(i32x4.max_s(i32x4.sub(v128.load(zone), point), i32x4.sub(point, high)), i32x4.splat(0));
  // The last lane carries the radius through the same multiplication.
  const lanes = i32x4.shuffle(gaps, i32x4.max_s(high, point), 0, 1, 2, 7);
  const xy = i64x2.extmul_low_i32x4_u(lanes, lanes);
  const zRadius = i64x2.extmul_high_i32x4_u(lanes, lanes);
  return (
    i64x2.extract_lane(xy, 0) + i64x2.extract_lane(xy, 1) + i64x2.extract_lane(zRadius, 0) <=
    i64x2.extract_lane(zRadius, 1)
  );
}

/**
 * Writes (item, target) pairs from `output + 8` on, for the items from `first` to `end` or until the pairs pass `full`.
 * It leaves their number at `output`, and gives the item to go on from.
 */
export function matchPoints(
  points: usize,
  clumps: usize,
  first: u32,
  end: u32,
  spans: usize,
  lists: usize,
  zones: usize,
  output: usize,
  full: usize,
): u32 {
  let pair = output + 8;
  let item = first;
  for (; item < end && pair < full; item++) {
    const point = v128.load(points + item * POINT_BYTES);
    const span = spans + (load<u32>(clumps + (item << 2)) << 3);
    let lastTarget = -1;
    for (let at = lists + (load<u32>(span) << 2), stop = lists + (load<u32>(span, 4) << 2); at < stop; at += 4) {
      const zone = zones + load<u32>(at) * BOX_BYTES;
      const target = load<i32>(zone, 12);
      // The pair is always written, and kept only if it is new, since a branch here would be a coin toss.
      const isNew = i32(isNear(point, zone)) & i32(target !== lastTarget);
      store<u32>(pair, item);
      store<i32>(pair, target, 4);
      pair += isNew << 3;
      lastTarget = select(target, lastTarget, isNew);
    }
  }
  store<u32>(output, ((pair - output) >> 3) - 1);
  return item;
}
