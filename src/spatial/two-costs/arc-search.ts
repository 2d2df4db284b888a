// The search for an arc of a loop that holds given amounts of both costs. Among the arcs with a fraction of the first
// cost, the mean has that fraction of the second too, so one of them has both, as far as whole items allow. This is the
// two-colour case of Goldberg and West, "Bisection of circle colorings", SIAM J. Algebraic Discrete Methods 6 (1985).
//
// 1. Start an arc at each knot in turn, and try the ends at which it comes nearest to the wanted loads.
// 2. Where the cost that fills first changes from one start to the next, an arc between them has both: bisect for it.
// 3. Do the same for the rest of the loop, which tries the arcs that end at a knot.

import { firstWhere } from '../../core/search.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { IndexRange } from './allocation.js';
import type { PerCost } from './costs.js';
import type { PrefixTable } from './prefix-table.js';

/** A search that may stop early first tries this many starts round the loop, and bisects between them. */
const FIRST_STARTS = 8;
/** The share of a turn by which a rough search slides the start either way. In a trade, going further moves too much. */
const ROUGH_REACH = 1 / 6;
const SEGMENTS_A_PAUSE = 2 ** 16;

/**
 * Some ranges of the curve, joined end to end. The arrays hold two turns, so that no arc has to wrap. A search makes
 * very many loops, so it joins one again and again.
 */
export class Loop {
  total: PerCost = { first: 0, second: 0 };
  /** How many items and how many segments one turn has. */
  count = 0;
  size = 0;
  /** What lies before each segment. */
  items = new Float64Array();
  first = this.items;
  second = this.items;
  /** For each segment, into how many even steps it may be cut. */
  steps = this.items;
  /** For each segment, the first *joint* from it on: a segment that starts a range. */
  nextJoint = new Int32Array();
  private ranges: readonly IndexRange[] = [];

  constructor(private readonly table: PrefixTable) {}

  *join(ranges: readonly IndexRange[]): Task<void> {
    const { table } = this;
    let size = 0;
    for (const { from, to } of ranges) size += table.segmentAt(to - 1) - table.segmentAt(from) + 1;
    if (this.items.length <= 2 * size) {
      [this.items, this.first, this.second, this.steps] = [0, 1, 2, 3].map(() => new Float64Array(4 * size + 1));
      this.nextJoint = new Int32Array(4 * size + 1);
    }
    this.ranges = ranges;
    this.size = 0;
    for (const range of ranges) {
      const joint = this.size;
      while (!this.extend(range, joint)) yield;
    }
    for (let segment = 0; segment < size; segment += SEGMENTS_A_PAUSE) {
      if (segment > 0) yield;
      this.repeat(segment, Math.min(segment + SEGMENTS_A_PAUSE, size));
    }
    this.steps[2 * size] = 1;
    this.nextJoint[2 * size] = 2 * size;
    this.count = this.items[size];
    this.total = { first: this.first[size], second: this.second[size] };
  }

  /** Adds more of the segments of the range that starts at a joint, and says whether that was all of them. */
  private extend({ from, to }: IndexRange, joint: number): boolean {
    const { table, items, first, second, steps, nextJoint } = this;
    const { knots, isWhole, first: firsts, second: seconds } = table;
    const [start, last] = [table.segmentAt(from), table.segmentAt(to - 1)];
    const itemsShift = items[joint] - from;
    const firstShift = first[joint] - table.estimate(firsts, from, start);
    const secondShift = second[joint] - table.estimate(seconds, from, start);
    const next = joint + last - start + 1;
    const end = Math.min(next, this.size + SEGMENTS_A_PAUSE);
    for (let at = this.size, segment = start + at - joint; at < end; at++, segment++) {
      const knot = knots[segment + 1];
      const isCut = knot > to;
      items[at + 1] = (isCut ? to : knot) + itemsShift;
      first[at + 1] = (isCut ? table.estimate(firsts, to, segment) : firsts[segment + 1]) + firstShift;
      second[at + 1] = (isCut ? table.estimate(seconds, to, segment) : seconds[segment + 1]) + secondShift;
      steps[at] = isWhole[segment] ? 1 : items[at + 1] - items[at];
      nextJoint[at] = at === joint ? at : next;
    }
    this.size = end;
    return end === next;
  }

  /** Copies some segments to the second turn. */
  private repeat(from: number, to: number): void {
    const { size, items, first, second, steps, nextJoint } = this;
    for (let segment = from; segment < to; segment++) {
      steps[size + segment] = steps[segment];
      nextJoint[size + segment] = nextJoint[segment] + size;
      items[size + segment + 1] = items[segment + 1] + items[size];
      first[size + segment + 1] = first[segment + 1] + first[size];
      second[size + segment + 1] = second[segment + 1] + second[size];
    }
  }

