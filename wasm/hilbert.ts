// Hilbert keys from the state tables of src/space/curve.ts: three levels a look-up in 3D, four in 2D.
//
// Each look-up of a key waits on the one before, so a block of items takes its first look-up, then its second, and so
// on, which keeps the processor busy. A row holds one u16 for each item of the block: first its table index, then the
// entry found there.
import { CHUNK_ITEMS, CURVE_2D, CURVE_3D, HILBERT_BLOCK } from './layout';

const ROW: usize = HILBERT_BLOCK * 2;

function lookUp(at: usize, lane: usize, table: usize, stateMask: u32): void {
  const state = load<u16>(at + lane) & stateMask;
  store<u16>(at + lane, load<u16>(table + ((state | load<u16>(at + lane, ROW)) << 1)), ROW);
}

/** Row 0 is the root state, and rows 1 to `steps` are the cells from the top level down. */
function walkRows(rows: usize, steps: usize, table: usize, stateMask: u32): void {
  for (let at = rows, end = rows + steps * ROW; at < end; at += 8) {
    lookUp(at, 0, table, stateMask);
    lookUp(at, 2, table, stateMask);
    lookUp(at, 4, table, stateMask);
    lookUp(at, 6, table, stateMask);
  }
}

/** Stores `mask` of the low half of each lane, from two rows' worth of four items. */
function storeRows(at: usize, upper: v128, lower: v128, mask: v128): void {
  const packed = v128.and(i16x8.shuffle(upper, lower, 0, 2, 4, 6, 8, 10, 12, 14), mask);
  v128.store64_lane(at, packed, 0);
  v128.store64_lane(at, packed, 1, ROW);
}

function block3(cells: usize, rows: usize, keys: usize): void {
  const nineBits = i16x8.splat(511);
  const top = i32x4.splat(0o700700700);
  const middle = i32x4.splat(0o070070070);
  const bottom = i32x4.splat(0o007007007);
  for (let at = rows, end = rows + ROW; at < end; at += 8, cells += 48) {
    const a = v128.load(cells);
    const b = v128.load(cells, 16);
    const c = v128.load(cells, 32);
    const x = i32x4.shuffle(i32x4.shuffle(a, b, 0, 3, 6, 6), c, 0, 1, 2, 5);
    const y = i32x4.shuffle(i32x4.shuffle(a, b, 1, 4, 7, 7), c, 0, 1, 2, 6);
    const z = i32x4.shuffle(i32x4.shuffle(a, b, 2, 5, 5, 5), c, 0, 1, 4, 7);
    // Each word holds every third group of three levels, as 9-bit table indices.
    const groups036 = gather(i32x4.shl(x, 6), i32x4.shl(y, 3), z, top, middle, bottom);
    const groups14 = gather(i32x4.shl(x, 3), y, i32x4.shr_u(z, 3), top, middle, bottom);
    const groups25 = gather(x, i32x4.shr_u(y, 3), i32x4.shr_u(z, 6), top, middle, bottom);
    storeRows(at, i32x4.splat(0), i32x4.shr_u(groups036, 18), nineBits);
    storeRows(at + 2 * ROW, i32x4.shr_u(groups25, 9), i32x4.shr_u(groups14, 9), nineBits);
    storeRows(at + 4 * ROW, i32x4.shr_u(groups036, 9), groups25, nineBits);
    storeRows(at + 6 * ROW, groups14, groups036, nineBits);
  }
  inline.always(walkRows(rows, 7, CURVE_3D, ~511));
  for (let at = rows, end = rows + ROW; at < end; at += 8, keys += 32) {
    const straddling = digitsAt(at + 4 * ROW, nineBits);
    let high = digitsAt(at + ROW, nineBits);
    high = v128.or(i32x4.shl(high, 9), digitsAt(at + 2 * ROW, nineBits));
    high = v128.or(i32x4.shl(high, 9), digitsAt(at + 3 * ROW, nineBits));
    high = v128.or(i32x4.shl(high, 4), i32x4.shr_u(straddling, 5));
    let low = v128.or(i32x4.shl(straddling, 9), digitsAt(at + 5 * ROW, nineBits));
    low = v128.or(i32x4.shl(low, 9), digitsAt(at + 6 * ROW, nineBits));
    low = v128.or(i32x4.shl(low, 9), digitsAt(at + 7 * ROW, nineBits));
    v128.store(keys, i32x4.shuffle(low, high, 0, 4, 1, 5));
    v128.store(keys, i32x4.shuffle(low, high, 2, 6, 3, 7), 16);
  }
}

