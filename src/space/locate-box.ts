import { checkBox } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import type { Box, Plan } from '../core/types.js';
import { compilePlan } from './compile-plan.js';
import { cellOf } from './frame.js';
import { walkRegions } from './regions.js';

/**
 * Every part that owns a place in the closed box, as rising indices into `plan.parts`. Parts that share a key are all
 * included, and a box outside the frame is clamped into it, as positions are.
 */
export function locateBox(plan: Plan, box: Box): number[] {
  const compiled = compilePlan(plan);
  const { frame, owners } = compiled;
  if (frame === null) {
    throw new CurvecutError('INVALID_PLAN', 'locateBox needs a plan made from positions, got one made from keys');
  }
  const { min, max } = checkBox('box', box, frame.dimensions);
  const from = min.map((value, axis) => cellOf(frame, axis, value));
  const to = max.map((value, axis) => cellOf(frame, axis, value));
  const found = new Set<number>();
  walkRegions({ ...compiled, frame }, ({ low, high }, first, last, isLeaf) => {
    if (from.some((cell, axis) => cell > high[axis] || to[axis] < low[axis])) return false;
    for (let region = first; isLeaf && region <= last; region++) found.add(owners[region]);
    return true;
  });
  return [...found].sort((a, b) => a - b);
}
