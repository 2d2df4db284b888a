import { checkItems } from '../core/check-items.js';
import { checkOwners } from '../core/check-owners.js';
import { measureParts } from '../core/metrics.js';
import { checkParts } from '../core/parts.js';
import type { Items, Metrics, Parts } from '../core/types.js';
import { createCpuBackend } from '../cpu/backend.js';
import { freshFrame, loadScaleOf } from './arrange.js';

/** The metrics of any tool's assignment. `owners` index `parts`, and need not follow the curve. */
export function evaluate(items: Items, owners: ArrayLike<number>, parts: Parts): Metrics {
  const checked = checkItems(items);
  const partList = checkParts(parts);
  checkOwners('owners', owners, checked.count, partList.length);
  const loaded = createCpuBackend().load(checked);
  try {
    const loadScale = loadScaleOf(checked, loaded.survey);
    const view = loaded.arrange(freshFrame(checked, loaded.survey), loadScale);
    const totals = view.tally(owners, partList.length);
    return measureParts(totals, partList, view, loadScale, totals.tied).metrics;
  } finally {
    loaded.release();
  }
}
