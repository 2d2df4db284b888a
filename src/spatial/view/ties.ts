// `ties: 'together'`. A *tie* is all the items that share a key, and `TiedView` shows each tie as one item.
//
// To number the ties would take a full sort, and memory for all of them on every rank. So only the heavy ones, which a
// few probes find, are *folded* into one curve index. Any other keeps its indices, but its last item has all of its
// load. A cut inside such a tie has the prefix of the tie's start, which is where `toItems` moves it.
import type { CurveView, FoundKeys, KeyRuns, Outline, OutlineRequest } from '../../core/backend.js';
import { expected } from '../../core/errors.js';
import { mergeIntervals } from '../../core/intervals.js';
import { firstWhere, lastAtMost } from '../../core/search.js';
import { type Awaitable, isPauseDue, runEagerly, type Task, wait } from '../../core/task.js';
import type { Ties } from '../../core/types.js';
import { itemsCovering, prefixesAt } from './look-ups.js';

/** Finds every tie with half of a mean part's load, so that the heaviest is known whenever it bounds the balance. */
const PROBES_A_PART = 2;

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

/** Closed intervals, with each span [starts[i], ends[i]) that they meet reduced to its start. */
function withoutSpans(intervals: ArrayLike<number>, starts: Float64Array, ends: Float64Array): number[] {
  const merged = mergeIntervals(intervals);
  const kept: number[] = [];
  for (let at = 0; at < merged.length; at += 2) {
    let [from, to] = [merged[at], merged[at + 1]];
    for (let span = firstWhere(0, ends.length, (other) => ends[other] > from); starts[span] <= to; span++) {
      kept.push(Math.min(from, starts[span]), starts[span]);
      from = ends[span];
    }
    if (from <= to) kept.push(from, to);
  }
  return kept;
}

export class TiedView implements CurveView {
  readonly count: number;
  readonly total: bigint;
  /** A lower bound, since most items of a tie that is not folded weigh nothing. */
  readonly lightest = 0n;
  /** Exact if any tie has half of a mean part's load; otherwise that of the heaviest tie that was seen. */
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly outlineBudget: number;
  // For each folded tie: its ends among the inner view's items and loads, and its curve index here.
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;
  private readonly loadsBefore: Float64Array;
  private readonly loadsAfter: Float64Array;
  private readonly foldedAt: Float64Array;

  /** @param found in curve order, with the last tie among them */
  constructor(
    private readonly inner: CurveView,
    found: Tie[],
  ) {
    const folded = found.filter(({ start, end }) => end - start > 1);
    const column = (read: (tie: Tie) => number): Float64Array => new Float64Array(folded.map(read));
    let hidden = 0;
    this.foldedAt = column(({ start, end }) => {
      hidden += end - start - 1;
      return end - 1 - hidden;
    });
    this.starts = column(({ start }) => start);
    this.ends = column(({ end }) => end);
    this.loadsBefore = column(({ from }) => Number(from));
    this.loadsAfter = column(({ to }) => Number(to));
    this.count = inner.count - hidden;
    this.total = inner.total;
    this.heaviest = found.reduce((most, { from, to }) => (to - from > most ? to - from : most), inner.heaviest);
    this.lastLoad = inner.total - (found.at(-1)?.from ?? 0n);
    this.outlineBudget = inner.outlineBudget;
  }

  /** The curve index here of each of the inner view's. */
  fromItems(curveIndices: Float64Array): Float64Array {
    return curveIndices.map((curveIndex) => this.fromInner(curveIndex));
  }

  /** The same cuts among the inner view's items, each at the start of a tie. They must not decrease. */
  toItems(curveIndices: Float64Array): Task<Float64Array> {
    return tieStarts(this.inner, this.allToInner(curveIndices));
  }

  outline(request: OutlineRequest): Awaitable<Outline> {
    return runEagerly(this.outlineTask(request));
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
  order: CurveView['order'] = () => this.inner.order();

  private fromInner(curveIndex: number): number {
    const { starts, ends, foldedAt } = this;
    if (starts.length === 0 || curveIndex < starts[0]) return curveIndex;
    const tie = lastAtMost(starts, curveIndex);
    return foldedAt[tie] + Math.max(0, curveIndex - ends[tie] + 1);
  }

  private allToInner(curveIndices: ArrayLike<number>): Float64Array {
    const { ends, foldedAt } = this;
    return new Float64Array(curveIndices).map((curveIndex) => {
      const tie = firstWhere(0, foldedAt.length, (other) => foldedAt[other] >= curveIndex) - 1;
      return tie < 0 ? curveIndex : ends[tie] + curveIndex - foldedAt[tie] - 1;
    });
  }

  private *atItems<T>(starts: Float64Array, use: (cuts: Float64Array) => Awaitable<T>): Task<T> {
    return yield* wait(use(yield* this.toItems(starts)));
  }

  private *withRunsHere<T extends Omit<KeyRuns, 'keys'>>(answer: Awaitable<T>): Task<T> {
    const runs = yield* wait(answer);
    return { ...runs, runStarts: this.fromItems(runs.runStarts), runEnds: this.fromItems(runs.runEnds) };
  }

  private *outlineTask(request: OutlineRequest): Task<Outline> {
    const { inner } = this;
    const known = yield* wait(
      inner.outline({
        loads: withoutSpans(request.loads, this.loadsBefore, this.loadsAfter),
        curveIndices: withoutSpans(this.allToInner(request.curveIndices), this.starts, this.ends),
      }),
    );
    const [items, itemPrefixes] = [known.curveIndices.slice(0, -1), known.prefixes.slice()];
    const { runStarts, runEnds } = yield* wait(inner.keysAt(items));
    const edges: number[] = [];
    runStarts.forEach((start, at) => {
      if (runEnds[at] - start > 1 && start !== runStarts[at - 1]) edges.push(start, runEnds[at]);
    });
    const edgePrefixes = yield* prefixesAt(inner, edges);

    const most = items.length + 2 * edges.length + 1;
    const [curveIndices, prefixes] = [new Float64Array(most), new BigUint64Array(most)];
    let size = 0;
    const add = (innerIndex: number, prefix: bigint): void => {
      const curveIndex = this.fromInner(innerIndex);
      if (size > 0 && curveIndex === curveIndices[size - 1]) return;
      curveIndices[size] = curveIndex;
      prefixes[size++] = prefix;
    };
    for (let at = 0, edge = 0; at < items.length; ) {
      if (runEnds[at] - runStarts[at] === 1) {
        add(items[at], itemPrefixes[at++]);
        continue;
      }
      const [start, end] = [edges[edge], edges[edge + 1]];
      const prefix = edgePrefixes[edge];
      add(start, prefix);
      for (; items[at] < end; at++) add(items[at], prefix);
      add(end - 1, prefix);
      add(end, edgePrefixes[edge + 1]);
      edge += 2;
    }
    add(inner.count, inner.total);
    return { curveIndices: curveIndices.subarray(0, size), prefixes: prefixes.subarray(0, size) };
  }
}

/** The view's ties as items, for cutting into about this many parts. */
export function* tiedView(view: CurveView, partCount: number): Task<TiedView> {
  return new TiedView(view, view.count > 0 ? yield* heavyTies(view, PROBES_A_PART * partCount) : []);
}
