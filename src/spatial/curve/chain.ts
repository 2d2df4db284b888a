// The curve as `optimal` walks it, part by part, fetching ahead whenever a look-up misses. What is fetched decides
// only how soon the next miss comes.

import { clamp } from '../../core/clamp.js';
import { assert } from '../../core/errors.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { CoveringItem, CurveView } from '../../core/view.js';
import { itemsCovering } from '../view/look-ups.js';
import type { ExactShares } from './shares.js';

/** A walk over the parts. */
export interface Walk {
  /** What all parts together may take. */
  readonly capacity: number;
  readonly direction: 1 | -1;
  readonly part: number;
  /** The share of its capacity that a part is expected to take. */
  fill(): number;
  /** Moves past a part; false at the end. A look-up that misses starts it again, so it changes nothing before its last. */
  step(): boolean;
}

/** Thrown by a look-up that needs a fetch. Steps are plain functions, which cost a fifth of what generators do. */
class Miss {
  constructor(readonly wanted: { offset: bigint } | { curveIndex: number }) {}
}

/** A greedy part falls short of its capacity by about this many mean items at most, unless loads are heavy-tailed. */
const SHORTFALL_ITEMS = 2;
const LEAST_HORIZON = 8;
/** The reach of the first windows that do not follow a walk. Less sorts fewer items, and misses more often. */
const LEAST_WANDERS = 2;
const MOST_WANDERS = 5;
/** How much farther those that follow a walk reach after each miss. The others double. */
const FOLLOWING_WIDENING = 1.2;
/** With fewer parts, the widest windows cost a group less than the rounds that would narrow them. */
const LEAST_PARTS_SAMPLED = 128;

/** A chain for the search for the best cut. In a group, it first samples the items, which narrows its windows. */
export function* chainForSearch(view: CurveView, shares: ExactShares): Task<Chain> {
  const count = shares.sizeOfPart.length;
  const isWorthIt = view.fetchBudget < Infinity && count >= LEAST_PARTS_SAMPLED && view.lightest < view.heaviest;
  if (view.typicalLoad !== undefined || !isWorthIt) return new Chain(view, shares);
  const offsets = shares.fractionFrom.subarray(1).map((rest) => Math.floor(Math.max(0, 1 - rest) * Number(view.total)));
  const items = yield* itemsCovering(view, offsets);
  return new Chain(view, shares, items.reduce((sum, { start, end }) => sum + Number(end - start), 0) / count);
}

export class Chain {
  readonly partCount: number;
  readonly total: bigint;
  private readonly meanLoad: number;
  /** How far the shortfalls can take a cut if they all point one way, as where the loads differ by place. */
  private readonly drift: number;
  /** A group pays for each item that it fetches, and one process mostly for each wait. So a group's windows are narrower. */
  private readonly followsWalks: boolean;
  /** How far from their likeliest places the next fetch looks for the cuts. */
  private reach: number;
  private steps = 0;
  private stepOfLastMiss = 0;
  private recentLoad = 0;

  constructor(
    readonly view: CurveView,
    readonly shares: ExactShares,
    readonly typicalLoad = view.typicalLoad,
  ) {
    this.partCount = shares.sizeOfPart.length;
    this.total = view.total;
    this.meanLoad = Number(view.total) / view.count;
    // Near the optimum, the parts' shortfalls add up like a random walk.
    const wander = (typicalLoad ?? Infinity) * Math.sqrt(this.partCount);
    this.drift = SHORTFALL_ITEMS * this.partCount * this.meanLoad;
    this.followsWalks = view.fetchBudget < Infinity && typicalLoad !== undefined;
    this.reach = this.followsWalks ? wander : clamp(this.drift, LEAST_WANDERS * wander, MOST_WANDERS * wander);
  }

  /** Only within a step. */
  itemCovering(offset: bigint): CoveringItem {
    const item = this.view.itemCovering(offset);
    if (!item) throw new Miss({ offset });
    return item;
  }

  /** Only within a step. */
  prefixAt(curveIndex: number): bigint {
    const prefix = this.view.prefixAt(curveIndex);
    if (prefix === undefined) throw new Miss({ curveIndex });
    return prefix;
  }

  /** Takes a walk's steps to its end. */
  *follow(walk: Walk): Task<void> {
    for (let stop = this.stepOn(walk); stop !== 'end'; stop = this.stepOn(walk)) {
      if (stop === 'pause') yield;
      else if ('offset' in stop.wanted) yield* this.fetchItem(stop.wanted.offset, walk);
      else yield* this.fetchPrefix(stop.wanted.curveIndex);
    }
  }

