// What each part may hold. A part's target is its share of the total load, a *level* is a load over that target, and
// a *cap* is the greatest whole load within a level. Only +, -, *, / and square roots decide anything here, since every
// engine rounds those alike.

import { powerOfTwoFactors } from '../core/exact.js';
import type { LoadSummary } from '../core/loads.js';
import { largestShare, relativeShares, sumOf } from '../core/parts.js';
import { filled, indicesWhere, runSync, sorted, type Task } from '../core/task.js';
import type { PlanPart } from '../core/types.js';
import { Growth } from './match-parts.js';

/** Enough halvings to find a level to within the rounding of `greatestLoad`. */
const LEVEL_BISECTIONS = 40;
/** How far from its target to its cap a receiver is filled. More needs fewer receivers, which go over again sooner. */
const RECEIVER_FILL = 0.8;

/** A part's level at a load. */
export type LevelOf = (part: number, load: number) => number;

/** Both `metrics.imbalance` and the caps come from it, and so agree. */
export function levelsAmong(parts: readonly PlanPart[], total: number): LevelOf {
  // A power of two for the unit keeps the shares exact, and which one it is makes no difference.
  const [factor, secondFactor] = powerOfTwoFactors(Math.min(1023, Math.round(Math.log2(largestShare(parts)))));
  const shares = relativeShares(parts, factor * secondFactor);
  const shareSum = sumOf(shares);
  return (part, load) => (load > 0 ? (load * shareSum) / (shares[part] * total) : 0);
}

/** The greatest whole load that passes `fits`, given an estimate that is off by rounding alone. */
function greatestLoad(estimate: number, fits: (load: number) => boolean): number {
  // Doubles this large have lost their last units, so stay clear of them.
  if (estimate > 2 ** 48) return Math.floor(estimate * (1 - 2 ** -40));
  const load = Math.floor(estimate);
  return fits(load + 1) ? load + 1 : fits(load) ? load : load - 1;
}

export function excessOver(caps: Float64Array, loads: Float64Array): number {
  let excess = 0;
  for (let part = 0; part < caps.length; part++) excess += Math.max(0, loads[part] - caps[part]);
  return excess;
}

/** The levels and caps of some parts that share a total load. */
export class Levels {
  readonly partCount: number;
  /** The largest is 1. */
  readonly shares: Float64Array;
  readonly targets: Float64Array;
  readonly levelOf: LevelOf;

  constructor(
    parts: readonly PlanPart[],
    readonly total: number,
  ) {
    this.partCount = parts.length;
    this.shares = relativeShares(parts);
    const shareSum = sumOf(this.shares);
    this.targets = new Float64Array(parts.length);
    for (let part = 0; part < parts.length; part++) this.targets[part] = (total * this.shares[part]) / shareSum;
    this.levelOf = levelsAmong(parts, total);
  }

  imbalanceOf(loads: Float64Array): number {
    let imbalance = 1;
    for (let part = 0; part < this.partCount; part++) imbalance = Math.max(imbalance, this.levelOf(part, loads[part]));
    return imbalance;
  }

  capsAt(level: number): Float64Array {
    const { shares } = this;
    const caps = new Float64Array(this.partCount);
    for (let part = 0; part < caps.length; part++) {
      caps[part] = part > 0 && shares[part] === shares[part - 1] ? caps[part - 1] : this.capAt(level, part);
    }
    return caps;
  }

  private capAt(level: number, part: number): number {
    // No part can use more than the total, which also keeps an infinite tolerance finite.
    const estimate = Math.min(level * this.targets[part] || 0, 2 * this.total);
    return greatestLoad(estimate, (load) => this.levelOf(part, load) <= level);
  }

  /** The least level from `low` up whose caps pass a test that only gets easier as they rise. */
  *leastLevel(low: number, passes: (caps: Float64Array) => boolean): Task<number> {
    yield;
    if (passes(this.capsAt(low))) return low;
    let high = 2 * low;
    while (high < Infinity && !passes(this.capsAt(high))) high *= high;
    for (let step = 0; step < LEVEL_BISECTIONS; step++) {
      yield;
      const middle = Math.sqrt(low) * Math.sqrt(high);
      if (passes(this.capsAt(middle))) high = middle;
      else low = middle;
    }
    return high;
  }

