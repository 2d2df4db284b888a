// Measures both costs of a division, and says which of two divisions is the better.
import type { Task } from '../../core/task.js';
import type { Costs, PerCost } from './cost.js';
import type { Division } from './division.js';

/** The second cost's tolerance is a limit, so an excess there counts this many times one in the first cost. */
export const SECOND_WEIGHT = 4;

export interface Measured {
  division: Division;
  imbalances: PerCost;
}

/** The exact imbalances of a division in which every range has a part. */
export function* measure(costs: Costs, division: Division): Task<Measured> {
  const { bounds, owners } = division;
  const imbalances = { first: 1, second: 1 };
  for (const name of ['first', 'second'] as const) {
    const prefixes = yield* costs[name].prefixesAt(bounds);
    const loads = new Float64Array(costs.parts.length);
    for (let range = 0; range < owners.length; range++) loads[owners[range]] += prefixes[range + 1] - prefixes[range];
    imbalances[name] = costs[name].imbalanceOf(loads);
  }
  return { division, imbalances };
}

export const isWithin = (imbalances: PerCost, levels: PerCost): boolean =>
  imbalances.first <= levels.first && imbalances.second <= levels.second;

export const atLeast = (imbalances: PerCost, levels: PerCost): PerCost => ({
  first: Math.max(imbalances.first, levels.first),
  second: Math.max(imbalances.second, levels.second),
});

/** By the second cost until that is tolerated, and then by the first. */
export function isBetter(one: PerCost, other: PerCost, secondTolerance: number): boolean {
  const isTolerated = ({ second }: PerCost): boolean => second <= secondTolerance;
  if (isTolerated(one) !== isTolerated(other)) return isTolerated(one);
  const penaltyOf = ({ first, second }: PerCost): number => first + SECOND_WEIGHT * Math.max(second, secondTolerance);
  return penaltyOf(one) < penaltyOf(other);
}
