// The public calls that run to their end on the calling thread.
import type { Loader } from '../backend/backend.js';
import { checkItems, isArrayOf } from '../core/check-items.js';
import { expected } from '../core/errors.js';
import { checkOptionKeys } from '../core/option-keys.js';
import { runSync, type Task } from '../core/task.js';
import type { BalanceOptions, Items, Plan, PositionedItems, Positions, Result } from '../core/types.js';
import type { HostItems } from '../core/view.js';
import { createCpuBackend, loadOnCpu } from '../cpu/backend.js';
import { locateOnCpu } from '../cpu/locate.js';
import { OwnersTarget } from '../cpu/owners-target.js';
import { ghostsTask } from '../ghosts/ghosts-task.js';
import { checkGhostQuery, GHOST_KEYS } from '../ghosts/query.js';
import type { GhostOptions, Ghosts, Ownership } from '../ghosts/types.js';
import { MISPLACED_KEYS } from '../partition/options.js';
import type { RebalanceOptions, RebalanceResult } from '../partition/rebalance-types.js';
import { compilePlanTask } from '../space/compile-plan.js';
import { type OwnerTable, ownerTableOf } from '../space/plan.js';
import { checkItemsTask, dimensionsOnSphere } from '../space/sphere.js';
import { balanceTask } from '../spatial/balance-task.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';

/** Splits the items among the parts, along a Hilbert curve or into boxes, on the calling thread. */
export function balance(items: Items, options: BalanceOptions): Result {
  const target = new OwnersTarget(options?.owners);
  // Not the whole backend, so that a bundle need not hold what only the other calls use.
  const load: Loader['load'] = (given, hints) => runSync(loadOnCpu(given as HostItems, hints));
  return target.deliver(runSync(balanceTask({ name: 'cpu', load }, target.attachTo(checkItems(items)), options)));
}

/** Brings a previous plan back within the tolerance by moving only the excess, on the calling thread. */
export function rebalance(items: Items, options: RebalanceOptions): RebalanceResult {
  const target = new OwnersTarget(options?.owners);
  const checked = target.attachTo(runSync(checkItemsTask(options?.previous?.plan, items)));
  return target.deliver(runSync(rebalanceTask(createCpuBackend(), checked, options)));
}

/** The values of typed arrays are the backend's to check. */
export function* checkLocate(plan: Plan, places: Positions | BigUint64Array): Task<[HostItems, OwnerTable]> {
  const checked = yield* compilePlanTask(plan);
  const { frame } = checked;
  if (!frame && !isArrayOf(places, 'BigUint64Array')) {
    throw expected('INVALID_ITEMS', 'keys', 'a BigUint64Array, since the plan was made from keys', places);
  }
  const items = yield* checkItemsTask(
    plan,
    frame
      ? {
          positions: (places ?? null) as Positions,
          dimensions: checked.sphere ? dimensionsOnSphere(places as Positions) : frame.dimensions,
        }
      : { keys: places as BigUint64Array },
  );
  return [items, ownerTableOf(checked)];
}

/**
 * The owner of each place, as an index into `plan.parts`. Places outside the frame are clamped into it, and where
 * several parts share a key, the first of them is given.
 * @param places interleaved coordinates, which on a sphere are longitude and latitude, or keys if the plan was made from keys
 */
export function locate(plan: Plan, places: Positions | BigUint64Array): Int32Array {
  return runSync(locateOnCpu(...runSync(checkLocate(plan, places))));
}

/**
 * For each part, every item or periodic image of one that is within the radius of an item that the part owns, other
 * than its own items as they are given. It lists a few more than that, and never fewer.
 */
export function findGhosts(items: PositionedItems, ownership: Ownership, options: GhostOptions): Ghosts {
  checkOptionKeys(options, GHOST_KEYS, MISPLACED_KEYS);
  return runSync(ghostsTask(createCpuBackend().openGhosts, runSync(checkGhostQuery(items, ownership, options))));
}
