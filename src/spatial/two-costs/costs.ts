// The two costs of the items on the curve, and which of two cuts is the better by both.
// Loads are doubles here. Only +, -, * and / decide anything, since every engine rounds those alike.

import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import type { CurveView } from '../../core/view.js';
import { doublesOf } from '../../core/words.js';
import { Levels, levelsAmong } from '../../partition/levels.js';
import type { Arranged, Weights } from '../view/arrange.js';
import { equalLoadOf } from '../view/equal-loads.js';
import { prefixesAt } from '../view/look-ups.js';

/** With uneven loads, a part may always pass its target by half a mean item, up to this share of the target. */
const MOST_LEEWAY = 0.001;
/** The second cost's tolerance is a limit, so an excess there counts this many times one in the first cost. */
export const SECOND_WEIGHT = 4;

/** One cost, with what each part should hold of it. */
export class CurveCost extends Levels {
  readonly view: CurveView;
  /** Whether all items have one load. Loads are then counts of items, which keeps them exact. */
  readonly isCount: boolean;
  /** The total over the number of parts. */
  readonly mean: number;
  /** How much of the view's load is 1 here. */
  readonly unit: number;
  override readonly levelOf: Levels['levelOf'];

  /** @param weights of at least one item */
  constructor(
    readonly weights: Weights,
    parts: readonly PlanPart[],
  ) {
    const view = weights.weighed;
    const equalLoad = equalLoadOf(view);
    super(parts, equalLoad === undefined ? Number(view.total) : view.count);
    this.view = view;
    this.isCount = equalLoad !== undefined;
    this.mean = this.total / parts.length;
    this.unit = Number(equalLoad ?? 1n);
    // In the view's units, so that it rounds as the metrics do.
    const levelOf = levelsAmong(parts, Number(view.total));
    this.levelOf = (part, load) => levelOf(part, load * this.unit);
    // Searches divide by the targets, so those round as the levels do, and none is so small that it rounds to nothing.
    for (let part = 0; part < parts.length; part++) this.targets[part] = Math.max(1 / this.levelOf(part, 1), 2 ** -100);
  }

  /** The level to aim at: the wanted one, or a higher one if the items are too coarse for that. */
  aimFor(level: number): Task<number> {
    const { view, isCount, partCount } = this;
    const finest = isCount ? 1 : 1 + Math.min(partCount / (2 * view.count), MOST_LEEWAY);
    const heaviest = Number((this.weights.tied ?? view).heaviest) / this.unit;
    // Prefixes and caps this large are rounded, which must not put the heaviest item over its cap.
    return this.attainable(Math.max(level, finest), this.total > 2 ** 48 ? heaviest * (1 + 2 ** -30) : heaviest);
  }

  /** @param curveIndices rising */
  *prefixesAt(curveIndices: Float64Array): Task<Float64Array> {
    return this.isCount ? curveIndices : doublesOf(yield* prefixesAt(this.view, curveIndices));
  }
}

/** A value for each cost, such as its imbalance. */
export interface PerCost<T = number> {
  first: T;
  second: T;
}

/** Both costs of the same items in the same order. */
export interface Costs extends PerCost<CurveCost> {
  parts: readonly PlanPart[];
}

/** Undefined if there is one cost only. Second loads that are all 0 are even however the items are cut. */
export function* twoCostsOf(arranged: Arranged, parts: readonly PlanPart[]): Task<Costs | undefined> {
  if (!arranged.second?.view.total) return undefined;
  const first = new CurveCost(arranged, parts);
  yield;
  return { first, second: new CurveCost(arranged.second, parts), parts };
}

/** Ranges, whose prefixes are those of the first cost, with their exact imbalances. */
export interface MeasuredRanges {
  ranges: Ranges;
  imbalances: PerCost;
}

export function* measure({ first, second }: Costs, ranges: Ranges): Task<MeasuredRanges> {
  const { bounds, owners } = ranges;
  const imbalanceOf = (cost: CurveCost, prefixes: Float64Array): number => {
    const loads = new Float64Array(cost.partCount);
    for (let range = 0; range < owners.length; range++) loads[owners[range]] += prefixes[range + 1] - prefixes[range];
    return cost.imbalanceOf(loads);
  };
  const imbalances = {
    first: imbalanceOf(first, first.isCount ? bounds : doublesOf(ranges.prefixes)),
    second: imbalanceOf(second, yield* second.prefixesAt(bounds)),
  };
  return { ranges, imbalances };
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
