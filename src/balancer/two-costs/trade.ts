// Relieves parts two at a time. Their ranges are joined into a ring, on which one part's arc slides or shrinks until it
// has given up its excess, taking cheaper or dearer items in return if it must.
import type { Task } from '../../core/task.js';
import type { Pair } from './cost.js';
import { type Holdings, joined } from './holdings.js';
import { type Judge, Ring, type Stretch } from './ring.js';

// A trade's fault is the share of the excess that it leaves, plus these prices.
/** For moving as much as a mean part holds. */
const MOVED_PRICE = 0.5;
const RANGE_PRICE = 0.1;
const OTHER_GROUP_PRICE = 0.5;
/** The second cost's tolerance is a limit, while the first cost is only to be as even as it can. */
const SECOND_WEIGHT = 4;
/** The least share of the excess that a trade must remove. */
const LEAST_GAIN = 1 / 256;

/** How many parts with room are tried besides the neighbours: at first, and if none of those will do. */
const PARTNERS = [4, 32];
/** With more parts than this, only so many are searched for room in each trade. */
const MOST_SEARCHED = 1024;

/** For each holder. Those past the last part have departed, and all their limits are 0. */
export interface Limits {
  /** A holder over one of its caps is relieved. */
  caps: Pair<Float64Array>;
  /** How far down it is relieved, and how far up its partners are filled. */
  fills: Pair<Float64Array>;
  /** The least of the first cost that a holder must get. */
  claims: Float64Array;
  /** The least of the first cost that a holder keeps when another has a claim. */
  floors: Float64Array;
}

/** What trades may use up. */
export interface Allowance {
  /** Of the first cost, apart from what departed parts give up. */
  moved: number;
  ranges: number;
  /** How many segments may be searched, which bounds the time spent on levels that cannot be reached. */
  work: number;
}

interface Trade {
  partner: number;
  own: Stretch[];
  theirs: Stretch[];
  fault: number;
  moved: number;
}

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** How much of the load before a point of the ring is in the first `held` of each turn. */
function heldBefore(load: number, held: number, turn: number): number {
  return load < turn
    ? Math.min(load, held)
    : load < 2 * turn
      ? held + Math.min(load - turn, held)
      : 2 * held + Math.min(load - 2 * turn, held);
}

export class Trader {
  /** How much of the allowance is used. */
  moved = 0;
  work = 0;
  private readonly partCount: number;
  private readonly meanTargets: Pair;
  /** The holder of the range that starts, or ends, at a curve index. */
  private readonly starting = new Map<number, number>();
  private readonly ending = new Map<number, number>();
  private nextSearched = 0;

  constructor(
    private readonly holdings: Holdings,
    private readonly limits: Limits,
    private readonly allowance: Allowance,
  ) {
    const { first, second, parts } = holdings.profile.costs;
    this.partCount = parts.length;
    this.meanTargets = { first: first.total / parts.length, second: second.total / parts.length };
    for (let holder = 0; holder < holdings.stretches.length; holder++) this.register(holder);
  }

  /** Relieves the holders that are over their caps, the busiest first. False as soon as one cannot be. */
  *relieveAll(): Task<boolean> {
    for (const holder of this.outOfLimits()) if (!(yield* this.relieve(holder))) return false;
    return this.outOfLimits().length === 0;
  }

  /** Relieves each holder that is over its caps as far as it can be, the busiest first. */
  *relieveEach(): Task<void> {
    for (const holder of this.outOfLimits()) yield* this.relieve(holder);
  }

  /** Trades until the holder is within its limits, or no trade helps; says which. */
  private *relieve(holder: number): Task<boolean> {
    while (this.excessOf(holder) > 0 && this.work < this.allowance.work) {
      const trade = this.bestTrade(holder);
      if (!trade) return false;
      this.moved += trade.moved;
      this.hand(holder, trade);
      yield;
    }
    return this.excessOf(holder) === 0;
  }

  private outOfLimits(): number[] {
    const excesses = this.holdings.stretches.map((_, holder) => this.excessOf(holder));
    return [...excesses.keys()].filter((holder) => excesses[holder] > 0).sort((a, b) => excesses[b] - excesses[a]);
  }

  private excessOf(holder: number): number {
    const { loads } = this.holdings;
    const { caps, claims } = this.limits;
    return this.excess(
      loads.first[holder],
      loads.second[holder],
      claims[holder],
      caps.first[holder],
      caps.second[holder],
    );
  }

