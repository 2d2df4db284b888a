// The owner of one place, on the host and with no allocation.
import type { Dimensions } from '../core/types.js';
import { wordsOf } from '../core/words.js';
import { leafOf } from './box-tree.js';
import { curveTable } from './curve.js';
import { AXIS_BITS } from './frame.js';
import { type CompiledPlan, type KeyRanges, locateTable } from './plan.js';

/** Levels of the curve a look-up. Seven look-ups make a key in 3D, and eight in 2D. */
const LEVELS = { 2: 4, 3: 3 } as const;
const tables: Partial<Record<Dimensions, Uint16Array>> = {};

/** Leaves the key of a cell in `key`, as its low word and its high word. */
function writeKey(cell: Int32Array, dimensions: Dimensions, table: Uint16Array, key: Uint32Array): void {
  const bits = AXIS_BITS[dimensions];
  const levels = LEVELS[dimensions];
  const width = levels * dimensions;
  let x = cell[0] << (32 - bits);
  let y = cell[1] << (32 - bits);
  let z = cell[2] << (32 - bits);
  let state = 0;
  let low = 0;
  let high = 0;
  for (let level = 0; level < bits; level += levels, x <<= levels, y <<= levels, z <<= levels) {
    const top = 32 - levels;
    const entry =
      table[state | ((x >>> top) << (width - levels)) | ((y >>> top) << (width - 2 * levels)) | (z >>> top)];
    state = (entry >> width) << width;
    // In 2D the last look-up reaches below the grid, and that digit is dropped.
    const taken = Math.min(levels, bits - level) * dimensions;
    high = (high << taken) | (low >>> (32 - taken));
    low = (low << taken) | ((entry - state) >> (width - taken));
  }
  key[0] = low;
  key[1] = high;
}

/** Takes a key as its low word and its high word. */
export function keyOwnerFinder(ranges: KeyRanges): (key: Uint32Array) => number {
  const { startKeys, owners } = locateTable(ranges);
  const starts = wordsOf(startKeys);
  return (key) => {
    let range = 0;
    for (let size = owners.length; size > 1; ) {
      const half = size >> 1;
      const at = 2 * (range + half);
      if (starts[at + 1] === key[1] ? starts[at] <= key[0] : starts[at + 1] < key[1]) range += half;
      size -= half;
    }
    return owners[range];
  };
}

/** Takes a cell as three numbers; in 2D the third is 0. */
export function cellOwnerFinder(plan: CompiledPlan, dimensions: Dimensions): (cell: Int32Array) => number {
  const { tree, owners } = plan;
  if (tree) return (cell) => owners[leafOf(tree, cell)];
  tables[dimensions] ??= curveTable(dimensions, LEVELS[dimensions]);
  const table = tables[dimensions];
  const ownerOfKey = keyOwnerFinder(plan as KeyRanges);
  const key = new Uint32Array(2);
  return (cell) => {
    writeKey(cell, dimensions, table, key);
    return ownerOfKey(key);
  };
}
