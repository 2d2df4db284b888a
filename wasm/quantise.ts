// Coordinates to cell indices: clamp(floor((x - offset) * scale) - origin), where every step is exact or far outside
// the frame. src/cpu/quantise.ts chooses the constants so.
import { GRID } from './layout';
import { wrapImages } from './periodic';

const OFFSETS: usize = GRID;
const ORIGINS: usize = GRID + 48;
const FACTOR: usize = GRID + 96;
const SECOND_FACTOR: usize = GRID + 104;
const LAST_CELL: usize = GRID + 112;
/** 2^52: adding it leaves a small whole number in the low word. */
const TO_INTEGER: usize = GRID + 120;

function floorScaled(x: v128, lanes: usize): v128 {
  const shifted = f64x2.sub(x, v128.load(OFFSETS + lanes));
  const scaled = f64x2.floor(
    f64x2.mul(f64x2.mul(shifted, v128.load64_splat(FACTOR)), v128.load64_splat(SECOND_FACTOR)),
  );
  // A tiny negative product underflows to -0, yet its floor is -1.
  const underflowed = v128.and(f64x2.lt(shifted, f64x2.splat(0)), f64x2.eq(scaled, f64x2.splat(0)));
  return f64x2.sub(scaled, v128.and(underflowed, f64x2.splat(1)));
}

function toCells(scaled: v128, origin: v128, lastCell: v128, toInteger: v128): v128 {
  return f64x2.add(f64x2.pmin(f64x2.pmax(f64x2.sub(scaled, origin), f64x2.splat(0)), lastCell), toInteger);
}

/** `isPlain`: the offsets are 0, and the scale is one double of at least 1. */
function quantiseAs(coordinates: usize, length: u32, isPlain: bool): bool {
  const origin0 = v128.load(ORIGINS);
  const origin1 = v128.load(ORIGINS + 16);
  const origin2 = v128.load(ORIGINS + 32);
  const scale = f64x2.mul(v128.load64_splat(FACTOR), v128.load64_splat(SECOND_FACTOR));
  const lastCell = v128.load64_splat(LAST_CELL);
  const toInteger = v128.load64_splat(TO_INTEGER);
  // x - x is 0 unless x is infinite or NaN.
  let notFinite = f64x2.splat(0);
  for (let at = coordinates, to = at, end = at + (length << 3); at < end; at += 48, to += 24) {
    const x = v128.load(at);
    const y = v128.load(at, 16);
    const z = v128.load(at, 32);
    notFinite = v128.or(notFinite, v128.or(f64x2.sub(x, x), v128.or(f64x2.sub(y, y), f64x2.sub(z, z))));
    const a = toCells(isPlain ? f64x2.floor(f64x2.mul(x, scale)) : floorScaled(x, 0), origin0, lastCell, toInteger);
    const b = toCells(isPlain ? f64x2.floor(f64x2.mul(y, scale)) : floorScaled(y, 16), origin1, lastCell, toInteger);
    const c = toCells(isPlain ? f64x2.floor(f64x2.mul(z, scale)) : floorScaled(z, 32), origin2, lastCell, toInteger);
    v128.store(to, i32x4.shuffle(a, b, 0, 2, 4, 6));
    v128.store64_lane(to, i32x4.shuffle(c, c, 0, 2, 0, 2), 0, 16);
  }
  return !v128.any_true(notFinite);
}

/** Replaces doubles, padded to a multiple of six, with u32 cells. False if one is not finite. */
export function quantise(coordinates: usize, length: u32): bool {
  wrapImages(coordinates, length);
  const scale = load<f64>(FACTOR) * load<f64>(SECOND_FACTOR);
  const hasOffsets = v128.any_true(v128.or(v128.load(OFFSETS), v128.load(OFFSETS + 16)));
  return scale >= 1 && scale < Infinity && !hasOffsets
    ? inline.always(quantiseAs(coordinates, length, true))
    : inline.always(quantiseAs(coordinates, length, false));
}
