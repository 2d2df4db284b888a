// Where one part that joins is put, if its usual place beside a leaf moves too much.
//
// Under a tight tolerance each donor can spare little, so the load comes from far, and every box on the way passes it on.
// A newcomer that lies along a face of a larger branch has more donors near it, at the price of being thinner. So places
// are tried from the most compact up, in the order of a forecast, until one moves little enough.
import { columnOf, each, mapped, type Task } from '../../../core/task.js';
import type { LoadLimits } from '../../../partition/levels.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { planeBefore } from '../../../space/planes.js';
import { type RebalanceCall, weighMoves } from '../../rebalancing/call.js';
import { assignLeaves } from '../balance.js';
import type { PlacedTree, PlanePlacer } from '../place.js';
import { type Branch, join } from '../tree.js';
import * as TUNING from '../tuning.js';
import { ownersOfSample, renameLeaves, stayersOf } from './leaves.js';
import type { FaceShares } from './shift.js';

/** Bounds the forecasts for one size of branch, each of which takes time in proportion to the parts. */
const FORECAST_PARTS = 2 ** 16;

/** Gives the tree with a branch replaced. */
type Graft = (branch: Branch) => Branch;

/** The branches of over `least` parts and at most `most`. */
function listBranches(branch: Branch, least: number, most: number, graft: Graft): [Branch, Graft][] {
  const { parts, split } = branch;
  if (parts.length <= least) return [];
  const own: [Branch, Graft][] = parts.length <= most ? [[branch, graft]] : [];
  if (!split) return own;
  const { axis, plane, lower, upper } = split;
  return own.concat(
    listBranches(lower, least, most, (side) => graft(join(axis, plane, side, upper))),
    listBranches(upper, least, most, (side) => graft(join(axis, plane, lower, side))),
  );
}

/**
 * The likeliest trees in which the newcomer lies at a face of a branch with about `size` parts, and is still empty.
 * @param root without the newcomer
 */
function* placesBeside(
  root: Branch,
  newcomer: number,
  size: number,
  dimensions: number,
  forecast: (tree: Branch) => Task<number>,
): Task<{ tree: Branch; moved: number }[]> {
  const branches = listBranches(root, size / TUNING.joinGrowth, size, (tree) => tree);
  const leaf = { parts: [newcomer] };
  const stride = Math.ceil((branches.length * root.parts.length) / FORECAST_PARTS);
  const places: { tree: Branch; moved: number }[] = [];
  for (let at = 0; at < branches.length; at += stride) {
    const [branch, graft] = branches[at];
    for (let axis = 0; axis < dimensions; axis++) {
      // These planes are after all the items, and before them. Two leaves can swap their boxes later.
      const sides = [join(axis, undefined, branch, leaf)];
      if (branch.split) sides.push(join(axis, planeBefore(axis, 0), leaf, branch));
      for (const tree of sides.map(graft)) places.push({ tree, moved: yield* forecast(tree) });
    }
    yield;
  }
  return places.sort((a, b) => a.moved - b.moved).slice(0, TUNING.joinTries);
}

/** The least `count` of two rising lists, and the share of them that are from the first. */
function merged(below: Float64Array, above: Float64Array, count: number): { depths: Float64Array; share: number } {
  let [fromBelow, fromAbove] = [0, 0];
  const depths = new Float64Array(Math.min(count, below.length + above.length)).map(() => {
    // The items of a lattice's layer are equally deep, and are taken from both sides in turn.
    const lead = (above[fromAbove] ?? Infinity) - (below[fromBelow] ?? Infinity) || fromAbove - fromBelow;
    return lead >= 0 ? below[fromBelow++] : above[fromAbove++];
  });
  return { depths, share: fromBelow / depths.length || 0 };
}

