// The search for an arc of a loop that holds given amounts of both costs. Among the arcs with a fraction of the first
// cost, the mean has that fraction of the second too, so one of them has both, as far as whole items allow. This is the
// two-colour case of Goldberg and West, "Bisection of circle colorings", SIAM J. Algebraic Discrete Methods 6 (1985).
import { firstWhere } from '../../core/search.js';
import type { PerCost } from './cost.js';
import type { Stretch } from './division.js';
import type { Loop } from './loop.js';

/** A search that may stop early first tries this many starts round the loop, and bisects between them. */
const FIRST_STARTS = 8;

/** One end of an arc, by how much of the loop lies before it. An arc may end on the second turn. */
export interface ArcEnd extends PerCost {
  items: number;
  /** Whether a cut there divides a stretch. */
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
}

const newEnd = (): ArcEnd => ({ items: 0, first: 0, second: 0, isInside: false });

/** Finds where one cost reaches a load, as a segment plus a fraction of it, by walking from its last answer. */
class LoadFinder {
  private segment = 0;

  constructor(private readonly prefixes: Float64Array) {}

  /** Items without load can make it a choice between an earliest and a latest place. */
  earliest(load: number): number {
    const { prefixes } = this;
    let { segment } = this;
    while (segment > 0 && prefixes[segment] >= load) segment--;
    while (segment < prefixes.length - 2 && prefixes[segment + 1] < load) segment++;
    this.segment = segment;
    return load <= prefixes[segment] ? segment : segment + this.fractionAt(load);
  }

  latest(load: number): number {
    const { prefixes } = this;
    let { segment } = this;
    while (segment > 0 && prefixes[segment] > load) segment--;
    while (segment < prefixes.length - 2 && prefixes[segment + 1] <= load) segment++;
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
    this.lowFinders = { first: new LoadFinder(loop.first), second: new LoadFinder(loop.second) };
    this.highFinders = { first: new LoadFinder(loop.first), second: new LoadFinder(loop.second) };
    this.low = wanted.low;
    this.high = wanted.high;
  }

  run(): void {
    const { size, total } = this.loop;
    if (this.wanted.goodEnough > -Infinity && size > FIRST_STARTS) this.slide(Math.ceil(size / FIRST_STARTS));
    this.slide(1);
    // A slide starts arcs at knots and ends them anywhere. Sliding the rest does the reverse.
    const without = ({ first, second }: PerCost): PerCost => ({
      first: total.first - first,
      second: total.second - second,
    });
    [this.low, this.high, this.isReversed] = [without(this.high), without(this.low), true];
    this.slide(1);
  }

  private get isDone(): boolean {
    return this.best.penalty <= this.wanted.goodEnough;
  }

  /** @param stride how many segments lie between the starts that are tried */
  private slide(stride: number): void {
    if (this.isDone) return;
    const { size } = this.loop;
    const firstLean = this.startAt(0, 0);
    for (let segment = 0, lean = firstLean; segment < size && !this.isDone; segment += stride) {
      const next = Math.min(segment + stride, size);
      const nextLean = next < size ? this.startAt(next, 0) : firstLean;
      if (nextLean !== lean) this.startWhereLeanEnds(lean, segment, next);
      lean = nextLean;
    }
  }

  /** An arc that starts where the lean changes has both loads. Bisects for that segment, and then for the step. */
  private startWhereLeanEnds(lean: number, from: number, to: number): void {
    const segment = firstWhere(from + 1, to, (tried) => this.isDone || this.startAt(tried, 0) !== lean) - 1;
    firstWhere(1, this.loop.steps[segment], (step) => this.isDone || this.startAt(segment, step) !== lean);
  }

  /** Tries the arcs from one start. Gives their *lean*: 1 or -1 if one cost or the other fills first, 0 if both fit. */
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

/** The stretches of the best arc, in order, then those of the rest, and the arc's penalty. */
export function findArc(loop: Loop, wanted: WantedArc): { arc: Stretch[]; rest: Stretch[]; penalty: number } {
  if (loop.size === 0) return { arc: [], rest: [], penalty: Infinity };
  const search = new ArcSearch(loop, wanted);
  search.run();
  const { best } = search;
  const start = best.start % loop.count;
  const end = start + best.end - best.start;
  return { arc: loop.between(start, end), rest: loop.between(end, start + loop.count), penalty: best.penalty };
}
