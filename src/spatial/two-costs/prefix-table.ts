// The prefixes of both costs: exact at some curve indices, the *knots*, and interpolated over the *segments* between them.
// The searches run on this table without asking the views. Which knots it has depends on the loads alone, so every
// backend builds the same one. Where ties stay together, no knot lies inside one.
import { lastAtMost } from '../../core/search.js';
import {
  columnOf,
  filled,
  filtered,
  indicesWhere,
  inSlices,
  isPauseDue,
  mapped,
  type Task,
  wait,
} from '../../core/task.js';
import { forEachCovering } from '../view/look-ups.js';
import type { Costs, CurveCost, PerCost } from './costs.js';

/** How much of its room under a cap a part may use where its load is only estimated. */
export const ESTIMATED_FILL = 0.8;

/** Fewer parts get the knots of this many, which cost little. */
const LEAST_PARTS = 32;
/** With fewer items than this for each knot, every item is looked up. */
const LEAST_ITEMS_A_KNOT = 4;
/** An item with this much of the load between two knots gets a knot at each end. */
const HEAVY_SHARE = 1 / 4;
/** How many items on each side of a cut are looked up one by one. */
const NEARBY_ITEMS = 8;
/** A cut is placed by the first cost, unless its segment holds this many times the share of the second. */
const LOPSIDED = 4;
const KNOTS_A_STRIDE = 8;

/** The values of two rising lists, each once. */
function* union(a: ArrayLike<number>, b: ArrayLike<number>): Task<Float64Array> {
  const all = new Float64Array(a.length + b.length);
  let [inA, inB, size] = [0, 0, 0];
  yield* inSlices(all.length, (first, end) => {
    for (let step = first; step < end; step++) {
      const value = inB === b.length || (inA < a.length && a[inA] < b[inB]) ? a[inA++] : b[inB++];
      if (size === 0 || value > all[size - 1]) all[size++] = value;
    }
  });
  return all.subarray(0, size);
}

/** Rising curve indices that divide a cost into even steps, and set its heavy items apart. */
function* evenSteps(cost: CurveCost, steps: number): Task<Float64Array> {
  const step = cost.total / steps;
  const offsets = yield* filled(new Float64Array(steps), (at) => Math.floor(at * step));
  if (cost.isCount) return offsets;
  const knots = new Float64Array(2 * steps);
  let size = 0;
  const heavy = BigInt(Math.floor(HEAVY_SHARE * step));
  yield* forEachCovering(cost.view, offsets, ({ curveIndex, start, end }) => {
    if (size === 0 || curveIndex > knots[size - 1]) knots[size++] = curveIndex;
    if (end - start > heavy && curveIndex === knots[size - 1]) knots[size++] = curveIndex + 1;
  });
  return knots.subarray(0, size);
}

/** Gives a cost's prefixes at some strictly rising knots. */
export type LookUp = (cost: CurveCost, knots: Float64Array) => Task<Float64Array>;

export class PrefixTable {
  /** Whether every place where a cut may lie is a knot, so that nothing is estimated. */
  readonly isComplete: boolean;

  private constructor(
    readonly costs: Costs,
    readonly knots: Float64Array,
    readonly first: Float64Array,
    readonly second: Float64Array,
    /** For each segment, 1 if no cut may divide it: it is one item, or one run of items that stay together. */
    readonly isWhole: Uint8Array,
    /** The segment at each multiple of `stride` items, which narrows the search for one. */
    private readonly index: Int32Array,
    private readonly stride: number,
    private readonly lookUp: LookUp,
  ) {
    this.isComplete = !isWhole.includes(0);
  }

  /** @param knotsAPart for each cost */
  static *sample(
    costs: Costs,
    knotsAPart: number,
    lookUp: LookUp = (cost, knots) => cost.prefixesAt(knots),
  ): Task<PrefixTable> {
    const { count } = costs.first.view;
    const steps = knotsAPart * Math.max(costs.parts.length, LEAST_PARTS);
    const knots = yield* count <= LEAST_ITEMS_A_KNOT * steps
      ? filled(new Float64Array(count), (at) => at)
      : union(yield* evenSteps(costs.first, steps), yield* evenSteps(costs.second, steps));
    return yield* PrefixTable.at(costs, yield* union(knots, [0, count]), lookUp);
  }

