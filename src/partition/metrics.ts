import { toCallerUnits } from '../core/loads.js';
import type { PartTotals } from '../core/ranges.js';
import { inSlices, type Task } from '../core/task.js';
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
export function* measureParts(
  totals: PartTotals,
  parts: readonly PlanPart[],
  items: Pick<CurveView, 'total' | 'heaviest'>,
  loadScale: number | null,
  tied: number,
): Task<{ partLoads: Float64Array; metrics: Metrics }> {
  const count = parts.length;
  const words = wordsOf(totals.loads);
  const loads = new Float64Array(count);
  // The engine would box each new value of a variable, and reuses the box of a field.
  const seen = { min: Infinity, max: 0, sum: 0, squares: 0, imbalance: 1 };
  let [emptyParts, largest] = [0, 0];
  yield* inSlices(count, (first, end) => {
    for (let part = first; part < end; part++) {
      const load = doubleAt(words, part);
      loads[part] = load;
      if (load < seen.min) seen.min = load;
      if (load > seen.max) seen.max = load;
      seen.sum += load;
      if (totals.counts[part] === 0) emptyParts++;
      if (parts[part].share > parts[largest].share) largest = part;
    }
  });
  const mean = seen.sum / count;
  const levelOf = levelsAmong(parts, Number(items.total));
  yield* inSlices(count, (first, end) => {
    for (let part = first; part < end; part++) {
      seen.squares += (loads[part] - mean) * (loads[part] - mean);
      const level = levelOf(part, loads[part]);
      if (level > seen.imbalance) seen.imbalance = level;
    }
  });
  const spread = toCallerUnits(Float64Array.of(seen.min, seen.max, mean, Math.sqrt(seen.squares / count)), loadScale);
  return {
    partLoads: toCallerUnits(loads, loadScale),
    metrics: {
      min: spread[0],
      max: spread[1],
      mean: spread[2],
      stddev: spread[3],
      imbalance: seen.imbalance,
      lowerBound: Math.max(1, levelOf(largest, Number(items.heaviest))),
      emptyParts,
      tied,
    },
  };
}
