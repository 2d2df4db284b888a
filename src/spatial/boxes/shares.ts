import { relativeShares, sumOf } from '../../core/parts.js';
import type { PlanPart } from '../../core/types.js';
import { type BoxSplit, leastDepth } from './tree.js';
import * as TUNING from './tuning.js';

/** Shares that are smaller still would underflow in sums and ratios, and get no item either way. */
const LEAST_SHARE = 2 ** -500;

/** The shares and groups of a branch's parts. Shares are fractions of the largest. */
export class BranchShares {
  readonly each: Float64Array;
  readonly total: number;

  constructor(readonly parts: readonly PlanPart[]) {
    this.each = relativeShares(parts).map((share) => Math.max(share, LEAST_SHARE));
    this.total = sumOf(this.each);
  }

  of(parts: number[], sum = 0): number {
    for (let at = 0; at < parts.length; at++) sum += this.each[parts[at]];
    return sum;
  }

  /** The share of a branch's load that is due to the lower side of its plane. */
  fractionBelow({ lower, upper }: Pick<BoxSplit, 'lower' | 'upper'>): number {
    const below = this.of(lower.parts);
    return below / this.of(upper.parts, below);
  }

  least(parts: number[]): number {
    return parts.reduce((least, part) => Math.min(least, this.each[part]), 1);
  }

  /** For parts that are listed group by group: how many there are up to the end of each group or, in one group, part. */
  unitEnds(parts: number[]): number[] {
    const ends: number[] = [];
    for (let at = 1; at <= parts.length; at++) {
      const { group } = this.parts[parts[at - 1]];
      if (group === undefined || at === parts.length || group !== this.parts[parts[at]].group) ends.push(at);
    }
    return ends.length > 1 ? ends : parts.map((_, at) => at + 1);
  }

  /** How many levels of planes a fresh branch may take. */
  levelsFor(parts: number[]): number {
    const ends = this.unitEnds(parts);
    return leastDepth(ends.length) + this.levelsInUnits(ends) + TUNING.spareLevels;
  }

  /** How many levels of planes the largest unit needs within itself. */
  levelsInUnits(ends: number[]): number {
    let most = ends[0];
    for (let unit = 1; unit < ends.length; unit++) most = Math.max(most, ends[unit] - ends[unit - 1]);
    return leastDepth(most);
  }
}
