// Rebalances a plan of boxes. It keeps the tree and moves its planes, and cuts branches afresh only where it must.
import type { Owners } from '../../../core/columns.js';
import { MAX_TREE_DEPTH } from '../../../core/limits.js';
import type { Task } from '../../../core/task.js';
import type { Frame } from '../../../core/types.js';
import { type LoadLimits, limitsIfNeeded } from '../../../partition/levels.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import type { BoxPlan } from '../../../space/plan.js';
import { carryPlane, type Plane } from '../../../space/planes.js';
import { type Outcome, type RebalanceCall, weighMoves } from '../../rebalancing/call.js';
import type { Outside } from '../../rebalancing/outside.js';
import { assignLeaves, cutAfresh, partitionBy } from '../balance.js';
import type { Aim } from '../cuts.js';
import type { PlacedTree } from '../place.js';
import { type Branch, depthOf, foldTree, fromBoxTree, isDivided, join } from '../tree.js';
import * as TUNING from '../tuning.js';
import { fillNewcomer, loneNewcomer } from './join.js';
import { changeLeaves, keepMostOwners, stayersOf, withOwners } from './leaves.js';
import { PlaneMover } from './mover.js';
import { type FaceShares, Shift } from './shift.js';
import { frameDue, planesIn } from './space.js';
import { undivideAround, undivideDeep, undivideScattered, undivideWorn } from './undivide.js';

const FORECASTS_A_TRY = 9;

/**
 * Gives a plan with one box for each of the new parts, which moves at most `maxMoved`. Unless that holds it back, it
 * restores the target or is as even as a fresh cut, and a second call would leave it as it is.
 */
export function* rebalanceInBoxes(call: RebalanceCall, plan: BoxPlan, outside: Outside): Task<Outcome> {
  const { loaded, items, options } = call;
  const root = yield* fromBoxTree(plan.tree, plan.owners);
  const placeAsBefore = (tree: Branch, frame: Frame): Task<PlacedTree> =>
    new PlaneMover(loaded, items, frame, plan.parts, 'split').place(tree);

  // 1. Find where the previous plan puts the items.
  let previous = yield* placeAsBefore(root, plan.frame);
  const byPlan = options.maxMoved < 1 || !options.previousOwners ? yield* assignLeaves(previous) : undefined;
  const before = options.previousOwners ?? (byPlan as Owners);

  // 2. If a new frame is due, rebalance in that, with the planes where they were. It is all or nothing.
  const frame = frameDue(call, plan, outside);
  if (frame) {
    const carried = yield* placeAsBefore(yield* carryTree(root, plan.frame, frame), frame);
    const outcome = yield* rebalanceInFrame(call, frame, carried, before, undefined);
    if (outcome.moves.countedShare <= options.maxMoved) return { ...outcome, reframed: true };
    previous = yield* placeAsBefore(root, plan.frame);
  }

  // 3. Otherwise rebalance in the previous frame.
  const outcome = yield* rebalanceInFrame(
    call,
    plan.frame,
    previous,
    before,
    options.maxMoved < 1 ? byPlan : undefined,
  );
  return { ...outcome, reframed: false, isReframePutOff: frame !== undefined };
}

const carryTree = (root: Branch, from: Frame, to: Frame): Task<Branch> =>
  foldTree(
    root,
    (leaf) => leaf,
    (lower, upper, { axis, plane }) => join(axis, carryPlane(plane as Plane, from, to), lower, upper),
  );

/**
 * @param previous the tree that was placed last
 * @param before the owners that the moves are listed from
 * @param cappedFrom those that `maxMoved` counts from, if it applies
 */
