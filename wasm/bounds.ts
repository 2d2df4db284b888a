// The box around the points. Each thread widens a box of its own, and a NaN stays in it once met.
import { arrays, DESK_BOUNDS, DESK_PLANES, deskOf, lengthOfChunk } from './layout';
import { points } from './points';

/** Three vectors hold a whole number of points, in 2D and 3D and in either precision. */
const STEP_BYTES: usize = 48;

/** Two f64: the least and the greatest coordinate. */
function boundsAt(thread: u32, axis: u32): usize {
  return deskOf(thread) + DESK_BOUNDS + (axis << 4);
}

function clearBox(box: usize): void {
  for (let axis: u32 = 0; axis < 3; axis++) v128.store(box + (axis << 4), f64x2(Infinity, -Infinity));
}

export function clearBounds(): void {
  for (let thread: u32 = 0; thread < arrays.threads; thread++) clearBox(boundsAt(thread, 0));
}

function findBoxOf<T>(first: usize, length: u32, box: usize): void {
  const pointBytes = points.dimensions * sizeof<T>();
  const end = first + length * pointBytes;
  // Repeats of the last point fill up the last step.
  for (let at = end; at < end + STEP_BYTES; at += sizeof<T>()) store<T>(at, load<T>(at - pointBytes));

  let low0 = v128.load(first);
  let low1 = v128.load(first, 16);
  let low2 = v128.load(first, 32);
  let high0 = low0;
  let high1 = low1;
  let high2 = low2;
  let sawNaN = i64x2.splat(0);
  for (let at = first; at < end; at += STEP_BYTES) {
    const a = v128.load(at);
    const b = v128.load(at, 16);
    const c = v128.load(at, 32);
    low0 = v128.pmin<T>(low0, a);
    low1 = v128.pmin<T>(low1, b);
    low2 = v128.pmin<T>(low2, c);
    high0 = v128.pmax<T>(high0, a);
    high1 = v128.pmax<T>(high1, b);
    high2 = v128.pmax<T>(high2, c);
    // Finite numbers may add up to infinity, but never to NaN.
    const sum = v128.add<T>(v128.add<T>(a, b), c);
    sawNaN = v128.or(sawNaN, v128.ne<T>(sum, sum));
  }

  // The lanes are read back from just after the points.
  v128.store(end, low0);
  v128.store(end, low1, 16);
  v128.store(end, low2, 32);
  v128.store(end, high0, 48);
  v128.store(end, high1, 64);
  v128.store(end, high2, 80);
  clearBox(box);
  for (let lane: u32 = 0; lane < STEP_BYTES / sizeof<T>(); lane++) {
    const bounds = box + ((lane % points.dimensions) << 4);
    store<f64>(bounds, min(load<f64>(bounds), f64(load<T>(end + lane * sizeof<T>()))));
    store<f64>(bounds, max(load<f64>(bounds, 8), f64(load<T>(end + lane * sizeof<T>(), 48))), 8);
  }
  if (v128.any_true(sawNaN)) store<f64>(box, NaN);
}

/** Writes the least and the greatest f64 on each axis, of `length` points, at least one. */
export function findBox(slot: usize, length: u32, box: usize): void {
  if (points.isFloat32) findBoxOf<f32>(slot + points.skew, length, box);
  else findBoxOf<f64>(slot, length, box);
}

export function widenBounds(box: usize, thread: u32): void {
  for (let axis: u32 = 0; axis < 3; axis++, box += 16) {
    const bounds = boundsAt(thread, axis);
    store<f64>(bounds, min(load<f64>(bounds), load<f64>(box)));
    store<f64>(bounds, max(load<f64>(bounds, 8), load<f64>(box, 8)), 8);
  }
}

/** Takes in `length` points, at least one. */
export function boundPoints(slot: usize, length: u32, thread: u32): void {
  const box = deskOf(thread) + DESK_PLANES;
  findBox(slot, length, box);
  widenBounds(box, thread);
}

export function boundChunk(chunk: u32, slot: usize, thread: u32): void {
  boundPoints(slot, lengthOfChunk(chunk), thread);
}

export function leastOn(axis: u32): f64 {
  let least = Infinity;
  for (let thread: u32 = 0; thread < arrays.threads; thread++) least = min(least, load<f64>(boundsAt(thread, axis)));
  return least;
}

export function greatestOn(axis: u32): f64 {
  let greatest = -Infinity;
  for (let thread: u32 = 0; thread < arrays.threads; thread++) {
    greatest = max(greatest, load<f64>(boundsAt(thread, axis), 8));
  }
  return greatest;
}
