// The second cost's way into a call and out of it: its option, and its part of the result.
import type { CheckedItems } from '../../core/backend.js';
import { CurvecutError, expected } from '../../core/errors.js';
import { measureParts, secondMetrics } from '../../core/metrics.js';
import { type Ranges, tallyRanges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { Metrics, PlanPart, Result } from '../../core/types.js';
import type { Weights } from '../arrange.js';
import { withPrefixes } from './division.js';

/** The default of both tolerances. */
const USUAL_TOLERANCE = 1.05;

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

export function* measureSecond(
  { view, tied, loadScale }: Weights,
  parts: PlanPart[],
  ranges: Ranges,
): Task<Partial<Metrics>> {
  const totals = tallyRanges(yield* withPrefixes(view, ranges), parts.length);
  return secondMetrics(measureParts(totals, parts, tied ?? view, loadScale, 0));
}

export function isTolerated({ imbalance, secondImbalance = 1 }: Metrics, tolerance: number, secondTolerance: number) {
  return imbalance <= tolerance && secondImbalance <= secondTolerance;
}

/** What `balance` says of a cut for two costs. */
export function limitOf(metrics: Metrics, secondTolerance: number): Result['limitedBy'] {
  return isTolerated(metrics, USUAL_TOLERANCE, secondTolerance) ? null : 'heavy-items';
}
