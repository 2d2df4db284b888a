// What holders may hold after trades, and what the trades may use up.
import type { Cost, Costs, PerCost } from '../cost.js';
import { SECOND_WEIGHT } from '../imbalances.js';
import { ESTIMATED_FILL, type Sketch } from '../sketch.js';

/** The most that a fill stays under its cap, as a level. */
const WIDEST_MARGIN = 0.01;
/** Enough work for every part to trade a few times. */
const LEAST_WORK = 100_000;
const WORK_A_KNOT = 100;

/** For each holder. Those past the last part have departed, and all their limits are 0. */
export interface Limits {
  /** A holder over one of its caps is relieved. */
  caps: PerCost<Float64Array>;
  /** How far down it is relieved, and how far up its partners are filled. */
  fills: PerCost<Float64Array>;
  /** The least of the first cost that a holder must get. */
  claims: Float64Array;
  /** The least of the first cost that a holder keeps when another has a claim. */
  floors: Float64Array;
}

export interface Allowance {
  /** Of the first cost, apart from what departed parts give up. */
  moved: number;
  /** The most ranges that all holders together may end with. */
  ranges: number;
}

/** The limits that keep the parts within the levels, with no claims. */
export function limitsAt(sketch: Sketch, levels: PerCost, holderCount: number): Limits {
  const capsAt = (cost: Cost, level: number): Float64Array => {
    const caps = new Float64Array(holderCount);
    caps.set(cost.capsAt(level));
    return caps;
  };
  const fillsAt = (cost: Cost, level: number): Float64Array =>
    capsAt(cost, level - (sketch.isComplete ? 0 : Math.min((1 - ESTIMATED_FILL) * (level - 1), WIDEST_MARGIN)));
  const { first, second } = sketch.costs;
  return {
    caps: { first: capsAt(first, levels.first), second: capsAt(second, levels.second) },
    fills: { first: fillsAt(first, levels.first), second: fillsAt(second, levels.second) },
    claims: new Float64Array(holderCount),
    floors: new Float64Array(holderCount),
  };
}

/** How many segments trades may search. It bounds the time that is spent on levels which cannot be reached. */
export const mostWorkOn = ({ knots }: Sketch): number => LEAST_WORK + WORK_A_KNOT * knots.length;

/** The loads that one holder is to stay between. */
export interface Window {
  leastFirst: number;
  mostFirst: number;
  mostSecond: number;
}

export function windowOf(holder: number, most: PerCost<Float64Array>, claims: Float64Array): Window {
  return { leastFirst: claims[holder], mostFirst: most.first[holder], mostSecond: most.second[holder] };
}

/** How far two loads are outside a window, in mean parts. */
export function excessOver(window: Window, first: number, second: number, costs: Costs): number {
  return (
    Math.max(0, first - window.mostFirst, window.leastFirst - first) / costs.first.mean +
    (SECOND_WEIGHT * Math.max(0, second - window.mostSecond)) / costs.second.mean
  );
}
