// `ties: 'together'`. A *tie* is all the items that share a key, and `TiedView` shows each tie as one item.
//
// To number the ties would take a full sort, and memory for all of them on every rank. So only the heavy ones, which a
// few probes find, are *folded* into one curve index. Any other keeps its indices, but its last item has all of its
// load. A cut inside such a tie has the prefix of the tie's start, which is where `toItems` moves it.
//
// A fetch has three steps:
// 1. Fetch the same prefixes from the inner view, apart from those inside folded ties.
// 2. Ask for the keys of the items that this covers, which shows the ties among them.
// 3. Fetch the prefixes at the ends of those ties.
// A look-up answers only for an item whose key was seen, since any other may be in a tie.

import { expected } from '../../core/errors.js';
import { mergeIntervals, spellOut } from '../../core/intervals.js';
import { firstWhere, lastAtMost } from '../../core/search.js';
import { type Awaitable, isPauseDue, runEagerly, type Task, wait } from '../../core/task.js';
import type { Ties } from '../../core/types.js';
import type { CoveringItem, CurveView, FoundKeys, KeyRuns, PrefixRequest } from '../../core/view.js';
import { itemsCovering, prefixesAt } from './look-ups.js';

/** Finds every tie with half of a mean part's load, so that the heaviest is known whenever it bounds the balance. */
const PROBES_A_PART = 2;
/** A fetch by load asks for the keys of at most this many weightless items in a row. */
const MOST_WEIGHTLESS = 256;
/** Covers the distance from a double to any whole number that rounds to it. */
const ROUNDING = 2 ** -52;

/** A tie's curve indices [start, end), and the prefixes there. */
interface Tie {
  start: number;
  end: number;
  from: bigint;
  to: bigint;
}

export function checkTies(ties: unknown): Ties {
  if (ties !== 'split' && ties !== 'together') throw expected('INVALID_OPTION', 'ties', 'split or together', ties);
  return ties;
}

/** The curve index at which the tie of each of these starts; `count` stays as it is. */
export function* tieStarts(view: CurveView, curveIndices: Float64Array): Task<Float64Array> {
  const inside = firstWhere(0, curveIndices.length, (at) => curveIndices[at] >= view.count);
  const starts = curveIndices.slice();
  starts.set((yield* wait(view.keysAt(curveIndices.subarray(0, inside)))).runStarts);
  return starts;
}

/** The ties that hold these items, each once. */
export function* tiesAt(view: CurveView, curveIndices: Float64Array): Task<Tie[]> {
  const { runStarts, runEnds } = yield* wait(view.keysAt(curveIndices));
  const edges: number[] = [];
  runStarts.forEach((start, at) => {
    if (start !== runStarts[at - 1]) edges.push(start, runEnds[at]);
  });
  const prefixes = yield* prefixesAt(view, edges);
  return Array.from({ length: edges.length / 2 }, (_, tie) => ({
    start: edges[2 * tie],
    end: edges[2 * tie + 1],
    from: prefixes[2 * tie],
    to: prefixes[2 * tie + 1],
  }));
}

/**
 * Probes the load at even steps. Where the ties that this finds have most of it, the parts that share the rest get
 * little each, so the rest is probed in the same way.
 */
function* heavyTies(view: CurveView, probes: number): Task<Tie[]> {
  let found = yield* tiesAt(view, Float64Array.of(view.count - 1));
  const loadLeft = (): bigint => found.reduce((left, { from, to }) => left - (to - from), view.total);
  for (let left = loadLeft(); left > 0n; ) {
    const offsets: number[] = [];
    for (let probe = 0, passed = 0, skipped = 0n; probe < probes; probe++) {
      if (isPauseDue(probe)) yield;
      const offset = (left * BigInt(2 * probe + 1)) / BigInt(2 * probes);
      for (; passed < found.length && found[passed].from <= offset + skipped; passed++) {
        skipped += found[passed].to - found[passed].from;
      }
      offsets.push(Number(offset + skipped));
    }
    const items = yield* itemsCovering(view, offsets);
    const more = yield* tiesAt(
      view,
      Float64Array.from(items, ({ curveIndex }) => curveIndex),
    );
    yield;
    found = [...found, ...more]
      .sort((a, b) => a.start - b.start)
      .filter((tie, at, all) => tie.start !== all[at - 1]?.start);
    yield;
    const before = left;
    left = loadLeft();
    if (2n * left > before) break;
  }
  return found;
}