function gather(x: v128, y: v128, z: v128, xMask: v128, yMask: v128, zMask: v128): v128 {
  return v128.or(v128.or(v128.and(x, xMask), v128.and(y, yMask)), v128.and(z, zMask));
}

function digitsAt(at: usize, mask: v128): v128 {
  return v128.and(v128.load16x4_u(at), mask);
}

function block2(cells: usize, rows: usize, keys: usize): void {
  const eightBits = i16x8.splat(255);
  const highNibbles = i8x16.splat(<i8>0xf0);
  for (let at = rows, end = rows + ROW; at < end; at += 8, cells += 32) {
    const a = v128.load(cells);
    const b = v128.load(cells, 16);
    // A 32nd level below the grid makes eight whole look-ups; its digit is dropped at the end.
    const x = i32x4.shl(i32x4.shuffle(a, b, 0, 2, 4, 6), 1);
    const y = i32x4.shl(i32x4.shuffle(a, b, 1, 3, 5, 7), 1);
    const odd = v128.bitselect(x, i32x4.shr_u(y, 4), highNibbles);
    const even = v128.bitselect(i32x4.shl(x, 4), y, highNibbles);
    store<u64>(at, 0);
    storeRows(at + ROW, i32x4.shr_u(odd, 24), i32x4.shr_u(even, 24), eightBits);
    storeRows(at + 3 * ROW, i32x4.shr_u(odd, 16), i32x4.shr_u(even, 16), eightBits);
    storeRows(at + 5 * ROW, i32x4.shr_u(odd, 8), i32x4.shr_u(even, 8), eightBits);
    storeRows(at + 7 * ROW, odd, even, eightBits);
  }
  inline.always(walkRows(rows, 8, CURVE_2D, ~255));
  for (let at = rows, end = rows + ROW; at < end; at += 8, keys += 32) {
    const high = fourDigitsAt(at + ROW, eightBits);
    const low = fourDigitsAt(at + 5 * ROW, eightBits);
    v128.store(keys, i64x2.shr_u(i32x4.shuffle(low, high, 0, 4, 1, 5), 2));
    v128.store(keys, i64x2.shr_u(i32x4.shuffle(low, high, 2, 6, 3, 7), 2), 16);
  }
}

function fourDigitsAt(at: usize, mask: v128): v128 {
  const upper = v128.or(i32x4.shl(digitsAt(at, mask), 24), i32x4.shl(digitsAt(at + ROW, mask), 16));
  return v128.or(upper, v128.or(i32x4.shl(digitsAt(at + 2 * ROW, mask), 8), digitsAt(at + 3 * ROW, mask)));
}

/**
 * `cells` are interleaved u32 at the start of a stage slot, whose second half is used for the rows. It reads and
 * writes whole blocks; whatever follows the last item gives keys that mean nothing.
 */
export function hilbertKeys(cells: usize, length: u32, dimensions: u32, keys: usize): void {
  const rows = cells + CHUNK_ITEMS * 12;
  for (let first: u32 = 0; first < length; first += HILBERT_BLOCK) {
    if (dimensions === 3) block3(cells + first * 12, rows, keys + (first << 3));
    else block2(cells + first * 8, rows, keys + (first << 3));
  }
}
