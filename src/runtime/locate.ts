import type { OwnerTable } from '../backend/backend.js';
import type { HostItems } from '../core/backend.js';
import { isArrayOf } from '../core/check-items.js';
import { expected } from '../core/errors.js';
import type { Plan, Positions } from '../core/types.js';
import { locateOnCpu } from '../cpu/locate.js';
import { compilePlan } from '../space/compile-plan.js';
import { locateTable } from '../space/plan.js';
import { checkItemsFor, dimensionsOnSphere } from '../space/sphere.js';

/** The values of typed arrays are the backend's to check. */
export function checkLocate(plan: Plan, places: Positions | BigUint64Array): [HostItems, OwnerTable] {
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
  return [items, checked.tree ? checked : { frame, ...locateTable(checked) }];
}

/**
 * The owner of each place, as an index into `plan.parts`. Places outside the frame are clamped into it, and where
 * several parts share a key, the first of them is given.
 * @param places interleaved coordinates, which on a sphere are longitude and latitude, or keys if the plan was made from keys
 */
export function locate(plan: Plan, places: Positions | BigUint64Array): Int32Array {
  return locateOnCpu(...checkLocate(plan, places));
}