/** Closed intervals, with each tie that they meet reduced to its start. `low` and `high` name its ends in their unit. */
function withoutTies(intervals: ArrayLike<number>, ties: Tie[], low: keyof Tie, high: keyof Tie): number[] {
  const merged = mergeIntervals(intervals);
  const kept: number[] = [];
  for (let at = 0; at < merged.length; at += 2) {
    let [from, to] = [merged[at], merged[at + 1]];
    let tie = firstWhere(0, ties.length, (other) => Number(ties[other][high]) > from);
    for (; tie < ties.length && Number(ties[tie][low]) <= to; tie++) {
      kept.push(Math.min(from, Number(ties[tie][low])), Number(ties[tie][low]));
      from = Number(ties[tie][high]);
    }
    if (from <= to) kept.push(from, to);
  }
  return kept;
}

/** Where the closed interval that holds a value starts in a flat list of merged ones, or -1. */
function intervalAt(intervals: number[], value: number): number {
  const at = lastAtMost(intervals, value) & ~1;
  return intervals[at] <= value && value <= intervals[at + 1] ? at : -1;
}

/** Closed intervals of curve indices, with all items that cover some intervals of load. Those must have been fetched. */
function itemsWithin(view: CurveView, loads: number[]): number[] {
  const items: number[] = [];
  const add = (from: bigint, to: bigint): void => {
    const [first, last] = [from, to].map((offset) => (view.itemCovering(offset) as CoveringItem).curveIndex);
    if (last - first <= MOST_WEIGHTLESS || view.lightest > 0n) items.push(first, last);
    else {
      const middle = (from + to) / 2n;
      add(from, middle);
      add(middle + 1n, to);
    }
  };
  const offsetAt = (load: number): bigint => (load < view.total ? BigInt(Math.max(load, 0)) : view.total - 1n);
  for (let at = 0; at < loads.length; at += 2) {
    if (loads[at] <= Number(view.total - 1n) && loads[at + 1] >= 0) add(offsetAt(loads[at]), offsetAt(loads[at + 1]));
  }
  return items;
}

export class TiedView implements CurveView {
  readonly count: number;
  readonly total: bigint;
  /** A lower bound, since most items of a tie that is not folded weigh nothing. */
  readonly lightest = 0n;
  /** Exact if any tie has half of a mean part's load; otherwise that of the heaviest tie that was seen. */
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly fetchBudget: number;
  // Closed intervals of the inner view's items: those whose keys were seen, and the ties of several among them.
  private seen: number[];
  private ties: number[];
  private readonly folded: Tie[];
  /** Each folded tie's curve index here. */
  private readonly foldedAt: number[];

  /** @param found in curve order, with the last tie among them */
  constructor(
    private readonly inner: CurveView,
    found: Tie[],
  ) {
    this.folded = found.filter(({ start, end }) => end - start > 1);
    this.seen = this.ties = this.folded.flatMap(({ start, end }) => [start, end - 1]);
    let hidden = 0;
    this.foldedAt = this.folded.map(({ start, end }) => {
      hidden += end - start - 1;
      return end - 1 - hidden;
    });
    this.count = inner.count - hidden;
    this.total = inner.total;
    this.heaviest = found.reduce((most, { from, to }) => (to - from > most ? to - from : most), inner.heaviest);
    this.lastLoad = inner.total - (found.at(-1)?.from ?? 0n);
    this.fetchBudget = inner.fetchBudget;
  }

  /** The curve index here of each of the inner view's. */
  fromItems(curveIndices: Float64Array): Float64Array {
    return curveIndices.map((curveIndex) => this.fromInner(curveIndex));
  }

  /** The same cuts among the inner view's items, each at the start of a tie. They must not decrease. */
  toItems(curveIndices: Float64Array): Task<Float64Array> {
    return tieStarts(this.inner, this.allToInner(curveIndices));
  }

  fetchPrefixes(request: PrefixRequest): Awaitable<void> {
    return runEagerly(this.fetch(request));
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    const { inner, folded, ties } = this;
    const fold = firstWhere(0, folded.length, (other) => folded[other].to > offset);
    if (fold < folded.length && folded[fold].from <= offset) {
      return { curveIndex: this.foldedAt[fold], start: folded[fold].from, end: folded[fold].to };
    }
    const item = inner.itemCovering(offset);
    if (!item || intervalAt(this.seen, item.curveIndex) < 0) return undefined;
    const tie = intervalAt(ties, item.curveIndex);
    if (tie < 0) return { ...item, curveIndex: this.fromInner(item.curveIndex) };
    const [start, end] = [inner.prefixAt(ties[tie]) as bigint, inner.prefixAt(ties[tie + 1] + 1) as bigint];
    return { curveIndex: this.fromInner(ties[tie + 1]), start, end };
  }

