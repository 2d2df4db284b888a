// Keys from formulas of four u64: base + cellX * strideX + cellY * strideY + cellZ * strideZ, modulo 2^64.
import { listExceptions, ownerOf } from './assign';
import { indexOn } from './cells';
import { arrays, CHUNK_ITEMS, MAX_BUCKETS, SAMPLE_ITEMS, SAMPLE_KEYS, STAGE } from './layout';
import { points } from './points';

export function useFormulas(formulas: usize): void {
  arrays.formulas = formulas;
}

function keyBy(formula: usize, cell: u64, dimensions: u32): u64 {
  const x = indexOn(cell, 0, dimensions) * load<u64>(formula, 8);
  const y = indexOn(cell, 1, dimensions) * load<u64>(formula, 16);
  return load<u64>(formula) + x + y + (dimensions === 3 ? indexOn(cell, 2, 3) * load<u64>(formula, 24) : 0);
}

/** Keys some cells, which they may replace, by the first formula. */
export function applyFormula(cells: usize, length: u32, keys: usize): void {
  const formula = arrays.formulas;
  const is3D = points.dimensions === 3;
  for (const end = cells + (length << 3); cells < end; cells += 8, keys += 8) {
    const cell = load<u64>(cells);
    store<u64>(keys, is3D ? inline.always(keyBy(formula, cell, 3)) : inline.always(keyBy(formula, cell, 2)));
  }
}

/**
 * After `planOwners`, with formulas' indices for owners. An item whose formula is not its bucket's moves to a bucket
 * that has none, and keeps its formula's index in place of its old key.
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

function applyChosen(first: u32, length: u32, keys: usize, dimensions: u32): void {
  const formulas = arrays.formulas;
  const cells = arrays.cells;
  const oldKeys = arrays.keys;
  let id = arrays.bucketIds + (first << 1);
  for (let at = first << 3, end = at + (length << 3); at < end; at += 8, id += 2, keys += 8) {
    const bucket = <u32>load<u16>(id);
    const choice = bucket === MAX_BUCKETS ? load<u32>(oldKeys + at) : <u32>ownerOf(bucket);
    store<u64>(keys, inline.always(keyBy(formulas + (choice << 5), load<u64>(cells + at), dimensions)));
  }
}

/** Writes the new keys of items [first, first + length), after `chooseFormulas`. */
export function applyFormulasOfBuckets(first: u32, length: u32, keys: usize): void {
  if (points.dimensions === 3) inline.always(applyChosen(first, length, keys, 3));
  else inline.always(applyChosen(first, length, keys, 2));
}

export function rekeySample(size: u32): void {
  for (let index: u32 = 0; index < size; index++) {
    applyFormulasOfBuckets(load<u32>(index << 2, SAMPLE_ITEMS), 1, SAMPLE_KEYS + (index << 3));
  }
}