  /** The ranges between two counts of items, within two turns. */
  between(start: number, end: number): IndexRange[] {
    const found: IndexRange[] = [];
    for (let at = 0, before = 0; before < end; at++) {
      const { from, to } = this.ranges[at % this.ranges.length];
      const piece = { from: from + Math.max(start - before, 0), to: Math.min(from + end - before, to) };
      if (piece.from < piece.to) found.push(piece);
      before += to - from;
    }
    return found;
  }
}

/** One end of an arc, by how much of the loop lies before it. An arc may end on the second turn. */
export interface ArcEnd extends PerCost {
  items: number;
  /** Whether a cut there divides a range. */
  isInside: boolean;
}

export interface WantedArc {
  /** The loads to look for are the closed intervals from `low` to `high`, which may be single values. */
  low: PerCost;
  high: PerCost;
  /** What is wrong with an arc. The search keeps the arc with the least. */
  penaltyOf(start: ArcEnd, end: ArcEnd): number;
  /** A penalty at which the search stops. At -Infinity, it tries every start. */
  goodEnough: number;
  /** Whether to try only the arcs that end at a joint, and a few that start near the start of the loop. */
  isRough?: boolean;
}

const newEnd = (): ArcEnd => ({ items: 0, first: 0, second: 0, isInside: false });

/** Finds where one cost reaches a load, as a segment plus a fraction of it, by walking from its last answer. */
class LoadFinder {
  private segment = 0;

  constructor(
    private readonly prefixes: Float64Array,
    private readonly lastSegment: number,
  ) {}

  /** Items without load can make it a choice between an earliest and a latest place. */
  earliest(load: number): number {
    const { prefixes } = this;
    let { segment } = this;
    while (segment > 0 && prefixes[segment] >= load) segment--;
    while (segment < this.lastSegment && prefixes[segment + 1] < load) segment++;
    this.segment = segment;
    return load <= prefixes[segment] ? segment : segment + this.fractionAt(load);
  }

  latest(load: number): number {
    const { prefixes } = this;
    let { segment } = this;
    while (segment > 0 && prefixes[segment] > load) segment--;
    while (segment < this.lastSegment && prefixes[segment + 1] <= load) segment++;
    this.segment = segment;
    return load < prefixes[segment] ? segment : segment + this.fractionAt(load);
  }

  private fractionAt(load: number): number {
    const { prefixes, segment } = this;
    return load >= prefixes[segment + 1] ? 1 : (load - prefixes[segment]) / (prefixes[segment + 1] - prefixes[segment]);
  }
}

/** Slides an arc round the loop, and keeps the best of those that come nearest to the wanted loads. */
class ArcSearch {
  /** The best arc so far, by the items before its ends. */
  readonly best = { start: 0, end: 0, penalty: Infinity };
  private readonly start = newEnd();
  private readonly end = newEnd();
  private readonly turned = newEnd();
  private readonly lowFinders: PerCost<LoadFinder>;
  private readonly highFinders: PerCost<LoadFinder>;
  private low: PerCost;
  private high: PerCost;
  /** Whether it is the rest of the loop that slides. */
  private isReversed = false;

  constructor(
    private readonly loop: Loop,
    private readonly wanted: WantedArc,
  ) {
    const last = 2 * loop.size - 1;
    this.lowFinders = { first: new LoadFinder(loop.first, last), second: new LoadFinder(loop.second, last) };
    this.highFinders = { first: new LoadFinder(loop.first, last), second: new LoadFinder(loop.second, last) };
    this.low = wanted.low;
    this.high = wanted.high;
  }

  *run(): Task<void> {
    const { size, total, nextJoint } = this.loop;
    const { goodEnough, isRough } = this.wanted;
    if (goodEnough > -Infinity && size > FIRST_STARTS) yield* this.slide(Math.ceil(size / FIRST_STARTS));
    if (isRough) {
      const reach = Math.ceil(size * ROUGH_REACH);
      yield* this.slide(reach, 0, reach);
      yield* this.slide(reach, size - reach);
    } else yield* this.slide(1);
    const without = ({ first, second }: PerCost): PerCost => ({
      first: total.first - first,
      second: total.second - second,
    });
    [this.low, this.high, this.isReversed] = [without(this.high), without(this.low), true];
    if (isRough) for (let joint = 0; joint < size; joint = nextJoint[joint + 1]) this.startAt(joint, 0);
    else yield* this.slide(1);
  }

