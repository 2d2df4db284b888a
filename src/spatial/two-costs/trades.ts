// A local search that brings parts under the caps of both costs, by trades between two owners at a time.
//
// 1. Take the owners that are out of bounds, the farthest first.
// 2. List partners for the owner: its neighbours on the curve, and the parts with the most room. Few come first.
// 3. Join the two owners' ranges into loops, in a few orders, and on each find the arc that suits the owner best. So it
//    gives up its excess, and takes cheaper or dearer items in return if it must.
// 4. Make the cheapest of those trades, and go back to 2 until the owner is within its bounds or no trade helps.
//
// Every trade lowers the two owners' excess, and none moves more than the allocation's `movable`.
import { clamp } from '../../core/clamp.js';
import { each, indicesWhere, mapped, sorted, type Task } from '../../core/task.js';
import { type Allocation, type IndexRange, joined } from './allocation.js';
import { type ArcEnd, findArc, Loop } from './arc-search.js';
import { atLeast, type Costs, type PerCost, SECOND_WEIGHT } from './costs.js';
import { ESTIMATED_FILL } from './prefix-table.js';

/** Levels closer than this are not worth more ranges. */
export const LEVEL_STEP = 0.004;
/** The most that a ceiling stays under its cap, as a level. */
const WIDEST_MARGIN = 0.01;
/** How many segments a search may look at. Enough for every part to trade a few times, and an end to hopeless levels. */
const LEAST_WORK = 100_000;
const WORK_A_KNOT = 100;
/** How hard to look for a trade. */
interface Effort {
  /** How many of the neighbours and of the other parts are tried, those of most worth first. */
  neighbours: number;
  others: number;
  /** Among how many parts those others are sought. */
  searched: number;
  /** A rough search tries few arcs of each loop. A last one also tries swaps for a heavy item, and more kinds of partner. */
  kind: 'rough' | 'full' | 'last';
}

/** Each is made only if the one before finds no trade. */
const EFFORTS: Effort[] = [
  { neighbours: 1, others: 1, searched: 256, kind: 'rough' },
  { neighbours: Infinity, others: 4, searched: 1024, kind: 'full' },
  { neighbours: Infinity, others: 32, searched: 1024, kind: 'last' },
];
/** The rough search is several times quicker, and takes more ranges. So it is for more parts than this, and no limit on ranges. */
const FEW_PARTS = 64;
/** A rough search passes over a partner with under this share of the other's worth. */
const ROUGH_WORTH = 1 / 4;
/** An item is worth a cut of its own if it is more than this share of its owner's excess. */
const HEAVY_SHARE = 1 / 4;

// A trade's penalty is the share of the excess that it leaves, plus these prices.
/** For moving as much as a mean part holds. */
const MOVED_PRICE = 0.5;
const RANGE_PRICE = 0.1;
const OTHER_GROUP_PRICE = 0.5;
/** The least share of the excess that a trade must remove. */
const LEAST_GAIN = 1 / 256;
/** A partner's excess counts for more than the owner's, or the excess would merely be passed on. */
const PARTNER_WEIGHT = 2;

/** A copy of the allocation with all parts within the levels, or undefined if trades cannot get there. */
export function* tradeTo(start: Allocation, levels: PerCost, mostRanges = Infinity): Task<Allocation | undefined> {
  const search = new TradeSearch(start.copy(), levels, mostRanges);
  yield* search.indexRanges();
  // A trade may push the partner a little out of its bounds.
  for (let owners = yield* search.outOfBounds(); owners.length > 0; owners = yield* search.outOfBounds()) {
    for (const owner of owners) if (!(yield* search.relieve(owner))) return undefined;
  }
  return search.allocation;
}

/** Where `tradeTo` fails, comes as near as trades can. The second cost comes first, and may take any number of ranges. */
export function* tradeTowards(start: Allocation, levels: PerCost, mostRanges = Infinity): Task<Allocation> {
  // Under a cap on moves, both costs get their share of what may be moved.
  const isCapped = start.movable < Infinity;
  let best = isCapped ? yield* bisectLevels(start, levels, mostRanges) : start;
  const now = atLeast(best.imbalances(), levels);
  if (now.second > levels.second) {
    const secondOnly = { first: now.first, second: levels.second };
    best =
      (yield* tradeTo(best, secondOnly)) ??
      (isCapped ? undefined : yield* tradeTo(best, { ...secondOnly, first: Infinity })) ??
      (yield* bisectLevels(best, secondOnly, Infinity));
  }
  return yield* bisectLevels(best, { ...atLeast(best.imbalances(), levels), first: levels.first }, mostRanges);
}

