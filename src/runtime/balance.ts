import { checkItems } from '../core/check-items.js';
import { runSync } from '../core/task.js';
import type { BalanceOptions, Items, Result } from '../core/types.js';
import { createCpuBackend } from '../cpu/backend.js';
import { balanceTask } from '../spatial/balance-task.js';

/** Splits the items among the parts along a Hilbert curve, on the calling thread. */
export function balance(items: Items, options: BalanceOptions): Result {
  return runSync(balanceTask(createCpuBackend(), checkItems(items), options));
}
