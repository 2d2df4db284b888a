// One trade. On a loop of two holders' stretches, one holder's arc slides or shrinks until it has given up its excess,
// taking cheaper or dearer items in return if it must.
import { type ArcEnd, findArc } from '../arc-search.js';
import { joined, type Stretch } from '../division.js';
import type { Holdings } from '../holdings.js';
import type { Loop } from '../loop.js';
import { type Allowance, excessOver, type Limits, type Window, windowOf } from './limits.js';

// A trade's penalty is the share of the excess that it leaves, plus these prices.
/** For moving as much as a mean part holds. */
const MOVED_PRICE = 0.5;
const RANGE_PRICE = 0.1;
const OTHER_GROUP_PRICE = 0.5;
/** The least share of the excess that a trade must remove. */
const LEAST_GAIN = 1 / 256;
/** A partner's excess counts for more than the holder's, or the excess would merely be passed on. */
const PARTNER_WEIGHT = 2;

/** What trades start from. */
export interface Market {
  holdings: Holdings;
  limits: Limits;
  /** What is left of it. */
  allowance: Allowance;
}

export interface Trade {
  partner: number;
  own: Stretch[];
  theirs: Stretch[];
  penalty: number;
  /** Of the first cost. */
  moved: number;
}

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** Of the load before a place on the loop, how much is the holder's, which has the first `held` of each turn. */
function heldBefore(load: number, held: number, turn: number): number {
  if (load < turn) return Math.min(load, held);
  return load < 2 * turn ? held + Math.min(load - turn, held) : 2 * held + Math.min(load - 2 * turn, held);
}

/** The partner may stay as it is, even beyond its limits, but it is not pushed beyond them. */
function partnerWindow({ holdings: { loads }, limits }: Market, holder: number, partner: number): Window {
  const { fills, claims, floors } = limits;
  const least = loads.first[holder] < claims[holder] ? floors[partner] : claims[partner];
  return {
    leastFirst: Math.min(least, loads.first[partner]),
    mostFirst: Math.max(fills.first[partner], loads.first[partner]),
    mostSecond: Math.max(fills.second[partner], loads.second[partner]),
  };
}

/** The best trade on one loop, if any gains enough and keeps within the allowance. */
export function tradeOn(loop: Loop, market: Market, holder: number, partner: number): Trade | undefined {
  const { holdings, limits, allowance } = market;
  const { costs } = holdings.sketch;
  const { total } = loop;
  const held = { first: holdings.loads.first[holder], second: holdings.loads.second[holder] };
  const [ours, others] = [windowOf(holder, limits.fills, limits.claims), partnerWindow(market, holder, partner)];
  const excessWith = (first: number, second: number): number =>
    excessOver(ours, first, second, costs) +
    PARTNER_WEIGHT * excessOver(others, total.first - first, total.second - second, costs);
  const hasDeparted = holder >= costs.parts.length;
  const movedBy = (start: number, end: number, had: number, turn: number): number => {
    const kept = heldBefore(end, had, turn) - heldBefore(start, had, turn);
    return (hasDeparted ? 0 : had - kept) + (end - start - kept);
  };

  const excess = excessWith(held.first, held.second);
  const best = { penalty: Infinity, moved: 0, cuts: 0 };
  function penaltyOf(start: ArcEnd, end: ArcEnd): number {
    const left = excessWith(end.first - start.first, end.second - start.second) / excess;
    if (left > best.penalty || left > 1 - LEAST_GAIN) return Infinity;
    const moved = movedBy(start.first, end.first, held.first, total.first);
    if (moved > allowance.moved) return Infinity;
    const secondMoved = movedBy(start.second, end.second, held.second, total.second);
    const cuts = Number(start.isInside) + Number(end.isInside);
    const prices = MOVED_PRICE * (moved / costs.first.mean + secondMoved / costs.second.mean) + RANGE_PRICE * cuts;
    const penalty = left + prices / 2;
    if (penalty < best.penalty) [best.penalty, best.moved, best.cuts] = [penalty, moved, cuts];
    return penalty;
  }
  const allowed = (first: number, second: number) => ({
    first: clamp(first, total.first - others.mostFirst, total.first - others.leastFirst),
    second: clamp(second, total.second - others.mostSecond, total.second),
  });
  const [low, high] = [allowed(ours.leastFirst, 0), allowed(ours.mostFirst, ours.mostSecond)];
  const { arc, rest, penalty } = findArc(loop, { low, high, penaltyOf, goodEnough: -Infinity });
  if (penalty === Infinity) return undefined;

  const [own, theirs] = [joined(arc), joined(rest)];
  const newRanges = own.length + theirs.length - holdings.stretches[holder].length - holdings.stretches[partner].length;
  if (newRanges > 0 && holdings.rangeCount + newRanges > allowance.ranges) return undefined;
  const crossesGroups = !hasDeparted && costs.parts[holder].group !== costs.parts[partner].group;
  // The search took each cut for half a range, and now the ranges are known.
  const prices = RANGE_PRICE * (newRanges - best.cuts / 2) + (crossesGroups ? OTHER_GROUP_PRICE : 0);
  return { partner, own, theirs, penalty: penalty + prices, moved: best.moved };
}
