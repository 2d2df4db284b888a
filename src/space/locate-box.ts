import { checkBox } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import { lastAtMost } from '../core/search.js';
import type { Box, Dimensions, Plan } from '../core/types.js';
import { checkPlan } from './check-plan.js';
import { curveTable } from './curve.js';
import { AXIS_BITS, cellOf } from './frame.js';

const tables: Partial<Record<Dimensions, Uint16Array>> = {};

/**
 * Every part that owns a place in the closed box, as rising indices into `plan.parts`. Parts that share a key are all
 * included, and a box outside the frame is clamped into it, as positions are.
 */
export function locateBox(plan: Plan, box: Box): number[] {
  const { frame, keys, ordinals, owners } = checkPlan(plan);
  if (frame === null) {
    throw new CurvecutError('INVALID_PLAN', 'locateBox needs a plan made from positions, got one made from keys');
  }
  const { dimensions } = frame;
  const { min, max } = checkBox('box', box, dimensions);
  const low = min.map((value, axis) => cellOf(frame, axis, value));
  const high = max.map((value, axis) => cellOf(frame, axis, value));
  tables[dimensions] ??= curveTable(dimensions, 1);
  const table = tables[dimensions];
  const octants = 1 << dimensions;
  const found = new Set<number>();

  /** Descends the curve's tree, but only into cubes that both the box's surface and a range's start pass through. */
  const visit = (corner: number[], level: number, firstKey: bigint, state: number): void => {
    const side = 2 ** level;
    if (corner.some((cell, axis) => cell > high[axis] || cell + side <= low[axis])) return;
    const last = lastAtMost(keys, firstKey + (1n << BigInt(level * dimensions)) - 1n);
    let first = lastAtMost(keys, firstKey, 0, last);
    while (keys[first] === firstKey && ordinals[first] > 0) first--;
    if (first === last || corner.every((cell, axis) => cell >= low[axis] && cell + side - 1 <= high[axis])) {
      for (let range = first; range <= last; range++) found.add(owners[range]);
      return;
    }
    for (let octant = 0; octant < octants; octant++) {
      const entry = table[state * octants + octant];
      const inner = corner.map((cell, axis) => cell + ((octant >> (dimensions - 1 - axis)) & 1) * (side / 2));
      const offset = BigInt(entry % octants) << BigInt((level - 1) * dimensions);
      visit(inner, level - 1, firstKey + offset, entry >> dimensions);
    }
  };
  visit(new Array(dimensions).fill(0), AXIS_BITS[dimensions], 0n, 0);
  return [...found].sort((a, b) => a - b);
}
