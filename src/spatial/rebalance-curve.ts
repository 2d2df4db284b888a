// Rebalances a plan of the curve.
import type { Owners } from '../core/columns.js';
import type { Ranges } from '../core/ranges.js';
import { columnOf, each, filtered, mapped, type Task, wait } from '../core/task.js';
import type { PlanRange } from '../core/types.js';
import type { CurveView, KeyRuns } from '../core/view.js';
import { budgetOf } from '../partition/levels.js';
import { DEPARTED, Growth } from '../partition/match-parts.js';
import { type CurvePlan, withWholeTies } from '../space/plan.js';
import { improve } from './curve/rebalance/improve.js';
import { layoutAt, layoutOfPlaced, type PlacedRanges, placeRanges } from './curve/rebalance/layout.js';
import { bestFrame, type NewFrame, proposeFrames } from './curve/rebalance/reframe.js';
import { type Outcome, type RebalanceCall, weighMoves } from './rebalancing/call.js';
import type { Outside } from './rebalancing/outside.js';
import { applyRanges } from './result.js';
import { twoCostsOf } from './two-costs/costs.js';
import { rebalanceTwoCosts } from './two-costs/rebalance.js';
import { type Arranged, arrange, withTies } from './view/arrange.js';
import { tieStarts } from './view/ties.js';

/**
 * Needs the call's loaded items, and leaves them arranged in the frame of the plan that it returns.
 *
 *   1. Choose the frame: the previous one, unless the items have outgrown it and `maxMoved` allows a new one.
 *   2. Place the previous ranges among the items, which gives the layout to start from.
 *   3. Improve that layout, for one cost or for two.
 *   4. Give the items its owners, and make the plan.
 */
export function* rebalanceOnCurve(call: RebalanceCall, plan: CurvePlan, outside: Outside): Task<Outcome> {
  const frames = proposeFrames(call, plan, outside);
  const reframed = frames.length > 0 ? yield* inNewFrame(call, plan, frames) : undefined;
  if (reframed && reframed.moves.countedShare <= call.options.maxMoved) return reframed;
  return { ...(yield* inPreviousFrame(call, plan)), isReframePutOff: reframed !== undefined };
}

function* inPreviousFrame(call: RebalanceCall, previous: CurvePlan): Task<Outcome> {
  const { options } = call;
  const asBefore = yield* arrangeAsBefore(call, previous);
  const arranged = yield* withTies(asBefore.arranged, options.ties, options.parts.length);
  const plan = arranged.tied ? withWholeTies(previous) : previous;
  const placed = plan === previous ? asBefore.placed : yield* placeRanges(arranged.weighed, plan);
  const owners = yield* columnOf(plan.owners.length, (range) => options.successors[plan.owners[range]]);
  const start = yield* layoutOfPlaced(arranged.weighed, placed, owners);
  yield;
  const budget = budgetOf(arranged.weighed, options.maxMoved);
  const { layout, isCapped } = yield* improveLayout(options, arranged, start, budget);

  // A cut that stays among the items also stays in space, where items may come later.
  const previousAt = new Map<number, number>();
  yield* each(placed.starts, (start, range) => previousAt.set(start, range));
  const runs = yield* runsAtCuts(arranged.view, layout.bounds.subarray(0, -1), placed, previousAt);
  const outcome = yield* apply(call, arranged, layout, asBefore.before, runs);
  const previousRange = (range: number, owner: number): PlanRange => ({
    key: String(plan.keys[range]),
    ordinal: plan.ordinals[range],
    owner,
  });
  let ranges: PlanRange[];
  if (layout === start && owners.some((owner) => owner !== DEPARTED)) {
    ranges = yield* mapped(owners, (owner, range) => previousRange(range, owner));
    ranges = yield* filtered(ranges, ({ owner }) => owner !== DEPARTED);
  } else {
    ranges = yield* mapped(outcome.result.plan.ranges, (range, index) => {
      const same = previousAt.get(layout.bounds[index]);
      return same === undefined ? range : previousRange(same, range.owner);
    });
  }
  ranges[0] = { key: '0', ordinal: 0, owner: ranges[0].owner };
  outcome.result.plan.ranges = ranges;
  return { ...outcome, isCapped, reframed: false };
}

