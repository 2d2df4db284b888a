// Coordinates to cells. On each axis the index is clamp(floor((x - offset) * scale) - origin), where every step is
// exact or far outside the frame: src/cpu/points.ts chooses the constants so.
import { fieldBits } from './cells';
import { GRID } from './layout';
import { wrapImages } from './periodic';
import { points } from './points';

@unmanaged
class Grid {
  /** The scale is their product, which may be beyond the range of a double. */
  factor: f64;
  secondFactor: f64;
  lastCell: f64;
  /** Adding 2^52 leaves a small whole number in the low bits. Read from memory, it stays in a register. */
  twoTo52: f64;
  /** The offsets are 0, and the scale is one double of at least 1. Nearly every frame is plain. */
  isPlain: bool;
}

export const grid = changetype<Grid>(GRID);
/** f64 by axis. */
const OFFSETS: usize = GRID + 48;
const ORIGINS: usize = OFFSETS + 24;

/** Then `setGridAxis` for each axis. */
export function setGrid(factor: f64, secondFactor: f64, lastCell: f64): void {
  grid.factor = factor;
  grid.secondFactor = secondFactor;
  grid.lastCell = lastCell;
  grid.twoTo52 = 2 ** 52;
  grid.isPlain = factor * secondFactor >= 1 && factor * secondFactor < Infinity;
}

export function setGridAxis(axis: u32, offset: f64, origin: f64): void {
  store<f64>(axis << 3, offset, OFFSETS);
  store<f64>(axis << 3, origin, ORIGINS);
  if (offset !== 0) grid.isPlain = false;
}

export function originOn(axis: u32): f64 {
  return load<f64>(axis << 3, ORIGINS);
}

/** One coordinate of two consecutive points, as doubles. */
export function pairAt<T>(at: usize, axis: u32, dimensions: u32): v128 {
  const first = at + axis * sizeof<T>();
  const second = first + dimensions * sizeof<T>();
  if (sizeof<T>() === 8) return v128.load64_lane(second, v128.load64_zero(first), 1);
  return f64x2.promote_low_f32x4(v128.load32_lane(second, v128.load32_zero(first), 1));
}

/** floor((x - offset) * scale) for a grid that is not plain. */
function floorScaled(pair: v128, axis: u32): v128 {
  const shifted = f64x2.sub(pair, v128.load64_splat(axis << 3, OFFSETS));
  const scaled = f64x2.floor(f64x2.mul(f64x2.mul(shifted, f64x2.splat(grid.factor)), f64x2.splat(grid.secondFactor)));
  // A tiny negative product underflows to -0, yet its floor is -1.
  const underflowed = v128.and(f64x2.lt(shifted, f64x2.splat(0)), f64x2.eq(scaled, f64x2.splat(0)));
  return f64x2.sub(scaled, v128.and(underflowed, f64x2.splat(1)));
}

/** Each lane holds its index in the low bits, and the bits of 2^52 above. */
function toIndices(floors: v128, origin: v128, lastCell: v128, twoTo52: v128): v128 {
  return f64x2.add(f64x2.pmin(lastCell, f64x2.pmax(f64x2.splat(0), f64x2.sub(floors, origin))), twoTo52);
}

function floorsAt<T>(at: usize, axis: u32, dimensions: u32, scale: v128, isPlain: bool): v128 {
  const pair = inline.always(pairAt<T>(at, axis, dimensions));
  return isPlain ? f64x2.floor(f64x2.mul(pair, scale)) : floorScaled(pair, axis);
}

function quantiseAs<T>(at: usize, length: u32, cells: usize, dimensions: u32, isPlain: bool): void {
  const scale = f64x2.splat(grid.factor * grid.secondFactor);
  const lastCell = f64x2.splat(grid.lastCell);
  const twoTo52 = f64x2.splat(grid.twoTo52);
  const originX = v128.load64_splat(ORIGINS);
  const originY = v128.load64_splat(ORIGINS + 8);
  const originZ = v128.load64_splat(ORIGINS + 16);
  const bits = fieldBits(dimensions);
  for (const end = cells + (length << 3); cells < end; cells += 16, at += 2 * dimensions * sizeof<T>()) {
    // Each shift drops the bits of 2^52, so only the last axis leaves them behind.
    const x = toIndices(inline.always(floorsAt<T>(at, 0, dimensions, scale, isPlain)), originX, lastCell, twoTo52);
    const y = toIndices(inline.always(floorsAt<T>(at, 1, dimensions, scale, isPlain)), originY, lastCell, twoTo52);
    let packed = i64x2.add(i64x2.shl(x, bits), y);
    if (dimensions === 3) {
      const z = toIndices(inline.always(floorsAt<T>(at, 2, dimensions, scale, isPlain)), originZ, lastCell, twoTo52);
      packed = i64x2.add(i64x2.shl(packed, bits), z);
    }
    v128.store(cells, i64x2.sub(packed, twoTo52));
  }
}

function quantiseFrom<T>(first: usize, length: u32, cells: usize): void {
  if (!grid.isPlain) quantiseAs<T>(first, length, cells, points.dimensions, false);
  else if (points.dimensions === 3) inline.always(quantiseAs<T>(first, length, cells, 3, true));
  else inline.always(quantiseAs<T>(first, length, cells, 2, true));
}

/** Writes the cells of the finite points in a slot. After an odd number it writes one more, which means nothing. */
export function quantise(slot: usize, length: u32, cells: usize): void {
  if (points.isFloat32) {
    quantiseFrom<f32>(slot + points.skew, length, cells);
  } else {
    wrapImages(slot, length * points.dimensions);
    quantiseFrom<f64>(slot, length, cells);
  }
}