/** Searches the way from the present imbalances to the levels for the farthest point that trades reach. */
function* bisectLevels(start: Allocation, levels: PerCost, mostRanges: number): Task<Allocation> {
  const from = start.imbalances();
  const gapIn = (cost: keyof PerCost): number => Math.max(from[cost] - levels[cost], 0);
  const widest = Math.max(gapIn('first') / levels.first, gapIn('second') / levels.second);
  let best = start;
  for (let [failed, reached] = [0, 1]; (reached - failed) * widest > LEVEL_STEP && reached - failed > 2 ** -20; ) {
    const left = (failed + reached) / 2;
    const tried = { first: levels.first + left * gapIn('first'), second: levels.second + left * gapIn('second') };
    const traded = yield* tradeTo(best, tried, mostRanges);
    if (traded) [best, reached] = [traded, left];
    else failed = left;
  }
  return best;
}

/**
 * Empties departed owners, fills the parts that need load and relieves the rest, each as far as it can, in place.
 * @param needs the least of the first cost that each part must get
 * @param floors the least that each part keeps when it gives to one in need
 */
export function* tradeForNewParts(
  allocation: Allocation,
  levels: PerCost,
  needs: Float64Array,
  floors: Float64Array,
): Task<Allocation> {
  const search = new TradeSearch(allocation, levels, Infinity);
  yield* search.indexRanges();
  search.needs.set(needs);
  search.floors.set(floors);
  for (const owner of yield* search.outOfBounds()) yield* search.relieve(owner);
  return allocation;
}

/** The loads that one owner is to stay between. */
interface LoadBounds {
  leastFirst: number;
  mostFirst: number;
  mostSecond: number;
}

/** How far two loads are out of bounds, in mean parts. */
function excessOutside(bounds: LoadBounds, first: number, second: number, costs: Costs): number {
  return (
    Math.max(0, first - bounds.mostFirst, bounds.leastFirst - first) / costs.first.mean +
    (SECOND_WEIGHT * Math.max(0, second - bounds.mostSecond)) / costs.second.mean
  );
}

/** Of the load before a place on a loop, how much is the owner's, which has the first `owned` of each turn. */
function ownedBefore(load: number, owned: number, turn: number): number {
  if (load < turn) return Math.min(load, owned);
  return load < 2 * turn ? owned + Math.min(load - turn, owned) : 2 * owned + Math.min(load - 2 * turn, owned);
}

/** The ranges that an owner and its partner would have, and how much of the first cost that moves. */
interface RangeTrade {
  partner: number;
  own: IndexRange[];
  theirs: IndexRange[];
  penalty: number;
  moved: number;
}

/** It changes the allocation in place. A departed owner's bounds are all 0. */
class TradeSearch {
  readonly needs: Float64Array;
  readonly floors: Float64Array;
  private readonly costs: Costs;
  /** An owner over a cap is relieved down to its ceilings, and its partners are filled up to theirs. */
  private readonly caps: PerCost<Float64Array>;
  private readonly ceilings: PerCost<Float64Array>;
  /** The owner of the range that starts, or ends, at a curve index. */
  private readonly starting = new Map<number, number>();
  private readonly ending = new Map<number, number>();
  private readonly loop: Loop;
  private nextSearched = 0;
  private workLeft: number;

  constructor(
    readonly allocation: Allocation,
    levels: PerCost,
    private readonly mostRanges: number,
  ) {
    const { table, ranges } = allocation;
    const capsAt = (cost: keyof PerCost, margin = 0): Float64Array => {
      const caps = new Float64Array(ranges.length);
      caps.set(table.costs[cost].capsAt(levels[cost] - margin));
      return caps;
    };
    const ceilingsOf = (cost: keyof PerCost): Float64Array =>
      capsAt(cost, table.isComplete ? 0 : Math.min((1 - ESTIMATED_FILL) * (levels[cost] - 1), WIDEST_MARGIN));
    this.costs = table.costs;
    this.caps = { first: capsAt('first'), second: capsAt('second') };
    this.ceilings = { first: ceilingsOf('first'), second: ceilingsOf('second') };
    this.needs = new Float64Array(ranges.length);
    this.floors = new Float64Array(ranges.length);
    this.workLeft = LEAST_WORK + WORK_A_KNOT * table.knots.length;
    this.loop = new Loop(table);
  }