  private excess(first: number, second: number, least: number, mostFirst: number, mostSecond: number): number {
    return (
      Math.max(0, first - mostFirst, least - first) / this.meanTargets.first +
      (SECOND_WEIGHT * Math.max(0, second - mostSecond)) / this.meanTargets.second
    );
  }

  private register(holder: number): void {
    for (const { from, to } of this.holdings.stretches[holder]) {
      this.starting.set(from, holder);
      this.ending.set(to, holder);
    }
  }

  private hand(holder: number, { partner, own, theirs }: Trade): void {
    this.holdings.set(holder, own);
    this.holdings.set(partner, theirs);
    this.register(holder);
    this.register(partner);
  }

  private bestTrade(holder: number): Trade | undefined {
    const neighbours = this.holdings.stretches[holder]
      .flatMap(({ from, to }) => [this.ending.get(from), this.starting.get(to)])
      .filter((part): part is number => part !== undefined && part < this.partCount);
    const tried = new Set([holder]);
    let best: Trade | undefined;
    for (const count of PARTNERS) {
      for (const partner of [...neighbours, ...this.roomiest(holder, count)]) {
        if (tried.has(partner)) continue;
        tried.add(partner);
        for (const stretches of this.ringsOf(holder, partner)) {
          const trade = this.tradeOn(stretches, holder, partner);
          if (trade && trade.fault < (best?.fault ?? Infinity)) best = trade;
        }
      }
      if (best) break;
    }
    return best;
  }

  /** The parts that can take most of what the holder must give up, or give most of what it claims. */
  private roomiest(holder: number, count: number): number[] {
    const { loads, profile } = this.holdings;
    const { fills, claims, floors } = this.limits;
    const { parts } = profile.costs;
    const isClaiming = loads.first[holder] < claims[holder];
    const isOver = (cost: keyof Pair): boolean => loads[cost][holder] > fills[cost][holder];
    const room = (cost: keyof Pair, part: number): number =>
      (fills[cost][part] - loads[cost][part]) / this.meanTargets[cost];
    // Room in the other cost spares taking items in return, so it counts for something too.
    const useOf = (needed: number, other: number): number => needed + Math.min(needed, other) / 2;
    const worthOf = (part: number): number => {
      if (isClaiming) return (loads.first[part] - floors[part]) / this.meanTargets.first;
      const [first, second] = [room('first', part), room('second', part)];
      return Math.max(isOver('first') ? useOf(first, second) : 0, isOver('second') ? useOf(second, first) : 0);
    };

    const group = parts[holder]?.group;
    const [inGroup, others]: { part: number; worth: number }[][] = [[], []];
    for (let searched = 0; searched < Math.min(this.partCount, MOST_SEARCHED); searched++) {
      const part = this.nextSearched;
      this.nextSearched = (part + 1) % this.partCount;
      const worth = worthOf(part);
      const best = group !== undefined && parts[part].group === group ? inGroup : others;
      if (!(worth > (best[count - 1]?.worth ?? 0))) continue;
      best.splice(best.findLastIndex((other) => other.worth >= worth) + 1, 0, { part, worth });
      best.length = Math.min(best.length, count);
    }
    return [...inGroup, ...others].map(({ part }) => part);
  }

  /**
   * Orders of the holder's stretches followed by the partner's. An arc changes only at its two ends, so one order puts
   * both parts' dearest items at one joint and their cheapest at the other, and the rest have a shared cut as a joint.
   */
  private ringsOf(holder: number, partner: number): Stretch[][] {
    const { profile, stretches } = this.holdings;
    const dearestFirst = (held: readonly Stretch[]): Stretch[] =>
      held
        .map((stretch) => ({ stretch, ...profile.loadsBetween(stretch.from, stretch.to) }))
        .sort((a, b) => b.first * a.second - a.first * b.second)
        .map(({ stretch }) => stretch);
    const [own, theirs] = [dearestFirst(stretches[holder]), dearestFirst(stretches[partner]).reverse()];
    const rings = [[...own, ...theirs]];
    for (const mine of own) {
      for (const other of theirs) {
        if (mine.to !== other.from && other.to !== mine.from) continue;
        const [ownRest, theirRest] = [own.filter((kept) => kept !== mine), theirs.filter((kept) => kept !== other)];
        if (mine.to === other.from) rings.push([...ownRest, mine, other, ...theirRest]);
        else rings.push([mine, ...ownRest, ...theirRest, other]);
      }
    }
    const heavy = this.heavyItemFor(holder, partner);
    if (heavy !== undefined) {
      const { from, to } = own.find((stretch) => stretch.from < heavy && heavy < stretch.to) as Stretch;
      rings.push([{ from: heavy, to }, ...own.filter((kept) => kept.from !== from), { from, to: heavy }, ...theirs]);
    }
    return rings;
  }

