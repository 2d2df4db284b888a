// Trees whose planes fit at the stops. Their shapes go by the lengths of the boxes alone, as in a grid of processes, and
// the planes are placed among the items later.
import { clamp } from '../../core/clamp.js';
import { CurvecutError } from '../../core/errors.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { BranchShares } from './shares.js';
import { type Span, type Stops, sidesAt } from './stops.js';
import { type Branch, join, PARTS_BETWEEN_PAUSES } from './tree.js';

/** Groups can make a fit hard to find. The search for one gives up after this many ways a part. */
const WAYS_A_PART = 64;
/** An axis this many times shorter than the longest gives slivers. */
const SLIVER = 4;

/** A way to divide some parts' span. */
export interface Way {
  axis: number;
  lower: Branch;
  upper: Branch;
  /** The stops that leave room for both sides. */
  least: number;
  most: number;
  isSliver?: boolean;
}

/** How many stops across a branch must be. It has no end if the branch is undivided, or cuts an axis that it may not. */
export function widthOf(stops: Stops, { parts, split }: Branch, axis: number): number {
  if (!split) return parts.length > 1 ? Infinity : stops.widths[axis];
  if (!stops.rules.axes[split.axis]) return Infinity;
  const [lower, upper] = [widthOf(stops, split.lower, axis), widthOf(stops, split.upper, axis)];
  return split.axis === axis ? lower + upper : Math.max(lower, upper);
}

/** How many slabs across the first of these falling lengths make the boxes most like cubes. */
function countSlabs([longest, ...others]: number[], parts: number): number {
  let slabs = parts;
  let volume = parts;
  for (const [turn, length] of others.entries()) {
    volume *= longest / length;
    const inAll = (count: number): number => count * count * (turn > 0 ? count : 1);
    let count = 2;
    while (count < slabs && inAll(count + 0.5) < volume) count++;
    slabs = count;
  }
  return slabs;
}

/** The ways that leave room for all parts, the most compact first: at most `perAxis` of them on each axis. */
export function* waysToDivide(
  stops: Stops,
  shares: BranchShares,
  parts: number[],
  span: Span,
  perAxis: number,
): Generator<Way> {
  const lengthOf = (axis: number): number => {
    const [from, to] = stops.heldIn(span, axis);
    return Math.max(1, to - from) * (stops.rules.step?.[axis] ?? 1);
  };
  const axes = stops.axes.filter((axis) => stops.slotsOf(span, axis) > 1).sort((a, b) => lengthOf(b) - lengthOf(a));
  const lengths = axes.map(lengthOf);
  const ends = shares.unitEnds(parts);
  const slabs = countSlabs(lengths, ends.length);
  const best = clamp(Math.round((ends.length * (slabs >> 1)) / slabs), 1, ends.length - 1);
  for (const [rank, axis] of axes.entries()) {
    const inSlab = stops.capacityOf(span, axis);
    const widthFor = (count: number): number => stops.widths[axis] * Math.max(1, Math.ceil(count / inSlab));
    for (let turn = 0, given = 0; turn < 2 * ends.length && given < perAxis; turn++) {
      const count = ends[best - 1 + (turn % 2 ? (turn + 1) / 2 : -turn / 2)];
      if (!(count < parts.length)) continue;
      const [least, most] = [span.low[axis] + widthFor(count), span.high[axis] - widthFor(parts.length - count)];
      if (least > most) continue;
      const [lower, upper] = [{ parts: parts.slice(0, count) }, { parts: parts.slice(count) }];
      given++;
      yield { axis, lower, upper, least, most, isSliver: SLIVER * lengths[rank] < lengths[0] };
    }
  }
}

/** A function that divides parts afresh in a span, if it finds a way. All its calls share one limit on their tries. */
export function spanDivider(stops: Stops, shares: BranchShares) {
  let waysLeft = WAYS_A_PART * (shares.parts.length + 64);

  function* divide(parts: number[], span: Span): Task<Branch | undefined> {
    if (parts.length === 1) return { parts };
    if (parts.length > PARTS_BETWEEN_PAUSES || isPauseDue(waysLeft)) yield;
    for (const way of waysToDivide(stops, shares, parts, span, Infinity)) {
      if (waysLeft-- < 0) break;
      const { axis, least, most } = way;
      const [from, to] = stops.heldIn(span, axis);
      const even = clamp(Math.round(from + (to - from) * shares.fractionBelow(way)), least, most);
      // Only groups, each of which is one box, can need more room than `least` and `most` leave.
      for (const stop of new Set([even, least, most])) {
        const [below, above] = sidesAt(span, axis, stop);
        const lower = yield* divide(way.lower.parts, below);
        const upper = lower && (yield* divide(way.upper.parts, above));
        if (lower && upper) return join(axis, undefined, lower, upper);
      }
    }
    return undefined;
  }

  return divide;
}

export function foundToFit(fitted: Branch | undefined): Branch {
  if (fitted) return fitted;
  const problem = 'the parts cannot fit: planes leaves no room that was found for each group to be one box';
  throw new CurvecutError('INVALID_OPTION', `${problem}; use no groups, or a smaller step or minWidth`);
}