function* rebalanceInFrame(
  call: RebalanceCall,
  frame: Frame,
  previous: PlacedTree,
  before: Owners,
  cappedFrom: Owners | undefined,
): Task<Omit<Outcome, 'reframed'>> {
  const { options } = call;
  const { plan, parts, successors, growth, ties } = options;
  const placer = new PlaneMover(call.loaded, call.items, frame, parts, ties, planesIn(call, frame));
  placer.last = previous;
  const { count, total } = previous.boxed;
  const weights = { view: previous.boxed, loadScale: placer.loadScale };

  // 1. Make the new parts the tree's leaves. No item of a part that stays changes owner, so newcomers start empty.
  const isSameParts =
    parts.length === plan.parts.length &&
    plan.parts.every(({ group }, part) => successors[part] !== DEPARTED && parts[successors[part]].group === group);
  const isUnchanged = isSameParts && !growth.includes(Growth.Requested);
  let start: PlacedTree;
  if (isUnchanged || (isSameParts && count > 0)) {
    start = yield* withOwners(previous, successors);
    // The previous planes may part ties, or lie between the stops.
    if (ties === 'together' || placer.stops) start = yield* placer.place(start.root);
  } else {
    // With no items there is nothing to keep, so the space is divided anew.
    const root = count > 0 ? yield* changeLeaves(previous, options) : undefined;
    // Under `planes`, a newcomer needs some room, for which the parts around it may be divided afresh.
    const stays = stayersOf(successors, parts.length);
    const aim: Aim = ({ split }) =>
      !split.plane && split.upper.parts.some((part) => stays[part]) ? 'by shares' : 'stay';
    if (!root) start = yield* cutAfresh(placer);
    else if (placer.stops) start = yield* placer.place(root, aim);
    else start = yield* isDivided(root) ? placer.place(root) : placer.place(root, () => 'stay');
  }

  // 2. Leave alone what is within the tolerance. With no load, any tree is, and only a change of parts moves items.
  const { weighed } = start;
  const sizes = placer.heaviestTie ? { total: weighed.total, lightest: 0n, heaviest: placer.heaviestTie } : weighed;
  const isIdle = count === 0 || (total === 0n && isUnchanged);
  const limits = isIdle ? undefined : yield* limitsIfNeeded(sizes, options, start.loads, !isSameParts);
  let [placed, isCapped] = [start, false];
  if (limits) {
    const balancer = new TreeBalancer(call, placer, limits);
    const { maxMoved } = options;
    const movedBy = function* (tried: PlacedTree): Task<number> {
      if (!cappedFrom || tried === start) return 0;
      const owners = yield* assignLeaves(yield* placer.revisit(tried));
      return (yield* weighMoves(call, weights, cappedFrom, owners)).countedShare;
    };
    // 3. If `maxMoved` is plainly too little, shift planes as far as it allows.
    const isForeseeable = cappedFrom !== undefined && !placer.stops;
    const isFarOver = isForeseeable && (yield* balancer.forecast(start, 1)) > TUNING.forecastOfMovesDoubt * maxMoved;
    const partWay = isFarOver ? yield* balancer.shiftPartWay(start, maxMoved, movedBy) : undefined;
    // Each plane of a fresh cut misses by under an item, and the misses count for less in larger boxes.
    const lightestTarget = limits.targets.reduce((least, target) => Math.min(least, target));
    const surelyReached = Math.max(limits.level, 1 + (2 * Number(sizes.heaviest)) / lightestTarget);
    if (partWay && balancer.imbalanceOf(partWay) > surelyReached) [placed, isCapped] = [partWay, true];
    else {
      // 4. Otherwise restore the balance, and only shift if that turns out to move too much.
      const uncapped = yield* balancer.restore(start, isSameParts);
      const isAffordable = (yield* movedBy(uncapped)) <= maxMoved;
      placed = isAffordable ? uncapped : (partWay ?? (yield* balancer.shiftPartWay(start, maxMoved, movedBy)));
      const isScattered = !isAffordable && (yield* undivideScattered(placed.root, parts)) !== placed.root;
      isCapped = isScattered || balancer.imbalanceOf(uncapped) < balancer.imbalanceOf(placed);
    }
  }
  const result = yield* partitionBy(placer, yield* placer.revisit(placed), options.order);
  return { result, moves: yield* weighMoves(call, weights, before, result.owners), isCapped };
}

