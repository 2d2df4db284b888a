// The last resort: a fresh cut, with its ranges given to the parts that already hold most of them.
import type { CurveView } from '../../../core/backend.js';
import { curveOrderOf } from '../../../core/parts.js';
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import type { PlanPart } from '../../../core/types.js';
import { optimalCuts } from '../../strategies/optimal.js';
import { forEachOverlap, toLayout } from './layout.js';

/** The layout of `balance`. */
export function* freshLayout(view: CurveView, parts: readonly PlanPart[]): Task<Ranges> {
  const order = curveOrderOf(parts);
  const { bounds, prefixes } = yield* optimalCuts(
    view,
    Array.from(order, (part) => parts[part]),
  );
  return toLayout(
    Array.from(order, (owner, range) => ({ curveIndex: bounds[range], prefix: prefixes[range], owner })),
    view,
  );
}

/** Swaps the ranges of a fresh layout between parts of one share and group, which keeps every level as it is. */
export function recut(fresh: Ranges, layout: Ranges, parts: readonly PlanPart[]): Ranges {
  // A *slot* is the range that the fresh layout gives to the part of that index.
  const overlaps: { slot: number; part: number; load: number }[] = [];
  forEachOverlap(fresh, layout, (slot, part, load) => overlaps.push({ slot, part, load: Number(load) }));
  const [partIn, slotOf] = [Int32Array.from(parts.keys()), Int32Array.from(parts.keys())];
  const isPlaced = new Uint8Array(parts.length);
  for (const { slot, part } of overlaps.sort((a, b) => b.load - a.load)) {
    const [other, otherSlot] = [partIn[slot], slotOf[part]];
    const areAlike = parts[part].share === parts[other].share && parts[part].group === parts[other].group;
    if (isPlaced[part] || isPlaced[other] || !areAlike) continue;
    [partIn[otherSlot], slotOf[other]] = [other, otherSlot];
    [partIn[slot], slotOf[part]] = [part, slot];
    isPlaced[part] = 1;
  }
  return { ...fresh, owners: fresh.owners.map((slot) => partIn[slot]) };
}