  indexRanges(): Task<void> {
    return each(this.allocation.ranges, (_, owner) => this.indexRangesOf(owner));
  }

  /** The farthest first. */
  *outOfBounds(): Task<number[]> {
    const excesses = yield* mapped(this.allocation.ranges, (_, owner) => this.excessOf(owner));
    const owners = yield* indicesWhere(excesses.length, (owner) => excesses[owner] > 0);
    return yield* sorted(owners, (a, b) => excesses[b] - excesses[a]);
  }

  /** Trades until the owner is within its bounds, or no trade helps; says which. */
  *relieve(owner: number): Task<boolean> {
    const { allocation } = this;
    while (this.excessOf(owner) > 0 && this.workLeft > 0) {
      const trade = yield* this.bestTrade(owner);
      if (!trade) return false;
      allocation.movable -= trade.moved;
      allocation.set(owner, trade.own);
      allocation.set(trade.partner, trade.theirs);
      this.indexRangesOf(owner);
      this.indexRangesOf(trade.partner);
      yield;
    }
    return this.excessOf(owner) === 0;
  }

  private boundsOf(owner: number, most: PerCost<Float64Array>): LoadBounds {
    return { leastFirst: this.needs[owner], mostFirst: most.first[owner], mostSecond: most.second[owner] };
  }

  private excessOf(owner: number): number {
    const { loads } = this.allocation;
    return excessOutside(this.boundsOf(owner, this.caps), loads.first[owner], loads.second[owner], this.costs);
  }

  private indexRangesOf(owner: number): void {
    for (const { from, to } of this.allocation.ranges[owner]) {
      this.starting.set(from, owner);
      this.ending.set(to, owner);
    }
  }

  private *bestTrade(owner: number): Task<RangeTrade | undefined> {
    const neighbours: number[] = [];
    for (const { from, to } of this.allocation.ranges[owner]) {
      for (const part of [this.ending.get(from), this.starting.get(to)]) {
        if (part !== undefined && part < this.costs.parts.length) neighbours.push(part);
      }
    }
    const worthOf = this.worthTo(owner);
    let best: RangeTrade | undefined;
    const mayBeRough = this.costs.parts.length > FEW_PARTS && this.mostRanges === Infinity;
    for (const effort of EFFORTS.slice(mayBeRough ? 0 : 1)) {
      const { kind } = effort;
      const partners = new Set([
        ...neighbours.sort((a, b) => worthOf(b) - worthOf(a)).slice(0, effort.neighbours),
        ...this.roomiestFor(owner, effort, worthOf),
        ...(kind === 'last' ? this.roomiestFor(owner, effort, (part) => this.roomInBoth(part)) : []),
      ]);
      const leastWorth = ROUGH_WORTH * [...partners].reduce((most, part) => Math.max(most, worthOf(part)), 0);
      for (const partner of partners) {
        if (partner === owner || (kind === 'rough' && worthOf(partner) <= leastWorth)) continue;
        for (const order of this.ordersOf(owner, partner, kind === 'last')) {
          yield* this.loop.join(order);
          const trade = yield* this.tradeOn(this.loop, owner, partner, kind === 'rough');
          this.workLeft -= this.loop.size;
          if (trade && trade.penalty < (best?.penalty ?? Infinity)) best = trade;
          if (kind !== 'rough') yield;
        }
      }
      if (best) break;
    }
    return best;
  }