/** The ways to bring a tree within the limits. Each gives back the tree that it was given if it changes nothing. */
class TreeBalancer {
  private fresh: PlacedTree | undefined;

  constructor(
    private readonly call: RebalanceCall,
    private readonly placer: PlaneMover,
    readonly limits: LoadLimits,
  ) {}

  imbalanceOf({ loads }: PlacedTree): number {
    return this.limits.imbalanceOf(loads);
  }

  *restore(start: PlacedTree, isSameParts: boolean): Task<PlacedTree> {
    const { call, placer } = this;
    // 1. Make each group one box again.
    const gathered = yield* undivideScattered(start.root, placer.parts);
    const whole = gathered === start.root ? start : yield* this.rebuild(start, gathered);

    // 2. Fill the parts that joined or grew, and relieve the busiest.
    const newcomer = loneNewcomer(call.options);
    const mayGoAnywhere = newcomer !== undefined && !placer.stops && whole.loads[newcomer] === 0;
    const even = yield* this.relieve(
      yield* mayGoAnywhere ? fillNewcomer(call, placer, whole, newcomer, this) : this.fill(whole),
    );
    if (even === start && isSameParts) return start;

    // 3. Since load moves anyway, cut afresh the branches that have grown thin or deep, unless that spoils the balance.
    // A lone join wears little, so the sample would mostly judge by chance, and a renewal moves far more than the join.
    const root =
      placer.stops || newcomer !== undefined
        ? yield* undivideDeep(even.root, placer.shares)
        : yield* undivideWorn(even.root, placer.box, yield* placer.sample(), placer.shares);
    if (root === even.root) return even;
    const renewed = yield* this.rebuild(even, root);
    if (this.imbalanceOf(renewed) > Math.max(this.limits.level, this.imbalanceOf(even))) return even;
    return yield* this.relieve(yield* this.fill(renewed));
  }

  /**
   * An affordable shift that uses most of `maxMoved`, or goes all the way. Each try places the whole tree, so it is aimed
   * by the forecast, scaled by how far that was out in the try before.
   */
  *shiftPartWay(start: PlacedTree, maxMoved: number, movedBy: (placed: PlacedTree) => Task<number>): Task<PlacedTree> {
    const { leastCapUsed, capTries } = TUNING;
    const finest = 2 ** -capTries;
    let [best, low, high, scale] = [start, 0, 1 + finest, 1];
    for (let tries = 0; tries < capTries && maxMoved > 0 && low < 1 && high - low > finest; tries++) {
      const aimed = yield* this.wayThatMoves(start, (maxMoved * (1 + leastCapUsed)) / 2 / scale, low, high);
      // Where whole items defeat the forecast, the later tries bisect.
      const margin = tries < 2 ? finest / 2 : (high - low) / 4;
      const way = Math.min(Math.max(aimed, low + margin), high - margin, 1);
      const tried = yield* this.shift(this.partWay(start, way));
      const moved = yield* movedBy(tried);
      scale = moved / (yield* this.forecast(start, way)) || scale;
      if (moved > maxMoved) high = way;
      else {
        low = way;
        if (this.imbalanceOf(tried) <= Math.max(this.limits.level, this.imbalanceOf(best))) best = tried;
        if (best === tried && moved >= leastCapUsed * maxMoved) break;
      }
    }
    return best;
  }

  /** About what share of the load a shift moves that goes some of the way, from 0 to 1, to the limits. */
  *forecast(start: PlacedTree, way: number, shares?: FaceShares): Task<number> {
    return (yield* this.partWay(start, way).forecast(shares)) / this.limits.total;
  }

  private *wayThatMoves(start: PlacedTree, share: number, low: number, high: number): Task<number> {
    for (let step = 0; step < FORECASTS_A_TRY; step++) {
      const way = (low + high) / 2;
      if ((yield* this.forecast(start, Math.min(way, 1))) > share) high = way;
      else low = way;
    }
    return (low + high) / 2;
  }

