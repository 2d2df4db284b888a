// The parts with which a holder might trade: its neighbours on the curve, and those with the most room.
import type { PerCost } from '../cost.js';
import type { Holdings } from '../holdings.js';
import type { Limits } from './limits.js';

/** With more parts than this, only so many are searched for room in each trade. */
const MOST_SEARCHED = 1024;

export class Partners {
  /** The holder of the range that starts, or ends, at a curve index. */
  private readonly starting = new Map<number, number>();
  private readonly ending = new Map<number, number>();
  private nextSearched = 0;

  constructor(
    private readonly holdings: Holdings,
    private readonly limits: Limits,
  ) {
    for (let holder = 0; holder < holdings.stretches.length; holder++) this.noteRangesOf(holder);
  }

  noteRangesOf(holder: number): void {
    for (const { from, to } of this.holdings.stretches[holder]) {
      this.starting.set(from, holder);
      this.ending.set(to, holder);
    }
  }

  neighboursOf(holder: number): number[] {
    const { stretches, sketch } = this.holdings;
    return stretches[holder]
      .flatMap(({ from, to }) => [this.ending.get(from), this.starting.get(to)])
      .filter((part): part is number => part !== undefined && part < sketch.costs.parts.length);
  }

  /**
   * The parts that can take most of what the holder must give up, or give most of what it claims: up to `count` of its
   * own group, and as many others.
   */
  roomiestFor(holder: number, count: number): number[] {
    const { loads, sketch } = this.holdings;
    const { fills, claims, floors } = this.limits;
    const { costs } = sketch;
    const { parts } = costs;
    const isClaiming = loads.first[holder] < claims[holder];
    const isOver = (cost: keyof PerCost): boolean => loads[cost][holder] > fills[cost][holder];
    const [isFirstOver, isSecondOver] = [isOver('first'), isOver('second')];
    // Room in the other cost spares taking items in return, so it counts for something too.
    const useOf = (needed: number, other: number): number => needed + Math.min(needed, other) / 2;
    const worthOf = (part: number): number => {
      if (isClaiming) return (loads.first[part] - floors[part]) / costs.first.mean;
      const first = (fills.first[part] - loads.first[part]) / costs.first.mean;
      const second = (fills.second[part] - loads.second[part]) / costs.second.mean;
      return Math.max(isFirstOver ? useOf(first, second) : 0, isSecondOver ? useOf(second, first) : 0);
    };

    const group = parts[holder]?.group;
    const [inGroup, others]: { part: number; worth: number }[][] = [[], []];
    for (let searched = 0; searched < Math.min(parts.length, MOST_SEARCHED); searched++) {
      const part = this.nextSearched;
      this.nextSearched = (part + 1) % parts.length;
      const worth = worthOf(part);
      const best = group !== undefined && parts[part].group === group ? inGroup : others;
      if (!(worth > (best[count - 1]?.worth ?? 0))) continue;
      best.splice(best.findLastIndex((other) => other.worth >= worth) + 1, 0, { part, worth });
      best.length = Math.min(best.length, count);
    }
    return [...inGroup, ...others].map(({ part }) => part);
  }
}
