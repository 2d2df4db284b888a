// Some stretches of the curve, joined end to end into a ring, and the search for an arc of it that holds given amounts
// of both costs. Among the arcs with a fraction of the first cost, the mean has that fraction of the second too, so one
// of them has both, as far as whole items allow. This is the two-colour case of Goldberg and West, "Bisection of circle
// colorings", SIAM J. Algebraic Discrete Methods 6 (1985).
import type { Pair } from './cost.js';
import type { Profile } from './profile.js';

/** The curve indices [from, to). */
export interface Stretch {
  from: number;
  to: number;
}

/** The loads to look for: closed intervals, which may be single values. */
export interface Wanted {
  low: Pair;
  high: Pair;
}

/** A point of the ring, by how much lies before it. An arc may end on the second turn. */
export interface Point extends Pair {
  items: number;
  /** Whether a cut there divides a stretch. */
  isInside: boolean;
}

/** What is wrong with the arc between two points; the search keeps the arc with the least. */
export type Judge = (start: Point, end: Point) => number;

const newPoint = (): Point => ({ items: 0, first: 0, second: 0, isInside: false });

export class Ring {
  readonly total: Pair;
  readonly count: number;
  /** How many segments one turn has. The arrays hold two turns, so that no arc has to wrap. */
  readonly size: number;
  /** What lies before each segment. */
  readonly items = [0];
  readonly first = [0];
  readonly second = [0];
  /** For each segment, into how many even steps it may be cut. */
  readonly steps: number[] = [];
  /** For each segment, the first one from it on that starts a stretch. */
  readonly nextJoint: number[] = [];

  constructor(
    profile: Profile,
    private readonly stretches: readonly Stretch[],
  ) {
    const { items, first, second, steps, nextJoint } = this;
    for (const { from, to } of stretches) {
      const joint = steps.length;
      let segment = profile.segmentAt(from);
      const itemsShift = items[joint] - from;
      const firstShift = first[joint] - profile.estimate(profile.first, from, segment);
      const secondShift = second[joint] - profile.estimate(profile.second, from, segment);
      for (let start = from; start < to; segment++) {
        const end = Math.min(profile.knots[segment + 1], to);
        const endSegment = end === profile.knots[segment + 1] ? segment + 1 : segment;
        steps.push(profile.isWhole[segment] ? 1 : end - start);
        items.push(end + itemsShift);
        first.push(profile.estimate(profile.first, end, endSegment) + firstShift);
        second.push(profile.estimate(profile.second, end, endSegment) + secondShift);
        start = end;
      }
      for (let at = joint; at < steps.length; at++) nextJoint.push(at === joint ? joint : steps.length);
    }
    const size = steps.length;
    this.size = size;
    this.count = items[size];
    this.total = { first: first[size], second: second[size] };
    for (let segment = 0; segment < size; segment++) {
      steps.push(steps[segment]);
      nextJoint.push(nextJoint[segment] + size);
      items.push(items[segment + 1] + this.count);
      first.push(first[segment + 1] + this.total.first);
      second.push(second[segment + 1] + this.total.second);
    }
    steps.push(1);
    nextJoint.push(2 * size);
  }

  /** The stretches of the best arc, in order, then those of the rest, and what the judge said of it. */
  divide(wanted: Wanted, judge: Judge): { arc: Stretch[]; rest: Stretch[]; fault: number } {
    const best = { start: 0, end: 0, fault: Infinity };
    if (this.size === 0) return { arc: [], rest: [], fault: best.fault };
    const keep: Keep = (start, end) => {
      const fault = judge(start, end);
      if (!(fault < best.fault)) return;
      best.start = start.items;
      best.end = end.items;
      best.fault = fault;
    };
    new Sweep(this, wanted, keep).run();

    // A sweep starts arcs at knots and ends them anywhere. A sweep for the rest does the reverse.
    const { total } = this;
    const without = ({ first, second }: Pair): Pair => ({ first: total.first - first, second: total.second - second });
    const turned = newPoint();
    new Sweep(this, { low: without(wanted.high), high: without(wanted.low) }, (start, end) => {
      turned.items = start.items + this.count;
      turned.first = start.first + total.first;
      turned.second = start.second + total.second;
      turned.isInside = start.isInside;
      keep(end, turned);
    }).run();

    const start = best.start % this.count;
    const end = start + best.end - best.start;
    return { arc: this.between(start, end), rest: this.between(end, start + this.count), fault: best.fault };
  }

