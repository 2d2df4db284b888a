// The prefixes of both costs: exact at some curve indices, the *knots*, and interpolated over the *segments* between them.
// The searches run on this table without asking the views. Which knots it has depends on the loads alone, so every
// backend builds the same one. Where ties stay together, no knot lies inside one.
import { lastAtMost } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import { itemsCovering } from '../view/look-ups.js';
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

function sortedWithoutRepeats(values: ArrayLike<number>): Float64Array {
  const sorted = new Float64Array(values).sort();
  let size = 0;
  for (let at = 0; at < sorted.length; at++) if (at === 0 || sorted[at] !== sorted[at - 1]) sorted[size++] = sorted[at];
  return sorted.subarray(0, size);
}

/** Curve indices that divide a cost into even steps, and set its heavy items apart. */
function* evenSteps(cost: CurveCost, steps: number): Task<number[]> {
  const step = cost.total / steps;
  const offsets: number[] = [];
  for (let at = 0; at < steps; at++) offsets.push(Math.floor(at * step));
  if (cost.isCount) return offsets;
  const knots: number[] = [];
  const heavy = BigInt(Math.floor(HEAVY_SHARE * step));
  for (const { curveIndex, start, end } of yield* itemsCovering(cost.view, offsets)) {
    knots.push(curveIndex);
    if (end - start > heavy) knots.push(curveIndex + 1);
  }
  return knots;
}

export class PrefixTable {
  private constructor(
    readonly costs: Costs,
    readonly knots: Float64Array,
    readonly first: Float64Array,
    readonly second: Float64Array,
    /** For each segment, 1 if no cut may divide it: it is one item, or one run of items that stay together. */
    readonly isWhole: Uint8Array,
  ) {}

  /** @param knotsAPart for each cost */
  static *sample(costs: Costs, knotsAPart: number): Task<PrefixTable> {
    const { count } = costs.first.view;
    const steps = knotsAPart * Math.max(costs.parts.length, LEAST_PARTS);
    if (count <= LEAST_ITEMS_A_KNOT * steps) return yield* PrefixTable.at(costs, new Uint8Array(count).keys());
    const knots = (yield* evenSteps(costs.first, steps)).concat(yield* evenSteps(costs.second, steps));
    return yield* PrefixTable.at(costs, knots);
  }

  /** @param curveIndices in any order, up to the number of items */
  private static *at(costs: Costs, curveIndices: Iterable<number>): Task<PrefixTable> {
    const { view } = costs.first;
    let knots = sortedWithoutRepeats([0, view.count, ...curveIndices]);
    let runStarts: Set<number> | undefined;
    if (costs.first.weights.tied) {
      const runs = yield* wait(view.keysAt(knots.subarray(0, -1)));
      runStarts = new Set(runs.runStarts);
      knots = sortedWithoutRepeats([...runs.runStarts, ...runs.runEnds, view.count]);
    }
    const isWhole = new Uint8Array(knots.length - 1);
    for (let at = 0; at < isWhole.length; at++) {
      if (knots[at + 1] === knots[at] + 1 || runStarts?.has(knots[at])) isWhole[at] = 1;
    }
    const [first, second] = [yield* costs.first.prefixesAt(knots), yield* costs.second.prefixesAt(knots)];
    return new PrefixTable(costs, knots, first, second, isWhole);
  }

  /** Whether every place where a cut may lie is a knot, so that nothing is estimated. */
  get isComplete(): boolean {
    return !this.isWhole.includes(0);
  }

  /** This table with knots at the cuts, and at the items near them. */
  *around(cuts: ArrayLike<number>): Task<PrefixTable> {
    if (this.isComplete) return this;
    // The end of a run that stays together comes back with its start, and would bring in the next run.
    const { view, weights } = this.costs.first;
    const knots = Array.from(weights.tied ? this.knots.filter((_, at) => this.isWhole[at]) : this.knots);
    for (let at = 0; at < cuts.length; at++) {
      const last = Math.min(cuts[at] + NEARBY_ITEMS, view.count);
      for (let near = Math.max(cuts[at] - NEARBY_ITEMS, 0); near <= last; near++) knots.push(near);
    }
    return yield* PrefixTable.at(this.costs, knots);
  }

  /** The segment that holds a curve index; one past the last for the end of the curve. */
  segmentAt(curveIndex: number): number {
    return lastAtMost(this.knots, curveIndex);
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
    const segments = Array.from(cuts, (cut) => this.segmentAt(cut));
    const shareOf = (prefixes: Float64Array, cost: CurveCost, segment: number): number =>
      (prefixes[segment + 1] - prefixes[segment]) / cost.total;
    const deciding = segments.map((segment, at) => {
      if (cuts[at] === this.knots[segment]) return undefined;
      const firstShare = shareOf(this.first, first, segment);
      const secondShare = shareOf(this.second, second, segment);
      return secondShare > LOPSIDED * firstShare ? second : firstShare > 0 ? first : undefined;
    });

    const placed = cuts.slice();
    for (const cost of [first, second]) {
      if (cost.isCount) continue;
      const prefixes = cost === first ? this.first : this.second;
      const chosen = [...cuts.keys()].filter((at) => deciding[at] === cost);
      const offsets = chosen.map((at) => Math.floor(this.estimate(prefixes, cuts[at], segments[at])));
      (yield* itemsCovering(cost.view, offsets)).forEach(({ curveIndex, start, end }, asked) => {
        const at = chosen[asked];
        const nearest = 2 * offsets[asked] > Number(start + end) ? curveIndex + 1 : curveIndex;
        placed[at] = Math.min(Math.max(nearest, this.knots[segments[at]]), this.knots[segments[at] + 1]);
      });
    }
    if (!first.weights.tied || this.isComplete) return placed;
    const inner = placed.subarray(0, lastAtMost(placed, first.view.count - 1) + 1);
    const { runStarts, runEnds } = yield* wait(first.view.keysAt(inner));
    inner.set(inner.map((cut, at) => (2 * cut > runStarts[at] + runEnds[at] ? runEnds[at] : runStarts[at])));
    return placed;
  }
}