/**
 * `keysAt`, which asks the view only about new cuts. Of one that stays it gives no key, and a run only if that is parted.
 * @param previousAt by curve index, the placed range that starts there
 */
function* runsAtCuts(
  view: CurveView,
  cuts: Float64Array,
  placed: PlacedRanges,
  previousAt: Map<number, number>,
): Task<KeyRuns> {
  const runs = { keys: new BigUint64Array(cuts.length), runStarts: cuts.slice(), runEnds: cuts.slice() };
  const previousRanges = yield* mapped(cuts, (cut) => previousAt.get(cut));
  const newCuts = new Float64Array(yield* filtered(cuts, (_, at) => previousRanges[at] === undefined));
  const found = newCuts.length > 0 ? yield* wait(view.keysAt(newCuts)) : runs;
  let next = 0;
  yield* each(cuts, (cut, at) => {
    const range = previousRanges[at];
    if (range === undefined) runs.keys[at] = found.keys[next];
    const source = range === undefined ? found : placed;
    const index = range ?? next++;
    if (cut === source.runEnds[index]) return;
    runs.runStarts[at] = source.runStarts[index];
    runs.runEnds[at] = source.runEnds[index];
  });
  return runs;
}

/** In the best of the frames, however much that moves. */
function* inNewFrame(call: RebalanceCall, plan: CurvePlan, frames: NewFrame[]): Task<Outcome> {
  const { options } = call;
  const before = options.previousOwners ?? (yield* arrangeAsBefore(call, plan)).before;
  const { trace, ...best } = yield* bestFrame(call, frames, before);
  const arranged = yield* withTies(best.arranged, options.ties, options.parts.length);
  const starts = arranged.tied ? yield* tieStarts(arranged.view, Float64Array.from(trace.starts)) : trace.starts;
  const owners = trace.owners.map((owner) => options.successors[owner] ?? DEPARTED);
  const start = yield* layoutAt(arranged.weighed, starts, owners);
  // A part that the trace gave no range is filled like one that joins.
  const placed = new Uint8Array(options.parts.length);
  for (const owner of owners) if (owner !== DEPARTED) placed[owner] = 1;
  const growth = options.growth.map((kind, part) => (placed[part] ? kind : Growth.Requested));
  const { layout, isCapped } = yield* improveLayout({ ...options, growth }, arranged, start, Infinity);
  return { ...(yield* apply(call, arranged, layout, before)), isCapped, reframed: true };
}

/** The items on the previous curve, where the previous ranges start among them, and each item's previous part. */
function* arrangeAsBefore({ loaded, items, options }: RebalanceCall, plan: CurvePlan) {
  const arranged = yield* arrange(loaded, items, plan.frame);
  const placed = yield* placeRanges(arranged.weighed, plan);
  const before = options.previousOwners ?? (yield* wait(arranged.view.assign(placed.starts, plan.owners)));
  return { arranged, placed, before };
}

/** Step 3. */
function* improveLayout(options: RebalanceCall['options'], arranged: Arranged, start: Ranges, budget: number) {
  const costs = yield* twoCostsOf(arranged, options.parts);
  return yield* costs ? rebalanceTwoCosts(costs, start, options, budget) : improve(arranged, start, options, budget);
}

/** Step 4. The moves are weighed from the owners `before`. */
function* apply(call: RebalanceCall, arranged: Arranged, layout: Ranges, before: Owners, runs?: KeyRuns) {
  const { options } = call;
  const nothing = { bounds: new Float64Array(2), prefixes: new BigUint64Array(2), owners: new Int32Array(1) };
  const order = options.order ? { order: yield* wait(arranged.view.order()) } : {};
  const applied = yield* applyRanges(arranged, options.parts, arranged.view.count > 0 ? layout : nothing, runs);
  const moves = yield* weighMoves(call, arranged, before, applied.owners);
  return { result: { ...applied, ...order }, moves };
}
