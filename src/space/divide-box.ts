// With no items to go by, the curve is cut so that each part gets its share of a box's cells.
import { curveOrderOf, relativeShares } from '../core/parts.js';
import type { Box, Frame, PlanPart, PlanRange } from '../core/types.js';
import { CurveCursor } from './cursor.js';
import { cellsAround } from './planes.js';

/** The keys before which these rising shares of the box's cells lie. */
function keysAtShares(frame: Frame, box: Box, fractions: number[]): bigint[] {
  const { low, high } = cellsAround(frame, [box]);
  const cursor = new CurveCursor(frame.dimensions);
  /** How many cells of the cursor's cube are in the box, and how many it has. */
  const countCells = (): [number, number] => {
    const { side, cube } = cursor;
    let [inBox, all] = [1, 1];
    for (let axis = 0; axis < frame.dimensions; axis++) {
      const first = cube[axis] * side;
      inBox *= Math.max(0, Math.min(high[axis] + 1, first + side) - Math.max(low[axis], first));
      all *= side;
    }
    return [inBox, all];
  };
  const [total] = countCells();
  const keys: bigint[] = [];
  /** Finds the keys that lie in the cursor's cube, and returns how many of the box's cells lie up to its end. */
  const visit = (before: number): number => {
    const [inBox, all] = countCells();
    const next = (): number => fractions[keys.length] * total - before;
    if (inBox === all) {
      while (next() < inBox) keys.push(cursor.firstKey + BigInt(Math.max(0, Math.floor(next()))));
    } else if (inBox > 0 && next() < inBox) {
      for (let digit = 0, passed = before; digit < cursor.childCount; digit++) {
        cursor.down(digit);
        passed = visit(passed);
        cursor.up();
      }
    }
    return before + inBox;
  };
  visit(0);
  return keys;
}

/** A part whose share is less than a cell may get no range. */
export function divideBox(frame: Frame, box: Box, parts: readonly PlanPart[]): PlanRange[] {
  const order = curveOrderOf(parts);
  const shares = relativeShares(parts);
  let sum = 0;
  const ends = Array.from(order, (part) => (sum += shares[part]));
  const ranges: PlanRange[] = [{ key: '0', ordinal: 0, owner: order[0] }];
  let last = 0n;
  keysAtShares(
    frame,
    box,
    ends.slice(0, -1).map((end) => end / sum),
  ).forEach((key, cut) => {
    if (key > last) ranges.push({ key: String(key), ordinal: 0, owner: order[cut + 1] });
    else ranges[ranges.length - 1].owner = order[cut + 1];
    if (key > last) last = key;
  });
  return ranges;
}
