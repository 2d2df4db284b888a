// What placing a tree needs once some of its planes have places already. A fresh cut needs none of it.
import type { BoxedItems } from '../../../core/boxed-items.js';
import { clamp } from '../../../core/clamp.js';
import type { Task } from '../../../core/task.js';
import type { Aim, CutFinder } from '../cuts.js';
import { foundToFit, spanDivider, waysToDivide, widthOf } from '../fit.js';
import { type PlacedTree, PlanePlacer } from '../place.js';
import { type Span, type Stops, sidesAt } from '../stops.js';
import { type Branch, join, PARTS_BETWEEN_PAUSES, undivided } from '../tree.js';
import { type Foresight, foresee, PresentCutFinder } from './present.js';
import { isStanding, placeStanding } from './standing.js';

export class PlaneMover extends PlanePlacer {
  /** The tree that was placed last among these items and in this frame. What is unchanged is not counted again. */
  last: PlacedTree | undefined;
  private foresight!: Foresight;

  override *place(root: Branch, aim?: Aim): Task<PlacedTree> {
    // The first tree under `ties: 'together'` also finds the heaviest tie.
    const isPlain = !aim && !this.stops && (this.ties === 'split' || this.heaviestTie !== undefined);
    if (isPlain && (yield* isStanding(root))) {
      this.last = yield* placeStanding(this, root);
      this.latest = this.last.boxed;
    } else {
      this.foresight = yield* foresee(root, aim, this.last);
      this.last = yield* super.place(root, aim);
    }
    return this.last;
  }

  protected override freeFinder(boxed: BoxedItems): CutFinder {
    return new PresentCutFinder(boxed, this.frame.dimensions, this.shares, this.ties, this.foresight);
  }

  /** Planes stay where that is possible, and otherwise the smallest branch that has room is divided afresh. */
  protected override *fit(stops: Stops, root: Branch): Task<Branch> {
    const { shares } = this;
    const divide = spanDivider(stops, shares);
    const fits = (branch: Branch, { low, high }: Span): boolean =>
      stops.axes.every((axis) => widthOf(stops, branch, axis) <= high[axis] - low[axis]);

    function* fit(branch: Branch, span: Span): Task<Branch | undefined> {
      if (branch.parts.length > PARTS_BETWEEN_PAUSES) yield;
      if (fits(branch, span)) return branch;
      const { parts, split, kept } = branch;
      if (split?.plane && stops.rules.axes[split.axis]) {
        const { axis, plane } = split;
        const stop = clamp(stops.nearestStop(axis, plane.cell[axis]), span.low[axis], span.high[axis]);
        const [below, above] = sidesAt(span, axis, stop);
        const [lower, upper] = [yield* fit(split.lower, below), yield* fit(split.upper, above)];
        if (lower && upper) return join(axis, plane, lower, upper);
      }
      // Newcomers go beside a group as it is, unless they far outnumber it.
      const lower = kept && 3 * kept.parts.length >= parts.length ? yield* fit(kept, span) : undefined;
      for (const { axis } of lower ? waysToDivide(stops, shares, parts, span, 1) : []) {
        const [, above] = sidesAt(span, axis, span.low[axis] + widthOf(stops, lower as Branch, axis));
        const upper = yield* divide(parts.slice(kept?.parts.length), above);
        if (lower && upper && fits(upper, above)) return join(axis, undefined, lower, upper);
      }
      const fresh = yield* divide(undivided(branch, shares.parts).parts, span);
      return fresh && fits(fresh, span) ? fresh : undefined;
    }

    return foundToFit(yield* fit(root, stops.whole));
  }
}