  /** The stretches between two counts of items, within two turns. */
  private between(start: number, end: number): Stretch[] {
    const found: Stretch[] = [];
    for (let at = 0, before = 0; before < end; at++) {
      const { from, to } = this.stretches[at % this.stretches.length];
      const piece = { from: from + Math.max(start - before, 0), to: Math.min(from + end - before, to) };
      if (piece.from < piece.to) found.push(piece);
      before += to - from;
    }
    return found;
  }
}

type Keep = (start: Point, end: Point) => void;

/** Finds where one cost reaches a load, as a segment plus a fraction of it, by walking from its last answer. */
class Cursor {
  private segment = 0;

  constructor(private readonly prefixes: number[]) {}

  /** Where items without load make it a choice, the earliest place. */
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

/** Slides an arc once round the ring, and offers the ends that come nearest to the wanted loads. */
class Sweep {
  private readonly start = newPoint();
  private readonly end = newPoint();
  private readonly lows: Pair<Cursor>;
  private readonly highs: Pair<Cursor>;

  constructor(
    private readonly ring: Ring,
    private readonly wanted: Wanted,
    private readonly offer: Keep,
  ) {
    this.lows = { first: new Cursor(ring.first), second: new Cursor(ring.second) };
    this.highs = { first: new Cursor(ring.first), second: new Cursor(ring.second) };
  }

  run(): void {
    const { size, steps } = this.ring;
    const firstLean = this.startAt(0, 0);
    for (let segment = 0, lean = firstLean; segment < size; segment++) {
      const nextLean = segment + 1 < size ? this.startAt(segment + 1, 0) : firstLean;
      // Where the lean changes, an arc that starts inside the segment has both loads.
      for (let low = 0, high = steps[segment]; lean !== nextLean && high - low > 1; ) {
        const middle = Math.floor((low + high) / 2);
        if (this.startAt(segment, middle) === lean) low = middle;
        else high = middle;
      }
      lean = nextLean;
    }
  }

  /** Offers the arcs from one start. Gives their *lean*: 1 or -1 if one cost or the other fills first, 0 if both fit. */
  private startAt(segment: number, step: number): number {
    const { ring, start, wanted } = this;
    this.moveTo(start, segment, step);
    const firstLow = this.lows.first.earliest(start.first + wanted.low.first);
    const secondLow = this.lows.second.earliest(start.second + wanted.low.second);
    const firstHigh = this.highs.first.latest(start.first + wanted.high.first);
    const secondHigh = this.highs.second.latest(start.second + wanted.high.second);
    const low = Math.max(firstLow, secondLow, segment);
    const high = Math.min(firstHigh, secondHigh, segment + ring.size);
    this.endAround(low);
    if (high !== low) this.endAround(high);
    const joint = ring.nextJoint[Math.ceil(low)];
    if (joint < high) this.endAt(joint, 0);
    return secondLow > firstHigh ? 1 : firstLow > secondHigh ? -1 : 0;
  }

  /** Offers the ends on both sides of a place that may lie inside an item. */
  private endAround(place: number): void {
    const segment = Math.floor(place);
    const steps = this.ring.steps[segment];
    const step = Math.floor((place - segment) * steps);
    this.endAt(segment, step);
    if (place === segment) return;
    if (step + 1 < steps) this.endAt(segment, step + 1);
    else this.endAt(segment + 1, 0);
  }

  private endAt(segment: number, step: number): void {
    const { start, end } = this;
    this.moveTo(end, segment, step);
    if (end.items >= start.items && end.items <= start.items + this.ring.count) this.offer(start, end);
  }

  private moveTo(point: Point, segment: number, step: number): void {
    const { items, first, second, steps, nextJoint } = this.ring;
    point.items = items[segment] + step;
    point.first = first[segment];
    point.second = second[segment];
    point.isInside = step > 0 || nextJoint[segment] !== segment;
    if (step === 0) return;
    point.first += ((first[segment + 1] - first[segment]) * step) / steps[segment];
    point.second += ((second[segment + 1] - second[segment]) * step) / steps[segment];
  }
}
