import type { Backend } from '../backend/backend.js';
import type { DeviceColumn, WithColumns } from '../core/columns.js';
import { CurvecutError, expected } from '../core/errors.js';
import { checkOptionKeys } from '../core/option-keys.js';
import { checkParts, curveOrderOf } from '../core/parts.js';
import { type Task, wait } from '../core/task.js';
import type { BalanceOptions, PlanPart, Result, Strategy, Ties } from '../core/types.js';
import type { CheckedItems, DeviceItems, HostItems, LoadedItems } from '../core/view.js';
import { isTolerated } from '../partition/metrics.js';
import {
  BALANCE_KEYS,
  checkOrder,
  checkSecondLoadsFit,
  checkStrategy,
  checkTolerance,
  MISPLACED_KEYS,
  USUAL_TOLERANCE,
} from '../partition/options.js';
import { isOnSphere } from '../space/sphere.js';
import { balanceBoxes } from './boxes/balance.js';
import { optimalCuts } from './curve/optimal.js';
import { shamrockCuts } from './curve/shamrock.js';
import { applyRanges, divideEmptyWorld } from './result.js';
import { balanceTwoCosts } from './two-costs/balance.js';
import { twoCostsOf } from './two-costs/costs.js';
import { arrange, withLoaded, withTies } from './view/arrange.js';
import { checkTies } from './view/ties.js';

const MISPLACED_IN_BALANCE = {
  ...MISPLACED_KEYS,
  previous: 'to call rebalance',
  tolerance: 'to call rebalance',
  target: 'to call rebalance',
  maxMoved: 'to call rebalance',
};

interface CheckedBalanceOptions {
  parts: PlanPart[];
  strategy: Strategy;
  ties: Ties;
  order: boolean;
  secondTolerance: number;
}

export function checkBalanceOptions(options: BalanceOptions): CheckedBalanceOptions {
  if (typeof options !== 'object' || options === null) {
    throw expected('INVALID_OPTION', 'options', 'an object such as { parts: 8 }', options);
  }
  checkOptionKeys(options, BALANCE_KEYS, MISPLACED_IN_BALANCE);
  const parts = checkParts(options.parts);
  const strategy = checkStrategy(options.strategy);
  const order = checkOrder(options.order);
  const isShamrocks = strategy !== 'optimal' && strategy !== 'boxes';
  const unequal = isShamrocks ? parts.findIndex(({ share }) => share !== parts[0].share) : -1;
  if (unequal >= 0) {
    const problem = `parts[${unequal}].share is ${parts[unequal].share} and parts[0].share is ${parts[0].share}`;
    throw new CurvecutError(
      'INVALID_PARTS',
      `strategy ${strategy} takes equal shares only, but ${problem}; use optimal or boxes`,
    );
  }
  const ties = checkTies(options.ties ?? 'split');
  if (ties === 'together' && isShamrocks) {
    throw new CurvecutError('INVALID_OPTION', `strategy ${strategy} cannot keep ties together; use optimal or boxes`);
  }
  return { parts, strategy, ties, order, secondTolerance: checkTolerance('secondTolerance', options.secondTolerance) };
}

function* balanceLoaded(
  loaded: LoadedItems,
  items: CheckedItems,
  { parts, strategy, ties, order, secondTolerance }: CheckedBalanceOptions,
  backend: Backend['name'],
): Task<WithColumns<Result>> {
  if (strategy === 'boxes')
    return { ...(yield* balanceBoxes(loaded, items, { parts, ties, order })), strategy, backend };
  const arranged = yield* withTies(yield* arrange(loaded, items), ties, parts.length);
  const { view, weighed, tied } = arranged;
  // First, so that a lazy backend sorts once.
  const curveOrder = order ? yield* wait(view.order()) : undefined;
  const inOrder = curveOrderOf(parts);
  const { cuts, applied } =
    strategy === 'optimal'
      ? {
          cuts: yield* optimalCuts(
            tied ?? weighed,
            Array.from(inOrder, (part) => parts[part]),
          ),
          applied: strategy,
        }
      : yield* shamrockCuts(view, parts.length, strategy);
  const bounds = tied ? yield* tied.toItems(cuts.bounds) : cuts.bounds;
  const ordinary = { bounds, prefixes: cuts.prefixes, owners: inOrder };
  const costs = twoCostsOf(arranged, parts);
  const ranges = costs ? yield* balanceTwoCosts(costs, ordinary, secondTolerance) : ordinary;
  const { plan, ...measured } = yield* applyRanges(arranged, parts, ranges);
  divideEmptyWorld(plan, items, loaded.survey);
  const result: WithColumns<Result> = { ...measured, strategy: applied, backend, plan };
  if (arranged.second) {
    result.limitedBy = isTolerated(result.metrics, USUAL_TOLERANCE, secondTolerance) ? null : 'heavy-items';
  }
  if (curveOrder) result.order = curveOrder;
  return result;
}

/** The whole of `balance`, on any backend. The result's columns are where the items are. */
export function balanceTask(backend: Backend, items: HostItems, options: BalanceOptions): Task<Result>;
export function balanceTask(
  backend: Backend,
  items: DeviceItems,
  options: BalanceOptions,
): Task<WithColumns<Result, DeviceColumn, DeviceColumn>>;
export function balanceTask(backend: Backend, items: CheckedItems, options: BalanceOptions): Task<WithColumns<Result>> {
  const checked = checkBalanceOptions(options);
  if (checked.strategy === 'boxes' && items.keys) {
    throw new CurvecutError('INVALID_ITEMS', 'strategy boxes cuts space, so it needs positions, not keys; use optimal');
  }
  checkSecondLoadsFit(items, options, checked.strategy === 'optimal' ? undefined : `strategy ${checked.strategy}`);
  const hints = { expectsFreshCurve: checked.strategy !== 'boxes' };
  function* work(loaded: LoadedItems): Task<WithColumns<Result>> {
    const result = yield* balanceLoaded(loaded, items, checked, backend.name);
    if (isOnSphere(items.positions)) result.plan.sphere = true;
    return result;
  }
  return withLoaded(backend, items, work, hints);
}
