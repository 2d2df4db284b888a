import type { CurveView } from '../core/backend.js';
import { powerOfTwoFactors } from '../core/exact.js';
import { toCallerUnits } from '../core/loads.js';
import type { PartTotals } from '../core/ranges.js';
import type { Metrics, PlanPart } from '../core/types.js';
import { doubleAt, wordsOf } from '../core/words.js';
import { levelsAmong } from './levels.js';

/** The function that gives a load over the target of a part with that share, as `metrics.imbalance` rounds it. */
export function overTargetAmong(parts: readonly PlanPart[], total: bigint): (load: number, share: number) => number {
  const largestShare = parts.reduce((most, { share }) => Math.max(most, share), 0);
  // A power of two brings the shares near 1 without rounding, so that their sum cannot overflow.
  const [factor, secondFactor] = powerOfTwoFactors(-Math.round(Math.log2(largestShare)));
  const scaled = (share: number): number => share * factor * secondFactor;
  const shareSum = parts.reduce((sum, { share }) => sum + scaled(share), 0);
  const totalLoad = Number(total);
  return (load, share) => (load > 0 ? (load * shareSum) / (scaled(share) * totalLoad) : 0);
}

/** The metrics' fields for a second cost, from its own measurement. */
export function secondMetrics({ partLoads, metrics }: ReturnType<typeof measureParts>): Partial<Metrics> {
  return { secondImbalance: metrics.imbalance, secondLowerBound: metrics.lowerBound, secondPartLoads: partLoads };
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
    min = Math.min(min, load);
    max = Math.max(max, load);
    sum += load;
    if (totals.counts[part] === 0) emptyParts++;
    if (parts[part].share > parts[largest].share) largest = part;
  }
  const mean = sum / count;
  const levelOf = levelsAmong(parts, Number(items.total));
  let [squares, imbalance] = [0, 1];
  for (let part = 0; part < count; part++) {
    squares += (loads[part] - mean) * (loads[part] - mean);
    imbalance = Math.max(imbalance, levelOf(part, loads[part]));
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
