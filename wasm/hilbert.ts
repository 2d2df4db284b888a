// Hilbert keys, by the state machine of src/space/curve.ts run on bit planes: 128 items take each step together.
//
// The state says which axis each *role* has, and whether it is flipped. At each level every role reads its bit of the
// cell, and the key's next bits are the running XOR of those. Then, role by role, a 1 flips the first role and a 0
// swaps this role with the first.
import { BLOCK_BYTES, fromPlanes, PLANE, toPlanes } from './bit-planes';
import { fieldBits, onEachAxis } from './cells';
import { DESK_PLANES, deskOf } from './layout';

/** What to XOR into both a and b to swap them, in the items whose `bit` is 0. */
function swapUnless(bit: v128, a: v128, b: v128): v128 {
  return v128.andnot(v128.xor(a, b), bit);
}

function walk2D(cellPlanes: usize, keyPlanes: usize, lastKey: usize): void {
  const none = i64x2.splat(0);
  let isSwapped = none;
  let flip0 = none;
  let flip1 = none;
  let parity = none;
  v128.store(keyPlanes + 63 * PLANE, none);
  v128.store(keyPlanes + 62 * PLANE, none);
  for (
    let cell = cellPlanes + 30 * PLANE, key = keyPlanes + 60 * PLANE;
    key >= lastKey;
    cell -= PLANE, key -= 2 * PLANE
  ) {
    const x = v128.load(cell, 32 * PLANE);
    const y = v128.load(cell);
    const exchange = v128.and(v128.xor(x, y), isSwapped);
    const bit0 = v128.xor(v128.xor(x, exchange), flip0);
    const bit1 = v128.xor(v128.xor(y, exchange), flip1);
    parity = v128.xor(parity, bit0);
    v128.store(key, parity, PLANE);
    parity = v128.xor(parity, bit1);
    v128.store(key, parity);

    flip0 = v128.xor(flip0, v128.xor(bit0, bit1));
    const change = swapUnless(bit1, flip0, flip1);
    flip0 = v128.xor(flip0, change);
    flip1 = v128.xor(flip1, change);
    isSwapped = v128.xor(isSwapped, v128.not(bit1));
  }
}

/** A role's bit of the cell. It has z where it has neither x nor y, and the differences are from z. */
function bitOf(isX: v128, isY: v128, flip: v128, xDiffers: v128, yDiffers: v128, z: v128): v128 {
  return v128.xor(v128.xor(v128.and(isX, xDiffers), v128.and(isY, yDiffers)), v128.xor(z, flip));
}

function walk3D(cellPlanes: usize, keyPlanes: usize, lastKey: usize): void {
  const none = i64x2.splat(0);
  const all = i64x2.splat(-1);
  let isX0 = all;
  let isX1 = none;
  let isX2 = none;
  let isY0 = none;
  let isY1 = all;
  let isY2 = none;
  let flip0 = none;
  let flip1 = none;
  let flip2 = none;
  let parity = none;
  v128.store(keyPlanes + 63 * PLANE, none);
  for (
    let cell = cellPlanes + 20 * PLANE, key = keyPlanes + 60 * PLANE;
    key >= lastKey;
    cell -= PLANE, key -= 3 * PLANE
  ) {
    const z = v128.load(cell);
    const xDiffers = v128.xor(v128.load(cell, 42 * PLANE), z);
    const yDiffers = v128.xor(v128.load(cell, 21 * PLANE), z);
    const bit0 = inline.always(bitOf(isX0, isY0, flip0, xDiffers, yDiffers, z));
    const bit1 = inline.always(bitOf(isX1, isY1, flip1, xDiffers, yDiffers, z));
    const bit2 = inline.always(bitOf(isX2, isY2, flip2, xDiffers, yDiffers, z));
    parity = v128.xor(parity, bit0);
    v128.store(key, parity, 2 * PLANE);
    parity = v128.xor(parity, bit1);
    v128.store(key, parity, PLANE);
    parity = v128.xor(parity, bit2);
    v128.store(key, parity);

    flip0 = v128.xor(flip0, v128.xor(bit0, bit1));
    let change = swapUnless(bit1, flip0, flip1);
    flip0 = v128.xor(flip0, change);
    flip1 = v128.xor(flip1, change);
    change = swapUnless(bit1, isX0, isX1);
    isX0 = v128.xor(isX0, change);
    isX1 = v128.xor(isX1, change);
    change = swapUnless(bit1, isY0, isY1);
    isY0 = v128.xor(isY0, change);
    isY1 = v128.xor(isY1, change);

    flip0 = v128.xor(flip0, bit2);
    change = swapUnless(bit2, flip0, flip2);
    flip0 = v128.xor(flip0, change);
    flip2 = v128.xor(flip2, change);
    change = swapUnless(bit2, isX0, isX2);
    isX0 = v128.xor(isX0, change);
    isX2 = v128.xor(isX2, change);
    change = swapUnless(bit2, isY0, isY2);
    isY0 = v128.xor(isY0, change);
    isY2 = v128.xor(isY2, change);
  }
}

/**
 * The keys of some cells, which they may replace. It works on whole blocks; keys past the last cell mean nothing.
 * @param skippedLevels so many of the finest levels are not walked, and their bits of a key may be anything
 */
export function hilbertKeys(
  cells: usize,
  length: u32,
  dimensions: u32,
  keys: usize,
  thread: u32,
  skippedLevels: u32,
): void {
  const cellBits = onEachAxis((u64(1) << fieldBits(dimensions)) - (u64(1) << skippedLevels), dimensions);
  const skippedBits = skippedLevels * dimensions;
  const cellPlanes = deskOf(thread) + DESK_PLANES;
  const keyPlanes = cellPlanes + BLOCK_BYTES;
  for (let at: usize = 0; at < length << 3; at += BLOCK_BYTES) {
    toPlanes(cells + at, cellPlanes, cellBits);
    if (dimensions === 3) walk3D(cellPlanes, keyPlanes, keyPlanes + skippedBits * PLANE);
    else walk2D(cellPlanes, keyPlanes, keyPlanes + skippedBits * PLANE);
    fromPlanes(keyPlanes, keys + at, u64.MAX_VALUE << skippedBits);
  }
}
