// What every kind of plan shares: the options, the items outside the frame, and the result with its moves.
import type { Backend, CheckedItems } from '../core/backend.js';
import type { RebalanceOptions, RebalanceResult } from '../core/rebalance-types.js';
import { type Task, wait } from '../core/task.js';
import { Growth } from '../partition/match-parts.js';
import { hostPasses, type ItemPasses } from '../partition/moves.js';
import { checkSecondLoadsFit } from '../partition/options.js';
import { rebalanceInBoxes } from './boxes/rebalance/in-boxes.js';
import { rebalanceOnCurve } from './curve/rebalance/on-curve.js';
import type { Job, Sum } from './rebalancing/job.js';
import { checkRebalanceOptions } from './rebalancing/options.js';
import { countOutside } from './rebalancing/outside.js';
import { divideEmptyWorld } from './result.js';
import { isTolerated } from './two-costs/result.js';
import { withLoaded } from './view/arrange.js';

function* rebalanceJob(job: Job, backend: Backend['name']): Task<RebalanceResult> {
  const { plan, parts, growth, tolerance, secondTolerance } = job.options;
  const outside = yield* countOutside(job);
  const { result, moves, isCapped, reframed } = yield* plan.tree
    ? rebalanceInBoxes(job, plan, outside)
    : rebalanceOnCurve(job, plan, outside);
  if (growth.some((kind) => kind !== Growth.None)) divideEmptyWorld(result.plan, job.items, job.loaded.survey);
  const lists = yield* wait(job.passes.listMoves(moves.change, parts.length));
  return {
    ...result,
    strategy: 'rebalance',
    backend,
    moves: { ...lists, share: moves.share, itemShare: moves.itemShare },
    limitedBy: isTolerated(result.metrics, tolerance, secondTolerance) ? null : isCapped ? 'max-moved' : 'heavy-items',
    reframed,
    outside: outside.count,
  };
}

/**
 * The whole of `rebalance`, on any backend. `items` come from `checkItems`.
 * @param sum for items that are shared among processes, each of which makes the same calls in the same order
 */
export function* rebalanceTask(
  backend: Backend,
  items: CheckedItems,
  given: RebalanceOptions,
  sum: Sum = (values) => values,
  passes: ItemPasses = hostPasses(items),
): Task<RebalanceResult> {
  const options = checkRebalanceOptions(items, given);
  checkSecondLoadsFit(items, given, options.plan.tree ? 'a plan of boxes' : undefined);
  if (options.previousOwners !== undefined)
    yield passes.checkPrevious(options.previousOwners, options.plan.parts.length);
  return yield* withLoaded(backend, items, (loaded) =>
    rebalanceJob({ items, loaded, options, passes, sum }, backend.name),
  );
}
