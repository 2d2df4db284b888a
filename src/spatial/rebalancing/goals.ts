// What each part may hold. A *level* is a load over its part's target, rounded just as `metrics.imbalance` is.
// Only +, -, *, / and square roots decide anything here, since every engine rounds those alike.
//
//     floor           target        ceiling  cap
//     1 / tolerance   1                      tolerance        as levels
//   --+---------------+-------------+--------+---->
//     donors stop     a fair share  receivers stop, and a part over its cap must shed load
import type { CurveView } from '../../core/backend.js';
import { sorted, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { Growth } from '../../partition/match-parts.js';
import type { CheckedOptions } from './options.js';
import { RECEIVER_FILL } from './tuning.js';

/** Enough halvings to find a level to within the rounding of `greatestLoad`. */
const LEVEL_BISECTIONS = 40;

export type LoadSizes = Pick<CurveView, 'total' | 'lightest' | 'heaviest'>;

export function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at];
  return sum;
}

export function excessOver(caps: Float64Array, loads: Float64Array): number {
  let excess = 0;
  for (let part = 0; part < caps.length; part++) excess += Math.max(0, loads[part] - caps[part]);
  return excess;
}

/** The greatest whole load that passes `fits`, given an estimate that is off by rounding alone. */
function greatestLoad(estimate: number, fits: (load: number) => boolean): number {
  // Doubles this large have lost their last units, so stay clear of them.
  if (estimate > 2 ** 48) return Math.floor(estimate * (1 - 2 ** -40));
  const load = Math.floor(estimate);
  return fits(load + 1) ? load + 1 : fits(load) ? load : load - 1;
}

/** The most load that `maxMoved` lets a call move. */
export function budgetOf({ total }: LoadSizes, maxMoved: number): number {
  const all = Number(total);
  return maxMoved < 1 ? greatestLoad(maxMoved * all, (load) => load / all <= maxMoved) : Infinity;
}

export class Goals {
  readonly partCount: number;
  readonly total: number;
  readonly targets: Float64Array;
  /** The level to reach: the tolerance, or a higher one if the heaviest item or whole units of load rule it out. */
  readonly limit: number;
  /** The most that a part is given when there is a choice. Together they hold the total. */
  readonly ceilings: Float64Array;
  /** The least that a growing part is to get, and that a donor is left with: its target divided by the tolerance. */
  readonly floors: Float64Array;
  /** How far a planned cut may be from an item's edge. */
  readonly grain: number;
  readonly ceilingLevel: number;
  /** Scaled so that the largest is 1. */
  readonly shares: Float64Array;
  private readonly shareSum: number;

  constructor(view: LoadSizes, parts: readonly PlanPart[], tolerance: number) {
    const largest = parts.reduce((most, { share }) => Math.max(most, share), 0);
    const heaviest = Number(view.heaviest);
    this.partCount = parts.length;
    this.total = Number(view.total);
    this.shares = Float64Array.from(parts.map(({ share }) => share / largest));
    this.shareSum = sumOf(this.shares);
    this.targets = this.shares.map((share) => (this.total * share) / this.shareSum);
    this.grain = view.lightest === view.heaviest ? 0 : heaviest;
    const holdsAll = (caps: Float64Array): boolean => sumOf(caps) >= this.total;
    this.limit = this.leastLevel(Math.max(tolerance, (heaviest * this.shareSum) / this.total), holdsAll);
    this.ceilingLevel = this.leastLevel(1 + RECEIVER_FILL * (tolerance - 1), holdsAll);
    this.ceilings = this.capsAt(this.ceilingLevel);
    const caps = this.capsAt(this.limit);
    this.floors = this.targets.map((target, part) => Math.min(Math.ceil(target / tolerance), caps[part]));
  }

  levelOf(part: number, load: number): number {
    return load > 0 ? ((load / this.shares[part]) * this.shareSum) / this.total : 0;
  }

  /** The parts that claim load and are still under their floors. */
  claimants(loads: Float64Array, growth: Uint8Array): number[] {
    return [...loads.keys()].filter((part) => growth[part] === Growth.Claims && loads[part] < this.floors[part]);
  }

  imbalanceOf(loads: Float64Array): number {
    return loads.reduce((worst, load, part) => Math.max(worst, this.levelOf(part, load)), 1);
  }

  fullestFirst(loads: Float64Array): Task<number[]> {
    const levels = loads.map((load, part) => this.levelOf(part, load));
    return sorted([...levels.keys()], (a, b) => levels[b] - levels[a]);
  }

  capsAt(level: number): Float64Array {
    const { targets, shares } = this;
    const caps = new Float64Array(this.partCount);
    for (let part = 0; part < caps.length; part++) {
      // No part can use more than the total, which also keeps an infinite tolerance finite.
      const estimate = Math.min(level * targets[part] || 0, 2 * this.total);
      const isAsBefore = part > 0 && shares[part] === shares[part - 1];
      caps[part] = isAsBefore ? caps[part - 1] : greatestLoad(estimate, (load) => this.levelOf(part, load) <= level);
    }
    return caps;
  }

  /** The lowest level, down to the limit, to which these loads can be brought by moving at most `budget`. */
  affordableLevel(loads: Float64Array, budget: number): number {
    return this.leastLevel(this.limit, (caps) => excessOver(caps, loads) <= budget);
  }

  /** The least level from `low` up whose caps pass a test that only gets easier as they rise. */
  private leastLevel(low: number, passes: (caps: Float64Array) => boolean): number {
    if (passes(this.capsAt(low))) return low;
    let high = 2 * low;
    while (high < Infinity && !passes(this.capsAt(high))) high *= high;
    for (let step = 0; step < LEVEL_BISECTIONS; step++) {
      const middle = Math.sqrt(low) * Math.sqrt(high);
      if (passes(this.capsAt(middle))) high = middle;
      else low = middle;
    }
    return high;
  }
}

/**
 * The goals of a call, or undefined if it has no reason to move anything. The tolerance decides whether load moves, and
 * the option `target` how much.
 * @param hasOrphans whether departed parts hold any items
 */
export function goalsIfNeeded(
  view: LoadSizes,
  { parts, growth, tolerance, restoreTo }: Pick<CheckedOptions, 'parts' | 'growth' | 'tolerance' | 'restoreTo'>,
  loads: Float64Array,
  hasOrphans: boolean,
): Goals | undefined {
  const accepted = new Goals(view, parts, tolerance);
  const isNeeded =
    hasOrphans || accepted.imbalanceOf(loads) > accepted.limit || accepted.claimants(loads, growth).length > 0;
  if (!isNeeded) return undefined;
  return restoreTo === tolerance ? accepted : new Goals(view, parts, restoreTo);
}
