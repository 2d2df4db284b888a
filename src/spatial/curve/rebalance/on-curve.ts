// Rebalances a plan of the curve: places its ranges among the items, takes the steps, and makes the new plan.
import type { Owners } from '../../../core/columns.js';
import type { Ranges } from '../../../core/ranges.js';
import { type Task, wait } from '../../../core/task.js';
import type { PlanRange } from '../../../core/types.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import { type CurvePlan, withWholeTies } from '../../../space/plan.js';
import { budgetOf, goalsIfNeeded } from '../../rebalancing/goals.js';
import { type Job, type Outcome, weighMoves } from '../../rebalancing/job.js';
import type { CheckedOptions } from '../../rebalancing/options.js';
import type { Outside } from '../../rebalancing/outside.js';
import { applyRanges } from '../../result.js';
import { twoCostsOf } from '../../two-costs/costs.js';
import { rebalanceTwoCosts } from '../../two-costs/rebalance.js';
import { type Arranged, arrange, withTies } from '../../view/arrange.js';
import { tieStarts } from '../../view/ties.js';
import { layoutAt, loadsOf, placeRanges } from './layout.js';
import { findGroups } from './problem.js';
import { bestFrame, type NewFrame, proposeFrames } from './reframe.js';
import { type Improved, takeSteps } from './steps.js';

function* improve(arranged: Arranged, start: Ranges, options: CheckedOptions, budget: number): Task<Improved> {
  const costs = twoCostsOf(arranged, options.parts);
  if (costs) return yield* rebalanceTwoCosts(costs, start, options, budget);
  const { view, weighed, tied, frame } = arranged;
  const { parts, growth } = options;
  const hasOrphans = start.owners.includes(DEPARTED);
  // With no load, any layout is in balance, and only a change of parts calls for a new one.
  const isIdle = view.count === 0 || (view.total === 0n && !hasOrphans && !growth.includes(Growth.Claims));
  const goals = isIdle ? undefined : goalsIfNeeded(tied ?? weighed, options, loadsOf(start, parts.length), hasOrphans);
  if (!goals) return { layout: start, isCapped: false };
  yield;
  const problem = {
    view: tied ?? weighed,
    keepsTies: tied !== undefined,
    parts,
    goals,
    groups: findGroups(parts),
    dimensions: frame?.dimensions,
    isTraced: frame !== options.plan.frame,
  };
  if (!tied) return yield* takeSteps(problem, start, growth, budget);
  const startOnTies = { ...start, bounds: tied.fromItems(start.bounds) };
  const { layout, isCapped } = yield* takeSteps(problem, startOnTies, growth, budget);
  if (layout === startOnTies) return { layout: start, isCapped };
  return { layout: { ...layout, bounds: yield* tied.toItems(layout.bounds) }, isCapped };
}

/** Gives the items the owners of a layout, and weighs their moves from `before`. */
function* apply(job: Job, arranged: Arranged, layout: Ranges, before: Owners) {
  const { view } = arranged;
  const nothing = { bounds: new Float64Array(2), prefixes: new BigUint64Array(2), owners: new Int32Array(1) };
  const order = job.options.order ? { order: yield* wait(view.order()) } : {};
  const applied = yield* applyRanges(arranged, job.options.parts, view.count > 0 ? layout : nothing);
  return { result: { ...applied, ...order }, moves: yield* weighMoves(job, arranged, before, applied.owners) };
}

/** The items on the previous curve, where the previous ranges start among them, and each item's previous part. */
function* arrangeAsBefore({ loaded, items, options }: Job, plan: CurvePlan) {
  const arranged = yield* arrange(loaded, items, plan.frame);
  const starts = yield* placeRanges(arranged.view, plan);
  const before = options.previousOwners ?? (yield* wait(arranged.view.assign(starts, plan.owners)));
  return { arranged, starts, before };
}

function* inPreviousFrame(job: Job, previous: CurvePlan): Task<Outcome> {
  const { options } = job;
  const asBefore = yield* arrangeAsBefore(job, previous);
  const arranged = yield* withTies(asBefore.arranged, options.ties, options.parts.length);
  const plan = arranged.tied ? withWholeTies(previous) : previous;
  const starts = plan === previous ? asBefore.starts : yield* placeRanges(arranged.view, plan);
  const owners = plan.owners.map((owner) => options.successors[owner]);
  const start = yield* layoutAt(arranged.weighed, starts, owners);
  yield;
  const { layout, isCapped } = yield* improve(arranged, start, options, budgetOf(arranged.weighed, options.maxMoved));
  const { result, moves } = yield* apply(job, arranged, layout, asBefore.before);

  // A boundary that stays among the items also stays in space, where items may come later.
  const previousRange = (range: number, owner: number): PlanRange => ({
    key: String(plan.keys[range]),
    ordinal: plan.ordinals[range],
    owner,
  });
  let ranges: PlanRange[];
  if (layout === start && owners.some((owner) => owner !== DEPARTED)) {
    ranges = Array.from(owners, (owner, range) => previousRange(range, owner)).filter(
      ({ owner }) => owner !== DEPARTED,
    );
  } else {
    const previousAt = new Map(Array.from(starts, (curveIndex, range) => [curveIndex, range]));
    ranges = result.plan.ranges.map((range, index) => {
      const same = previousAt.get(layout.bounds[index]);
      return same === undefined ? range : previousRange(same, range.owner);
    });
  }
  ranges[0] = { key: '0', ordinal: 0, owner: ranges[0].owner };
  result.plan.ranges = ranges;
  return { result, moves, isCapped, reframed: false };
}

/** Undefined if even the best of the frames would move more than `maxMoved`. */
function* inNewFrame(job: Job, plan: CurvePlan, frames: NewFrame[]): Task<Outcome | undefined> {
  const { options } = job;
  const before = options.previousOwners ?? (yield* arrangeAsBefore(job, plan)).before;
  const { trace, ...best } = yield* bestFrame(job, frames, before);
  const arranged = yield* withTies(best.arranged, options.ties, options.parts.length);
  const starts = arranged.tied ? yield* tieStarts(arranged.view, Float64Array.from(trace.starts)) : trace.starts;
  const owners = trace.owners.map((owner) => options.successors[owner] ?? DEPARTED);
  const start = yield* layoutAt(arranged.weighed, starts, owners);
  // A part that the trace gave no range is filled like one that joins.
  const placed = new Set(owners);
  const growth = options.growth.map((kind, part) => (placed.has(part) ? kind : Growth.Claims));
  const { layout } = yield* improve(arranged, start, { ...options, growth }, Infinity);
  const { result, moves } = yield* apply(job, arranged, layout, before);
  return moves.countedShare <= options.maxMoved ? { result, moves, isCapped: false, reframed: true } : undefined;
}

export function* rebalanceOnCurve(job: Job, plan: CurvePlan, outside: Outside): Task<Outcome> {
  const frames = proposeFrames(job, plan, outside);
  const reframed = frames.length > 0 ? yield* inNewFrame(job, plan, frames) : undefined;
  return reframed ?? (yield* inPreviousFrame(job, plan));
}
