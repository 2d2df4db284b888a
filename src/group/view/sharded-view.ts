// The curve of all ranks' items, as if their shards were joined in rank order. Every rank asks the same questions.

import type { HostOrDevice } from '../../core/columns.js';
import { mergeIntervals } from '../../core/intervals.js';
import { firstWhere } from '../../core/search.js';
import { each, filtered, inSlices, mapped, withPauses } from '../../core/task.js';
import type { CoveringItem, FoundKeys, ItemView, KeyRuns, PrefixRequest, TieLookUps } from '../../core/view.js';
import { doublesOf, fromDouble } from '../../core/words.js';
import { equalLoadOf, shortcutEqualLoads } from '../../spatial/view/equal-loads.js';
import type { Session } from '../messaging/session.js';
import { countHeld, type ListedItems } from './listing.js';
import { type Demand, type Question, SegmentOpener } from './segment-opener.js';
import {
  knownItemCovering,
  knownPrefixAt,
  leafAt,
  localCurveIndexInRun,
  type Segment,
  segmentBetween,
} from './segments.js';
import { knownTieAt, knownTieCovering, knowsTies } from './ties.js';
import { mergeTotals, type Totals } from './totals.js';

/**
 * Every rank gets the key and load of each item that a fetch covers. Many short fetches cost nearly the bytes of
 * one long one and ten times the rounds, so the bound is only there to spare memory.
 */
const FETCH_BUDGET = 2 ** 22;
const QUESTIONS_A_SLICE = 4096;

/** A shard's view in brief; that of two shards has the same form. */
interface ViewSummary extends Totals {
  lastLoad: bigint;
  firstKey: bigint;
  lastKey: bigint;
}

function mergeSummaries(left: ViewSummary, right: ViewSummary): ViewSummary {
  if (left.count === 0 || right.count === 0) return left.count === 0 ? right : left;
  const { lastKey, lastLoad } = right.lastKey >= left.lastKey ? right : left;
  const firstKey = right.firstKey < left.firstKey ? right.firstKey : left.firstKey;
  return { ...mergeTotals(left, right), lastLoad, firstKey, lastKey };
}

/** The demand for [from, to] by some merged intervals, of which a unit of length holds `density` items. */
function overlap(intervals: number[], from: number, to: number, density: number): Demand | undefined {
  // The first interval that ends at or after `from`.
  let at = firstWhere(0, intervals.length, (index) => intervals[index] >= from) & ~1;
  if (!(at < intervals.length && intervals[at] <= to)) return undefined;
  const demand = { places: 0, items: 0 };
  for (; at < intervals.length && intervals[at] <= to; at += 2) {
    demand.places++;
    demand.items += density * (Math.min(intervals[at + 1], to) - Math.max(intervals[at], from));
  }
  demand.items = Math.floor(demand.items);
  return demand;
}

/** The demand for those of some rising curve indices that lie in [from, to). */
function demandFor(curveIndices: Float64Array, from: number, to: number): Demand | undefined {
  const before = (limit: number): number => firstWhere(0, curveIndices.length, (index) => curveIndices[index] >= limit);
  const places = before(to) - before(from);
  return places > 0 ? { places, items: 0 } : undefined;
}

/** @param ofTies whether it is for ties, of which a segment's start tells nothing, though its prefix is known */
function questionFor(request: PrefixRequest, ofTies = false): Question {
  const [byLoad, byCurveIndex] = [mergeIntervals(request.loads), mergeIntervals(request.curveIndices)];
  return (segment: Segment): Demand | undefined => {
    const { start, end, startPrefix, endPrefix, startLoad, endLoad } = segment;
    const count = end - start;
    if (count < 2 || (ofTies && knowsTies(segment))) return undefined;
    const first = overlap(byCurveIndex, ofTies ? start : start + 1, end - 1, 1);
    const hasLoad = endLoad > startLoad || endPrefix > startPrefix;
    const second = hasLoad ? overlap(byLoad, startLoad, endLoad, count / (endLoad - startLoad || 1)) : undefined;
    if (!first || !second) return first ?? second;
    return { places: first.places + second.places, items: first.items + second.items };
  };
}

/** Answers for the curve indices from `at` on that lie in a run or a listed segment. Returns the first that does not. */
function writeKeyRuns(segment: Segment, curveIndices: Float64Array, at: number, answer: KeyRuns): number {
  const { start, end, lowKey, run, listing } = segment;
  let runStart = run?.start ?? start;
  let runEnd = run?.end ?? start;
  for (; at < curveIndices.length && curveIndices[at] < end; at++) {
    if (run) answer.keys[at] = lowKey;
    else {
      const { keys, first } = listing as ListedItems;
      const item = first + curveIndices[at] - start;
      answer.keys[at] = keys[item];
      if (curveIndices[at] >= runEnd) {
        runStart = curveIndices[at];
        runEnd = runStart + 1;
        while (runStart > start && keys[first + runStart - start - 1] === keys[item]) runStart--;
        while (runEnd < end && keys[first + runEnd - start] === keys[item]) runEnd++;
      }
    }
    answer.runStarts[at] = runStart;
    answer.runEnds[at] = runEnd;
  }
  return at;
}

