// Reads the points once. A fresh frame is known only when all of them are bounded, so each chunk is first quantised on
// the finest grid that holds the chunk itself. Grids have sides that are powers of two and share the point 0, so a cell
// of the frame is a whole number of the chunk's cells, and integer shifts then give exactly what `quantise` would.
import { findBox, widenBounds } from './bounds';
import { fieldBits, onEachAxis } from './cells';
import { arrays, bucketIdsOfChunk, CHUNK_ITEMS, keysOfChunk, lengthOfChunk } from './layout';
import { points } from './points';
import { grid, originOn, pairAt } from './quantise';

/** The exponent of a chunk that has no cells. */
const NO_CELLS: i32 = i32.MAX_VALUE;
/** The most bits that one round of `coarsen` drops, which leaves a bit of each field for the carry. */
const MOST_SHIFT: u32 = 20;

// Until a chunk is counted, the room for its buckets holds its box, as `findBox` writes it, and then its grid's exponent.
const EXPONENT: usize = 48;
/** Then room for the constants of a loop. V8 would work them out again in each step, unless they came from memory. */
const CONSTANTS: usize = 56;
/** To add it to a whole number under 2^51 either way adds that number to its bits. */
const ROUNDER: f64 = 1.5 * 2 ** 52;

function exponentOf(value: f64): i32 {
  return i32(reinterpret<u64>(value) >> 52) - 1023;
}

function scaleOf(exponent: i32): f64 {
  return reinterpret<f64>(u64(1023 - exponent) << 52);
}

/** The cells, counted from 0, of the box's least and greatest coordinate on an axis. */
function firstOn(box: usize, axis: u32, exponent: i32): f64 {
  return floor(load<f64>(box + (axis << 4)) * scaleOf(exponent));
}

function lastOn(box: usize, axis: u32, exponent: i32): f64 {
  return firstOn(box + 8, axis, exponent);
}

/** A scale under 1 could underflow, so a box that needs one gets no cells. Nor does one that is not finite. */
function exponentAround(box: usize): i32 {
  const bits: i32 = points.dimensions === 3 ? 21 : 31;
  let exponent = -1000;
  for (let axis: u32 = 0; axis < points.dimensions; axis++) {
    const least = load<f64>(box + (axis << 4));
    const greatest = load<f64>(box + (axis << 4), 8);
    // Cells counted from 0 must stay under 2^51, for ROUNDER.
    const own = max(exponentOf(abs(greatest - least)) + 1 - bits, exponentOf(abs(max(abs(least), abs(greatest)))) - 50);
    if (own > 0) return NO_CELLS;
    if (own < exponent) continue;
    // The width fits, but the box may straddle one more cell boundary.
    exponent = own + i32(lastOn(box, axis, own) - firstOn(box, axis, own) >= f64(i64(1) << bits));
  }
  return exponent > 0 ? NO_CELLS : exponent;
}

/** Each lane holds its cell, counted from 0, plus the bits of ROUNDER. */
function indicesAt<T>(at: usize, axis: u32, dimensions: u32, scale: v128, rounder: v128): v128 {
  return f64x2.add(f64x2.floor(f64x2.mul(inline.always(pairAt<T>(at, axis, dimensions)), scale)), rounder);
}

function quantiseAs<T>(at: usize, chunk: u32, dimensions: u32): void {
  const constants = bucketIdsOfChunk(chunk) + CONSTANTS;
  const scale = v128.load64_splat(constants);
  const rounder = v128.load64_splat(constants, 8);
  const firstCell = v128.load64_splat(constants, 16);
  const bits = fieldBits(dimensions);
  let cells = keysOfChunk(chunk);
  for (const end = cells + (lengthOfChunk(chunk) << 3); cells < end; cells += 16, at += 2 * dimensions * sizeof<T>()) {
    const x = inline.always(indicesAt<T>(at, 0, dimensions, scale, rounder));
    let packed = i64x2.add(i64x2.shl(x, bits), inline.always(indicesAt<T>(at, 1, dimensions, scale, rounder)));
    if (dimensions === 3) {
      packed = i64x2.add(i64x2.shl(packed, bits), inline.always(indicesAt<T>(at, 2, dimensions, scale, rounder)));
    }
    v128.store(cells, i64x2.sub(packed, firstCell));
  }
}

