// `rebalance` from owners with no plan, or to another strategy.
//
//   1. Cut afresh, and give each of the cut's slots to the part that lets the most load stay where it is.
//   2. Rebalance from that plan as from any other. That applies the margin, and packs heavy items as a second call would.
//   3. List the moves from the owners that the items really had.
import type { Backend } from '../backend/backend.js';
import { ONE_RANK } from '../backend/ranks.js';
import { firstEqualRows } from '../core/distinct-rows.js';
import { curveOrderOf } from '../core/parts.js';
import { pickRows } from '../core/rows.js';
import { columnOf, each, inSlices, mapped, runSync, sorted, type Task, wait } from '../core/task.js';
import type { Plan, PlanPart } from '../core/types.js';
import type { HostItems } from '../core/view.js';
import { assignSlots, type Overlap } from '../partition/assignment.js';
import { matchParts } from '../partition/match-parts.js';
import { isTolerated } from '../partition/metrics.js';
import { isShamrocks } from '../partition/options.js';
import type { RebalanceResult } from '../partition/rebalance-types.js';
import { itemsWithValues } from '../partition/sets.js';
import { compilePlanTask } from '../space/compile-plan.js';
import { balanceTask } from './balance-task.js';
import type { Rebalance } from './constraints/rebalance.js';
import { wholeLoadsOf } from './constraints/whole-loads.js';
import { movesBetween } from './rebalancing/call.js';
import type { RebalanceRequest } from './rebalancing/options.js';

/** Loads by pair of slot and part. They are exact, so that the sums do not depend on how the items are spread. */
interface PairLoads {
  pairs: Uint32Array;
  loads: BigUint64Array;
}

/** The pairs of so many items are added up at a time, which keeps their table in cache. */
const ITEMS_A_SUM = 2 ** 16;

/** Leaves each pair once, in the order in which they first appear. */
function* addUp(...lists: PairLoads[]): Task<PairLoads> {
  const loads = new BigUint64Array(lists.reduce((count, list) => count + list.loads.length, 0));
  const pairs = new Uint32Array(2 * loads.length);
  let at = 0;
  for (const list of lists) {
    loads.set(list.loads, at);
    pairs.set(list.pairs, 2 * at);
    at += list.loads.length;
    yield;
  }
  const firsts = yield* firstEqualRows(pairs, 2);
  yield* inSlices(firsts.length, (first, end) => {
    for (let row = first; row < end; row++) if (firsts[row] !== row) loads[firsts[row]] += loads[row];
  });
  const distinct = yield* itemsWithValues(yield* columnOf(firsts.length, (row) => (firsts[row] === row ? 0 : -1)));
  return { pairs: yield* pickRows(pairs, distinct, 2), loads: yield* pickRows(loads, distinct) };
}

/** Only parts of one kind can trade slots and leave every level, and every group's region, as it is. */
const kindOf = ({ share, group }: PlanPart): string => JSON.stringify([share, group]);

/** The parts in the order of the mean place of their present loads among the slots. */
function* alongTheCut(overlaps: Overlap[], parts: PlanPart[]): Task<number[]> {
  const [placeOf, sums, loads] = [0, 0, 0].map(() => new Float64Array(parts.length));
  yield* each(yield* curveOrderOf(parts), (slot, place) => {
    placeOf[slot] = place;
  });
  yield* each(overlaps, ({ slot, part, load }) => {
    sums[part] += load * placeOf[slot];
    loads[part] += load;
  });
  const means = sums.map((sum, part) => (loads[part] > 0 ? sum / loads[part] : placeOf[part]));
  return yield* sorted([...parts.keys()], (a, b) => means[a] - means[b]);
}

/**
 * Step 1. Unlike parts cannot trade, so for those it also cuts with the parts in two other orders: as they would have
 * traded, and as their loads lie along the first cut.
 * @param holders each item's previous part as an index into the new ones, or -1
 */
