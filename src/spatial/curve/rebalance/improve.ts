// Improves a layout for one cost. The steps run from the one that moves least to the one that moves most.
import { assert } from '../../../core/errors.js';
import type { Ranges } from '../../../core/ranges.js';
import { filtered, type Task } from '../../../core/task.js';
import { excessOver, limitsIfNeeded } from '../../../partition/levels.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import type { CheckedRebalanceOptions } from '../../rebalancing/options.js';
import type { Arranged } from '../../view/arrange.js';
import { tieStarts } from '../../view/ties.js';
import { flow } from './flow.js';
import { NO_REPAIR, REPAIR_FOR_FIRST_JOIN, REPAIR_FOR_LOAD, REPAIR_FOR_PARTS } from './islands.js';
import { type Improved, layoutAt, loadsOf, movedLoad } from './layout.js';
import { pack } from './pack.js';
import { findGroups, type Problem } from './problem.js';
import { freshLayout, recut } from './recut.js';
import { topUp } from './top-up.js';

/** A flow that closes less of the gap to its level than this is stuck on heavy items, and would only add ranges. */
const LEAST_FLOW_GAIN = 0.25;
/** Each top-up sees finer blocks than the last. With no end, parts could swap loads that doubles round away. */
const MOST_TOP_UPS = 6;
/**
 * Where the budget rules out the level, a call stops within an item of the best that it can afford, if that is under this
 * share of what it has gained. The rest would take a look at most items, and a later call has to move load anyway.
 */
const NOT_WORTH_A_CAPPED_ROUND = 1 / 4;

/** Gives back `start` itself if nothing needs to move. */
export function* improve(
  arranged: Arranged,
  start: Ranges,
  options: CheckedRebalanceOptions,
  budget: number,
): Task<Improved> {
  const { view, weighed, tied, frame } = arranged;
  const { parts, growth } = options;
  const hasOrphans = start.owners.includes(DEPARTED);
  // With no load, any layout is in balance, and only a change of parts calls for a new one.
  const isIdle = view.count === 0 || (view.total === 0n && !hasOrphans && !growth.includes(Growth.Requested));
  const limits = !isIdle && (yield* limitsIfNeeded(tied ?? weighed, options, loadsOf(start, parts.length), hasOrphans));
  if (!limits) return { layout: start, isCapped: false };
  yield;
  const problem = {
    view: tied ?? weighed,
    keepsTies: tied !== undefined,
    parts,
    limits,
    groups: yield* findGroups(parts),
    dimensions: frame?.dimensions,
    isReframed: frame !== options.plan.frame,
  };
  if (!tied) return yield* takeSteps(problem, start, growth, budget);
  const startOnTies = { ...start, bounds: tied.fromItems(start.bounds) };
  const { layout, isCapped } = yield* takeSteps(problem, startOnTies, growth, budget);
  return {
    layout: layout === startOnTies ? start : { ...layout, bounds: yield* tied.toItems(layout.bounds) },
    isCapped,
  };
}

/**
 * Needs a layout of at least one item, in which departed parts may hold ranges. Leaves one in which they hold none, that
 * is within `budget` of `start`, and that no round can improve. A round depends on the layout alone, so a second call on
 * the same items finds what the last round of the first did: nothing. That is why heavy items cause no churn.
 * @param budget the most load to move
 */
