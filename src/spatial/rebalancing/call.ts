// What `rebalanceTask` gives to the code for one kind of plan, and what it gets back.

import type { ItemPasses } from '../../backend/backend.js';
import type { Owners, WithColumns } from '../../core/columns.js';
import { type Task, wait } from '../../core/task.js';
import type { CheckedItems, CurveView, LoadedItems } from '../../core/view.js';
import { WORD } from '../../core/words.js';
import type { OwnerChange } from '../../partition/moves.js';
import type { Moves, RebalanceResult } from '../../partition/rebalance-types.js';
import type { CheckedRebalanceOptions } from './options.js';

export interface RebalanceCall {
  items: CheckedItems;
  loaded: LoadedItems;
  options: CheckedRebalanceOptions;
  passes: ItemPasses;
}

export interface WeighedMoves {
  change: OwnerChange;
  /** The moved shares of all processes' load and items. */
  share: number;
  itemShare: number;
  /** The share of the load that `maxMoved` counts, which leaves out that of departed parts. */
  countedShare: number;
}

export interface Outcome {
  result: WithColumns<Pick<RebalanceResult, 'parts' | 'partLoads' | 'metrics' | 'plan'>>;
  moves: WeighedMoves;
  /** Whether a higher `maxMoved` would have lowered the imbalance, or made a group one box again. */
  isCapped: boolean;
  reframed: boolean;
  /** Whether a new frame was due, but would have moved more than `maxMoved`. */
  isReframePutOff?: boolean;
}

export function* weighMoves(
  { options, passes }: { options: Pick<CheckedRebalanceOptions, 'successors' | 'parts'>; passes: ItemPasses },
  { view, loadScale }: { view: Pick<CurveView, 'count' | 'total'>; loadScale: number | null },
  before: Owners,
  after: Owners,
): Task<WeighedMoves> {
  const change = { before, after, successors: options.successors, partCount: options.parts.length };
  const sums = yield* wait(passes.weighMoves(change, loadScale));
  const shareOf = ([high, low, count]: Float64Array): number =>
    view.total > 0n ? (high * WORD + low) / Number(view.total) : count / view.count || 0;
  return {
    change,
    share: shareOf(sums),
    itemShare: sums[2] / view.count || 0,
    countedShare: shareOf(sums.subarray(3)),
  };
}

/** The moves between two owners in arrays, listed and weighed. */
export function* movesBetween(
  passes: ItemPasses,
  options: Pick<CheckedRebalanceOptions, 'successors' | 'parts'>,
  { loadScale, ...view }: Pick<CurveView, 'count' | 'total'> & { loadScale: number | null },
  before: ArrayLike<number>,
  after: Int32Array,
): Task<Moves> {
  const { change, share, itemShare } = yield* weighMoves({ options, passes }, { view, loadScale }, before, after);
  return { ...((yield* wait(passes.listMoves(change))) as Moves), share, itemShare };
}
