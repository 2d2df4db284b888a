import { toCallerUnits } from '../core/loads.js';
import { sumOf } from '../core/parts.js';
import type { PartTotals } from '../core/ranges.js';
import type { Task } from '../core/task.js';
import type { Metrics, PlanPart } from '../core/types.js';
import type { CurveView } from '../core/view.js';
import { doublesOf } from '../core/words.js';
import { type LevelOf, levelsAmong } from './levels.js';

/** The first cost's metrics, with the fields for a second cost from its own. */
export function withSecond(first: Metrics, { imbalance, lowerBound }: Metrics): Metrics {
  return { ...first, secondImbalance: imbalance, secondLowerBound: lowerBound };
}

export function isTolerated({ imbalance, secondImbalance = 1 }: Metrics, tolerance: number, secondTolerance: number) {
  return imbalance <= tolerance && secondImbalance <= secondTolerance;
}

/** The least, greatest and mean load, and the deviation. The sums run in order with no fused steps, as Shamrock's do. */
function spreadOf(loads: Float64Array): Float64Array {
  const mean = sumOf(loads) / loads.length;
  let [min, max, squares] = [Infinity, 0, 0];
  for (let part = 0; part < loads.length; part++) {
    const load = loads[part];
    if (load < min) min = load;
    if (load > max) max = load;
    squares += (load - mean) * (load - mean);
  }
  return Float64Array.of(min, max, mean, Math.sqrt(squares / loads.length));
}

export function* measureParts(
  { counts, loads: exactLoads }: PartTotals,
  parts: readonly PlanPart[],
  items: Pick<CurveView, 'total' | 'heaviest'>,
  loadScale: number | null,
  tied: number,
): Task<{ partLoads: Float64Array; metrics: Metrics }> {
  // The totals may go on past the parts.
  const loads = doublesOf(exactLoads.subarray(0, parts.length));
  const [min, max, mean, stddev] = toCallerUnits(spreadOf(loads), loadScale);
  yield;
  const levelOf = levelsAmong(parts, Number(items.total));
  yield;
  return {
    partLoads: toCallerUnits(loads, loadScale),
    metrics: { min, max, mean, stddev, ...measureLevels(loads, counts, levelOf, Number(items.heaviest)), tied },
  };
}

/** The lower bound is the least level that the heaviest item would give any part. */
function measureLevels(
  loads: Float64Array,
  counts: Float64Array,
  levelOf: LevelOf,
  heaviest: number,
): Pick<Metrics, 'imbalance' | 'lowerBound' | 'emptyParts'> {
  let [imbalance, leastLevel, emptyParts] = [1, Infinity, 0];
  for (let part = 0; part < loads.length; part++) {
    const level = levelOf(part, loads[part]);
    if (level > imbalance) imbalance = level;
    const withHeaviest = levelOf(part, heaviest);
    if (withHeaviest < leastLevel) leastLevel = withHeaviest;
    if (counts[part] === 0) emptyParts++;
  }
  return { imbalance, lowerBound: Math.max(1, leastLevel), emptyParts };
}
