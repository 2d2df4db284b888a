import type { Backend, CheckedItems, LoadedItems } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import type { RebalanceOptions, RebalanceResult } from '../../core/rebalance-types.js';
import { type Task, wait } from '../../core/task.js';
import type { PlanRange } from '../../core/types.js';
import { type Arranged, arrange, withLoaded } from '../arrange.js';
import { applyRanges } from '../result.js';
import { Goals, Growth, greatestLoad } from './goals.js';
import { DEPARTED, layoutAt, placeRanges } from './layout.js';
import { findMoved, listMoves, type Sum, sharesOf } from './moves.js';
import { type CheckedOptions, checkRebalanceOptions } from './options.js';
import { countOutside, type NewFrame, proposeFrames, type Trace, traceOwners } from './reframe.js';
import { settle } from './settle.js';

/** A new frame that keeps this share of the owners ends the search for one. */
const KEPT_ENOUGH = 0.9;

type Outcome = Pick<RebalanceResult, 'owners' | 'partLoads' | 'metrics' | 'plan' | 'order'> & {
  moved: Uint32Array;
  shares: { share: number; itemShare: number };
  isCapped: boolean;
};

class Rebalancing {
  /** Each item's previous part. */
  before: ArrayLike<number>;

  constructor(
    private readonly loaded: LoadedItems,
    private readonly items: CheckedItems,
    private readonly options: CheckedOptions,
    private readonly sum: Sum,
  ) {
    this.before = options.previousOwners ?? [];
  }

  /** The items on the previous curve, and where the previous ranges start among them. */
  *arrangeAsBefore(): Task<{ arranged: Arranged; starts: Float64Array }> {
    const { plan, previousOwners } = this.options;
    const arranged = yield* arrange(this.loaded, this.items, plan.frame);
    const starts = yield* placeRanges(arranged.view, plan);
    if (!previousOwners) this.before = yield* wait(arranged.view.assign(starts, plan.owners));
    return { arranged, starts };
  }

  *inPreviousFrame(): Task<Outcome> {
    const { plan, successors, growth, maxMoved } = this.options;
    const { arranged, starts } = yield* this.arrangeAsBefore();
    const owners = plan.owners.map((owner) => successors[owner]);
    const view = arranged.weighed;
    const start = yield* layoutAt(view, starts, owners);
    const total = Number(view.total);
    const budget = maxMoved < 1 ? greatestLoad(maxMoved * total, (load) => load / total <= maxMoved) : Infinity;
    const { layout, isCapped } = yield* this.settle(arranged, start, growth, budget);
    const outcome = yield* this.apply(arranged, layout, isCapped);

    // A boundary that stays among the items also stays in space, where items may come later.
    const rangeAt = (range: number, owner: number): PlanRange => ({
      key: String(plan.keys[range]),
      ordinal: plan.ordinals[range],
      owner,
    });
    let { ranges } = outcome.plan;
    if (layout === start && owners.some((owner) => owner !== DEPARTED)) {
      ranges = Array.from(owners, (owner, range) => rangeAt(range, owner)).filter(({ owner }) => owner !== DEPARTED);
    } else {
      const previousAt = new Map(Array.from(starts, (curveIndex, range) => [curveIndex, range]));
      ranges = ranges.map((range, index) => {
        const previous = previousAt.get(layout.bounds[index]);
        return previous === undefined ? range : rangeAt(previous, range.owner);
      });
    }
    ranges[0] = { key: '0', ordinal: 0, owner: ranges[0].owner };
    outcome.plan.ranges = ranges;
    return outcome;
  }