  /** The curve index of the heaviest item inside the holder's stretches that the partner has room for, if it matters. */
  private heavyItemFor(holder: number, partner: number): number | undefined {
    const { profile, stretches, loads } = this.holdings;
    const { fills } = this.limits;
    const cost = loads.second[holder] > fills.second[holder] ? 'second' : 'first';
    const room = fills[cost][partner] - loads[cost][partner];
    let found: number | undefined;
    let heaviest = Math.max(loads[cost][holder] - fills[cost][holder], 0) / 4;
    for (const { from, to } of stretches[holder]) {
      for (let segment = profile.segmentAt(from) + 1; profile.knots[segment + 1] < to; segment++) {
        const load = profile[cost][segment + 1] - profile[cost][segment];
        if (!profile.isWhole[segment] || load <= heaviest || load > room) continue;
        found = profile.knots[segment];
        heaviest = load;
      }
    }
    return found;
  }

  private tradeOn(stretches: Stretch[], holder: number, partner: number): Trade | undefined {
    const { holdings, meanTargets, allowance } = this;
    const { loads, profile } = holdings;
    const { fills, claims, floors } = this.limits;
    const ring = new Ring(profile, stretches);
    const { total } = ring;
    const held = { first: loads.first[holder], second: loads.second[holder] };

    // The partner may stay as it is, even beyond its fills, but it is not pushed beyond them.
    const mostFirst = Math.max(fills.first[partner], loads.first[partner]);
    const mostSecond = Math.max(fills.second[partner], loads.second[partner]);
    const least = Math.min(held.first < claims[holder] ? floors[partner] : claims[partner], loads.first[partner]);
    const allowedFirst = (load: number): number => clamp(load, total.first - mostFirst, total.first - least);
    const allowedSecond = (load: number): number => clamp(load, total.second - mostSecond, total.second);
    const wanted = {
      low: { first: allowedFirst(claims[holder]), second: allowedSecond(0) },
      high: { first: allowedFirst(fills.first[holder]), second: allowedSecond(fills.second[holder]) },
    };
    const excessWith = (first: number, second: number): number =>
      this.excess(first, second, claims[holder], fills.first[holder], fills.second[holder]) +
      // The holder's excess counts for less than the partner's, or it would merely be passed on.
      2 * this.excess(total.first - first, total.second - second, least, mostFirst, mostSecond);
    const movedBy = (cost: keyof Pair, start: number, end: number): number => {
      const kept = heldBefore(end, held[cost], total[cost]) - heldBefore(start, held[cost], total[cost]);
      return (holder < this.partCount ? held[cost] - kept : 0) + (end - start - kept);
    };

    const before = excessWith(held.first, held.second);
    const chosen = { fault: Infinity, moved: 0, cuts: 0 };
    const judge: Judge = (start, end) => {
      const left = excessWith(end.first - start.first, end.second - start.second) / before;
      if (left > chosen.fault || left > 1 - LEAST_GAIN) return Infinity;
      const moved = movedBy('first', start.first, end.first);
      if (moved > allowance.moved - this.moved) return Infinity;
      const movedShare = moved / meanTargets.first + movedBy('second', start.second, end.second) / meanTargets.second;
      const cuts = Number(start.isInside) + Number(end.isInside);
      const fault = left + (MOVED_PRICE * movedShare + RANGE_PRICE * cuts) / 2;
      if (fault < chosen.fault) Object.assign(chosen, { fault, moved, cuts });
      return fault;
    };
    const { arc, rest, fault } = ring.divide(wanted, judge);
    this.work += ring.size;
    if (fault === Infinity) return undefined;

    const [own, theirs] = [joined(arc), joined(rest)];
    const newRanges =
      own.length + theirs.length - holdings.stretches[holder].length - holdings.stretches[partner].length;
    if (newRanges > 0 && holdings.rangeCount + newRanges > allowance.ranges) return undefined;
    const { parts } = profile.costs;
    const crosses = parts[holder] !== undefined && parts[holder].group !== parts[partner].group;
    const prices = RANGE_PRICE * (newRanges - chosen.cuts / 2) + (crosses ? OTHER_GROUP_PRICE : 0);
    return { partner, own, theirs, fault: fault + prices, moved: chosen.moved };
  }
}