  /** @param knots strictly rising, from 0 to the number of items */
  private static *at(costs: Costs, knots: Float64Array, lookUp: LookUp): Task<PrefixTable> {
    const { view, weights } = costs.first;
    const runs = weights.tied && (yield* wait(view.keysAt(knots.subarray(0, -1))));
    if (runs) knots = yield* union(yield* union(runs.runStarts, runs.runEnds), [view.count]);
    const isWhole = new Uint8Array(knots.length - 1);
    const stride = Math.ceil((KNOTS_A_STRIDE * view.count) / knots.length);
    const index = new Int32Array(Math.floor(view.count / stride) + 2).fill(isWhole.length);
    let [run, indexed] = [0, 0];
    yield* inSlices(isWhole.length, (first, end) => {
      for (let at = first; at < end; at++) {
        while (runs && runs.runStarts[run] < knots[at]) run++;
        if (knots[at + 1] === knots[at] + 1 || runs?.runStarts[run] === knots[at]) isWhole[at] = 1;
        while (indexed * stride < knots[at + 1]) index[indexed++] = at;
      }
    });
    const first = yield* lookUp(costs.first, knots);
    const second = yield* lookUp(costs.second, knots);
    return new PrefixTable(costs, knots, first, second, isWhole, index, stride, lookUp);
  }

  /** This table with knots at some rising cuts, and at the items near them. */
  *around(cuts: ArrayLike<number>): Task<PrefixTable> {
    if (this.isComplete) return this;
    const { view, weights } = this.costs.first;
    const near = new Float64Array((2 * NEARBY_ITEMS + 1) * cuts.length + 2);
    let size = 1;
    for (let at = 0; at < cuts.length; at++) {
      if (isPauseDue(at)) yield;
      const last = Math.min(cuts[at] + NEARBY_ITEMS, view.count - 1);
      for (let knot = Math.max(cuts[at] - NEARBY_ITEMS, near[size - 1] + 1); knot <= last; knot++) near[size++] = knot;
    }
    near[size++] = view.count;
    // The end of a run that stays together comes back with its start, and would bring in the next run.
    const kept = weights.tied ? yield* filtered(this.knots, (_, at) => this.isWhole[at] === 1) : this.knots;
    return yield* PrefixTable.at(this.costs, yield* union(kept, near.subarray(0, size)), this.lookUp);
  }

  /** The segment that holds a curve index; one past the last for the end of the curve. */
  segmentAt(curveIndex: number): number {
    const at = Math.floor(curveIndex / this.stride);
    return lastAtMost(this.knots, curveIndex, this.index[at], this.index[at + 1]);
  }

  /** The estimated prefix of `this.first` or `this.second` at a curve index in that segment. */
  estimate(prefixes: Float64Array, curveIndex: number, segment: number): number {
    const depth = curveIndex - this.knots[segment];
    if (depth === 0) return prefixes[segment];
    const size = this.knots[segment + 1] - this.knots[segment];
    return prefixes[segment] + ((prefixes[segment + 1] - prefixes[segment]) * depth) / size;
  }

  loadsBetween(from: number, to: number): PerCost {
    const [start, end] = [this.segmentAt(from), this.segmentAt(to)];
    return {
      first: this.estimate(this.first, to, end) - this.estimate(this.first, from, start),
      second: this.estimate(this.second, to, end) - this.estimate(this.second, from, start),
    };
  }

  /** Moves each of some rising cuts to the edge of the item at which its estimated prefix is really reached. */
  *snap(cuts: Float64Array): Task<Float64Array> {
    const { first, second } = this.costs;
    const segments = yield* columnOf(cuts.length, (at) => this.segmentAt(cuts[at]));
    const shareOf = (prefixes: Float64Array, cost: CurveCost, segment: number): number =>
      (prefixes[segment + 1] - prefixes[segment]) / cost.total;
    const deciding = yield* mapped(segments, (segment, at) => {
      if (cuts[at] === this.knots[segment]) return undefined;
      const firstShare = shareOf(this.first, first, segment);
      const secondShare = shareOf(this.second, second, segment);
      return secondShare > LOPSIDED * firstShare ? second : firstShare > 0 ? first : undefined;
    });

    const placed = cuts.slice();
    for (const cost of [first, second]) {
      if (cost.isCount) continue;
      const prefixes = cost === first ? this.first : this.second;
      const chosen = yield* indicesWhere(cuts.length, (at) => deciding[at] === cost);
      const offsets = yield* mapped(chosen, (at) => Math.floor(this.estimate(prefixes, cuts[at], segments[at])));
      yield* forEachCovering(cost.view, offsets, ({ curveIndex, start, end }, asked) => {
        const at = chosen[asked];
        const nearest = 2 * offsets[asked] > Number(start + end) ? curveIndex + 1 : curveIndex;
        placed[at] = Math.min(Math.max(nearest, this.knots[segments[at]]), this.knots[segments[at] + 1]);
      });
    }
    if (!first.weights.tied || this.isComplete) return placed;
    const inner = placed.subarray(0, lastAtMost(placed, first.view.count - 1) + 1);
    const { runStarts, runEnds } = yield* wait(first.view.keysAt(inner));
    yield* filled(inner, (at) => (2 * inner[at] > runStarts[at] + runEnds[at] ? runEnds[at] : runStarts[at]));
    return placed;
  }
}
