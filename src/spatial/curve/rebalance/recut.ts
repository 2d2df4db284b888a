// The last resort: a fresh cut, with its ranges given to the parts that already hold most of them.

import { curveOrderOf } from '../../../core/parts.js';
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import type { PlanPart } from '../../../core/types.js';
import type { CurveView } from '../../../core/view.js';
import type { Overlap } from '../../../partition/assignment.js';
import { swapAlike } from '../../rebalancing/swap.js';
import { optimalCuts } from '../optimal.js';
import { sharesOf } from '../shares.js';
import { forEachOverlap, toLayout } from './layout.js';

/** The layout of `balance` at tolerance 1, since it shows how even one range a part can be. */
export function* freshLayout(view: CurveView, parts: readonly PlanPart[]): Task<Ranges> {
  const order = yield* curveOrderOf(parts);
  return yield* toLayout({ ...(yield* optimalCuts(view, yield* sharesOf(parts, order))), owners: order }, view);
}

/** The fresh layout, with its ranges swapped so that parts keep most of what they have in `layout`. */
export function* recut(fresh: Ranges, layout: Ranges, parts: readonly PlanPart[]): Task<Ranges> {
  const overlaps: Overlap[] = [];
  yield* forEachOverlap(fresh, layout, (slot, part, load) => overlaps.push({ slot, part, load: Number(load) }));
  const partIn = yield* swapAlike(overlaps, parts);
  return { ...fresh, owners: fresh.owners.map((slot) => partIn[slot]) };
}
