import type { Owners } from '../../core/columns.js';
import { CurvecutError, describe, expected } from '../../core/errors.js';
import { isRecord, refuseSlips } from '../../core/fields.js';
import { checkLimit, MAX_REBALANCED_BOXES } from '../../core/limits.js';
import { checkOptionKeys, type OptionKeys } from '../../core/option-keys.js';
import { checkPartsTask } from '../../core/parts.js';
import type { Task } from '../../core/task.js';
import type { BalanceOptions, Parts, Plan, PlanPart, PlanPlanes, Strategy, Ties } from '../../core/types.js';
import { type CheckedItems, isOnDevice } from '../../core/view.js';
import { type MatchedParts, matchParts } from '../../partition/match-parts.js';
import {
  BALANCE_KEYS,
  checkOrder,
  checkOwnersTarget,
  checkStrategy,
  checkTolerance,
  isShamrocks,
  MISPLACED_KEYS,
} from '../../partition/options.js';
import type { RebalanceOptions } from '../../partition/rebalance-types.js';
import { checkSamePlaces, compilePlanTask } from '../../space/compile-plan.js';
import { checkRadius } from '../../space/locator.js';
import type { CompiledPlan } from '../../space/plan.js';
import { checkPlanes, checkPlanesFit } from '../../space/plane-rules.js';
import { inPeriodicBox } from '../../space/scale-plan.js';
import { checkTies } from '../view/ties.js';

export const REBALANCE_KEYS: OptionKeys<RebalanceOptions & BalanceOptions> = {
  ...BALANCE_KEYS,
  previous: true,
  target: true,
  maxMoved: true,
  margin: true,
};

/** The caller's options, in which the previous owners may be on a GPU. */
export type GivenOptions = Omit<RebalanceOptions, 'previous'> & {
  previous: { plan?: Plan; parts?: Parts; owners?: Owners };
};

export interface CheckedRebalanceOptions extends MatchedParts {
  plan: CompiledPlan;
  previousOwners: Owners | undefined;
  parts: PlanPart[];
  tolerance: number;
  /** The option `target`: the imbalance to restore in a call that moves load. Here only a part has a *target*. */
  restoreTo: number;
  secondTolerance: number;
  maxMoved: number;
  ties: Ties;
  planes: PlanPlanes | undefined;
  order: boolean;
}

/** A checked call, before the steps that leave a plan to keep and items that it can go by. */
export interface RebalanceRequest extends Omit<CheckedRebalanceOptions, 'plan'> {
  plan: CompiledPlan | undefined;
  previousParts: PlanPart[];
  /** Set if there is no plan to keep: the strategy of the fresh cut. */
  fresh: Strategy | undefined;
  margin: number;
}

/** A plan of the curve does not say what made it, and `rebalance` keeps one as even as `optimal` would. */
function freshStrategy(plan: CompiledPlan | undefined, given: Strategy | undefined): Strategy | undefined {
  const kept = plan && (plan.tree ? 'boxes' : 'optimal');
  const strategy = checkStrategy(given === undefined ? kept : given);
  return strategy === kept ? undefined : strategy;
}

/** The previous plan, if any, and its parts. */
function* checkPrevious(items: CheckedItems, previous: GivenOptions['previous']) {
  if (isRecord(previous) && previous.owners === undefined) {
    refuseSlips('INVALID_OPTION', 'previous', previous, ['owner'], 'previous.owners');
  }
  if (previous?.plan === undefined) {
    if (previous?.parts === undefined || (previous.owners === undefined && items.count > 0)) {
      throw expected('INVALID_OPTION', 'previous', 'a result, { plan, owners } or { owners, parts }', previous);
    }
    return { plan: undefined, previousParts: yield* checkPartsTask(previous.parts) };
  }
  const given = yield* compilePlanTask(previous.plan, 'previous.plan');
  checkSamePlaces(given, items, 'previous.plan');
  const plan = inPeriodicBox(given, items.positions && items.periodic);
  return { plan, previousParts: plan.parts };
}

