// Rebalances a plan of boxes: seats the new parts in its tree, takes the steps, and keeps within `maxMoved`.
import type { Owners } from '../../../core/columns.js';
import { type Task, wait } from '../../../core/task.js';
import type { Frame } from '../../../core/types.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import type { BoxPlan } from '../../../space/plan.js';
import { carryPlane, type Plane } from '../../../space/planes.js';
import { type Goals, goalsIfNeeded } from '../../rebalancing/goals.js';
import { type Job, type Outcome, weighMoves } from '../../rebalancing/job.js';
import type { Outside } from '../../rebalancing/outside.js';
import { applyDescent, groundOf } from '../balance.js';
import { type Branch, fromBoxTree, join } from '../tree.js';
import { TUNING } from '../tuning.js';
import { undivideScattered } from './rebuild.js';
import { seatParts } from './seat.js';
import { type Placed, Steps, Trials } from './steps.js';

function* ownersOf(trials: Trials, placed: Placed): Task<Owners> {
  const { arranged, leaves } = yield* trials.recall(placed);
  return yield* wait(arranged.view.assign(leaves.bounds.subarray(0, -1), leaves.owners));
}

/** A part that joins or grows is filled to its floor, and no donor is taken under its own. Otherwise there are none. */
function floorsFor({ loads }: Placed, goals: Goals, growth: Uint8Array, filled = 1): Float64Array | undefined {
  if (goals.claimants(loads, growth).length === 0) return undefined;
  return goals.floors.map((floor, part) => {
    const held = Math.min(floor, loads[part]);
    return growth[part] === Growth.Claims ? Math.floor(held + filled * (floor - held)) : held;
  });
}

/** One try at rebalancing, in one frame. */
class Rebalancing {
  readonly trials: Trials;

  constructor(
    private readonly job: Job,
    frame: Frame,
  ) {
    this.trials = new Trials(groundOf(job.loaded, job.items, frame, job.options));
  }

  /** The previous tree with the new parts as its leaves. Newcomers hold nothing yet, unless they took a vacancy. */
  *seat(previous: Placed, isSameParts: boolean): Task<Placed> {
    const { trials } = this;
    const { options } = this.job;
    // With no items there is nothing to keep, so a change of shares divides the space anew.
    const isEmpty = previous.arranged.view.count === 0;
    if (isEmpty && (!isSameParts || options.growth.includes(Growth.Claims))) return yield* trials.afresh();
    if (isSameParts) {
      const renamed = trials.rename(previous, options.successors);
      // The previous planes may part ties.
      return options.ties === 'together' ? yield* trials.place(renamed.root) : renamed;
    }
    const levels = previous.loads.map((load, part) => load / options.plan.parts[part].share);
    const root = seatParts(previous.root, options, levels);
    const sample = yield* trials.copyOfSample();
    return root ? yield* trials.place(root, () => 'stay', sample) : yield* trials.afresh();
  }

  *improve(seated: Placed, steps: Steps, goals: Goals, isSameParts: boolean): Task<Placed> {
    const { parts, growth } = this.job.options;
    function* fillAndRelieve(start: Placed): Task<Placed> {
      const floors = floorsFor(start, goals, growth);
      return yield* steps.relieve(floors ? yield* steps.fill(start, floors) : start);
    }
    const gathered = undivideScattered(seated.root, parts);
    const placed = yield* fillAndRelieve(
      gathered === seated.root ? seated : yield* this.trials.rebuild(seated, gathered),
    );
    if (placed === seated && isSameParts) return seated;
    const renewed = yield* steps.renew(placed);
    return renewed === placed ? placed : yield* fillAndRelieve(renewed);
  }