  /** How much a part can take of what the owner must give up, or give of what it needs. */
  private worthTo(owner: number): (part: number) => number {
    const { costs, ceilings, floors } = this;
    const { loads } = this.allocation;
    const isInNeed = loads.first[owner] < this.needs[owner];
    const isFirstOver = loads.first[owner] > ceilings.first[owner];
    const isSecondOver = loads.second[owner] > ceilings.second[owner];
    // Room in the other cost spares taking items in return, so it counts for something too.
    const useOf = (needed: number, other: number): number => needed + Math.min(needed, other) / 2;
    const { first: firsts, second: seconds } = loads;
    const { first: firstCeilings, second: secondCeilings } = ceilings;
    return (part) => {
      if (isInNeed) return (firsts[part] - floors[part]) / costs.first.mean;
      const first = (firstCeilings[part] - firsts[part]) / costs.first.mean;
      const second = (secondCeilings[part] - seconds[part]) / costs.second.mean;
      return Math.max(isFirstOver ? useOf(first, second) : 0, isSecondOver ? useOf(second, first) : 0);
    };
  }

  private roomInBoth(part: number): number {
    const roomIn = (cost: keyof PerCost): number =>
      (this.ceilings[cost][part] - this.allocation.loads[cost][part]) / this.costs[cost].mean;
    return Math.min(roomIn('first'), roomIn('second'));
  }

  /** The parts of most worth: up to `count` of the owner's own group, and as many others. */
  private roomiestFor(owner: number, { others: count, searched }: Effort, worthOf: (part: number) => number): number[] {
    const { parts } = this.costs;
    const group = parts[owner]?.group;
    const [inGroup, others]: { part: number; worth: number }[][] = [[], []];
    for (let left = Math.min(parts.length, searched); left > 0; left--) {
      const part = this.nextSearched;
      this.nextSearched = part + 1 < parts.length ? part + 1 : 0;
      const worth = worthOf(part);
      const best = group !== undefined && parts[part].group === group ? inGroup : others;
      if (!(worth > (best[count - 1]?.worth ?? 0))) continue;
      best.splice(best.findLastIndex((other) => other.worth >= worth) + 1, 0, { part, worth });
      best.length = Math.min(best.length, count);
    }
    return [...inGroup, ...others].map(({ part }) => part);
  }

  /** The owner's ranges and then its partner's. A trade changes an arc only at its ends, so the order decides what moves. */
  private ordersOf(owner: number, partner: number, maySwap: boolean): IndexRange[][] {
    const [own, theirs] = [this.dearestFirst(owner), this.dearestFirst(partner).reverse()];
    // Their dearest items meet at one joint, and their cheapest at the other.
    const orders = [[...own, ...theirs]];
    // A cut that they share is a joint, so that moving it adds no range.
    for (const mine of own) {
      for (const other of theirs) {
        if (mine.to !== other.from && other.to !== mine.from) continue;
        const [ownRest, theirRest] = [own.filter((kept) => kept !== mine), theirs.filter((kept) => kept !== other)];
        if (mine.to === other.from) orders.push([...ownRest, mine, other, ...theirRest]);
        else orders.push([mine, ...ownRest, ...theirRest, other]);
      }
    }
    // A heavy item is at a joint, so that it can go alone.
    const heavy = this.heavyItemFor(owner, partner, maySwap);
    if (heavy !== undefined) {
      const { from, to } = own.find((range) => range.from < heavy && heavy < range.to) as IndexRange;
      orders.push([{ from: heavy, to }, ...own.filter((kept) => kept.from !== from), { from, to: heavy }, ...theirs]);
    }
    return orders.filter((order, at) => at === 0 || order.some((range, place) => range !== orders[0][place]));
  }

  /** Puts the ranges with the most of the first cost for each unit of the second at the front. */
  private dearestFirst(owner: number): IndexRange[] {
    const { table, ranges } = this.allocation;
    if (ranges[owner].length < 2) return [...ranges[owner]];
    return ranges[owner]
      .map((range) => ({ range, loads: table.loadsBetween(range.from, range.to) }))
      .sort((a, b) => b.loads.first * a.loads.second - a.loads.first * b.loads.second)
      .map(({ range }) => range);
  }

