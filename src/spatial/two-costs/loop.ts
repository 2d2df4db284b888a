// Some stretches of the curve, joined end to end into a *loop*. An *arc* is a stretch of the loop.
import { temporary } from '../../core/slab.js';
import type { PerCost } from './cost.js';
import type { Stretch } from './division.js';
import type { Sketch } from './sketch.js';

/** The arrays hold two turns, so that no arc has to wrap. */
export class Loop {
  readonly total: PerCost;
  /** How many items and how many segments one turn has. */
  readonly count: number;
  readonly size: number;
  /** What lies before each segment. */
  readonly items: Float64Array;
  readonly first: Float64Array;
  readonly second: Float64Array;
  /** For each segment, into how many even steps it may be cut. */
  readonly steps: Float64Array;
  /** For each segment, the first *joint* from it on: a segment that starts a stretch. */
  readonly nextJoint: Float64Array;

  constructor(
    sketch: Sketch,
    private readonly stretches: readonly Stretch[],
  ) {
    let size = 0;
    for (const { from, to } of stretches) size += sketch.segmentAt(to - 1) - sketch.segmentAt(from) + 1;
    const [items, first, second, steps, nextJoint] = [0, 1, 2, 3, 4].map(() => temporary(Float64Array, 2 * size + 1));
    items[0] = first[0] = second[0] = 0;
    let at = 0;
    for (const { from, to } of stretches) {
      const joint = at;
      let segment = sketch.segmentAt(from);
      const itemsShift = items[joint] - from;
      const firstShift = first[joint] - sketch.estimate(sketch.first, from, segment);
      const secondShift = second[joint] - sketch.estimate(sketch.second, from, segment);
      for (let start = from; start < to; segment++) {
        const end = Math.min(sketch.knots[segment + 1], to);
        const endSegment = end === sketch.knots[segment + 1] ? segment + 1 : segment;
        steps[at++] = sketch.isWhole[segment] ? 1 : end - start;
        items[at] = end + itemsShift;
        first[at] = sketch.estimate(sketch.first, end, endSegment) + firstShift;
        second[at] = sketch.estimate(sketch.second, end, endSegment) + secondShift;
        start = end;
      }
      nextJoint.fill(at, joint, at)[joint] = joint;
    }
    for (let segment = 0; segment < size; segment++) {
      steps[size + segment] = steps[segment];
      nextJoint[size + segment] = nextJoint[segment] + size;
      items[size + segment + 1] = items[segment + 1] + items[size];
      first[size + segment + 1] = first[segment + 1] + first[size];
      second[size + segment + 1] = second[segment + 1] + second[size];
    }
    steps[2 * size] = 1;
    nextJoint[2 * size] = 2 * size;
    this.size = size;
    this.count = items[size];
    this.total = { first: first[size], second: second[size] };
    [this.items, this.first, this.second, this.steps, this.nextJoint] = [items, first, second, steps, nextJoint];
  }

  /** The stretches between two counts of items, within two turns. */
  between(start: number, end: number): Stretch[] {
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