/** Refuses a margin or a fresh cut where it cannot work. */
function checkFit(items: CheckedItems, { plan, fresh, margin, previousOwners }: RebalanceRequest, given: GivenOptions) {
  const refuse = (problem: string): never => {
    throw new CurvecutError('INVALID_OPTION', problem);
  };
  const afresh = plan ? `a change to strategy ${fresh}` : 'previous with no plan';
  if (isOnDevice(items) && (fresh || margin > 0))
    refuse(`${fresh ? afresh : 'margin'} needs items in arrays, not in GPUBuffers`);
  if (margin > 0 && !items.positions) refuse('margin is a distance, so it needs positions, not keys');
  if (margin > 0 && !previousOwners && items.count > 0) refuse('margin needs previous.owners, the owners to keep');
  if (fresh && (given.maxMoved ?? 1) < 1) refuse(`${afresh} makes a fresh cut, which maxMoved cannot limit`);
  if (isShamrocks(fresh) && (margin > 0 || given.target !== undefined))
    refuse(`strategy ${fresh} takes no ${margin > 0 ? 'margin' : 'target'}; leave it out, or use optimal or boxes`);
}

/** A number of parts stands for the ids '0', '1' and so on. If the plan has none of them, every item would move. */
export function checkSomeIdSurvives(before: PlanPart[], count: number, advice: string): void {
  if (before.some(({ id }) => /^(0|[1-9]\d*)$/.test(id) && Number(id) < count)) return;
  const problem = `parts with no names get the ids 0 to ${count - 1}, but the plan's have ids such as ${describe(before[0].id)}`;
  throw new CurvecutError('INVALID_PARTS', `${problem}, so every item would move; ${advice}`);
}

export function* checkRebalanceOptions(items: CheckedItems, options: GivenOptions): Task<RebalanceRequest> {
  if (typeof options !== 'object' || options === null) {
    throw expected('INVALID_OPTION', 'options', 'an object such as { previous: result }', options);
  }
  checkOptionKeys(options, REBALANCE_KEYS, MISPLACED_KEYS);
  const tolerance = checkTolerance('tolerance', options.tolerance);
  const { previous, target = tolerance, maxMoved = 1, margin = 0 } = options;
  const { plan, previousParts } = yield* checkPrevious(items, previous);
  const fresh = freshStrategy(plan, options.strategy);
  checkOwnersTarget(items, options.owners);
  if (typeof target !== 'number' || !(target >= 1 && target <= tolerance)) {
    throw expected('INVALID_OPTION', 'target', `an imbalance from 1 up to the tolerance, ${tolerance}`, target);
  }
  if (typeof maxMoved !== 'number' || !(maxMoved >= 0 && maxMoved <= 1)) {
    throw expected('INVALID_OPTION', 'maxMoved', 'a share of the load from 0 to 1', maxMoved);
  }
  const secondTolerance = checkTolerance('secondTolerance', options.secondTolerance);
  const parts = options.parts === undefined ? previousParts : yield* checkPartsTask(options.parts);
  if (typeof options.parts === 'number')
    checkSomeIdSurvives(previousParts, options.parts, "list the ids, as in parts: [...plan.parts, { id: 'new' }]");
  const ties = checkTies(options.ties ?? plan?.ties ?? 'split');
  const isBoxes = fresh ? fresh === 'boxes' : Boolean(plan?.tree);
  if (isBoxes) checkLimit('boxes to rebalance', Math.max(parts.length, previousParts.length), MAX_REBALANCED_BOXES);
  checkPlanesFit(options.planes, isBoxes);
  const keptPlanes = plan?.tree && !fresh ? plan.planes : undefined;
  const planes = items.positions && (checkPlanes(options.planes, items.dimensions, plan?.sphere) ?? keptPlanes);
  const matched = yield* matchParts(previousParts, parts);
  const request = {
    plan,
    previousParts,
    fresh,
    margin: checkRadius('margin', margin),
    previousOwners: previous.owners,
    parts,
    ...matched,
    tolerance,
    restoreTo: target,
    secondTolerance,
    maxMoved,
    ties,
    planes,
    order: checkOrder(options.order),
  };
  checkFit(items, request, options);
  return request;
}
