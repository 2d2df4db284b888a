// How far each sampled item is from its neighbours. A plane that passes nearer than that is likely to cut an edge.
// A *point* is one vector: an item's cell on three axes, and its index.
import { indexOn } from './cells';
import { STAGE } from './layout';

const POINT_BYTES: usize = 16;
/** Neighbours are sought within clusters of at most this many. Larger ones cost more, and change the cuts little. */
const CLUSTER_BYTES: usize = 12 * POINT_BYTES;

/** Writes three i32 for each cell; in 2D the third is 0. */
export function unpackCells(cells: usize, length: u32, dimensions: u32, indices: usize): void {
  for (const end = cells + (length << 3); cells < end; cells += 8, indices += 12) {
    const cell = load<u64>(cells);
    store<u32>(indices, <u32>indexOn(cell, 0, dimensions));
    store<u32>(indices, <u32>indexOn(cell, 1, dimensions), 4);
    store<u32>(indices, dimensions === 3 ? <u32>indexOn(cell, 2, 3) : 0, 8);
  }
}

/** The 32-bit word at one place in four consecutive points. */
function across(at: usize): v128 {
  return i32x4(load<i32>(at), load<i32>(at, 16), load<i32>(at, 32), load<i32>(at, 48));
}

function squaredGaps(cells: v128, other: usize): v128 {
  const gaps = f32x4.convert_i32x4_s(i32x4.sub(cells, v128.load32_splat(other)));
  return f32x4.mul(gaps, gaps);
}

/** Within one cluster: each item's distance to its second nearest, four items at a time. */
function measureCluster(from: usize, to: usize, spacings: usize): void {
  if (to - from < 3 * POINT_BYTES) return;
  for (let first = from; first < to; first += 4 * POINT_BYTES) {
    const x = inline.always(across(first));
    const y = inline.always(across(first + 4));
    const z = inline.always(across(first + 8));
    // The least distance is an item's own. Floats that are not negative compare as their bits do.
    let own = f32x4.splat(Infinity);
    let nearest = own;
    let second = own;
    for (let other = from; other < to; other += POINT_BYTES) {
      const inPlane = f32x4.add(inline.always(squaredGaps(x, other)), inline.always(squaredGaps(y, other + 4)));
      const squares = f32x4.add(inPlane, inline.always(squaredGaps(z, other + 8)));
      second = i32x4.min_s(second, i32x4.max_s(nearest, squares));
      nearest = i32x4.min_s(nearest, i32x4.max_s(own, squares));
      own = i32x4.min_s(own, squares);
    }
    v128.store(STAGE, f32x4.sqrt(second));
    for (let lane: usize = 0; lane < 4 && first + lane * POINT_BYTES < to; lane++) {
      store<f32>(spacings + (load<u32>(first + lane * POINT_BYTES, 12) << 2), load<f32>(lane << 2, STAGE));
    }
  }
}

/** The offset in a point of the axis on which every `step`th is widest, or -1. It leaves their middle on the stage. */
function widestAxis(from: usize, to: usize, step: usize): i32 {
  let least = v128.load(from);
  let greatest = least;
  for (let at = from + step; at < to; at += step) {
    least = i32x4.min_s(least, v128.load(at));
    greatest = i32x4.max_s(greatest, v128.load(at));
  }
  const widths = i32x4.sub(greatest, least);
  v128.store(STAGE, i32x4.add(least, i32x4.shr_s(widths, 1)));
  const x = i32x4.extract_lane(widths, 0);
  const y = i32x4.extract_lane(widths, 1);
  const z = i32x4.extract_lane(widths, 2);
  return (x | y | z) === 0 ? -1 : select<i32>(8, i32(y > x) << 2, z > max(x, y));
}

/** Halves the points at the middle of their widest extent, and returns where the upper half starts. */
function halve(from: usize, to: usize, spare: usize): usize {
  // A few points show the extent well enough, and those few alone are sure to fall on both sides.
  let axis = widestAxis(from, to, (((to - from) / POINT_BYTES + 7) >> 3) * POINT_BYTES);
  if (axis < 0) axis = widestAxis(from, to, POINT_BYTES);
  if (axis < 0) return from;
  const middle = load<i32>(axis, STAGE);
  let lower = from;
  let upper = spare;
  // The next point's side is read before the present one is written; see box-bins.ts.
  for (let at = from, isUpper = load<i32>(at + axis) > middle; at < to; at += POINT_BYTES) {
    const point = v128.load(at);
    const step = usize(isUpper) * POINT_BYTES;
    isUpper = load<i32>(at + axis, POINT_BYTES) > middle;
    v128.store(lower, point);
    v128.store(upper, point);
    lower += POINT_BYTES - step;
    upper += step;
  }
  for (let at = lower; at < to; at += POINT_BYTES, spare += POINT_BYTES) v128.store(at, v128.load(spare));
  return lower;
}

function measureAll(from: usize, to: usize, spare: usize, spacings: usize): void {
  while (to - from > CLUSTER_BYTES) {
    const upper = halve(from, to, spare);
    // Items that all lie on one spot cannot be halved, and keep a spacing of 0.
    if (upper === from) return;
    // Only the smaller half takes a call, so that the calls never nest deeply.
    if (upper - from < to - upper) {
      measureAll(from, upper, spare, spacings);
      from = upper;
    } else {
      measureAll(upper, to, spare, spacings);
      to = upper;
    }
  }
  measureCluster(from, to, spacings);
}

/** From three i32 an item to f32 spacings, which start as 0. `points` has room for twice `count` of them. */
export function measureSpacings(cells: usize, count: u32, points: usize, spacings: usize): void {
  for (let item: u32 = 0; item < count; item++) {
    v128.store(points + item * POINT_BYTES, i32x4.replace_lane(v128.load(cells + 12 * item), 3, item));
  }
  const end = points + count * POINT_BYTES;
  measureAll(points, end, end, spacings);
}