  private stepOn(walk: Walk): 'end' | 'pause' | Miss {
    try {
      while (walk.step()) if (isPauseDue(this.steps++)) return 'pause';
      return 'end';
    } catch (thrown) {
      if (thrown instanceof Miss) return thrown;
      throw thrown;
    }
  }

  private *fetchPrefix(curveIndex: number): Task<void> {
    // From here on, parts take about an item each.
    yield this.view.fetchPrefixes({ loads: [], curveIndices: [curveIndex - 1, curveIndex + this.view.fetchBudget] });
    assert(this.view.prefixAt(curveIndex) !== undefined, 'a view knows what it has fetched');
  }

  private *fetchItem(offset: bigint, walk: Walk): Task<void> {
    const here = Number(offset);
    const loads = this.everyFeasibleCut(here, walk) ?? this.nextCuts(here, walk);
    // In order, so that the view need not sort the intervals.
    let at = 0;
    while (at < loads.length && loads[at] < here) at += 2;
    loads.splice(at, 0, here, here);
    yield this.view.fetchPrefixes({ loads, curveIndices: [] });
    const item = this.itemCovering(offset);
    this.reach = this.followsWalks ? FOLLOWING_WIDENING * this.reach : Math.max(2 * this.reach, this.drift);
    this.stepOfLastMiss = this.steps;
    this.recentLoad = Number(item.end - item.start);
  }

  /**
   * A cut can lie no further on than the capacity before it, and no further back than the capacity after it allows.
   * These windows, with some room for later walks and within reach, or undefined if they hold more items than the view can spare.
   */
  private everyFeasibleCut(here: number, { capacity, part, direction }: Walk): number[] | undefined {
    const { view, partCount, meanLoad, reach, followsWalks } = this;
    const total = Number(this.total);
    const width = Math.max(1.5 * (capacity - total), this.drift);
    if (Math.min(view.count, (partCount * Math.min(width, 2 * reach)) / meanLoad) > view.fetchBudget) return undefined;
    if (Math.min(width, reach) >= total) return [0, total];

    const windows: number[] = [];
    const missed = direction > 0 ? part + 1 : part;
    const lead = followsWalks ? here - (1 - this.shares.fractionFrom[missed]) * total : 0;
    // Cut 0 cannot move, but the plan needs the item there, which would cost a fetch of its own.
    for (let cut = 0; cut <= partCount; cut++) {
      const fraction = 1 - this.shares.fractionFrom[cut];
      // Windows that follow a walk fan out from where it is.
      const ahead = direction * (cut - missed) + 2;
      if (followsWalks && ahead < 1) continue;
      const spread = followsWalks ? reach * Math.sqrt(ahead / partCount) : reach;
      const latest = fraction * total + Math.min(fraction * width, lead + spread);
      const earliest = fraction * total - Math.min((1 - fraction) * width, spread - lead) - meanLoad;
      if (latest < earliest) continue;
      if (earliest <= windows[windows.length - 1]) windows[windows.length - 1] = latest + meanLoad;
      else windows.push(earliest, latest + meanLoad);
    }
    return windows;
  }

  /** Widening windows along the walk, about twice as far as it got since the last miss. */
  private nextCuts(here: number, walk: Walk): number[] {
    const { fractions, sizeOfPart } = this.shares;
    const { direction } = walk;
    const capacity = walk.fill() * walk.capacity;
    const horizon = Math.max(LEAST_HORIZON, 2 * (this.steps - this.stepOfLastMiss));
    // One huge item inflates the mean, and windows that wide would take in all the others.
    const itemLoad = Math.min(this.meanLoad, this.recentLoad);
    let room = this.view.fetchBudget * itemLoad;
    const windows: number[] = [];
    let centre = here;
    for (
      let step = 0, part = walk.part;
      step <= horizon && room > 0 && part >= 0 && part < this.partCount;
      step++, part += direction
    ) {
      const margin = (step + 2) * SHORTFALL_ITEMS * itemLoad;
      const stride = step > 0 ? capacity * fractions[sizeOfPart[part]] : 0;
      centre += direction * stride;
      room -= Math.min(2 * margin, stride);
      windows.push(centre - direction * margin, centre + direction * margin);
    }
    return direction > 0 ? windows : windows.reverse();
  }
}
