// `ties: 'together'`. A *tie* is all the items that share a key, and `TiedView` shows each tie as one item.
//
// To number the ties would take a full sort, and memory for all of them on every rank. So only the heavy ones, which a
// few probes find, are *folded* into one curve index. Any other keeps its indices, but its last item has all of its
// load. A cut inside such a tie has the prefix of the tie's start, which is where `toItems` moves it.
import { expected } from '../../core/errors.js';
import { firstWhere } from '../../core/search.js';
import { type Awaitable, each, filtered, isPauseDue, runEagerly, sorted, type Task, wait } from '../../core/task.js';
import type { Ties } from '../../core/types.js';
import type { CoveringItem, CurveView, KeyRuns, PrefixRequest, Tie, TieLookUps } from '../../core/view.js';
import { tiesAt, tiesCovering } from './look-ups.js';

/** Finds every tie with half of a mean part's load, so that the heaviest is known whenever it bounds the balance. */
const PROBES_A_PART = 2;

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

/**
 * Probes the load at even steps. Where the ties that this finds have most of it, the parts that share the rest get
 * little each, so the rest is probed in the same way.
 */
function* heavyTies(view: CurveView, probes: number): Task<Tie[]> {
  let found = yield* tiesAt(view, [view.count - 1]);
  for (let left = found[0].from; left > 0n; ) {
    const offsets: number[] = [];
    for (let probe = 0, passed = 0, skipped = 0n; probe < probes; probe++) {
      if (isPauseDue(probe)) yield;
      const offset = (left * BigInt(2 * probe + 1)) / BigInt(2 * probes);
      for (; passed < found.length && found[passed].from <= offset + skipped; passed++) {
        skipped += found[passed].to - found[passed].from;
      }
      offsets.push(Number(offset + skipped));
    }
    const all = yield* sorted(found.concat(yield* tiesCovering(view, offsets)), (a, b) => a.start - b.start);
    found = yield* filtered(all, (tie, at) => tie.start !== all[at - 1]?.start);
    const before = left;
    left = view.total;
    yield* each(found, ({ from, to }) => {
      left -= to - from;
    });
    if (2n * left > before) break;
  }
  return found;
}

export class TiedView implements CurveView {
  readonly count: number;
  readonly total: bigint;
  /** A lower bound, since most items of a tie that is not folded weigh nothing. */
  readonly lightest = 0n;
  /** Exact if any tie has half of a mean part's load; otherwise that of the heaviest tie that was seen. */
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly typicalLoad: number;
  readonly fetchBudget: number;
  readonly ties: TieLookUps = {
    fetch: (request) => this.fetchPrefixes(request),
    covering: (offset) => this.tieHere(this.inner.ties.covering(offset)),
    at: (curveIndex) => this.tieHere(this.inner.ties.at(this.toInner(curveIndex))),
  };
  /** Each folded tie's curve index here. */
  private readonly foldedAt: number[];

  /** @param folded in curve order */
  constructor(
    private readonly inner: CurveView,
    private readonly folded: Tie[],
    loads: Pick<TiedView, 'heaviest' | 'lastLoad' | 'typicalLoad'>,
  ) {
    let hidden = 0;
    this.foldedAt = this.folded.map(({ start, end }) => {
      hidden += end - start - 1;
      return end - 1 - hidden;
    });
    this.count = inner.count - hidden;
    this.total = inner.total;
    this.heaviest = loads.heaviest;
    this.lastLoad = loads.lastLoad;
    this.typicalLoad = loads.typicalLoad;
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
    const inward = (edge: number, at: number): number => (at % 2 ? Math.floor(edge) : Math.ceil(edge));
    const curveIndices = this.allToInner(Array.from(request.curveIndices, inward));
    return this.inner.ties.fetch({ loads: request.loads, curveIndices });
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    const tie = this.inner.ties.covering(offset);
    return tie && { curveIndex: this.fromInner(tie.end - 1), start: tie.from, end: tie.to };
  }

  prefixAt(curveIndex: number): bigint | undefined {
    if (curveIndex === 0 || curveIndex === this.count) return curveIndex === 0 ? 0n : this.total;
    return this.inner.ties.at(this.toInner(curveIndex))?.from;
  }

  keysAt(curveIndices: Float64Array): Awaitable<KeyRuns> {
    return runEagerly(this.findKeysAt(curveIndices));
  }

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

  private *findKeysAt(curveIndices: Float64Array): Task<KeyRuns> {
    const { keys, runStarts, runEnds } = yield* wait(this.inner.keysAt(this.allToInner(curveIndices)));
    return { keys, runStarts: this.fromItems(runStarts), runEnds: this.fromItems(runEnds) };
  }

  private tieHere(tie: Tie | undefined): Tie | undefined {
    return tie && { ...tie, start: this.fromInner(tie.start), end: this.fromInner(tie.end) };
  }
}

/** The view's ties as items, for cutting into about this many parts. */
export function* tiedView(view: CurveView, partCount: number): Task<TiedView> {
  const found = view.count > 0 ? yield* heavyTies(view, PROBES_A_PART * partCount) : [];
  let [heaviest, sum] = [view.heaviest, 0];
  const folded = yield* filtered(found, ({ start, end, from, to }) => {
    if (to - from > heaviest) heaviest = to - from;
    sum += Number(to - from);
    return end - start > 1;
  });
  const lastLoad = view.total - (found.at(-1)?.from ?? 0n);
  return new TiedView(view, folded, { heaviest, lastLoad, typicalLoad: sum / (found.length || 1) });
}