  private partWay(start: PlacedTree, way: number): Shift {
    const { level } = this.limits;
    const excess = Math.max(0, this.imbalanceOf(start) - level);
    return new Shift(start, this.limits, level + (1 - way) * excess, this.floorsFor(start, way));
  }

  /** If a part that joined or grew is short: floors that take it some way to its own, and no donor under theirs. */
  private floorsFor({ loads }: PlacedTree, way: number): Float64Array | undefined {
    const { growth } = this.call.options;
    if (this.limits.underfilled(loads, growth).length === 0) return undefined;
    return this.limits.floors.map((floor, part) => {
      const held = Math.min(floor, loads[part]);
      return growth[part] === Growth.Requested ? Math.floor(held + way * (floor - held)) : held;
    });
  }

  /** Brings the parts up to their floors. A newcomer and its sibling swap boxes if fewer items then move. */
  *fill(start: PlacedTree, root = start.root): Task<PlacedTree> {
    const floors = this.floorsFor(start, 1);
    if (!floors) return start;
    const shifted = yield* this.shift(new Shift({ ...start, root }, this.limits, this.limits.level, floors));
    const swapped = yield* keepMostOwners(this.placer, start, shifted);
    return swapped.loads.every((load, part) => load >= Math.min(floors[part], shifted.loads[part])) ? swapped : shifted;
  }

  /**
   * Brings the imbalance down to the level or, where items are too heavy for that, to a fresh cut's. What it gives back
   * it would leave alone, so a second call on the same items moves nothing.
   */
  private *relieve(start: PlacedTree): Task<PlacedTree> {
    const { placer, limits } = this;
    if (this.imbalanceOf(start) <= limits.level) return start;
    const shifted = yield* this.shift(new Shift(start, limits, limits.level));
    if (this.imbalanceOf(shifted) <= limits.level) return shifted;
    const mended = yield* this.mend(start, limits.level);
    if (mended) return mended;

    this.fresh ??= yield* keepMostOwners(placer, start, yield* cutAfresh(placer));
    const level = this.imbalanceOf(this.fresh);
    if (this.imbalanceOf(start) <= level) return start;
    // Shift, and then cut ever larger branches around the busiest parts afresh, until the tree is as even as that.
    let tried = (yield* this.mend(start, level)) ?? (yield* this.shift(new Shift(start, limits, level)));
    for (let size = 2; this.imbalanceOf(tried) > level; size *= TUNING.rebuildGrowth) {
      const { root, loads } = tried;
      const isOver = (part: number): boolean => limits.levelOf(part, loads[part]) > level;
      if (size >= placer.parts.length) tried = this.fresh;
      else tried = yield* this.rebuild(start, yield* undivideAround(root, placer.parts, size, isOver));
    }
    return yield* this.relieve(tried);
  }

  /** Under `planes`, where a shift is coarse: a tree within the level that is like this one, if the search finds any. */
  private *mend(start: PlacedTree, level: number): Task<PlacedTree | undefined> {
    const { placer } = this;
    const found = placer.stops && (yield* (yield* placer.search(placer.stops)).within(start.root, level));
    const mended = found && (yield* this.rebuild(start, found.root));
    return mended && this.imbalanceOf(mended) <= level ? mended : undefined;
  }

  /** Divides a tree's undivided branches, or all of it if it would be too deep for a plan. */
  private *rebuild(before: PlacedTree, root: Branch): Task<PlacedTree> {
    const { placer } = this;
    const placed = yield* placer.place(root);
    const isTooDeep = (yield* depthOf(placed.root)) > MAX_TREE_DEPTH;
    return yield* keepMostOwners(placer, before, isTooDeep ? yield* cutAfresh(placer) : placed);
  }

  private shift({ start, aim }: Shift): Task<PlacedTree> {
    return this.placer.place(start.root, aim);
  }
}
