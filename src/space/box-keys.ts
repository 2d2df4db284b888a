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
  const bits = FIELD_BITS[dimensions];
  const mask = (1n << bits) - 1n;
  const cell = [0, 0, 0];
  for (let turn = dimensions - 1; turn >= 0; turn--, key >>= bits) cell[AXIS_ORDER[axis][turn]] = Number(key & mask);
  return cell;
}