  private get isDone(): boolean {
    return this.best.penalty <= this.wanted.goodEnough;
  }

  /** @param stride how many segments lie between the starts that are tried */
  private *slide(stride: number, from = 0, to = this.loop.size): Task<void> {
    if (this.isDone) return;
    const { size, nextJoint } = this.loop;
    for (let segment = from, next = 0, sign = this.startAt(from, 0); segment < to && !this.isDone; segment = next) {
      if (isPauseDue(segment)) yield;
      next = Math.min(segment + stride, to, this.wanted.isRough ? nextJoint[segment + 1] : size);
      const nextSign = this.startAt(next % size, 0);
      if (nextSign !== sign) this.bisectStarts(sign, segment, next);
      sign = nextSign;
    }
  }

  /** Finds the segment in which the sign changes, and then the step. */
  private bisectStarts(sign: number, from: number, to: number): void {
    const segment = firstWhere(from + 1, to, (tried) => this.isDone || this.startAt(tried, 0) !== sign) - 1;
    firstWhere(1, this.loop.steps[segment], (step) => this.isDone || this.startAt(segment, step) !== sign);
  }

  /** Tries the arcs from one start. Gives a sign: 1 if the first cost fills first, -1 if the second does, 0 if both fit. */
  private startAt(segment: number, step: number): number {
    const { loop, start, lowFinders, highFinders } = this;
    this.moveTo(start, segment, step);
    const firstLow = lowFinders.first.earliest(start.first + this.low.first);
    const secondLow = lowFinders.second.earliest(start.second + this.low.second);
    const firstHigh = highFinders.first.latest(start.first + this.high.first);
    const secondHigh = highFinders.second.latest(start.second + this.high.second);
    const low = Math.max(firstLow, secondLow, segment);
    const high = Math.min(firstHigh, secondHigh, segment + loop.size);
    this.endAround(low);
    if (high !== low) this.endAround(high);
    const joint = loop.nextJoint[Math.ceil(low)];
    if (joint < high) this.endAt(joint, 0);
    return secondLow > firstHigh ? 1 : firstLow > secondHigh ? -1 : 0;
  }

  /** Tries the ends on both sides of a place that may lie inside an item. */
  private endAround(place: number): void {
    const segment = Math.floor(place);
    const steps = this.loop.steps[segment];
    const step = Math.floor((place - segment) * steps);
    this.endAt(segment, step);
    if (place === segment) return;
    if (step + 1 < steps) this.endAt(segment, step + 1);
    else this.endAt(segment + 1, 0);
  }

  private endAt(segment: number, step: number): void {
    const { start, end, turned, loop } = this;
    this.moveTo(end, segment, step);
    if (end.items < start.items || end.items > start.items + loop.count) return;
    if (this.isReversed) {
      turned.items = start.items + loop.count;
      turned.first = start.first + loop.total.first;
      turned.second = start.second + loop.total.second;
      turned.isInside = start.isInside;
    }
    this.consider(this.isReversed ? end : start, this.isReversed ? turned : end);
  }

  private consider(start: ArcEnd, end: ArcEnd): void {
    const { best } = this;
    const penalty = this.wanted.penaltyOf(start, end);
    if (!(penalty < best.penalty)) return;
    best.start = start.items;
    best.end = end.items;
    best.penalty = penalty;
  }

  private moveTo(end: ArcEnd, segment: number, step: number): void {
    const { items, first, second, steps, nextJoint } = this.loop;
    end.items = items[segment] + step;
    end.first = first[segment];
    end.second = second[segment];
    end.isInside = step > 0 || nextJoint[segment] !== segment;
    if (step === 0) return;
    end.first += ((first[segment + 1] - first[segment]) * step) / steps[segment];
    end.second += ((second[segment + 1] - second[segment]) * step) / steps[segment];
  }
}

/** The ranges of the best arc, in order, then those of the rest, and the arc's penalty. */
export function* findArc(
  loop: Loop,
  wanted: WantedArc,
): Task<{ arc: IndexRange[]; rest: IndexRange[]; penalty: number }> {
  if (loop.size === 0) return { arc: [], rest: [], penalty: Infinity };
  const search = new ArcSearch(loop, wanted);
  yield* search.run();
  const { best } = search;
  const start = best.start % loop.count;
  const end = start + best.end - best.start;
  return { arc: loop.between(start, end), rest: loop.between(end, start + loop.count), penalty: best.penalty };
}
