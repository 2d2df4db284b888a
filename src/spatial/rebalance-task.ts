// What every kind of plan shares: the options, the items outside the frame, and the result with its moves.
import type { Backend, LoadHints } from '../backend/backend.js';
import type { DeviceColumn, WithColumns } from '../core/columns.js';
import { type Task, wait } from '../core/task.js';
import type { Plan } from '../core/types.js';
import type { CheckedItems, DeviceItems, HostItems, LoadedItems } from '../core/view.js';
import { Growth } from '../partition/match-parts.js';
import { isTolerated } from '../partition/metrics.js';
import type { DeviceMoves } from '../partition/moves.js';
import { checkSecondLoadsFit } from '../partition/options.js';
import type { Moves, RebalanceResult } from '../partition/rebalance-types.js';
import { rebalanceInBoxes } from './boxes/rebalance/rebalance.js';
import { rebalanceOnCurve } from './rebalance-curve.js';
import type { RebalanceCall } from './rebalancing/call.js';
import { type CheckedRebalanceOptions, checkRebalanceOptions, type GivenOptions } from './rebalancing/options.js';
import { countOutside, marginsOf } from './rebalancing/outside.js';
import { divideEmptyWorld } from './result.js';
import { withLoaded } from './view/arrange.js';

function* rebalanceLoaded(call: RebalanceCall) {
  const { plan, previousOwners, growth, tolerance, secondTolerance } = call.options;
  if (previousOwners !== undefined) call.passes.checkPrevious(previousOwners, plan.parts.length);
  const outside = yield* countOutside(call);
  const { result, moves, isCapped, reframed, isReframePutOff } = yield* plan.tree
    ? rebalanceInBoxes(call, plan, outside)
    : rebalanceOnCurve(call, plan, outside);
  if (growth.some((kind) => kind !== Growth.None)) divideEmptyWorld(result.plan, call.items, call.loaded.survey);
  if (plan.sphere) result.plan.sphere = true;
  const isEven = isTolerated(result.metrics, tolerance, secondTolerance);
  return {
    ...result,
    moves,
    limitedBy: isReframePutOff || (isCapped && !isEven) ? 'max-moved' : isEven ? null : 'heavy-items',
    reframed,
    outside: outside.count,
  } as const;
}

/** What the first steps will ask, which a GPU can then answer in the wait for the survey. */
function hintsFor(options: CheckedRebalanceOptions): LoadHints {
  const { frame, tree, owners } = options.plan;
  const boxes = frame ? marginsOf(frame, options) : undefined;
  return tree
    ? { boxes }
    : { boxes, curveFrame: frame ?? 'fresh', cuts: { count: owners.length, expectsSearch: true } };
}

export type DeviceRebalanceResult = WithColumns<Omit<RebalanceResult, 'moves'>, DeviceColumn, DeviceColumn> & {
  moves: DeviceMoves & Pick<Moves, 'share' | 'itemShare'>;
};

/** The whole of `rebalance`, on any backend. The result's columns are where the items are. */
export function rebalanceTask(backend: Backend, items: HostItems, given: GivenOptions): Task<RebalanceResult>;
export function rebalanceTask(backend: Backend, items: DeviceItems, given: GivenOptions): Task<DeviceRebalanceResult>;
export function* rebalanceTask(
  backend: Backend,
  items: CheckedItems,
  given: GivenOptions,
): Task<WithColumns<Omit<RebalanceResult, 'moves'>> & { moves: object }> {
  const options = checkRebalanceOptions(items, given);
  checkSecondLoadsFit(items, given, options.plan.tree ? 'a plan of boxes' : undefined);
  const passes = backend.passes(items);
  const work = (loaded: LoadedItems) => rebalanceLoaded({ items, loaded, options, passes });
  const result = yield* withLoaded(backend, items, work, hintsFor(options));
  // The command's note of how it read its file. Before format 3, some of its fields could be the user's own.
  const { version, reading } = given.previous.plan as Plan & { reading?: unknown };
  if (version >= 3 && reading !== undefined) Object.assign(result.plan, { reading: structuredClone(reading) });
  const { change, share, itemShare } = result.moves;
  const lists = yield* wait(passes.listMoves(change));
  return { ...result, strategy: 'rebalance', backend: backend.name, moves: { ...lists, share, itemShare } };
}
