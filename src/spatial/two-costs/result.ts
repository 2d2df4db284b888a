// The second cost's part of a result.

import { type Ranges, tallyRanges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { Metrics, PlanPart, Result } from '../../core/types.js';
import { measureParts, secondMetrics } from '../../partition/metrics.js';
import { USUAL_TOLERANCE } from '../../partition/options.js';
import type { Weights } from '../view/arrange.js';
import { withPrefixes } from './division.js';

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
