// A cell's key across an axis: its indices side by side, in the order in which a plane across that axis compares them.
import type { Dimensions } from '../core/types.js';
import { AXIS_ORDER } from './box-tree.js';

/** How many bits of a key each index has. The twin of `fieldBits` in wasm/cells.ts. */
const FIELD_BITS = { 2: 32n, 3: 21n };

/** How many low bits of a key tell apart the cells of one layer. */
export const bitsInLayer = (dimensions: Dimensions): number => (dimensions === 3 ? 42 : 32);

export function keyOfCell(cell: readonly number[], axis: number, dimensions: Dimensions): bigint {
  let key = 0n;
  for (let turn = 0; turn < dimensions; turn++) {
    key = (key << FIELD_BITS[dimensions]) + BigInt(cell[AXIS_ORDER[axis][turn]]);
  }
  return key;
}

/** It has three numbers. */
export function cellOfKey(key: bigint, axis: number, dimensions: Dimensions): number[] {
  // The other axes' indices fit one number, which is far quicker to take apart.
  const layer = Number(key >> (dimensions === 3 ? 42n : 32n));
  const others = Number(BigInt.asUintN(bitsInLayer(dimensions), key));
  const first = Math.floor(others / (dimensions === 3 ? 2 ** 21 : 1));
  const second = dimensions === 3 ? others & (2 ** 21 - 1) : 0;
  return axis === 0 ? [layer, first, second] : axis === 1 ? [first, layer, second] : [first, second, layer];
}
