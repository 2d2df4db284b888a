import type { WithColumns } from '../core/columns.js';
import { countTied, occupiedRanges, type Ranges, tallyRanges, toPlanRanges } from '../core/ranges.js';
import { type Task, wait } from '../core/task.js';
import type { Partition, Plan, PlanPart, Result } from '../core/types.js';
import type { CheckedItems, KeyRuns, Survey } from '../core/view.js';
import { measureParts, withSecond } from '../partition/metrics.js';
import { divideBox } from '../space/divide-box.js';
import { PLAN_VERSION } from '../space/plan.js';
import type { Arranged } from './view/arrange.js';
import { prefixesAt } from './view/look-ups.js';

/**
 * Assigns the owners that the ranges give, and measures them. The plan's ranges start at their first items.
 * @param known the view's `keysAt` for the ranges that hold an item, if the caller has it
 */
export function* applyRanges(
  { view, tied, frame, loadScale, second }: Arranged,
  parts: PlanPart[],
  ranges: Ranges,
  known?: KeyRuns,
): Task<WithColumns<Partition> & Pick<Result, 'secondPartLoads' | 'plan'>> {
  yield;
  const occupied = occupiedRanges(ranges);
  const runs = known ?? (yield* wait(view.keysAt(occupied.starts, occupied.owners)));
  const owners = runs.owners ?? (yield* wait(view.assign(ranges.bounds.subarray(0, -1), ranges.owners)));
  yield;
  const totals = tallyRanges(ranges, parts.length);
  // The ranges' prefixes are those of the weighed view.
  if (view.total === 0n) totals.loads.fill(0n);
  const items = view.total > 0n ? (tied ?? view) : view;
  const { partLoads, metrics } = yield* measureParts(totals, parts, items, loadScale, countTied(occupied, runs));
  const plan: Plan = { version: PLAN_VERSION, frame, parts, ranges: yield* toPlanRanges(occupied, runs) };
  if (tied) plan.ties = 'together';
  if (!second) return { owners, parts, partLoads, metrics, plan };
  const secondTotals = tallyRanges(
    { ...ranges, prefixes: yield* prefixesAt(second.view, ranges.bounds) },
    parts.length,
  );
  const other = yield* measureParts(secondTotals, parts, second.tied ?? second.view, second.loadScale, 0);
  return {
    owners,
    parts,
    partLoads,
    secondPartLoads: other.partLoads,
    metrics: withSecond(metrics, other.metrics),
    plan,
  };
}

/** Where there are bounds but no items, gives each part of a plan of the curve its share of the bounds. */
export function divideEmptyWorld(plan: Plan, items: CheckedItems, { count }: Survey): void {
  if (count > 0 || !items.positions || !items.bounds || !plan.frame || plan.tree) return;
  plan.ranges = divideBox(plan.frame, items.bounds, plan.parts);
}
