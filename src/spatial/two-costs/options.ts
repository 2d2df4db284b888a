// Checks the second cost's option, and what it is combined with.
import type { CheckedItems } from '../../core/backend.js';
import { CurvecutError, expected } from '../../core/errors.js';

/** The default of both tolerances. */
export const USUAL_TOLERANCE = 1.05;

export function checkSecondTolerance(given: unknown = USUAL_TOLERANCE): number {
  if (typeof given === 'number' && given >= 1) return given;
  throw expected('INVALID_OPTION', 'secondTolerance', 'a number from 1 up, such as 1.05 for 5%', given);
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