  /** The tree that goes farthest from `seated` toward the goals and is affordable, found by bisection. */
  *afford(seated: Placed, steps: Steps, goals: Goals, isAffordable: (placed: Placed) => Task<boolean>): Task<Placed> {
    const excess = Math.max(0, steps.imbalanceOf(seated) - goals.limit);
    let [best, low, high] = [seated, 0, 1];
    for (let step = 0; step < TUNING.capBisections; step++) {
      // All the way comes first, since the moves that were too many may have been those of a rebuild.
      const way = step === 0 ? 1 : (low + high) / 2;
      const floors = floorsFor(seated, goals, this.job.options.growth, way);
      const tried = yield* steps.shift(seated, goals.limit + (1 - way) * excess, floors);
      if (!(yield* isAffordable(tried))) high = way;
      else
        [best, low] = [steps.imbalanceOf(tried) <= Math.max(goals.limit, steps.imbalanceOf(best)) ? tried : best, way];
      if (low === 1) break;
    }
    return best;
  }

  /** @param byPlan the previous plan's owners, if the moves from them are to be capped */
  *run(previous: Placed, before: Owners, byPlan: Owners | undefined): Task<Omit<Outcome, 'reframed'>> {
    const { job, trials } = this;
    const { plan, parts, successors, growth, maxMoved, order } = job.options;
    const isSameParts =
      parts.length === plan.parts.length &&
      plan.parts.every(({ group }, part) => successors[part] !== DEPARTED && parts[successors[part]].group === group);
    const seated = yield* this.seat(previous, isSameParts);
    const { view, weighed } = seated.arranged;
    // With no load, any tree is in balance, and only a change of parts calls for a new one.
    const isIdle = view.count === 0 || (view.total === 0n && isSameParts && !growth.includes(Growth.Claims));
    const { heaviestTie } = trials.ground;
    const sizes = heaviestTie ? { total: weighed.total, lightest: 0n, heaviest: heaviestTie } : weighed;
    const goals = isIdle ? undefined : goalsIfNeeded(sizes, job.options, seated.loads, !isSameParts);
    let [placed, isCapped] = [seated, false];
    if (goals) {
      const steps = new Steps(trials, goals);
      const isAffordable = function* (tried: Placed): Task<boolean> {
        if (!byPlan || tried === seated) return true;
        return (
          (yield* weighMoves(job, seated.arranged, byPlan, yield* ownersOf(trials, tried))).countedShare <= maxMoved
        );
      };
      const unlimited = yield* this.improve(seated, steps, goals, isSameParts);
      placed = (yield* isAffordable(unlimited)) ? unlimited : yield* this.afford(seated, steps, goals, isAffordable);
      isCapped = steps.imbalanceOf(unlimited) < steps.imbalanceOf(placed);
    }
    const result = yield* applyDescent(trials.ground, yield* trials.recall(placed), order);
    return { result, moves: yield* weighMoves(job, seated.arranged, before, result.owners), isCapped };
  }
}

function carryTree(branch: Branch, from: Frame, to: Frame): Branch {
  const { split } = branch;
  if (!split) return branch;
  const plane = carryPlane(split.plane as Plane, from, to);
  return join(split.axis, plane, carryTree(split.lower, from, to), carryTree(split.upper, from, to));
}

export function* rebalanceInBoxes(job: Job, plan: BoxPlan, outside: Outside): Task<Outcome> {
  const { loaded, items, options } = job;
  const root = fromBoxTree(plan.tree, plan.owners);
  const trialsIn = (frame: Frame): Trials =>
    new Trials(groundOf(loaded, items, frame, { parts: plan.parts, ties: 'split' }));
  const asBefore = trialsIn(plan.frame);
  let previous = yield* asBefore.place(root);
  const byPlan = options.maxMoved < 1 || !options.previousOwners ? yield* ownersOf(asBefore, previous) : undefined;
  const before = options.previousOwners ?? (byPlan as Owners);

  const frame = outside.fresh?.frame;
  if (frame) {
    const carried = yield* trialsIn(frame).place(carryTree(root, plan.frame, frame));
    const outcome = yield* new Rebalancing(job, frame).run(carried, before, undefined);
    if (outcome.moves.countedShare <= options.maxMoved) return { ...outcome, reframed: true };
    previous = yield* asBefore.place(root);
  }
  const capped = options.maxMoved < 1 ? byPlan : undefined;
  const outcome = yield* new Rebalancing(job, plan.frame).run(previous, before, capped);
  return { ...outcome, reframed: false, isReframePutOff: frame !== undefined };
}