export class ShardedView implements ItemView {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly fetchBudget = FETCH_BUDGET;
  readonly ties: TieLookUps = {
    fetch: (request) => this.opener.open(this.root, questionFor(request, true), true),
    covering: (offset) => knownTieCovering(this.root, offset),
    at: (curveIndex) => knownTieAt(this.root, curveIndex),
  };
  private readonly root: Segment;
  private readonly opener: SegmentOpener;
  /** For the curve indices that `findKeys` gave: how many of this rank's items come before each. */
  private readonly localAt = new Map<number, number>();

  static async over(session: Session, local: ItemView): Promise<ItemView> {
    const { count, total, lightest, heaviest, lastLoad } = local;
    const [firstKey, lastKey] = count > 0 ? (await local.keysAt(Float64Array.of(0, count - 1))).keys : [0n, 0n];
    const own = { count, total, lightest, heaviest, lastLoad, firstKey, lastKey };
    // Equal loads do not travel between the ranks, so the shortcut must answer for them.
    return shortcutEqualLoads(new ShardedView(session, local, await session.step('the totals', own, mergeSummaries)));
  }

  private constructor(
    private readonly session: Session,
    private readonly local: ItemView,
    all: ViewSummary,
  ) {
    this.count = all.count;
    this.total = all.total;
    this.lightest = all.lightest;
    this.heaviest = all.heaviest;
    this.lastLoad = all.lastLoad;
    const from = { key: all.firstKey, curveIndex: 0, localCurveIndex: 0, prefix: 0n };
    this.root = segmentBetween(
      from,
      { curveIndex: all.count, localCurveIndex: local.count, prefix: all.total },
      all.lastKey,
    );
    this.opener = new SegmentOpener(session, local, equalLoadOf(all));
  }

  fetchPrefixes(request: PrefixRequest): Promise<void> {
    return this.opener.open(this.root, questionFor(request));
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    return knownItemCovering(this.root, offset);
  }

  prefixAt(curveIndex: number): bigint | undefined {
    return knownPrefixAt(this.root, curveIndex);
  }

  async keysAt(curveIndices: Float64Array): Promise<KeyRuns> {
    await this.opener.open(this.root, (segment) =>
      segment.run ? undefined : demandFor(curveIndices, segment.start, segment.end),
    );
    const { length } = curveIndices;
    const answer = {
      keys: new BigUint64Array(length),
      runStarts: new Float64Array(length),
      runEnds: new Float64Array(length),
    };
    let at = 0;
    const answerUpTo = (_: number, end: number): void => {
      while (at < end) at = writeKeyRuns(leafAt(this.root, curveIndices[at]), curveIndices, at, answer);
    };
    await withPauses(inSlices(length, answerUpTo, QUESTIONS_A_SLICE));
    return answer;
  }

  async findKeys(keys: BigUint64Array): Promise<FoundKeys> {
    const { length } = keys;
    const own = await this.local.findKeys(keys);
    const sums = new BigUint64Array(3 * length);
    for (let index = 0; index < length; index++) {
      sums[index] = fromDouble(own.runStarts[index]);
      sums[length + index] = fromDouble(own.runEnds[index]);
    }
    sums.set(own.prefixes, 2 * length);
    const totals = await this.session.sum(`the curve indices of ${length} keys`, sums);
    const runStarts = doublesOf(totals.subarray(0, length));
    await withPauses(each(runStarts, (start, index) => this.localAt.set(start, own.runStarts[index])));
    return {
      runStarts,
      runEnds: doublesOf(totals.subarray(length, 2 * length)),
      prefixes: totals.slice(2 * length),
    };
  }

  async assign(starts: Float64Array, owners: Int32Array): Promise<HostOrDevice<Int32Array>> {
    return this.local.assign(await this.localStarts(starts), owners);
  }

  /** How many of this rank's items come before each of some curve indices. */
  private async localStarts(starts: Float64Array): Promise<Float64Array> {
    const { root, session, count, local, localAt } = this;
    const unknown = new Float64Array(await withPauses(filtered(starts, (start) => !localAt.has(start))));
    await this.opener.open(root, (segment) =>
      segment.run ? undefined : demandFor(unknown, segment.start + 1, segment.end),
    );
    const segments = await withPauses(
      mapped(starts, (start) => (start < count && !localAt.has(start) ? leafAt(root, start) : undefined)),
    );
    const runs = await withPauses(
      mapped(segments, (segment, range) =>
        segment && starts[range] > segment.start && !segment.listing ? segment.run : undefined,
      ),
    );
    await this.opener.placeInRuns(runs.filter((keyRun) => keyRun !== undefined));
    const localStart = (range: number): number => {
      const [start, segment, keyRun] = [starts[range], segments[range], runs[range]];
      if (!segment) return localAt.get(start) ?? local.count;
      if (keyRun) return localCurveIndexInRun(keyRun, start);
      return (
        segment.localStart + (segment.listing ? countHeld(segment.listing, start - segment.start, session.rank) : 0)
      );
    };
    return new Float64Array(await withPauses(mapped(starts, (_, range) => localStart(range))));
  }

  async order(firstBy?: HostOrDevice<Int32Array>): Promise<HostOrDevice<Uint32Array>> {
    return this.local.order(firstBy);
  }
}