  /** The curve index of the heaviest item inside the owner's ranges that the partner has room for, if it matters. */
  private heavyItemFor(owner: number, partner: number, maySwap: boolean): number | undefined {
    const { table, ranges, loads } = this.allocation;
    const cost = loads.second[owner] > this.ceilings.second[owner] ? 'second' : 'first';
    const [prefixes, ceilings] = [table[cost], this.ceilings[cost]];
    // For a swap, the partner makes room. The owner's second heaviest item will do, which has under half of its load.
    const room = maySwap
      ? Math.min(ceilings[partner], loads[cost][owner] / 2)
      : ceilings[partner] - loads[cost][partner];
    let found: number | undefined;
    let heaviest = HEAVY_SHARE * Math.max(loads[cost][owner] - ceilings[owner], 0);
    for (const { from, to } of ranges[owner]) {
      for (let segment = table.segmentAt(from) + 1; table.knots[segment + 1] < to; segment++) {
        const load = prefixes[segment + 1] - prefixes[segment];
        if (!table.isWhole[segment] || load <= heaviest || load > room) continue;
        found = table.knots[segment];
        heaviest = load;
      }
    }
    return found;
  }

  /** The best trade on one loop, if any gains enough and keeps within the limits on moves and ranges. */
  private *tradeOn(loop: Loop, owner: number, partner: number, isRough: boolean): Task<RangeTrade | undefined> {
    const { costs, ceilings, needs } = this;
    const { loads, ranges, rangeCount, movable } = this.allocation;
    const { total } = loop;
    const owned = { first: loads.first[owner], second: loads.second[owner] };
    const ours = this.boundsOf(owner, ceilings);
    // The partner may stay as it is, even out of its bounds, but it is not pushed out of them.
    const others: LoadBounds = {
      leastFirst: Math.min(owned.first < needs[owner] ? this.floors[partner] : needs[partner], loads.first[partner]),
      mostFirst: Math.max(ceilings.first[partner], loads.first[partner]),
      mostSecond: Math.max(ceilings.second[partner], loads.second[partner]),
    };
    const excessWith = (first: number, second: number): number =>
      excessOutside(ours, first, second, costs) +
      PARTNER_WEIGHT * excessOutside(others, total.first - first, total.second - second, costs);
    const hasDeparted = owner >= costs.parts.length;
    const movedBy = (start: number, end: number, had: number, turn: number): number => {
      const kept = ownedBefore(end, had, turn) - ownedBefore(start, had, turn);
      return (hasDeparted ? 0 : had - kept) + (end - start - kept);
    };

    const excess = excessWith(owned.first, owned.second);
    const best = { penalty: Infinity, moved: 0, cuts: 0 };
    function penaltyOf(start: ArcEnd, end: ArcEnd): number {
      const left = excessWith(end.first - start.first, end.second - start.second) / excess;
      if (left > best.penalty || left > 1 - LEAST_GAIN) return Infinity;
      const moved = movedBy(start.first, end.first, owned.first, total.first);
      if (moved > movable) return Infinity;
      const secondMoved = movedBy(start.second, end.second, owned.second, total.second);
      const cuts = Number(start.isInside) + Number(end.isInside);
      const prices = MOVED_PRICE * (moved / costs.first.mean + secondMoved / costs.second.mean) + RANGE_PRICE * cuts;
      const penalty = left + prices / 2;
      if (penalty < best.penalty) [best.penalty, best.moved, best.cuts] = [penalty, moved, cuts];
      return penalty;
    }
    const allowed = (first: number, second: number): PerCost => ({
      first: clamp(first, total.first - others.mostFirst, total.first - others.leastFirst),
      second: clamp(second, total.second - others.mostSecond, total.second),
    });
    const [low, high] = [allowed(ours.leastFirst, 0), allowed(ours.mostFirst, ours.mostSecond)];
    const { arc, rest, penalty } = yield* findArc(loop, { low, high, penaltyOf, goodEnough: -Infinity, isRough });
    if (penalty === Infinity) return undefined;

    const [own, theirs] = [joined(arc), joined(rest)];
    const newRanges = own.length + theirs.length - ranges[owner].length - ranges[partner].length;
    if (newRanges > 0 && rangeCount + newRanges > this.mostRanges) return undefined;
    const crossesGroups = !hasDeparted && costs.parts[owner].group !== costs.parts[partner].group;
    // The search took each cut for half a range, and now the ranges are known.
    const prices = RANGE_PRICE * (newRanges - best.cuts / 2) + (crossesGroups ? OTHER_GROUP_PRICE : 0);
    return { partner, own, theirs, penalty: penalty + prices, moved: best.moved };
  }
}
