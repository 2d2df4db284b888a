// One of the two costs, and what each part should hold of it. A *level* is a load over its part's target.
// Loads are doubles here. Only +, -, * and / decide anything, since every engine rounds those alike.
import type { CurveView } from '../../core/backend.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { doubleAt, wordsOf } from '../../core/words.js';
import { overTargetAmong } from '../../partition/metrics.js';
import type { Arranged, Weights } from '../view/arrange.js';
import { equalLoadOf } from '../view/equal-loads.js';
import { prefixesAt } from '../view/look-ups.js';

/** With uneven loads, a part may always pass its target by half a mean item, up to this share of the target. */
const MOST_LEEWAY = 0.001;
/** Sums of doubles over this have lost their last units. */
const EXACT_SUMS = 2 ** 48;
const LEVEL_BISECTIONS = 30;

export class Cost {
  readonly view: CurveView;
  /** Whether all items have one load. Loads are then counts of items, which keeps them exact. */
  readonly isCount: boolean;
  readonly total: number;
  readonly heaviest: number;
  readonly targets: Float64Array;
  /** The total over the number of parts. */
  readonly mean: number;
  /** How much of the view's load is 1 here. */
  readonly unit: number;
  private readonly overTarget: (load: number, share: number) => number;

  /** @param weights of at least one item */
  constructor(
    readonly weights: Weights,
    private readonly parts: readonly PlanPart[],
  ) {
    const view = weights.weighed;
    this.view = view;
    const equalLoad = equalLoadOf(view);
    this.isCount = equalLoad !== undefined;
    this.unit = Number(equalLoad ?? 1n);
    this.total = this.isCount ? view.count : Number(view.total);
    this.mean = this.total / parts.length;
    this.heaviest = Number((weights.tied ?? view).heaviest / (equalLoad ?? 1n));
    this.overTarget = overTargetAmong(parts, view.total);
    // A share so small that its target rounds to nothing would put every level at infinity.
    this.targets = Float64Array.from(parts, (_, part) => Math.max(1 / this.levelOf(part, 1), 2 ** -100));
  }

  /** Rounded as `metrics.imbalance` is. */
  levelOf(part: number, load: number): number {
    return this.overTarget(load * this.unit, this.parts[part].share);
  }

  imbalanceOf(loads: Float64Array): number {
    let imbalance = 1;
    for (let part = 0; part < this.parts.length; part++)
      imbalance = Math.max(imbalance, this.levelOf(part, loads[part]));
    return imbalance;
  }

  /** For each part, the greatest whole load that is within the level. */
  capsAt(level: number): Float64Array {
    return this.targets.map((target, part) => {
      const estimate = Math.min(level * target, this.total);
      // Stay clear of what rounding may add to a sum.
      if (estimate > EXACT_SUMS && estimate < this.total) return estimate * (1 - 2 ** -30);
      const cap = Math.round(estimate);
      return this.levelOf(part, cap) <= level ? cap : cap - 1;
    });
  }

  /** The level itself, or a higher one if the heaviest item or whole units of load rule it out. */
  attainable(level: number): number {
    const largestTarget = this.targets.reduce((most, target) => Math.max(most, target));
    const holdsAll = (tried: number): boolean => this.capsAt(tried).reduce((sum, cap) => sum + cap) >= this.total;
    const finest = this.isCount ? 1 : 1 + Math.min(this.parts.length / (2 * this.view.count), MOST_LEEWAY);
    let low = Math.max(level, finest, this.levelOf(this.targets.indexOf(largestTarget), this.heaviest));
    if (this.total > EXACT_SUMS || holdsAll(low)) return low;
    let high = 2 * low;
    while (!holdsAll(high)) high *= 2;
    for (let step = 0; step < LEVEL_BISECTIONS; step++) {
      const middle = (low + high) / 2;
      if (holdsAll(middle)) high = middle;
      else low = middle;
    }
    return high;
  }

  /** @param curveIndices rising */
  *prefixesAt(curveIndices: Float64Array): Task<Float64Array> {
    if (this.isCount) return curveIndices;
    const exact = yield* prefixesAt(this.view, curveIndices);
    const [words, prefixes] = [wordsOf(exact), new Float64Array(exact.length)];
    for (let at = 0; at < prefixes.length; at++) prefixes[at] = doubleAt(words, at);
    return prefixes;
  }
}

/** Both costs of the same items in the same order. */
export interface Costs {
  first: Cost;
  second: Cost;
  parts: readonly PlanPart[];
  /** Whether items that share a key must share an owner. */
  keepsTies: boolean;
}

/** A value for each cost, such as its imbalance. */
export interface PerCost<T = number> {
  first: T;
  second: T;
}

export type ArrangedTwice = Arranged & { second: Weights };

/** Second loads that are all 0 are even however the items are cut. */
export function hasTwoCosts(arranged: Arranged): arranged is ArrangedTwice {
  return (arranged.second?.view.total ?? 0n) > 0n;
}

export function costsOf(arranged: ArrangedTwice, parts: readonly PlanPart[]): Costs {
  return {
    first: new Cost(arranged, parts),
    second: new Cost(arranged.second, parts),
    parts,
    keepsTies: arranged.tied !== undefined,
  };
}
