// The steps of rebalancing a tree of boxes, from the one that moves least to the one that moves most.
import type { Task } from '../../../core/task.js';
import type { Goals } from '../../rebalancing/goals.js';
import { cutAfresh } from '../balance.js';
import { type Descent, descend, type Ground } from '../descend.js';
import { drawSample } from '../draw.js';
import type { Aim } from '../place.js';
import type { BoxSample } from '../sample.js';
import type { Branch } from '../tree.js';
import { TUNING } from '../tuning.js';
import { undivideAround, undivideWorn } from './rebuild.js';
import { matchBoxes } from './relabel.js';
import { renameLeaves } from './seat.js';
import { shiftAim } from './shift.js';

/** A tree whose planes are all placed, with each part's load. */
export interface Placed extends Descent {
  loads: Float64Array;
}

/** Tries trees on the items, one after another. */
export class Trials {
  private sample: BoxSample | undefined;
  private latest: Placed | undefined;

  constructor(readonly ground: Ground) {}

  *copyOfSample(): Task<BoxSample> {
    const { loaded, frame, shares } = this.ground;
    this.sample ??= yield* drawSample(loaded, frame, shares.parts.length);
    return this.sample.copy();
  }

  private keep(descent: Descent): Placed {
    const { owners, prefixes } = descent.leaves;
    const loads = new Float64Array(owners.length);
    for (let leaf = 0; leaf < owners.length; leaf++) loads[owners[leaf]] = Number(prefixes[leaf + 1] - prefixes[leaf]);
    this.latest = { ...descent, loads };
    return this.latest;
  }

  *place(root: Branch, aim: Aim = () => 'stay', sample?: BoxSample): Task<Placed> {
    return this.keep(yield* descend(this.ground, root, sample, aim));
  }

  *afresh(): Task<Placed> {
    return this.keep(yield* cutAfresh(this.ground, yield* this.copyOfSample()));
  }

  /** Takes the latest descent, with other parts in its leaves, in place of making it again. */
  rename(descent: Descent, heirs: Int32Array): Placed {
    const leaves = { ...descent.leaves, owners: descent.leaves.owners.map((part) => heirs[part]) };
    return this.keep({ ...descent, root: renameLeaves(descent.root, heirs) as Branch, leaves });
  }

  /** The same tree as the latest descent, as its items must be to be given their owners. */
  *recall(placed: Placed): Task<Placed> {
    return placed === this.latest ? placed : yield* this.place(placed.root);
  }

  /** Divides the undivided branches of a tree, or with none the whole, and lets each part keep what it can. */
  *rebuild(before: Placed, root?: Branch): Task<Placed> {
    const { ground } = this;
    const sample = yield* this.copyOfSample();
    const aim: Aim = ({ split }) => (split.plane ? 'stay' : 'by shares');
    return yield* this.relabel(before, yield* root ? descend(ground, root, sample, aim) : cutAfresh(ground, sample));
  }

  /** Gives each box of the latest descent to the part that held most of it before. */
  *relabel(before: Placed, descent: Descent): Task<Placed> {
    const sample = yield* this.copyOfSample();
    return this.rename(descent, yield* matchBoxes(before.root, descent.root, sample, this.ground.shares.parts));
  }
}

export class Steps {
  private fresh: Placed | undefined;

  constructor(
    private readonly trials: Trials,
    private readonly goals: Goals,
  ) {}

  imbalanceOf({ loads }: Placed): number {
    return this.goals.imbalanceOf(loads);
  }

  /** Moves planes until no part is over the level or under its floor, as far as whole items allow. */
  shift({ root, loads }: Placed, level: number, floors: Float64Array = new Float64Array(loads.length)): Task<Placed> {
    const { goals } = this;
    return this.trials.place(root, shiftAim({ floors, caps: goals.capsAt(level), loads }, goals, level <= goals.limit));
  }

  /** Brings the parts up to their floors. A newcomer and its host swap boxes if the host held more of the newcomer's. */
  *fill(start: Placed, floors: Float64Array): Task<Placed> {
    const shifted = yield* this.shift(start, this.goals.limit, floors);
    const swapped = yield* this.trials.relabel(start, shifted);
    return swapped.loads.every((load, part) => load >= Math.min(floors[part], shifted.loads[part])) ? swapped : shifted;
  }

  /** The first tree, in order of how much it changes, that is no worse than a fresh cut. */
  private *matchFresh(placed: Placed, fresh: Placed): Task<Placed> {
    const { goals, trials } = this;
    const level = this.imbalanceOf(fresh);
    const { parts } = trials.ground.shares;
    let tried = yield* this.shift(placed, level);
    for (let size = 2; this.imbalanceOf(tried) > level; size *= TUNING.rebuildGrowth) {
      if (size >= parts.length) return fresh;
      const { root, loads } = tried;
      const isOver = (part: number): boolean => goals.levelOf(part, loads[part]) > level;
      tried = yield* trials.rebuild(placed, undivideAround(root, parts, size, isOver));
    }
    return tried;
  }

  /**
   * Brings the imbalance down to the limit or, where items are too heavy for that, to a fresh cut's. What it gives back
   * it would leave alone, so a second call on the same items moves nothing.
   */
  *relieve(start: Placed): Task<Placed> {
    const { limit } = this.goals;
    for (let placed = start; ; ) {
      if (this.imbalanceOf(placed) <= limit) return placed;
      const shifted = yield* this.shift(placed, limit);
      if (this.imbalanceOf(shifted) <= limit) return shifted;
      this.fresh ??= yield* this.trials.rebuild(start);
      if (this.imbalanceOf(placed) <= this.imbalanceOf(this.fresh)) return placed;
      placed = yield* this.matchFresh(placed, this.fresh);
    }
  }

  /** Divides afresh the branches that have grown thin or deep, unless that would spoil the balance. */
  *renew(placed: Placed): Task<Placed> {
    const { trials, goals } = this;
    const { box, shares } = trials.ground;
    const root = yield* undivideWorn(placed.root, box, yield* trials.copyOfSample(), shares);
    if (root === placed.root) return placed;
    const renewed = yield* trials.rebuild(placed, root);
    const isBalanced = this.imbalanceOf(renewed) <= Math.max(goals.limit, this.imbalanceOf(placed));
    return isBalanced ? renewed : placed;
  }
}
