// Keys that sort the items of many boxes at once, each box along an axis of its own.
//
// A box's cells are numbered layer by layer along its axis, and the boxes one after another. The boxes of a tree tile a
// grid of at most 2^63 cells, and each of under 2^21 planes shares at most one layer of 2^42, so the numbers fit 64 bits.
import type { KeyFormulas } from '../core/view.js';
import { AXIS_ORDER, type CellBox, isEmptyBox } from './box-tree.js';

export class BoxKeys {
  /** The first key after the box's. */
  readonly end: bigint;
  /** For each axis, how far the key moves with one cell. */
  private readonly strides = [0n, 0n, 0n];

  constructor(
    private readonly box: CellBox,
    readonly axis: number,
    private readonly first: bigint,
  ) {
    let cells = isEmptyBox(box) ? 0n : 1n;
    for (let turn = 2; turn >= 0; turn--) {
      const along = AXIS_ORDER[axis][turn];
      this.strides[along] = cells;
      cells *= BigInt(box.high[along] - box.low[along] + 1);
    }
    this.end = first + cells;
  }

  writeFormula(formulas: KeyFormulas, index: number): void {
    const { strides, box } = this;
    formulas[4 * index] = strides.reduce((base, stride, axis) => base - BigInt(box.low[axis]) * stride, this.first);
    formulas.set(strides, 4 * index + 1);
  }

  cellOf(key: bigint): number[] {
    const cell = [0, 0, 0];
    let rest = key - this.first;
    for (const axis of AXIS_ORDER[this.axis]) {
      const steps = rest / this.strides[axis];
      cell[axis] = this.box.low[axis] + Number(steps);
      rest -= steps * this.strides[axis];
    }
    return cell;
  }

  /** The key of the box's first cell that is not before `cell`, or `end`; and whether that is the cell itself. */
  keyFrom(cell: readonly number[]): { key: bigint; isExact: boolean } {
    const { low, high } = this.box;
    let key = this.first;
    for (const axis of AXIS_ORDER[this.axis]) {
      if (cell[axis] < low[axis]) return { key, isExact: false };
      key += BigInt(Math.min(cell[axis], high[axis] + 1) - low[axis]) * this.strides[axis];
      if (cell[axis] > high[axis]) return { key, isExact: false };
    }
    return { key, isExact: true };
  }
}
