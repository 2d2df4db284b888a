// The order of the steps, from the one that moves least to the one that moves most.
import type { CurveView } from '../../core/backend.js';
import type { Cuts, Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { optimalCuts } from '../strategies/optimal.js';
import { flow } from './flow.js';
import { type Goals, sumOf } from './goals.js';
import { DEPARTED, forEachOverlap, loadsOf, movedLoad, toLayout } from './layout.js';
import { pack, topUp } from './pack.js';

/** A flow that closes less of the gap than this is stuck on heavy items, and would only add ranges. */
const LEAST_FLOW_GAIN = 0.25;
/** Each sees finer blocks than the last. Without an end, parts could trade loads that doubles round away for ever. */
const MOST_TOP_UPS = 6;

const excessOver = (caps: Float64Array, loads: Float64Array): number =>
  sumOf(caps.map((cap, part) => Math.max(0, loads[part] - cap)));

/** Gives the ranges of a fresh cut to the parts of the right share that already hold most of them. */
export function recut(view: CurveView, { bounds, prefixes }: Cuts, layout: Ranges, parts: readonly PlanPart[]): Ranges {
  const slots = Int32Array.from(parts.keys());
  const overlaps: { slot: number; part: number; load: number }[] = [];
  const layoutOf = (owners: Int32Array): Ranges =>
    toLayout(
      Array.from(owners, (owner, slot) => ({ curveIndex: bounds[slot], prefix: prefixes[slot], owner })),
      view,
    );
  forEachOverlap(layoutOf(slots), layout, (slot, part, load) => overlaps.push({ slot, part, load: Number(load) }));
  // Swapping two parts of one share keeps every level as it is.
  const [owners, slotOf, isFixed] = [slots.slice(), slots.slice(), new Uint8Array(parts.length)];
  for (const { slot, part } of overlaps.sort((a, b) => b.load - a.load)) {
    const [other, otherSlot] = [owners[slot], slotOf[part]];
    if (isFixed[part] || isFixed[other] || parts[part].share !== parts[other].share) continue;
    [owners[slot], slotOf[part], owners[otherSlot], slotOf[other], isFixed[part]] = [part, slot, other, otherSlot, 1];
  }
  return layoutOf(owners);
}

/**
 * Improves a layout until no step can. Each step depends on the layout alone, so a second call on the same items finds
 * what the last round of the first did: nothing. That is why heavy items cause no churn.
 * @param budget the most load to move
 */
export function* settle(
  view: CurveView,
  start: Ranges,
  parts: readonly PlanPart[],
  goals: Goals,
  budget: number,
): Task<{ layout: Ranges; isCapped: boolean }> {
  const loadsIn = (layout: Ranges): Float64Array => loadsOf(layout, goals.partCount);
  const affordableLevel = (loads: Float64Array, left: number): number =>
    goals.leastLevel(goals.limit, (caps) => excessOver(caps, loads) <= left);

  let freshCuts: Cuts | undefined;

  function* improve(layout: Ranges, most: number): Task<Ranges | undefined> {
    const loads = loadsIn(layout);
    const imbalance = goals.imbalanceOf(loads);
    if (imbalance <= goals.limit) return undefined;
    const left = most - movedLoad(start, layout);
    const level = affordableLevel(loads, left);
    if (imbalance <= level) return undefined;
    const isUnder = (next: Ranges, bar: number): boolean =>
      goals.imbalanceOf(loadsIn(next)) < Math.min(bar, imbalance) && movedLoad(start, next) <= most;
    const flowed = yield* flow(view, layout, goals, level, false, left);
    if (isUnder(flowed, level + (1 - LEAST_FLOW_GAIN) * (imbalance - level))) return flowed;
    // Packing builds on a flow that only left a few parts behind.
    const caps = goals.capsAt(level);
    const isHeadway = excessOver(caps, loadsIn(flowed)) < excessOver(caps, loads) / 2;
    for (const base of isHeadway ? [flowed, layout] : [layout]) {
      const packed = yield* pack(view, base, goals, level, most - movedLoad(start, base));
      if (packed && isUnder(packed, imbalance)) return packed;
    }
    freshCuts ??= yield* optimalCuts(view, parts);
    const fresh = recut(view, freshCuts, layout, parts);
    return isUnder(fresh, imbalance) ? fresh : undefined;
  }

  let layout = start;
  const loads = loadsIn(start);
  if (start.owners.includes(DEPARTED) || loads.some((load, part) => goals.claimOf(part, load) > 0)) {
    layout = yield* flow(view, start, goals, affordableLevel(loads, budget), true, budget);
  }
  for (let topUps = 0; ; ) {
    let next = yield* improve(layout, budget);
    if (!next && topUps++ < MOST_TOP_UPS) next = yield* topUp(view, layout, goals, budget - movedLoad(start, layout));
    if (!next) break;
    layout = next;
  }
  return { layout, isCapped: budget < Infinity && (yield* improve(layout, Infinity)) !== undefined };
}
