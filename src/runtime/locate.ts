import type { CheckedItems } from '../core/backend.js';
import { isArrayOf } from '../core/check-items.js';
import { expected } from '../core/errors.js';
import type { Frame, Plan, Positions } from '../core/types.js';
import { locateOnCpu } from '../cpu/locate.js';
import { compilePlan } from '../space/compile-plan.js';
import { type BoxPlan, type LocateTable, locateTable } from '../space/plan.js';
import { checkItemsFor, dimensionsOnSphere } from '../space/sphere.js';

/** What either backend needs. The values of typed arrays are the backend's to check. */
export type LocateQuery = { frame: Frame | null; items: CheckedItems } & (
  | LocateTable
  | Pick<BoxPlan, 'tree' | 'owners'>
);

export function checkLocate(plan: Plan, places: Positions | BigUint64Array): LocateQuery {
  const checked = compilePlan(plan);
  const { frame } = checked;
  if (!frame && !isArrayOf(places, 'BigUint64Array')) {
    throw expected('INVALID_ITEMS', 'keys', 'a BigUint64Array, since the plan was made from keys', places);
  }
  const items = checkItemsFor(
    plan,
    frame
      ? {
          positions: (places ?? null) as Positions,
          dimensions: checked.sphere ? dimensionsOnSphere(places as Positions) : frame.dimensions,
        }
      : { keys: places as BigUint64Array },
  );
  return { frame, items, ...(checked.tree ? { tree: checked.tree, owners: checked.owners } : locateTable(checked)) };
}

/**
 * The owner of each place, as an index into `plan.parts`. Places outside the frame are clamped into it, and where
 * several parts share a key, the first of them is given.
 * @param places interleaved coordinates, which on a sphere are longitude and latitude, or keys if the plan was made from keys
 */
export function locate(plan: Plan, places: Positions | BigUint64Array): Int32Array {
  return locateOnCpu(checkLocate(plan, places), places);
}