/** What crosses a face is the items that are nearest to it, so its shares are those of the nearest sampled items. */
function* sharesOnSample(placer: PlanePlacer, root: Branch, newcomer: number): Task<FaceShares> {
  const { cells } = yield* placer.sample();
  const itemsOf = yield* mapped(placer.parts, (): number[] => []);
  yield* each(yield* ownersOfSample(placer, root), (part, item) => itemsOf[part].push(item));
  const count = Math.ceil((TUNING.nearFace * cells.length) / 3 / itemsOf.length);
  // By face and by a branch's first and last parts, which are the same wherever the newcomer is put.
  const known = new Map<number, { depths: Float64Array; share: number }>();
  /** How deep the items nearest to a face lie, in rising order, and the share of them that are on the lower side. */
  function nearFace({ parts, split }: Branch, face: number): { depths: Float64Array; share: number } {
    const [first, last] = [parts[Number(parts[0] === newcomer)], parts.at(parts.at(-1) === newcomer ? -2 : -1)];
    const key = 6 * (first * itemsOf.length + (last as number)) + face;
    if (split && (isNewcomer(split.lower) || isNewcomer(split.upper))) {
      const isBelow = isNewcomer(split.upper);
      return { depths: nearFace(isBelow ? split.lower : split.upper, face).depths, share: Number(isBelow) };
    }
    const found =
      known.get(key) ??
      (split
        ? merged(nearFace(split.lower, face).depths, nearFace(split.upper, face).depths, count)
        : inLeaf(parts[0], face));
    known.set(key, found);
    return found;
  }
  const isNewcomer = ({ parts }: Branch): boolean => parts.length === 1 && parts[0] === newcomer;
  function inLeaf(part: number, face: number) {
    const depths = Float64Array.from(itemsOf[part], (item) => cells[3 * item + (face >> 1)] * (face % 2 ? -1 : 1));
    return { depths: depths.sort().subarray(0, count), share: 0 };
  }
  return (branch, face) => nearFace(branch, face).share;
}

/** The part that joins, if that is the only change and there are no groups, whose newcomers have their own places. */
export function loneNewcomer({ plan, parts, successors }: RebalanceCall['options']): number | undefined {
  if (parts.length !== plan.parts.length + 1 || successors.includes(DEPARTED)) return undefined;
  return parts.some(({ group }) => group !== undefined) ? undefined : stayersOf(successors, parts.length).indexOf(0);
}

interface Filler {
  limits: LoadLimits;
  /** Fills the newcomer, in a tree that gives every part the same items as `start`. */
  fill(start: PlacedTree, root: Branch): Task<PlacedTree>;
  /** About what share of the load that moves. */
  forecast(start: PlacedTree, way: 1, shares: FaceShares): Task<number>;
}

/** @param start with the newcomer empty, at its usual place */
export function* fillNewcomer(
  call: RebalanceCall,
  placer: PlanePlacer,
  start: PlacedTree,
  newcomer: number,
  filler: Filler,
): Task<PlacedTree> {
  const { parts, shares, frame, loadScale } = placer;
  const same = yield* columnOf(parts.length, (part) => part);
  const amongNew = { ...call, options: { ...call.options, successors: same } };
  const before = yield* assignLeaves(yield* placer.revisit(start));
  function* tryOut(root: Branch): Task<{ placed: PlacedTree; moved: number }> {
    const placed = yield* filler.fill(start, root);
    const after = yield* assignLeaves(yield* placer.revisit(placed));
    return { placed, moved: (yield* weighMoves(amongNew, { view: start.boxed, loadScale }, before, after)).share };
  }

  const { limits } = filler;
  const isAsGood = (loads: Float64Array, than: Float64Array): boolean =>
    loads[newcomer] >= Math.max(1, Math.min(limits.floors[newcomer], than[newcomer])) &&
    limits.imbalanceOf(loads) <= Math.max(limits.level, limits.imbalanceOf(than));

  const enough = (TUNING.joinMoves * shares.each[newcomer]) / shares.total;
  const others = (yield* renameLeaves(start.root, same.with(newcomer, DEPARTED))) as Branch;
  let best = yield* tryOut(start.root);
  if (best.moved <= enough) return best.placed;
  const faceShares = yield* sharesOnSample(placer, start.root, newcomer);
  const forecast = (root: Branch): Task<number> => filler.forecast({ ...start, root }, 1, faceShares);
  for (let size = 1; size < TUNING.joinGrowth * others.parts.length && best.moved > enough; size *= TUNING.joinGrowth) {
    for (const { tree, moved } of yield* placesBeside(others, newcomer, size, frame.dimensions, forecast)) {
      const worthTrying = Math.max(enough, size > 1 ? best.moved / TUNING.joinGain : best.moved);
      if (best.moved <= enough || moved > worthTrying) break;
      const tried = yield* tryOut(tree);
      if (tried.moved < best.moved && isAsGood(tried.placed.loads, best.placed.loads)) best = tried;
    }
  }
  return best.placed;
}
