// Says in words what stands between a result and a perfect one.
import { formatNumber, formatPercent } from '../core/format-number.js';
import type { Frame, Result } from '../core/types.js';
import type { Dataset } from './dataset.js';

export interface Explanation {
  /** Why the imbalance cannot be lower. */
  notes: string[];
  /** What the user can and should mend. */
  warnings: string[];
}

const SAMPLE_ITEMS = 20_000;
/** A point is stray if it is this many times farther from the middle than nine points in ten. */
const STRAY_FACTOR = 100;
/** Below this, the bound is the rounding of whole items and not the work of a heavy one. */
const NOTABLE_BOUND = 1.0005;
/** The default tolerance. An imbalance this far over the lower bound is worth more ranges. */
const NOTABLE_COARSENESS = 1.05;

/** One of a result's costs. Absent loads are 1 each. */
interface Cost {
  /** '' or 'second ', to go before "load" and "imbalance". */
  which: string;
  loads: Float64Array | undefined;
  imbalance: number;
  lowerBound: number;
}

function costsOf({ items: { loads, secondLoads } }: Dataset, { metrics }: Result): Cost[] {
  const { imbalance, lowerBound, secondImbalance = 1, secondLowerBound = 1 } = metrics;
  const second = { imbalance: secondImbalance, lowerBound: secondLowerBound };
  return [
    { which: '', loads, imbalance, lowerBound },
    { which: 'second ', loads: secondLoads === 'count' ? undefined : secondLoads, ...second },
  ];
}

function explainBound({ placeOf }: Dataset, { owners, plan }: Result, cost: Cost): string[] {
  const { which, loads, imbalance, lowerBound } = cost;
  if (lowerBound < NOTABLE_BOUND) return [];
  const parts = plan.parts.length;
  const bound = lowerBound.toFixed(3);
  if (plan.ties === 'together') {
    return [
      `the items on one spot stay together, and those on the heaviest have ${bound} times a part's ` +
        `fair share${which && ' of the second load'}; use fewer parts, or let ties split`,
    ];
  }
  let [heaviest, total] = [0, 0];
  for (let item = 0; loads && item < loads.length; item++) {
    if (loads[item] > loads[heaviest]) heaviest = item;
    total += loads[item];
  }
  if (!loads || loads.every((load) => load === loads[0])) {
    return [
      `there are fewer items (${formatNumber(owners.length)}) than parts (${formatNumber(parts)}), so some parts must be empty`,
    ];
  }
  const percent = formatPercent(loads[heaviest] / total);
  const isCause = lowerBound - 1 >= (imbalance - 1) / 2;
  const effect = isCause ? `causes the ${which}imbalance` : `keeps the ${which}imbalance above ${bound}`;
  return [
    `one heavy item ${effect}: ${placeOf(heaviest)} has a ${which}load of ` +
      `${formatNumber(loads[heaviest])}, which is ${percent} of the total and ${bound} times a part's fair share; use fewer parts, or divide that item`,
  ];
}

/** `optimal` is the best cut into one range a part, so what it leaves over the bound is due to the items' sizes. */
function explainCoarseness({ items: { loads } }: Dataset, { strategy, metrics, plan }: Result): string[] {
  if (strategy !== 'optimal' || metrics.secondImbalance !== undefined) return [];
  if (metrics.imbalance <= NOTABLE_COARSENESS * metrics.lowerBound) return [];
  // Items of one load pack no better in any order.
  if (plan.ties !== 'together' && (!loads || loads.every((load) => load === loads[0]))) return [];
  return [
    'the items are too coarse for any better cut into one range a part; a rebalance of this plan with tolerance 1 ' +
      'often packs them more evenly, in several ranges a part',
  ];
}

/** The share of the points that lie in one cell with a different point. */
function crowdedShare(points: number[][], { exponent }: Frame): number {
  const cells = new Map<string, string>();
  let crowded = 0;
  for (const point of points) {
    const cell = point.map((value) => Math.floor(value / 2 ** exponent)).join();
    if ((cells.get(cell) ?? point.join()) !== point.join()) crowded++;
    else cells.set(cell, point.join());
  }
  return crowded / points.length;
}

function warnOfStray(
  { items: { positions, dimensions }, coordinates, reading, placeOf }: Dataset,
  { owners, metrics, plan }: Result,
): string[] {
  const count = owners.length;
  if (!plan.frame || count < 3) return [];
  const pointAt = (item: number): number[] => [...positions.subarray(item * dimensions, (item + 1) * dimensions)];
  const size = Math.min(count, SAMPLE_ITEMS);
  const sample = Array.from({ length: size }, (_, at) => Math.floor((at * count) / size));
  const middle = pointAt(0).map(
    (_, axis) => Float64Array.from(sample, (item) => positions[item * dimensions + axis]).sort()[size >> 1],
  );
  const distanceOf = (item: number): number => {
    let distance = 0;
    for (let axis = 0; axis < dimensions; axis++)
      distance = Math.max(distance, Math.abs(positions[item * dimensions + axis] - middle[axis]));
    return distance;
  };
  const reach = STRAY_FACTOR * Float64Array.from(sample, distanceOf).sort()[Math.floor(0.9 * (size - 1))];

  let [farthest, greatest, strays] = [0, reach, 0];
  for (let item = 0; item < count; item++) {
    const distance = distanceOf(item);
    if (distance > reach) strays++;
    if (distance > greatest) [farthest, greatest] = [item, distance];
  }
  if (strays === 0) return [];
  // A long tail alone is harmless, and so is a stray point that given bounds have already left outside the frame.
  const crowded = crowdedShare(sample.map(pointAt), plan.frame);
  if (!(crowded >= 0.01 || (crowded > 0 && metrics.tied > 0 && greatest > STRAY_FACTOR * reach))) return [];

  const [min, max] = [[...middle], [...middle]];
  for (let item = 0; item < count; item++) {
    if (distanceOf(item) > reach) continue;
    for (let axis = 0; axis < dimensions; axis++) {
      min[axis] = Math.min(min[axis], positions[item * dimensions + axis]);
      max[axis] = Math.max(max[axis], positions[item * dimensions + axis]);
    }
  }
  const others = strays > 1 ? ` (as ${strays === 2 ? 'is 1 other' : `are ${formatNumber(strays - 1)} others`})` : '';
  const written = coordinates.positions.subarray(farthest * coordinates.dimensions).subarray(0, coordinates.dimensions);
  const orBounds = reading.sphere ? '' : `, or pass --bounds ${[...min, ...max].join()}`;
  return [
    `the stray point on ${placeOf(farthest)}, at (${written.join(', ')}), is far from the rest${others}. It stretches the grid ` +
      `until distinct points share a cell, so parts may be scattered; mend or remove it${orBounds}`,
  ];
}

export function explainResult(dataset: Dataset, result: Result): Explanation {
  const bounds = costsOf(dataset, result).flatMap((cost) => explainBound(dataset, result, cost));
  return {
    notes: [...new Set(bounds), ...explainCoarseness(dataset, result)],
    warnings: warnOfStray(dataset, result),
  };
}
