// What every kind of plan shares: the options, the items outside the frame, and the result with its moves.
import type { Backend, LoadHints } from '../backend/backend.js';
import type { DeviceColumn, WithColumns } from '../core/columns.js';
import { type Task, wait } from '../core/task.js';
import type { Plan } from '../core/types.js';
import { type CheckedItems, type DeviceItems, type HostItems, isOnDevice, type LoadedItems } from '../core/view.js';
import { Growth } from '../partition/match-parts.js';
import { isTolerated } from '../partition/metrics.js';
import type { DeviceMoves } from '../partition/moves.js';
import { checkSecondLoadsFit } from '../partition/options.js';
import type { Moves, RebalanceResult } from '../partition/rebalance-types.js';
import { insideOf } from '../space/outgrow.js';
import { rebalanceInBoxes } from './boxes/rebalance/rebalance.js';
import { returnToLayers } from './boxes/rebalance/space.js';
import { hasConstraints } from './constraints/constrain.js';
import { rebalanceWithMargin } from './constraints/margin.js';
import { type Rebalance, rebalanceUnits } from './constraints/rebalance.js';
import { rebalanceAfresh } from './rebalance-afresh.js';
import { rebalanceOnCurve } from './rebalance-curve.js';
import type { RebalanceCall } from './rebalancing/call.js';
import {
  type CheckedRebalanceOptions,
  checkRebalanceOptions,
  type GivenOptions,
  type RebalanceRequest,
} from './rebalancing/options.js';
import { insideAndNear, judgeFrame } from './rebalancing/outside.js';
import { divideEmptyWorld } from './result.js';
import { withLoaded } from './view/arrange.js';

function* rebalanceLoaded(call: RebalanceCall) {
  const { plan, previousOwners, growth, tolerance, secondTolerance } = call.options;
  if (previousOwners !== undefined) yield call.passes.checkPrevious(previousOwners, plan.parts.length);
  if (plan.tree && plan.isScaled) yield* returnToLayers(call.loaded, plan);
  const outside = yield* judgeFrame(call);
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
  const boxes = frame ? insideAndNear(frame, options) : undefined;
  return tree
    ? { boxes, cutCount: options.parts.length }
    : { boxes, curveFrame: frame ?? 'fresh', cutCount: options.order ? undefined : owners.length };
}

/** Rebalances from the request's plan, and gives every item the owner of its place. */
function* keepPlan(backend: Backend, items: CheckedItems, request: RebalanceRequest) {
  const options = request as CheckedRebalanceOptions;
  const passes = backend.passes(items);
  const work = (loaded: LoadedItems) => rebalanceLoaded({ items, loaded, options, passes });
  const result = yield* withLoaded(backend, items, work, hintsFor(options));
  const { change, share, itemShare } = result.moves;
  const lists = yield* wait(passes.listMoves(change));
  return { ...result, strategy: 'rebalance', backend: backend.name, moves: { ...lists, share, itemShare } } as const;
}

const byPlace = keepPlan as Rebalance;

const byMargin: Rebalance = (backend, items, request) =>
  request.margin > 0 ? rebalanceWithMargin(backend, items, request, byPlace) : byPlace(backend, items, request);

const byStrategy: Rebalance = (backend, items, request) =>
  request.fresh ? rebalanceAfresh(backend, items, request, byMargin) : byMargin(backend, items, request);

/** Sets and pins, then a fresh cut, then the margin. Each puts the call in terms of the next, and its result back. */
function* withStepsAround(backend: Backend, given: HostItems, request: RebalanceRequest): Task<RebalanceResult> {
  const { plan, previousOwners, previousParts } = request;
  const passes = backend.passes(given);
  if (previousOwners !== undefined) yield passes.checkPrevious(previousOwners, previousParts.length);
  const items = given.positions
    ? { ...given, periodic: given.periodic ?? plan?.frame?.periodic, sphere: given.sphere ?? plan?.sphere }
    : given;
  const result = yield* hasConstraints(items)
    ? rebalanceUnits(backend, items, request, byStrategy)
    : byStrategy(backend, items, request);
  const [outside] = plan?.frame ? yield* wait(passes.countOutside([insideOf(plan.frame, 0)])) : [0];
  return { ...result, outside };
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
  const request = yield* checkRebalanceOptions(items, given);
  // Not among those checks, which a rank makes before its empty shard learns whether the others have second loads.
  const { fresh, plan } = request;
  const cutter = fresh ? fresh !== 'optimal' && `strategy ${fresh}` : plan?.tree && 'a plan of boxes';
  checkSecondLoadsFit(items, given, cutter || undefined);
  const isPlain = isOnDevice(items) || !(hasConstraints(items) || request.fresh || request.margin > 0);
  const result = yield* isPlain ? keepPlan(backend, items, request) : withStepsAround(backend, items, request);
  // The command's note of how it read its file. Before format 3, some of its fields could be the user's own.
  const { version = 0, reading } = (given.previous.plan ?? {}) as Partial<Plan> & { reading?: unknown };
  if (version >= 3 && reading !== undefined) Object.assign(result.plan, { reading: structuredClone(reading) });
  return result;
}
