import { toCallerUnits } from '../core/loads.js';
import type { PartTotals } from '../core/ranges.js';
import type { Metrics, PlanPart } from '../core/types.js';
import type { CurveView } from '../core/view.js';
import { doubleAt, wordsOf } from '../core/words.js';
import { levelsAmong } from './levels.js';

/** The first cost's metrics, with the fields for a second cost from its own. */
export function withSecond(first: Metrics, { imbalance, lowerBound }: Metrics): Metrics {
  return { ...first, secondImbalance: imbalance, secondLowerBound: lowerBound };
}

export function isTolerated({ imbalance, secondImbalance = 1 }: Metrics, tolerance: number, secondTolerance: number) {
  return imbalance <= tolerance && secondImbalance <= secondTolerance;
}

/** The sums run in part order with no fused steps, which is how Shamrock rounds its mean and deviation. */
export function measureParts(
  totals: PartTotals,
  parts: readonly PlanPart[],
  items: Pick<CurveView, 'total' | 'heaviest'>,
  loadScale: number | null,
  tied: number,
): { partLoads: Float64Array; metrics: Metrics } {
  const count = parts.length;
  const words = wordsOf(totals.loads);
  const loads = new Float64Array(count);
  let [min, max, sum, emptyParts, largest] = [Infinity, 0, 0, 0, 0];
  for (let part = 0; part < count; part++) {
    const load = doubleAt(words, part);
    loads[part] = load;
    if (load < min) min = load;
    if (load > max) max = load;
    sum += load;
    if (totals.counts[part] === 0) emptyParts++;
    if (parts[part].share > parts[largest].share) largest = part;
  }
  const mean = sum / count;
  const levelOf = levelsAmong(parts, Number(items.total));
  let [squares, imbalance] = [0, 1];
  for (let part = 0; part < count; part++) {
    squares += (loads[part] - mean) * (loads[part] - mean);
    const level = levelOf(part, loads[part]);
    if (level > imbalance) imbalance = level;
  }
  const spread = toCallerUnits(Float64Array.of(min, max, mean, Math.sqrt(squares / count)), loadScale);
  return {
    partLoads: toCallerUnits(loads, loadScale),
    metrics: {
      min: spread[0],
      max: spread[1],
      mean: spread[2],
      stddev: spread[3],
      imbalance,
      lowerBound: Math.max(1, levelOf(largest, Number(items.heaviest))),
      emptyParts,
      tied,
    },
  };
}
