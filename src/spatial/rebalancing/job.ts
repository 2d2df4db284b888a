// What `rebalanceTask` gives to the code for one kind of plan, and what it gets back.
import type { CheckedItems, CurveView, LoadedItems } from '../../core/backend.js';
import type { RebalanceResult } from '../../core/rebalance-types.js';
import { type Awaitable, type Task, wait } from '../../core/task.js';
import { type ItemPasses, type OwnerChange, WORD } from '../../partition/moves.js';
import type { CheckedOptions } from './options.js';

/** Adds up whole numbers under 2^53, element by element, over all the processes that share the items. */
export type Sum = (values: Float64Array) => Awaitable<Float64Array>;

export interface Job {
  items: CheckedItems;
  loaded: LoadedItems;
  options: CheckedOptions;
  passes: ItemPasses;
  sum: Sum;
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
  result: Pick<RebalanceResult, 'owners' | 'parts' | 'partLoads' | 'metrics' | 'plan' | 'order'>;
  moves: WeighedMoves;
  /** Whether a higher `maxMoved` would have lowered the imbalance. */
  isCapped: boolean;
  reframed: boolean;
}

export function* weighMoves(
  { options, passes, sum }: Job,
  { view, loadScale }: { view: Pick<CurveView, 'count' | 'total'>; loadScale: number | null },
  before: ArrayLike<number>,
  after: Int32Array,
): Task<WeighedMoves> {
  const change = { before, after, successors: options.successors };
  const sums = yield* wait(sum(yield* wait(passes.weighMoves(change, loadScale))));
  const shareOf = ([high, low, count]: Float64Array): number =>
    view.total > 0n ? (high * WORD + low) / Number(view.total) : count / view.count || 0;
  return {
    change,
    share: shareOf(sums),
    itemShare: sums[2] / view.count || 0,
    countedShare: shareOf(sums.subarray(3)),
  };
}
