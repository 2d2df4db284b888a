// Moves each plane, from the root down, only as far as it must for both its sides to be able to meet their bounds.

import type { Goals } from '../../rebalancing/goals.js';
import { type Aim, loadBetween, type Window } from '../place.js';
import type { Branch } from '../tree.js';

/** For each part: the least and the most that it is to hold, and what it holds now. */
export interface Bounds {
  floors: Float64Array;
  caps: Float64Array;
  loads: Float64Array;
}

const sumOver = ({ parts }: Branch, values: Float64Array): number => parts.reduce((sum, part) => sum + values[part], 0);

/** The least and the most that a branch may hold. Each plane in it can miss by an item, so it keeps room for that. */
function rangeOf(branch: Branch, { floors, caps }: Bounds, { targets, grain }: Goals): [number, number] {
  const [floor, target, cap] = [floors, targets, caps].map((values) => sumOver(branch, values));
  const misses = (branch.parts.length - 1) * grain;
  const room = (spare: number): number => Math.max(0, Math.min(misses, spare / 2));
  return [floor > 0 ? Math.ceil(floor + room(target - floor)) : 0, Math.floor(cap - room(cap - target))];
}

/** @param fillsEmpty also move a plane that leaves a part without an item */
export function shiftAim(bounds: Bounds, goals: Goals, fillsEmpty: boolean): Aim {
  const { floors, caps, loads } = bounds;
  return ({ branch, split, from, to }, present) => {
    const load = loadBetween(from, to);
    const isSound = (part: number): boolean => floors[part] <= loads[part] && loads[part] <= caps[part];
    if (load === sumOver(branch, loads) && branch.parts.every(isSound)) return 'stay';

    const [lowerFloor, lowerCap] = rangeOf(split.lower, bounds, goals);
    const [upperFloor, upperCap] = rangeOf(split.upper, bounds, goals);
    const underCaps = { least: load - upperCap, most: lowerCap };
    const overFloors = {
      least: Math.max(underCaps.least, lowerFloor),
      most: Math.min(underCaps.most, load - upperFloor),
    };
    // Where the bounds cannot all be met, an even division comes nearest.
    if (overFloors.least > overFloors.most) return 'by shares';
    const { least, most } = overFloors;
    const below = loadBetween(from, present);
    const window: Window = { least, most, wanted: Math.max(least, Math.min(below, most)) };
    const starves =
      present.curveIndex - from.curveIndex < split.lower.parts.length ||
      to.curveIndex - present.curveIndex < split.upper.parts.length;
    return window.wanted === below && !(fillsEmpty && starves) ? 'stay' : window;
  };
}