function quantiseFrom<T>(first: usize, chunk: u32): void {
  if (points.dimensions === 3) inline.always(quantiseAs<T>(first, chunk, 3));
  else inline.always(quantiseAs<T>(first, chunk, 2));
}

/** As `boundChunk`, and leaves the chunk's cells on its own grid in place of its keys. */
export function boundAndQuantise(chunk: u32, slot: usize, thread: u32): void {
  const box = bucketIdsOfChunk(chunk);
  findBox(slot, lengthOfChunk(chunk), box);
  widenBounds(box, thread);
  const exponent = exponentAround(box);
  store<i32>(box, exponent, EXPONENT);
  if (exponent === NO_CELLS) return;
  let firstCell: u64 = 0;
  for (let axis: u32 = 0; axis < points.dimensions; axis++) {
    firstCell = (firstCell << fieldBits(points.dimensions)) + reinterpret<u64>(firstOn(box, axis, exponent) + ROUNDER);
  }
  store<f64>(box, scaleOf(exponent), CONSTANTS);
  store<f64>(box, ROUNDER, CONSTANTS + 8);
  store<u64>(box, firstCell, CONSTANTS + 16);
  if (points.isFloat32) quantiseFrom<f32>(slot + points.skew, chunk);
  else quantiseFrom<f64>(slot, chunk);
}

function frameExponent(): i32 {
  return -exponentOf(grid.factor * grid.secondFactor);
}

/** Whether every chunk lies inside the frame that `setGrid` gave, and has cells that are no larger than the frame's. */
export function fitChunkCells(): bool {
  if (!grid.isPlain) return false;
  const exponent = frameExponent();
  for (let chunk: u32 = 0; chunk * CHUNK_ITEMS < arrays.count; chunk++) {
    const box = bucketIdsOfChunk(chunk);
    if (load<i32>(box, EXPONENT) > exponent) return false;
    for (let axis: u32 = 0; axis < points.dimensions; axis++) {
      if (firstOn(box, axis, exponent) < originOn(axis)) return false;
      if (lastOn(box, axis, exponent) - originOn(axis) > grid.lastCell) return false;
    }
  }
  return true;
}

/** In each field of each cell: ((index + remainder) >> shift) + offset, where the remainder is under 2^shift. */
function coarsen(chunk: u32, shift: u32, remainders: u64, offsets: u64): void {
  const ones = onEachAxis(1, points.dimensions);
  const constants = bucketIdsOfChunk(chunk) + CONSTANTS;
  store<u64>(constants, ones * ((u64(1) << shift) - 1));
  store<u64>(constants, ones << shift, 8);
  store<u64>(constants, remainders, 16);
  store<u64>(constants, offsets, 24);
  const dropped = v128.load64_splat(constants);
  const carried = v128.load64_splat(constants, 8);
  const remainder = v128.load64_splat(constants, 16);
  const offset = v128.load64_splat(constants, 24);
  for (let cells = keysOfChunk(chunk), end = cells + (lengthOfChunk(chunk) << 3); cells < end; cells += 16) {
    const pair = v128.load(cells);
    const carries = v128.and(i64x2.add(v128.and(pair, dropped), remainder), carried);
    // A carry out of a field lands in a dropped bit of the next, and the shift brings it back.
    v128.store(cells, i64x2.add(i64x2.shr_u(i64x2.add(v128.andnot(pair, dropped), carries), shift), offset));
  }
}

/** Turns a chunk's cells into the frame's, once `fitChunkCells` holds. */
export function moveToFrame(chunk: u32): void {
  const box = bucketIdsOfChunk(chunk);
  const exponent = load<i32>(box, EXPONENT);
  const bits = fieldBits(points.dimensions);
  // Past 63 bits, only the sign is left of any cell.
  const total = u32(min(frameExponent() - exponent, 63));
  let done: u32 = 0;
  do {
    const shift = min(total - done, MOST_SHIFT);
    let remainders: u64 = 0;
    let offsets: u64 = 0;
    for (let axis: u32 = 0; axis < points.dimensions; axis++) {
      const first = i64(firstOn(box, axis, exponent)) >> done;
      remainders = (remainders << bits) | (first & ((i64(1) << shift) - 1));
      offsets = (offsets << bits) | ((first >> shift) - i64(originOn(axis)));
    }
    done += shift;
    coarsen(chunk, shift, remainders, done === total ? offsets : 0);
  } while (done < total);
}
