// The order of the steps, from the one that moves least to the one that moves most. docs/rebalancing.md has a diagram.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import { excessOver } from '../../rebalancing/goals.js';
import {
  LEAST_FLOW_GAIN,
  MOST_TOP_UPS,
  NO_REPAIR,
  REPAIR_FOR_LOAD,
  REPAIR_FOR_PARTS,
  type RepairEffort,
} from '../../rebalancing/tuning.js';
import { tieStarts } from '../../view/ties.js';
import { flow } from './flow.js';
import { layoutAt, loadsOf, movedLoad } from './layout.js';
import { pack } from './pack.js';
import type { Problem } from './problem.js';
import { freshLayout, recut } from './recut.js';
import { topUp } from './top-up.js';

export interface Improved {
  layout: Ranges;
  /** Whether a larger budget would have lowered the imbalance further. */
  isCapped: boolean;
}

class Rounds {
  private fresh: Ranges | undefined;

  /** @param start the layout that moves are counted from */
  constructor(
    private readonly problem: Problem,
    private readonly start: Ranges,
  ) {}

  /** The result of the first step that lowers the imbalance within the budget; undefined if none can or need. */
  *next(layout: Ranges, budget: number): Task<Ranges | undefined> {
    const { problem, start } = this;
    const { view, parts, goals } = problem;
    const loadsIn = (ranges: Ranges): Float64Array => loadsOf(ranges, goals.partCount);
    const leftAfter = (ranges: Ranges): number => budget - movedLoad(start, ranges);
    const loads = loadsIn(layout);
    const imbalance = goals.imbalanceOf(loads);
    if (imbalance <= goals.limit) return undefined;
    const level = goals.affordableLevel(loads, leftAfter(layout));
    if (imbalance <= level) return undefined;
    const isUnder = (ranges: Ranges, bar: number): boolean =>
      goals.imbalanceOf(loadsIn(ranges)) < Math.min(bar, imbalance) && leftAfter(ranges) >= 0;

    yield;
    const growth = new Uint8Array(parts.length).fill(Growth.None);
    const flowed = yield* flow(problem, layout, { level, growth, effort: REPAIR_FOR_LOAD, budget: leftAfter(layout) });
    if (isUnder(flowed, level + (1 - LEAST_FLOW_GAIN) * (imbalance - level))) return flowed;

    yield;
    // Packing builds on a flow that shed most of the excess and only left a few parts behind.
    const caps = goals.capsAt(level);
    const isHeadway = excessOver(caps, loadsIn(flowed)) < excessOver(caps, loads) / 2;
    for (const base of isHeadway ? [flowed, layout] : [layout]) {
      const packed = yield* pack(problem, base, level, leftAfter(base));
      yield;
      if (packed && isUnder(packed, imbalance)) return packed;
    }

    this.fresh ??= yield* freshLayout(view, parts);
    yield;
    const cutAfresh = yield* recut(this.fresh, layout, parts);
    return isUnder(cutAfresh, imbalance) ? cutAfresh : undefined;
  }
}

/** A traced layout has just had its ranges weighed. And if parts leave a plan with no islands, only their load moves. */
function effortForParts({ isTraced }: Problem, { owners }: Ranges): RepairEffort {
  const stayers = owners.filter((owner) => owner !== DEPARTED);
  const isFirstDeparture = stayers.length < owners.length && new Set(stayers).size === stayers.length;
  return isTraced || isFirstDeparture ? NO_REPAIR : REPAIR_FOR_PARTS;
}

/** The layout as a plan would give it back, which is with no cut inside a tie that stays together. */
function* asPlanned({ view, keepsTies }: Problem, layout: Ranges): Task<Ranges> {
  if (!keepsTies) return layout;
  return yield* layoutAt(view, yield* tieStarts(view, layout.bounds.subarray(0, -1)), layout.owners);
}

/**
 * Improves a layout until no step can. A round depends on the layout alone, so a second call on the same items finds
 * what the last round of the first did: nothing. That is why heavy items cause no churn.
 * @param budget the most load to move
 */
export function* takeSteps(problem: Problem, start: Ranges, growth: Uint8Array, budget: number): Task<Improved> {
  const { goals } = problem;
  const loads = loadsOf(start, goals.partCount);
  let layout = start;
  if (start.owners.includes(DEPARTED) || goals.claimants(loads, growth).length > 0) {
    const level = goals.affordableLevel(loads, budget);
    const effort = effortForParts(problem, start);
    layout = yield* asPlanned(problem, yield* flow(problem, start, { level, growth, effort, budget }));
  }
  const rounds = new Rounds(problem, start);
  for (let topUps = 0; ; ) {
    let next = yield* rounds.next(layout, budget);
    if (!next && topUps++ < MOST_TOP_UPS)
      next = yield* topUp(problem, layout, growth, budget - movedLoad(start, layout));
    if (!next) break;
    layout = yield* asPlanned(problem, next);
  }
  return { layout, isCapped: budget < Infinity && (yield* rounds.next(layout, Infinity)) !== undefined };
}
