import type { Loader, LoadHints } from '../backend/backend.js';
import type { DeviceColumn, WithColumns } from '../core/columns.js';
import { CurvecutError, expected } from '../core/errors.js';
import { checkOptionKeys } from '../core/option-keys.js';
import { checkPartsTask, curveOrderOf } from '../core/parts.js';
import type { Cuts, Ranges } from '../core/ranges.js';
import { type Task, wait } from '../core/task.js';
import type { BalanceOptions, Planes, PlanPart, Result, Strategy, Ties } from '../core/types.js';
import type { CheckedItems, DeviceItems, HostItems, LoadedItems } from '../core/view.js';
import { isTolerated } from '../partition/metrics.js';
import {
  BALANCE_KEYS,
  checkOrder,
  checkOwnersTarget,
  checkSecondLoadsFit,
  checkStrategy,
  checkTolerance,
  isShamrocks,
  MISPLACED_KEYS,
  USUAL_TOLERANCE,
} from '../partition/options.js';
import { checkPlanesFit } from '../space/plane-rules.js';
import { balanceBoxes } from './boxes/balance.js';
import { sampleSize } from './boxes/draw.js';
import { constrain, hasConstraints } from './constraints/constrain.js';
import { nearestCuts } from './curve/nearest.js';
import { optimalCuts } from './curve/optimal.js';
import { type ShamrockStrategy, shamrockCuts } from './curve/shamrock.js';
import { sharesOf } from './curve/shares.js';
import { applyRanges, divideEmptyWorld } from './result.js';
import { balanceTwoCosts } from './two-costs/balance.js';
import { measure, twoCostsOf } from './two-costs/costs.js';
import { type Arranged, arrange, withLoaded, withTies } from './view/arrange.js';
import { checkTies } from './view/ties.js';

const MISPLACED_IN_BALANCE = {
  ...MISPLACED_KEYS,
  previous: 'to call rebalance',
  target: 'to call rebalance',
  maxMoved: 'to call rebalance',
  margin: 'to call rebalance',
};

/** Up to so many parts, the default is the exact search. Its cost grows as their square. */
const MOST_EXACT_PARTS = 1024;
const TOLERANCE_OF_MANY_PARTS = 1.001;

interface CheckedBalanceOptions {
  parts: PlanPart[];
  strategy: Strategy;
  ties: Ties;
  /** Its values are checked with the items. */
  planes: Planes | undefined;
  order: boolean;
  tolerance: number;
  secondTolerance: number;
}

export function* checkBalanceOptions(options: BalanceOptions): Task<CheckedBalanceOptions> {
  if (typeof options !== 'object' || options === null) {
    throw expected('INVALID_OPTION', 'options', 'an object such as { parts: 8 }', options);
  }
  checkOptionKeys(options, BALANCE_KEYS, MISPLACED_IN_BALANCE);
  const parts = yield* checkPartsTask(options.parts);
  const strategy = checkStrategy(options.strategy);
  const order = checkOrder(options.order);
  const unequal =
    isShamrocks(strategy) && Array.isArray(options.parts)
      ? parts.findIndex(({ share }) => share !== parts[0].share)
      : -1;
  if (unequal >= 0) {
    const problem = `parts[${unequal}].share is ${parts[unequal].share} and parts[0].share is ${parts[0].share}`;
    throw new CurvecutError(
      'INVALID_PARTS',
      `strategy ${strategy} takes equal shares only, but ${problem}; use optimal or boxes`,
    );
  }
  const ties = checkTies(options.ties ?? 'split');
  if (ties === 'together' && isShamrocks(strategy)) {
    throw new CurvecutError('INVALID_OPTION', `strategy ${strategy} cannot keep ties together; use optimal or boxes`);
  }
  const { tolerance = parts.length > MOST_EXACT_PARTS ? TOLERANCE_OF_MANY_PARTS : 1 } = options;
  checkTolerance('tolerance', tolerance);
  if (options.tolerance !== undefined && strategy !== 'optimal') {
    throw new CurvecutError('INVALID_OPTION', `strategy ${strategy} takes no tolerance; leave it out, or use optimal`);
  }
  const secondTolerance = checkTolerance('secondTolerance', options.secondTolerance);
  checkPlanesFit(options.planes, strategy === 'boxes');
  return { parts, strategy, ties, planes: options.planes, order, tolerance, secondTolerance };
}

type StrategyOutcome = { ranges: Ranges } & Pick<Result, 'strategy' | 'stoppedEarly'>;

function* toRanges({ tied }: Arranged, { bounds, prefixes }: Cuts, owners: Int32Array): Task<Ranges> {
  return { bounds: tied ? yield* tied.toItems(bounds) : bounds, prefixes, owners };
}

