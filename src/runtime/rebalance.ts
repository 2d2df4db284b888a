import { runSync } from '../core/task.js';
import type { Items } from '../core/types.js';
import { createCpuBackend } from '../cpu/backend.js';
import type { RebalanceOptions, RebalanceResult } from '../partition/rebalance-types.js';
import { checkItemsFor } from '../space/sphere.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';

/** Brings a previous plan back within the tolerance by moving only the excess, on the calling thread. */
export function rebalance(items: Items, options: RebalanceOptions): RebalanceResult {
  return runSync(rebalanceTask(createCpuBackend(), checkItemsFor(options?.previous?.plan, items), options));
}
