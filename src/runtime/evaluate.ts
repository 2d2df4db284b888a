import { checkItems } from '../core/check-items.js';
import { checkOwners } from '../core/check-owners.js';
import { checkParts } from '../core/parts.js';
import { runSync } from '../core/task.js';
import type { Items, Metrics, Parts, PlanPart } from '../core/types.js';
import type { HostItems } from '../core/view.js';
import { loadOnCpu } from '../cpu/backend.js';
import { tallyOwners } from '../cpu/tally.js';
import { measureParts, withSecond } from '../partition/metrics.js';
import { bySecondLoads, freshFrame, loadScaleOf } from '../spatial/view/arrange.js';

function measure(items: HostItems, owners: ArrayLike<number>, parts: PlanPart[]): { metrics: Metrics } {
  const loaded = runSync(loadOnCpu(items));
  try {
    const loadScale = loadScaleOf(items, loaded.survey);
    const view = runSync(loaded.putOnCurve(runSync(freshFrame(loaded, items)), loadScale));
    const totals = tallyOwners(view, owners, parts.length);
    return runSync(measureParts(totals, parts, view, loadScale, totals.tied));
  } finally {
    loaded.release();
  }
}

/** The metrics of any tool's assignment. `owners` index `parts`, and need not follow the curve. */
export function evaluate(items: Items, owners: ArrayLike<number>, parts: Parts): Metrics {
  const checked = checkItems(items);
  const partList = checkParts(parts);
  checkOwners('owners', owners, checked.count, partList.length);
  const { metrics } = measure(checked, owners, partList);
  if (checked.secondLoads === undefined) return metrics;
  return withSecond(metrics, measure(bySecondLoads(checked), owners, partList).metrics);
}
