// The margin, as a step before rebalancing. An item that is outside its owner's region by less than the margin is shown
// to the cut at the nearest place inside it. So the previous plan gives exactly the loads that the parts really have,
// and the ordinary steps hold those to the tolerance and to `maxMoved`. Where they move a border, the items go by the
// places shown, which leaves every item within the margin of its new owner's region.
//
// To let items trail a border that has moved would not do. It would have to move by the margin before any load did, and
// much more load would then follow than was meant to.
import type { Backend } from '../../backend/backend.js';
import { ONE_RANK } from '../../backend/ranks.js';
import { toDoubles } from '../../core/rows.js';
import { columnOf, inSlices, type Task } from '../../core/task.js';
import type { HostItems } from '../../core/view.js';
import { locateOnCpu } from '../../cpu/locate.js';
import { DEPARTED } from '../../partition/match-parts.js';
import type { RebalanceResult } from '../../partition/rebalance-types.js';
import { NearestPlaces } from '../../space/nearest-place.js';
import { ownerTableOf } from '../../space/plan.js';
import type { SpatialPlan } from '../../space/regions.js';
import type { RebalanceRequest } from '../rebalancing/options.js';
import { describeRealItems, findSplitTies } from './real-items.js';
import type { Rebalance } from './rebalance.js';

/** Each may need a search of its owner's region. */
const ITEMS_A_SLICE = 512;

/** The positions to show, and for each item the previous part that it was moved into, or -1. */
function* placesWithinMargin(
  backend: Backend,
  items: HostItems,
  { plan: given, previousOwners, successors, ties, margin }: RebalanceRequest,
): Task<{ positions: Float64Array; kept: Int32Array }> {
  const [plan, before, real] = [given as SpatialPlan, previousOwners as ArrayLike<number>, items.positions ?? []];
  const { frame } = plan;
  const { dimensions } = frame;
  const located = yield* locateOnCpu(items, ownerTableOf(plan));
  const nearest = yield* NearestPlaces.of(plan, margin, ties === 'together');
  const [positions, kept] = [yield* toDoubles(real), yield* columnOf(items.count, () => -1)];
  const [point, place] = [new Float64Array(dimensions), new Float64Array(dimensions)];
  const keep = (item: number): void => {
    const owner = before[item];
    if (owner === located[item] || owner < 0 || successors[owner] === DEPARTED) return;
    for (let axis = 0; axis < dimensions; axis++) point[axis] = real[item * dimensions + axis];
    if (!nearest.find(owner, point, place)) return;
    positions.set(place, item * dimensions);
    kept[item] = located[item] = owner;
  };
  yield* inSlices(
    items.count,
    (first, end) => {
      for (let item = first; item < end; item++) keep(item);
    },
    ITEMS_A_SLICE,
  );
  if (ties === 'split') return { positions, kept };

  // A tie whose items would stay with different owners goes by the plan.
  for (const item of (yield* findSplitTies(backend.ranks ?? ONE_RANK, items, frame, located, kept)).split) {
    for (let at = item * dimensions; at < (item + 1) * dimensions; at++) positions[at] = real[at];
    kept[item] = -1;
  }
  return { positions, kept };
}

export function* rebalanceWithMargin(
  backend: Backend,
  items: HostItems,
  request: RebalanceRequest,
  rebalance: Rebalance,
): Task<RebalanceResult> {
  const { positions, kept } = yield* placesWithinMargin(backend, items, request);
  const result = yield* rebalance(backend, { ...items, positions } as HostItems, { ...request, order: false });
  yield* describeRealItems(backend, items, result, kept, request.order);
  return result;
}
