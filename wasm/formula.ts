// Keys from formulas of four u64: base + cellX * strideX + cellY * strideY + cellZ * strideZ, modulo 2^64.
import { listExceptions, ownerOf } from './assign';
import { fieldBits } from './cells';
import { arrays, CHUNK_ITEMS, MAX_BUCKETS, SAMPLE_ITEMS, SAMPLE_KEYS, STAGE } from './layout';
import { points } from './points';

export const FORMULA_BYTES: usize = 32;

/**
 * Rewrites formulas so that `keyBy` need not mask a cell's fields. A shifted cell still holds the fields before the one
 * that is wanted, and the stride of the field before makes up for that.
 */
export function useFormulas(formulas: usize, count: u32): void {
  arrays.formulas = formulas;
  for (let formula = formulas, end = formulas + count * FORMULA_BYTES; formula < end; formula += FORMULA_BYTES) {
    for (let stride = formula + 8, last = formula + 8 * points.dimensions; stride < last; stride += 8) {
      store<u64>(stride, load<u64>(stride) - (load<u64>(stride, 8) << fieldBits(points.dimensions)));
    }
  }
}

function keyBy(formula: usize, cell: u64, dimensions: u32): u64 {
  const base = load<u64>(formula);
  if (dimensions === 2) return base + (cell >> 32) * load<u64>(formula, 8) + cell * load<u64>(formula, 16);
  return (
    base + (cell >> 42) * load<u64>(formula, 8) + (cell >> 21) * load<u64>(formula, 16) + cell * load<u64>(formula, 24)
  );
}

function applyFirst(cells: usize, length: u32, keys: usize, dimensions: u32): void {
  const formula = arrays.formulas;
  for (const end = cells + (length << 3); cells < end; cells += 16, keys += 16) {
    store<u64>(keys, inline.always(keyBy(formula, load<u64>(cells), dimensions)));
    store<u64>(keys, inline.always(keyBy(formula, load<u64>(cells, 8), dimensions)), 8);
  }
}

/** Keys some cells, which they may replace, by the first formula. After an odd number it writes one more. */
export function applyFormula(cells: usize, length: u32, keys: usize): void {
  if (points.dimensions === 3) inline.always(applyFirst(cells, length, keys, 3));
  else inline.always(applyFirst(cells, length, keys, 2));
}

/**
 * After `planOwners`, with formulas' addresses for owners. An item whose formula is not its bucket's moves to a bucket
 * that has none, and keeps its formula's address in place of its old key.
 */
export function chooseFormulas(): void {
  const items = STAGE;
  const choices = STAGE + CHUNK_ITEMS * 4;
  for (let length = listExceptions(items, choices); length > 0; length = listExceptions(items, choices)) {
    for (let at: usize = 0; at < length << 2; at += 4) {
      const item = load<u32>(items + at);
      store<u16>(arrays.bucketIds + (item << 1), MAX_BUCKETS);
      store<u32>(arrays.keys + (item << 3), load<u32>(choices + at));
    }
  }
}

/** After `chooseFormulas`. */
function newKeyOf(item: u32, dimensions: u32): u64 {
  const bucket = <u32>load<u16>(arrays.bucketIds + (item << 1));
  const formula = bucket === MAX_BUCKETS ? load<u32>(arrays.keys + (item << 3)) : <u32>ownerOf(bucket);
  const cell = load<u64>(arrays.cells + (item << 3));
  return inline.always(keyBy(formula, cell, dimensions));
}

function rekeyByBucket(id: usize, cell: usize, key: usize, dimensions: u32): void {
  store<u64>(key, inline.always(keyBy(ownerOf(load<u16>(id)), load<u64>(cell), dimensions)));
}

function rekeyAs(item: u32, end: u32, dimensions: u32): void {
  const exception = i16x8.splat(i16(MAX_BUCKETS));
  while (item < end) {
    let id = arrays.bucketIds + (item << 1);
    let cell = arrays.cells + (item << 3);
    let key = arrays.keys + (item << 3);
    // Four at a time as far as the next exception, and then one by one.
    for (const lastFour = arrays.bucketIds + (end << 1) - 8; id <= lastFour; id += 8, cell += 32, key += 32) {
      if (v128.any_true(i16x8.eq(v128.load64_zero(id), exception))) break;
      inline.always(rekeyByBucket(id, cell, key, dimensions));
      inline.always(rekeyByBucket(id + 2, cell + 8, key + 8, dimensions));
      inline.always(rekeyByBucket(id + 4, cell + 16, key + 16, dimensions));
      inline.always(rekeyByBucket(id + 6, cell + 24, key + 24, dimensions));
    }
    item = u32(id - arrays.bucketIds) >> 1;
    for (const stop = min(item + 4, end); item < stop; item++) {
      store<u64>(arrays.keys + (item << 3), inline.always(newKeyOf(item, dimensions)));
    }
  }
}

/** Replaces the keys of items [first, first + length), after `chooseFormulas`. */
export function rekeyItems(first: u32, length: u32): void {
  if (points.dimensions === 3) inline.always(rekeyAs(first, first + length, 3));
  else inline.always(rekeyAs(first, first + length, 2));
}

export function rekeySample(size: u32): void {
  for (let index: u32 = 0; index < size; index++) {
    store<u64>(index << 3, newKeyOf(load<u32>(index << 2, SAMPLE_ITEMS), points.dimensions), SAMPLE_KEYS);
  }
}
