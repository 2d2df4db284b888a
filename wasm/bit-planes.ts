// Turns a block of 128 u64 into 64 bit planes, and back. Plane b is one vector that holds bit b of every item, so one
// logical instruction works on the whole block.

export const BLOCK_ITEMS: u32 = 128;
export const PLANE: usize = 16;
export const BLOCK_BYTES: usize = 64 * PLANE;

function interleaveLow(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

function interleaveHigh(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/**
 * Shuffles the bytes of eight vectors like a pack of cards: each round interleaves the two halves, which rotates every
 * byte's 7-bit index by one. Four rounds sort the bytes of 16 items by significance, and three more undo that.
 */
function riffle(from: usize, fromStride: usize, to: usize, toStride: usize, rounds: u32): void {
  let v0 = v128.load(from);
  let v1 = v128.load(from + fromStride);
  let v2 = v128.load(from + 2 * fromStride);
  let v3 = v128.load(from + 3 * fromStride);
  let v4 = v128.load(from + 4 * fromStride);
  let v5 = v128.load(from + 5 * fromStride);
  let v6 = v128.load(from + 6 * fromStride);
  let v7 = v128.load(from + 7 * fromStride);
  do {
    const a0 = v0;
    const a1 = v1;
    const a2 = v2;
    const a3 = v3;
    v0 = interleaveLow(a0, v4);
    v1 = interleaveHigh(a0, v4);
    v2 = interleaveLow(a1, v5);
    v3 = interleaveHigh(a1, v5);
    v4 = interleaveLow(a2, v6);
    v5 = interleaveHigh(a2, v6);
    v6 = interleaveLow(a3, v7);
    v7 = interleaveHigh(a3, v7);
  } while (--rounds);
  v128.store(to, v0);
  v128.store(to + toStride, v1);
  v128.store(to + 2 * toStride, v2);
  v128.store(to + 3 * toStride, v3);
  v128.store(to + 4 * toStride, v4);
  v128.store(to + 5 * toStride, v5);
  v128.store(to + 6 * toStride, v6);
  v128.store(to + 7 * toStride, v7);
}

/** Swaps the `mask` bits of vector row + distance with the bits of vector `row` that are `distance` higher. */
function swapBits(rows: usize, row: usize, distance: u32, mask: v128): void {
  const low = v128.load(rows + row * PLANE);
  const high = v128.load(rows + (row + distance) * PLANE);
  const change = v128.and(v128.xor(i64x2.shr_u(low, distance), high), mask);
  v128.store(rows + row * PLANE, v128.xor(low, i64x2.shl(change, distance)));
  v128.store(rows + (row + distance) * PLANE, v128.xor(high, change));
}

/**
 * In each eight vectors, bit i of a byte of vector j changes places with bit j of that byte of vector i.
 * It passes over the eights that hold none of the `wanted` bits.
 */
function transposeBits(planes: usize, wanted: u64): void {
  const nibbles = i8x16.splat(0x0f);
  const pairs = i8x16.splat(0x33);
  const bits = i8x16.splat(0x55);
  for (let rows = planes; wanted; rows += 8 * PLANE, wanted >>= 8) {
    if (!u8(wanted)) continue;
    inline.always(swapBits(rows, 0, 4, nibbles));
    inline.always(swapBits(rows, 1, 4, nibbles));
    inline.always(swapBits(rows, 2, 4, nibbles));
    inline.always(swapBits(rows, 3, 4, nibbles));
    inline.always(swapBits(rows, 0, 2, pairs));
    inline.always(swapBits(rows, 1, 2, pairs));
    inline.always(swapBits(rows, 4, 2, pairs));
    inline.always(swapBits(rows, 5, 2, pairs));
    inline.always(swapBits(rows, 0, 1, bits));
    inline.always(swapBits(rows, 2, 1, bits));
    inline.always(swapBits(rows, 4, 1, bits));
    inline.always(swapBits(rows, 6, 1, bits));
  }
}

/** Only the planes of the `wanted` bits are sure to be right. */
export function toPlanes(items: usize, planes: usize, wanted: u64): void {
  for (let group: usize = 0; group < 8; group++) {
    inline.always(riffle(items + group * 8 * PLANE, PLANE, planes + group * PLANE, 8 * PLANE, 4));
  }
  transposeBits(planes, wanted);
}

/** Only the `wanted` bits are sure to be right. It overwrites the planes. */
export function fromPlanes(planes: usize, items: usize, wanted: u64): void {
  transposeBits(planes, wanted);
  for (let group: usize = 0; group < 8; group++) {
    inline.always(riffle(planes + group * PLANE, 8 * PLANE, items + group * 8 * PLANE, PLANE, 3));
  }
}