function* cutToKeepMost(
  backend: Backend,
  items: HostItems,
  { parts, fresh: strategy, ties, planes, secondTolerance }: RebalanceRequest,
  holders: Int32Array,
  loads: BigUint64Array,
): Task<Plan> {
  const held = yield* itemsWithValues(holders);
  const kinds = yield* mapped(parts, kindOf);
  const options = { strategy, ties, planes, ...(items.secondLoads && { secondTolerance }) };
  function* cutInOrder(order: number[]) {
    const { owners, plan } = yield* balanceTask(backend, items, {
      ...options,
      parts: order.map((part) => parts[part]),
    });
    const sums: PairLoads[] = [];
    for (let first = 0; first < held.length; first += ITEMS_A_SUM) {
      const some = held.subarray(first, first + ITEMS_A_SUM);
      const pairs = new Uint32Array(2 * some.length);
      for (let at = 0; at < some.length; at++) {
        pairs[2 * at] = order[owners[some[at]]];
        pairs[2 * at + 1] = holders[some[at]];
      }
      sums.push(yield* addUp({ pairs, loads: yield* pickRows(loads, some) }));
    }
    const own = yield* addUp(...sums);
    const all = yield* wait(
      (backend.ranks ?? ONE_RANK).combine('the overlaps', own, (left, right) => runSync(addUp(left, right))),
    );
    const overlaps = yield* mapped(
      all.loads,
      (load, at): Overlap => ({ slot: all.pairs[2 * at], part: all.pairs[2 * at + 1], load: Number(load) }),
    );
    const { partIn, keptLoad } = yield* assignSlots(overlaps, kinds);
    yield* each<object>(plan.tree ?? plan.ranges, (region) => {
      if ('owner' in region) region.owner = partIn[order[region.owner as number]];
    });
    return { plan: { ...plan, parts }, overlaps, keptLoad };
  }
  const first = yield* cutInOrder([...parts.keys()]);
  if (kinds.every((kind) => kind === kinds[0])) return first.plan;
  const traded = yield* assignSlots(first.overlaps, new Array(parts.length).fill(''));
  let best = first;
  for (const order of [[...traded.partIn], yield* alongTheCut(first.overlaps, parts)]) {
    const tried = yield* cutInOrder(order);
    if (tried.keptLoad > best.keptLoad) best = tried;
  }
  return best.plan;
}

/** @param rebalance for a request with a plan to keep */
export function* rebalanceAfresh(
  backend: Backend,
  given: HostItems,
  request: RebalanceRequest,
  rebalance: Rebalance,
): Task<RebalanceResult> {
  const { plan: previous, successors, tolerance, secondTolerance } = request;
  function* unchanged(parts: PlanPart[]) {
    return { ...request, ...(yield* matchParts(parts, parts)), parts, previousParts: parts };
  }
  const asItIs = { tolerance: Infinity, restoreTo: Infinity, secondTolerance: Infinity, maxMoved: 0 };
  const whole = yield* wholeLoadsOf(backend, given);
  // A periodic box that only the previous plan knew has no bounds yet.
  const items = given.positions && given.periodic ? { ...given, bounds: whole.bounds } : given;

  let before = request.previousOwners as ArrayLike<number> | undefined;
  if (previous && !before) {
    const byPlan = {
      ...(yield* unchanged(previous.parts)),
      ...asItIs,
      planes: previous.tree && previous.planes,
      order: false,
    };
    before = (yield* rebalance(backend, { ...items, secondLoads: undefined }, byPlan)).owners;
  }
  const holders = yield* columnOf(before?.length ?? 0, (item) => successors[before?.[item] as number] ?? -1);
  // With no load, the cut keeps the most items. Nothing else reads these loads, which are a copy.
  const { loads } = whole;
  if (whole.total === 0n) yield* inSlices(loads.length, (first, end) => loads.fill(1n, first, end));
  const plan = yield* compilePlanTask(yield* cutToKeepMost(backend, items, request, holders, loads));

  const result = yield* rebalance(backend, items, {
    ...(yield* unchanged(request.parts)),
    ...(isShamrocks(request.fresh) && asItIs),
    plan,
    planes: plan.tree && plan.planes,
    previousOwners: holders,
  });
  return {
    ...result,
    moves: yield* movesBetween(backend.passes(items), request, whole, before ?? [], result.owners),
    limitedBy: isTolerated(result.metrics, tolerance, secondTolerance) ? null : 'heavy-items',
    reframed: JSON.stringify(result.plan.frame) !== JSON.stringify(previous?.frame ?? null),
  };
}
