// With no items to go by, the curve is cut so that each part gets its share of a box's cells.

import { curveOrderOf, relativeShares } from '../core/parts.js';
import { runSync } from '../core/task.js';
import type { Box, Frame, PlanPart, PlanRange } from '../core/types.js';
import { curveSteps } from './curve.js';
import { AXIS_BITS } from './frame.js';
import { cellsAround } from './planes.js';

/** The keys before which these rising shares of the box's cells lie. */
function keysAtShares(frame: Frame, box: Box, fractions: number[]): bigint[] {
  const { low, high } = cellsAround(frame, [box]);
  const { dimensions } = frame;
  const [steps, children] = [curveSteps(dimensions), 1 << dimensions];
  /** How many of the box's cells are in a cube. */
  const countCells = (corner: number[], side: number): number =>
    corner.reduce(
      (cells, first, axis) => cells * Math.max(0, Math.min(high[axis] + 1, first + side) - Math.max(low[axis], first)),
      1,
    );
  const [origin, bits] = [frame.min.map(() => 0), AXIS_BITS[dimensions]];
  const total = countCells(origin, 2 ** bits);
  const keys: bigint[] = [];
  /**
   * Finds the keys that lie in a cube, and returns how many of the box's cells lie up to its end.
   * @param path the digits of the curve that lead to it
   */
  const visit = (corner: number[], level: number, state: number, path: bigint, before: number): number => {
    const inBox = countCells(corner, 2 ** level);
    const next = (): number => fractions[keys.length] * total - before;
    if (inBox === 2 ** (dimensions * level)) {
      while (next() < inBox) keys.push((path << BigInt(dimensions * level)) + BigInt(Math.max(0, Math.floor(next()))));
    } else if (inBox > 0 && next() < inBox) {
      for (let digit = 0, passed = before; digit < children; digit++) {
        let octant = 0;
        while (steps[state * children + octant] % children !== digit) octant++;
        const child = corner.map((first, axis) => first + (((octant >> (dimensions - 1 - axis)) & 1) << (level - 1)));
        const childState = steps[state * children + octant] >> dimensions;
        passed = visit(child, level - 1, childState, path * BigInt(children) + BigInt(digit), passed);
      }
    }
    return before + inBox;
  };
  visit(origin, bits, 0, 0n, 0);
  return keys;
}

/** A part whose share is less than a cell may get no range. */
export function divideBox(frame: Frame, box: Box, parts: readonly PlanPart[]): PlanRange[] {
  const order = runSync(curveOrderOf(parts));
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
