// Which branches to divide afresh. Each function gives the tree with those branches undivided.
import type { Task } from '../../../core/task.js';
import type { PlanPart } from '../../../core/types.js';
import type { CellBox } from '../../../space/box-tree.js';
import { type Plane, sidesOfPlane } from '../../../space/planes.js';
import { chooseSplit, LEAST_SAMPLED } from '../choose.js';
import { type BoxSample, type SampledItems, withSample } from '../sample.js';
import type { BranchShares } from '../shares.js';
import { type BoxSplit, type Branch, foldTree, leastDepth, undivided, withSides } from '../tree.js';
import * as TUNING from '../tuning.js';

/** Work on a branch with fewer parts is too short to hold up an abort. */
const PARTS_BETWEEN_PAUSES = 64;

/** Undivides the highest branches that pass a test. */
function* undivideWhere(branch: Branch, all: readonly PlanPart[], isDue: (split: BoxSplit) => boolean): Task<Branch> {
  const { split, parts } = branch;
  if (!split) return branch;
  if (parts.length > PARTS_BETWEEN_PAUSES) yield;
  if (isDue(split)) return undivided(branch, all);
  return withSides(
    branch,
    split,
    yield* undivideWhere(split.lower, all, isDue),
    yield* undivideWhere(split.upper, all, isDue),
  );
}

/** Those whose plane parts a group before it has parted that group from the others. */
export function* undivideScattered(root: Branch, parts: readonly PlanPart[]): Task<Branch> {
  if (parts.every(({ group }) => group === undefined)) return root;
  return yield* undivideWhere(root, parts, ({ lower, upper }) => {
    const [below, above] = [lower, upper].map((side) => new Set(side.parts.map((part) => parts[part].group)));
    const isParted = [...below].some((group) => group !== undefined && above.has(group));
    return isParted && below.size + above.size > 2;
  });
}

/** For each part that passes a test, the smallest branch around it with at least `size` parts. */
export function undivideAround(
  root: Branch,
  parts: readonly PlanPart[],
  size: number,
  isOver: (part: number) => boolean,
) {
  return undivideWhere(root, parts, ({ lower, upper }) =>
    [lower, upper].some((side) => side.parts.length < size && side.parts.some(isOver)),
  );
}

/** A branch with the most planes above a leaf of it. */
interface Deep {
  branch: Branch;
  depth: number;
}

const evenlyDeep = (branch: Branch): Deep => ({ branch, depth: leastDepth(branch.parts.length) });

const aboveSides = (lower: Deep, upper: Deep, split: BoxSplit, branch: Branch): Deep => ({
  branch: withSides(branch, split, lower.branch, upper.branch),
  depth: 1 + Math.max(lower.depth, upper.depth),
});

const isTooDeep = ({ branch, depth }: Deep, shares: BranchShares): boolean =>
  depth > shares.levelsFor(branch.parts) + TUNING.wornLevels;

/** The smallest that have grown too deep. */
export function* undivideDeep(root: Branch, shares: BranchShares): Task<Branch> {
  const { branch } = yield* foldTree(root, evenlyDeep, (lower, upper, split, whole): Deep => {
    const kept = aboveSides(lower, upper, split, whole);
    return isTooDeep(kept, shares) ? evenlyDeep(undivided(whole, shares.parts)) : kept;
  });
  return branch;
}

/** The edges that dividing a branch afresh would cut, tried out on the sample, which is used up. */
function* edgesAfresh(branch: Branch, box: CellBox, sample: BoxSample, shares: BranchShares): Task<number> {
  if (branch.parts.length === 1) return 0;
  if (branch.parts.length > PARTS_BETWEEN_PAUSES) yield;
  const { split, plane, edges } = chooseSplit(branch, box, sample, shares);
  const [boxes, samples] = [sidesOfPlane(plane, box), sample.part(plane)];
  const lower = yield* edgesAfresh(split.lower, boxes[0], samples[0], shares);
  return edges + lower + (yield* edgesAfresh(split.upper, boxes[1], samples[1], shares));
}

/** The edges that a branch's own plane cuts, and a forecast of all that a fresh branch would. */
function measureSplit(parts: number[], split: BoxSplit, sample: BoxSample, shares: BranchShares) {
  if (sample.count < LEAST_SAMPLED) return { own: 0, forecast: 0 };
  const trial = { units: split.lower.parts.length, fraction: shares.fractionBelow(split) };
  return sample.measure(split.plane as Plane, trial, parts.length);
}

/**
 * Those that have grown too deep, or so thin that they cut clearly more edges than fresh ones would. Small branches are
 * judged first, since they move least, and mending them may be enough for the larger ones around them.
 */
export function* undivideWorn(
  root: Branch,
  rootBox: CellBox,
  sampled: SampledItems,
  shares: BranchShares,
): Task<Branch> {
  function* judge(branch: Branch, box: CellBox, sample: BoxSample): Task<Deep & { edges: number }> {
    const { split, parts } = branch;
    if (!split) return { ...evenlyDeep(branch), edges: 0 };
    if (parts.length > PARTS_BETWEEN_PAUSES) yield;
    const plane = split.plane as Plane;
    const { own, forecast } = measureSplit(parts, split, sample, shares);
    const [boxes, samples] = [sidesOfPlane(plane, box), sample.part(plane)];
    const lower = yield* judge(split.lower, boxes[0], samples[0]);
    const upper = yield* judge(split.upper, boxes[1], samples[1]);
    const kept = aboveSides(lower, upper, split, branch);
    const edges = own + lower.edges + upper.edges;

    const isWorse = (than: number): boolean => edges > TUNING.wornEdges * than + TUNING.noise * Math.sqrt(than);
    const isDeep = isTooDeep(kept, shares);
    // The forecast is cheap but rough, so it only says when a trial is worth its time.
    if (!isDeep && !isWorse(TUNING.forecastDoubt * forecast)) return { ...kept, edges };
    const fresh = undivided(branch, shares.parts);
    const freshEdges = yield* edgesAfresh(fresh, box, sample.sort(), shares);
    return isDeep || isWorse(freshEdges) ? { ...evenlyDeep(fresh), edges: freshEdges } : { ...kept, edges };
  }
  return (yield* withSample(sampled, (sample) => judge(root, rootBox, sample))).branch;
}