/** The nearest cut if it meets both tolerances, and otherwise the best that a search finds. */
function* cutOptimally(
  arranged: Arranged,
  { parts, tolerance, secondTolerance }: CheckedBalanceOptions,
): Task<StrategyOutcome> {
  const { weighed, tied } = arranged;
  const owners = yield* curveOrderOf(parts);
  const shares = yield* sharesOf(parts, owners);
  const costs = yield* twoCostsOf(arranged, parts);
  const nearest = tolerance > 1 ? yield* nearestCuts(tied ?? weighed, parts, owners, shares, tolerance) : undefined;
  if (nearest) {
    const ranges = yield* toRanges(arranged, nearest, owners);
    if (!costs || (yield* measure(costs, ranges)).imbalances.second <= secondTolerance)
      return { ranges, strategy: 'optimal', stoppedEarly: true };
  }
  const ranges = yield* toRanges(arranged, yield* optimalCuts(tied ?? weighed, shares), owners);
  return { ranges: costs ? yield* balanceTwoCosts(costs, ranges, secondTolerance) : ranges, strategy: 'optimal' };
}

function* cutAsShamrock(arranged: Arranged, parts: PlanPart[], strategy: ShamrockStrategy): Task<StrategyOutcome> {
  const { cuts, applied } = yield* shamrockCuts(arranged.view, parts.length, strategy);
  return { ranges: yield* toRanges(arranged, cuts, yield* curveOrderOf(parts)), strategy: applied };
}

function* balanceOnCurve(
  loaded: LoadedItems,
  items: CheckedItems,
  options: CheckedBalanceOptions,
  backend: Loader['name'],
): Task<WithColumns<Result>> {
  const { parts, strategy, ties, order, tolerance, secondTolerance } = options;
  const arranged = yield* withTies(yield* arrange(loaded, items), ties, parts.length);
  // First, so that a lazy backend sorts once.
  const curveOrder = order ? yield* wait(arranged.view.order()) : undefined;
  const cut = yield* strategy === 'optimal'
    ? cutOptimally(arranged, options)
    : cutAsShamrock(arranged, parts, strategy as ShamrockStrategy);
  const applied = yield* applyRanges(arranged, parts, cut.ranges);
  divideEmptyWorld(applied.plan, items, loaded.survey);
  const result: WithColumns<Result> = Object.assign(applied, { strategy: cut.strategy, backend });
  if (cut.stoppedEarly) result.stoppedEarly = true;
  if (arranged.second) {
    const isEven = isTolerated(result.metrics, Math.max(tolerance, USUAL_TOLERANCE), secondTolerance);
    result.limitedBy = isEven ? null : 'heavy-items';
  }
  if (curveOrder) result.order = curveOrder;
  return result;
}

function* balanceInBoxes(
  loaded: LoadedItems,
  items: CheckedItems,
  options: CheckedBalanceOptions,
  backend: Loader['name'],
): Task<WithColumns<Result>> {
  return { ...(yield* balanceBoxes(loaded, items, options)), strategy: 'boxes', backend };
}

function hintsFor(items: CheckedItems, options: CheckedBalanceOptions): LoadHints {
  const { parts, strategy } = options;
  if (strategy === 'boxes' && items.positions)
    return { sampleSize: sampleSize(items.count, items.dimensions, parts.length), cutCount: parts.length };
  if (options.order || items.secondLoads !== undefined) return { curveFrame: 'fresh' };
  const optimal = strategy === 'optimal' && options.ties === 'split' ? options : undefined;
  return { curveFrame: 'fresh', cutCount: parts.length, optimal };
}

function* balanceByPlace(
  backend: Loader,
  items: CheckedItems,
  options: CheckedBalanceOptions,
): Task<WithColumns<Result>> {
  const work = (loaded: LoadedItems) =>
    (options.strategy === 'boxes' ? balanceInBoxes : balanceOnCurve)(loaded, items, options, backend.name);
  const result = yield* withLoaded(backend, items, work, hintsFor(items, options));
  if (items.positions && items.sphere) result.plan.sphere = true;
  return result;
}

/** The whole of `balance`, on any backend. The result's columns are where the items are. */
export function balanceTask(backend: Loader, items: HostItems, options: BalanceOptions): Task<Result>;
export function balanceTask(
  backend: Loader,
  items: DeviceItems,
  options: BalanceOptions,
): Task<WithColumns<Result, DeviceColumn, DeviceColumn>>;
export function* balanceTask(backend: Loader, items: CheckedItems, options: BalanceOptions): Task<WithColumns<Result>> {
  const checked = yield* checkBalanceOptions(options);
  if (checked.strategy === 'boxes' && items.keys) {
    throw new CurvecutError('INVALID_ITEMS', 'strategy boxes cuts space, so it needs positions, not keys; use optimal');
  }
  checkSecondLoadsFit(items, options, checked.strategy === 'optimal' ? undefined : `strategy ${checked.strategy}`);
  checkOwnersTarget(items, options.owners);
  if (!hasConstraints(items)) return yield* balanceByPlace(backend, items, checked);
  const constrained = yield* constrain(backend, items, checked.parts, checked.strategy);
  const forUnits = { ...checked, parts: yield* constrained.partsAt(1), order: false };
  const cut = yield* balanceByPlace(constrained.backend, constrained.unitsToCut, forUnits);
  return yield* constrained.expand(cut as Result, checked.order);
}