  prefixAt(curveIndex: number): bigint | undefined {
    const item = this.toInner(curveIndex);
    if (item > 0 && curveIndex < this.count && intervalAt(this.seen, item) < 0) return undefined;
    const tie = intervalAt(this.ties, item);
    return this.inner.prefixAt(tie < 0 ? item : this.ties[tie]);
  }

  keysAt(curveIndices: Float64Array): Awaitable<KeyRuns> {
    return runEagerly(this.withRunsHere(this.inner.keysAt(this.allToInner(curveIndices))));
  }

  findKeys(keys: BigUint64Array): Awaitable<FoundKeys> {
    return runEagerly(this.withRunsHere(this.inner.findKeys(keys)));
  }

  assign: CurveView['assign'] = (starts, owners) =>
    runEagerly(this.atItems(starts, (cuts) => this.inner.assign(cuts, owners)));
  /** Gives a view of the single items. */
  rekey: CurveView['rekey'] = (starts, formulas) =>
    runEagerly(this.atItems(starts, (cuts) => this.inner.rekey(cuts, formulas)));
  order: CurveView['order'] = (firstBy) => this.inner.order(firstBy);

  private fromInner(curveIndex: number): number {
    const { folded, foldedAt } = this;
    const tie = firstWhere(0, folded.length, (other) => folded[other].start > curveIndex) - 1;
    return tie < 0 ? curveIndex : foldedAt[tie] + Math.max(0, curveIndex - folded[tie].end + 1);
  }

  private toInner(curveIndex: number): number {
    const { folded, foldedAt } = this;
    const tie = firstWhere(0, foldedAt.length, (other) => foldedAt[other] >= curveIndex) - 1;
    return tie < 0 ? curveIndex : folded[tie].end + curveIndex - foldedAt[tie] - 1;
  }

  private allToInner(curveIndices: ArrayLike<number>): Float64Array {
    return new Float64Array(curveIndices).map((curveIndex) => this.toInner(curveIndex));
  }

  private *atItems<T>(starts: Float64Array, use: (cuts: Float64Array) => Awaitable<T>): Task<T> {
    return yield* wait(use(yield* this.toItems(starts)));
  }

  private *withRunsHere<T extends Omit<KeyRuns, 'keys'>>(answer: Awaitable<T>): Task<T> {
    const runs = yield* wait(answer);
    return { ...runs, runStarts: this.fromItems(runs.runStarts), runEnds: this.fromItems(runs.runEnds) };
  }

  private *fetch(request: PrefixRequest): Task<void> {
    const { inner, folded } = this;
    const inward = (edge: number, at: number): number => (at % 2 ? Math.floor(edge) : Math.ceil(edge));
    const loads = withoutTies(request.loads, folded, 'from', 'to').map((load, at) =>
      inward(load * (at % 2 ? 1 + ROUNDING : 1 - ROUNDING), at),
    );
    const asked = this.allToInner(Array.from(request.curveIndices, inward));
    const curveIndices = withoutTies(asked, folded, 'start', 'end');
    const wanted = { loads: this.total > 0n ? mergeIntervals(loads) : [], curveIndices };
    yield inner.fetchPrefixes(wanted);

    const seen = mergeIntervals(curveIndices.concat(itemsWithin(inner, wanted.loads)));
    const items = spellOut(seen.map((item, at) => Math.max(0, Math.min(item + (at % 2), inner.count))));
    const { runStarts, runEnds } = yield* wait(inner.keysAt(items));
    const ties: number[] = [];
    runStarts.forEach((start, at) => {
      if (runEnds[at] - start > 1 && start !== runStarts[at - 1]) ties.push(start, runEnds[at] - 1);
    });

    const edges = ties.map((item, at) => item + (at % 2));
    yield* prefixesAt(inner, edges);
    this.ties = mergeIntervals(this.ties.concat(ties));
    this.seen = mergeIntervals(this.seen.concat(seen, ties));
  }
}

/** The view's ties as items, for cutting into about this many parts. */
export function* tiedView(view: CurveView, partCount: number): Task<TiedView> {
  return new TiedView(view, view.count > 0 ? yield* heavyTies(view, PROBES_A_PART * partCount) : []);
}