  /** The level itself, or a higher one if the heaviest item or whole units of load rule it out. */
  attainable(level: number, heaviest = 0): Task<number> {
    const low = Math.max(level, this.levelOf(this.shares.indexOf(1), heaviest));
    return this.leastLevel(low, (caps) => sumOf(caps) >= this.total);
  }
}

/**
 * The loads between which a tolerance keeps each part while load moves.
 *
 *     floor           target        ceiling  cap
 *     1 / tolerance   1                      tolerance        as levels
 *   --+---------------+-------------+--------+---->
 *     donors stop     a fair share  receivers stop, and a part over its cap must shed load
 */
export class LoadLimits extends Levels {
  /** The level to reach: the tolerance, if that is attainable. */
  level = 1;
  /** The most that a part is given when there is a choice. Together they hold the total. */
  ceilings: Float64Array = this.targets;
  ceilingLevel = 1;
  /** The least that a growing part is to get, and that a donor is left with. */
  floors: Float64Array = this.targets;
  /** How far whole items can put a part's load from the one that was planned. */
  grain = 0;

  static *of(
    { total, lightest, heaviest }: LoadSummary,
    parts: readonly PlanPart[],
    tolerance: number,
  ): Task<LoadLimits> {
    yield;
    const limits = new LoadLimits(parts, Number(total));
    const { targets } = limits;
    limits.grain = lightest === heaviest ? 0 : Number(heaviest);
    limits.level = yield* limits.attainable(tolerance, Number(heaviest));
    limits.ceilingLevel = yield* limits.attainable(1 + RECEIVER_FILL * (tolerance - 1));
    limits.ceilings = limits.capsAt(limits.ceilingLevel);
    const caps = limits.capsAt(limits.level);
    limits.floors = yield* filled(caps, (part) => Math.min(Math.ceil(targets[part] / tolerance), caps[part]));
    return limits;
  }

  *fullestFirst(loads: Float64Array): Task<number[]> {
    const levels = yield* filled(new Float64Array(loads.length), (part) => this.levelOf(part, loads[part]));
    return yield* sorted(yield* indicesWhere(loads.length, () => true), (a, b) => levels[b] - levels[a]);
  }

  /** The parts that joined or had their shares raised, and are still under their floors. */
  underfilled(loads: Float64Array, growth: Uint8Array): number[] {
    if (!growth.includes(Growth.Requested)) return [];
    return runSync(
      indicesWhere(loads.length, (part) => growth[part] === Growth.Requested && loads[part] < this.floors[part]),
    );
  }

  /** The lowest level, down to the one to reach, to which these loads can be brought by moving at most `budget`. */
  affordableLevel(loads: Float64Array, budget: number): Task<number> {
    return this.leastLevel(this.level, (caps) => excessOver(caps, loads) <= budget);
  }
}

/**
 * The limits of a call of `rebalance`, or undefined if it has no reason to move anything. The tolerance decides whether
 * load moves, and `restoreTo` how much.
 * @param hasOrphans whether departed parts hold any items
 */
export function* limitsIfNeeded(
  sizes: LoadSummary,
  options: { parts: readonly PlanPart[]; growth: Uint8Array; tolerance: number; restoreTo: number },
  loads: Float64Array,
  hasOrphans: boolean,
): Task<LoadLimits | undefined> {
  const { parts, growth, tolerance, restoreTo } = options;
  const accepted = yield* LoadLimits.of(sizes, parts, tolerance);
  const isNeeded =
    hasOrphans || accepted.imbalanceOf(loads) > accepted.level || accepted.underfilled(loads, growth).length > 0;
  if (!isNeeded) return undefined;
  return restoreTo === tolerance ? accepted : yield* LoadLimits.of(sizes, parts, restoreTo);
}

/** The most load that `maxMoved` lets a call move. */
export function budgetOf({ total }: Pick<LoadSummary, 'total'>, maxMoved: number): number {
  const all = Number(total);
  return maxMoved < 1 ? greatestLoad(maxMoved * all, (load) => load / all <= maxMoved) : Infinity;
}