  /** In the frame that keeps most owners; undefined if even that would move more than `maxMoved`. */
  *inNewFrame(frames: NewFrame[]): Task<Outcome | undefined> {
    const { loaded, items } = this;
    const { plan, previousOwners, successors, maxMoved } = this.options;
    if (!previousOwners) yield* this.arrangeAsBefore();
    const tried: { arranged: Arranged; traced: Trace }[] = [];
    for (const { frame, carried } of frames) {
      const arranged = yield* arrange(loaded, items, frame);
      const traced = yield* traceOwners(arranged.view, this.before, plan.parts.length, carried, this.sum);
      tried.push({ arranged, traced });
      if (traced.kept >= KEPT_ENOUGH) break;
    }
    const best = tried.reduce((a, b) => (b.traced.kept > a.traced.kept ? b : a));
    const { traced } = best;
    const arranged = best === tried.at(-1) ? best.arranged : yield* arrange(loaded, items, best.arranged.frame);
    const owners = traced.owners.map((owner) => successors[owner] ?? DEPARTED);
    const start = yield* layoutAt(arranged.weighed, traced.starts, owners);
    const placed = new Set(owners);
    const growth = this.options.growth.map((growing, part) => (placed.has(part) ? growing : Growth.Claims));
    const { layout } = yield* this.settle(arranged, start, growth, Infinity);
    const outcome = yield* this.apply(arranged, layout, false);
    if (outcome.shares.share <= maxMoved) return outcome;
    const counted = outcome.moved.filter((item) => successors[this.before[item]] !== DEPARTED);
    return (yield* sharesOf(items, arranged, counted, this.sum)).share <= maxMoved ? outcome : undefined;
  }

  private *settle({ view, weighed }: Arranged, start: Ranges, growth: Uint8Array, budget: number) {
    const { parts, tolerance } = this.options;
    // With no load, any layout is in balance, and only a change of parts calls for a new one.
    const isIdle = view.total === 0n && !start.owners.includes(DEPARTED) && !growth.includes(Growth.Claims);
    if (view.count === 0 || isIdle) return { layout: start, isCapped: false };
    return yield* settle(
      weighed,
      start,
      parts,
      new Goals(weighed, parts, growth, tolerance, this.options.plan.frame?.dimensions),
      budget,
    );
  }

  private *apply(arranged: Arranged, layout: Ranges, isCapped: boolean): Task<Outcome> {
    const { view } = arranged;
    const { parts, successors, order } = this.options;
    const nothing = { bounds: new Float64Array(2), prefixes: new BigUint64Array(2), owners: new Int32Array(1) };
    const curveOrder = order ? { order: yield* wait(view.order()) } : {};
    const applied = yield* applyRanges(arranged, parts, view.count > 0 ? layout : nothing);
    const moved = findMoved(this.before, applied.owners, successors);
    return {
      ...applied,
      ...curveOrder,
      moved,
      shares: yield* sharesOf(this.items, arranged, moved, this.sum),
      isCapped,
    };
  }
}

/**
 * The whole of `rebalance`, on any backend. `items` come from `checkItems`.
 * @param sum for items that are shared among processes, each of which makes the same calls in the same order
 */
export function rebalanceTask(
  backend: Backend,
  items: CheckedItems,
  options: RebalanceOptions,
  sum: Sum = (values) => values,
): Task<RebalanceResult> {
  const checked = checkRebalanceOptions(items, options);
  const { plan, parts, tolerance } = checked;
  return withLoaded(backend, items, function* (loaded) {
    const run = new Rebalancing(loaded, items, checked, sum);
    const { outside, far } = yield* countOutside(items, loaded.survey, plan, sum);
    const frames = proposeFrames(items, loaded.survey, plan, far);
    const reframing = frames.length > 0 ? yield* run.inNewFrame(frames) : undefined;
    const { moved, shares, isCapped, ...applied } = reframing ?? (yield* run.inPreviousFrame());
    return {
      ...applied,
      strategy: 'rebalance',
      backend: backend.name,
      moves: { ...listMoves(moved, run.before, applied.owners, plan.parts.length, parts.length), ...shares },
      limitedBy: applied.metrics.imbalance <= tolerance ? null : isCapped ? 'max-moved' : 'heavy-items',
      reframed: reframing !== undefined,
      outside,
    };
  });
}