function* takeSteps(problem: Problem, start: Ranges, growth: Uint8Array, budget: number): Task<Improved> {
  const { view, parts, limits } = problem;
  const loadsIn = (ranges: Ranges): Float64Array => loadsOf(ranges, parts.length);
  const imbalanceOf = (ranges: Ranges): number => limits.imbalanceOf(loadsIn(ranges));
  const leftOf = (most: number, ranges: Ranges): Task<number> => budgetLeft(most, start, ranges);
  const itemLevel = Number(view.heaviest) / limits.targets[limits.shares.indexOf(1)];
  let fresh: Ranges | undefined;

  /** The result of the first method that lowers the imbalance within a budget; undefined if none can or need. */
  function* round(layout: Ranges, mostMoved: number, given = problem): Task<Ranges | undefined> {
    const leftAfter = (ranges: Ranges): Task<number> => leftOf(mostMoved, ranges);
    yield;
    const loads = loadsIn(layout);
    const imbalance = limits.imbalanceOf(loads);
    if (imbalance <= limits.level) return undefined;
    const left = yield* leftAfter(layout);
    const level = yield* limits.affordableLevel(loads, left);
    const leastGain = Math.min(itemLevel, NOT_WORTH_A_CAPPED_ROUND * (imbalanceOf(start) - imbalance));
    if (imbalance <= level + (level > limits.level ? Math.max(0, leastGain) : 0)) return undefined;
    const gains = (ranges: Ranges, bar = imbalance): boolean => imbalanceOf(ranges) < Math.min(bar, imbalance);

    // a. Let the excess flow to parts with room.
    yield;
    const noGrowth = new Uint8Array(parts.length);
    const request = { level, growth: noGrowth, effort: REPAIR_FOR_LOAD, budget: left };
    const flowed = yield* flow(given, layout, request);
    if (gains(flowed, level + (1 - LEAST_FLOW_GAIN) * (imbalance - level)) && (yield* leftAfter(flowed)) >= 0)
      return flowed;

    // b. Pack single items: first on top of the flow, if that shed most of the excess and only left a few parts behind.
    yield;
    const caps = limits.capsAt(level);
    const hasShedMost = excessOver(caps, loadsIn(flowed)) < excessOver(caps, loads) / 2;
    for (const base of hasShedMost ? [flowed, layout] : [layout]) {
      const packed = yield* pack(problem, base, level, yield* leftAfter(base));
      yield;
      if (packed && gains(packed) && (yield* leftAfter(packed)) >= 0) return packed;
    }

    // c. Cut afresh.
    fresh ??= yield* freshLayout(view, parts);
    yield;
    const cutAfresh = yield* recut(fresh, layout, parts);
    return gains(cutAfresh) && (yield* leftAfter(cutAfresh)) >= 0 ? cutAfresh : undefined;
  }

  // 1. If the parts have changed, hand out what the departed hold, and fill those that joined or grew.
  let layout = start;
  const loads = loadsIn(start);
  const stayers = yield* filtered(start.owners, (owner) => owner !== DEPARTED);
  const hasOrphans = stayers.length < start.owners.length;
  if (hasOrphans || limits.underfilled(loads, growth).length > 0) {
    // In a plan that has no islands, little more load moves than has to. Later changes mend what that leaves.
    const ranges = new Int32Array(parts.length);
    const isFirstChange = stayers.every((owner) => ranges[owner]++ === 0);
    const firstEffort = hasOrphans ? NO_REPAIR : REPAIR_FOR_FIRST_JOIN;
    const effort = problem.isReframed ? NO_REPAIR : isFirstChange ? firstEffort : REPAIR_FOR_PARTS;
    const level = yield* limits.affordableLevel(loads, budget);
    layout = yield* withCutsBetweenTies(problem, yield* flow(problem, start, { level, growth, effort, budget }));
  }
  assert(!layout.owners.includes(DEPARTED), 'departed parts hold nothing');

  // 2. Take rounds while they gain. When one does not, top up the growing parts, which may let another gain.
  for (let topUps = 0; ; ) {
    let next = yield* round(layout, budget);
    if (!next && topUps++ < MOST_TOP_UPS) next = yield* topUp(problem, layout, growth, yield* leftOf(budget, layout));
    // Groups flow differently in a new frame, so the last round must be the one that the next call will take.
    if (!next && problem.isReframed && problem.groups)
      next = yield* round(layout, budget, { ...problem, isReframed: false });
    if (!next) break;
    layout = yield* withCutsBetweenTies(problem, next);
  }

  // 3. Find out whether the budget was the obstacle: either here, or earlier by leading the search another way.
  if (budget === Infinity || imbalanceOf(layout) <= limits.level) return { layout, isCapped: false };
  if (yield* round(layout, Infinity)) return { layout, isCapped: true };
  const unlimited = yield* takeSteps(problem, start, growth, Infinity);
  return { layout, isCapped: imbalanceOf(unlimited.layout) < imbalanceOf(layout) };
}

function* budgetLeft(budget: number, start: Ranges, layout: Ranges): Task<number> {
  return budget < Infinity ? budget - (yield* movedLoad(start, layout)) : budget;
}

/** The layout as a plan would give it back, which is with no cut inside a tie that stays together. */
function* withCutsBetweenTies({ view, keepsTies }: Problem, layout: Ranges): Task<Ranges> {
  if (!keepsTies) return layout;
  return yield* layoutAt(view, yield* tieStarts(view, layout.bounds.subarray(0, -1)), layout.owners);
}
