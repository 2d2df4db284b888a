import { checkItems } from '../core/check-items.js';
import type { RebalanceOptions, RebalanceResult } from '../core/rebalance-types.js';
import { runSync } from '../core/task.js';
import type { Items } from '../core/types.js';
import { createCpuBackend } from '../cpu/backend.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';

/** Brings a previous plan back within the tolerance by moving only the excess, on the calling thread. */
export function rebalance(items: Items, options: RebalanceOptions): RebalanceResult {
  return runSync(rebalanceTask(createCpuBackend(), checkItems(items), options));
}
