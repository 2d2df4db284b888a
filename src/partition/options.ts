// The checks on options that `balance` and `rebalance` share.

import { CurvecutError, expected } from '../core/errors.js';
import type { OptionKeys } from '../core/option-keys.js';
import type { BalanceOptions, Strategy } from '../core/types.js';
import type { CheckedItems } from '../core/view.js';

/** `rebalance` takes all of these too, so that one object can serve both calls. */
export const BALANCE_KEYS: OptionKeys<BalanceOptions> = {
  parts: true,
  strategy: true,
  ties: true,
  tolerance: true,
  secondTolerance: true,
  order: true,
};

/** Keys that belong somewhere else, each with what to write in its place. */
export const MISPLACED_KEYS = {
  loads: 'items.loads',
  weights: 'items.loads',
  secondLoads: 'items.secondLoads',
  secondLoad: 'items.secondLoads',
  bounds: 'items.bounds',
  periodic: 'items.periodic',
  shares: 'parts: [{ id, share }, ...]',
  signal: 'to call a balancer, which can be aborted',
  moves: 'to rebalance items in GPUBuffers',
};

const STRATEGIES: readonly Strategy[] = ['optimal', 'boxes', 'shamrock', 'sweep', 'round-robin'];

export function checkStrategy(given: Strategy = 'optimal'): Strategy {
  if (STRATEGIES.includes(given)) return given;
  throw expected('INVALID_OPTION', 'strategy', `one of ${STRATEGIES.join(', ')}`, given);
}

export function checkOrder(given: unknown = false): boolean {
  if (typeof given === 'boolean') return given;
  throw expected('INVALID_OPTION', 'order', 'true or false', given);
}

/** The default of `secondTolerance`, and of the tolerance of `rebalance`. */
export const USUAL_TOLERANCE = 1.05;

export function checkTolerance(name: string, given: unknown = USUAL_TOLERANCE): number {
  if (typeof given === 'number' && given >= 1) return given;
  throw expected('INVALID_OPTION', name, 'a number from 1 up, such as 1.05 for 5%', given);
}

/**
 * Refuses what cannot go with the items' second loads, or without them.
 * @param cutter the words for a strategy or a plan that keeps one cost only, if that is what the call has
 */
export function checkSecondLoadsFit(items: CheckedItems, options: { secondTolerance?: number }, cutter?: string): void {
  if (items.secondLoads === undefined && options.secondTolerance !== undefined) {
    throw new CurvecutError('INVALID_OPTION', 'secondTolerance needs items.secondLoads, the cost that it limits');
  }
  if (items.secondLoads !== undefined && cutter !== undefined) {
    throw new CurvecutError(
      'INVALID_OPTION',
      `${cutter} balances one cost, so it cannot take secondLoads; use optimal`,
    );
  }
}
