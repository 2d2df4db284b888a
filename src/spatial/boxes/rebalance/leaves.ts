// Which part has which leaf of a tree: after parts have joined or left, and after branches were cut afresh.

import { MAX_TREE_DEPTH } from '../../../core/limits.js';
import { groupsOf } from '../../../core/parts.js';
import { columnOf, each, isPauseDue, mapped, sorted, type Task } from '../../../core/task.js';
import type { PlanPart } from '../../../core/types.js';
import type { Overlap } from '../../../partition/assignment.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { leafOf } from '../../../space/box-tree.js';
import type { CheckedRebalanceOptions } from '../../rebalancing/options.js';
import { swapAlike } from '../../rebalancing/swap.js';
import type { PlacedTree, PlanePlacer } from '../place.js';
import { type Branch, depthOf, foldTree, toBoxTree, withSides } from '../tree.js';
import * as TUNING from '../tuning.js';

/** Newcomers add at most 22 levels beside a leaf, and 43 beside a group. Every tree has a leaf within 21 of its root. */
const DEEPEST_SIBLING = MAX_TREE_DEPTH - 22 - 43;

/** The tree with each leaf's part replaced. A departed part's box falls to the other side of its plane. */
export const renameLeaves = (root: Branch, successors: Int32Array): Task<Branch | undefined> =>
  foldTree<Branch | undefined>(
    root,
    (leaf) => {
      const part = successors[leaf.parts[0]];
      return part === leaf.parts[0] ? leaf : part === DEPARTED ? undefined : { parts: [part] };
    },
    (lower, upper, split, branch) => (lower && upper ? withSides(branch, split, lower, upper) : (lower ?? upper)),
  );

/** The same boxes, with each given to its part's successor. */
export function* withOwners(placed: PlacedTree, successors: Int32Array): Task<PlacedTree> {
  const leaves = { ...placed.leaves, owners: placed.leaves.owners.map((part) => successors[part]) };
  const loads = new Float64Array(successors.length);
  for (let part = 0; part < loads.length; part++) loads[successors[part]] = placed.loads[part];
  return { ...placed, root: (yield* renameLeaves(placed.root, successors)) as Branch, leaves, loads };
}

/** The part whose box holds each sampled item. */
export function* ownersOfSample(placer: PlanePlacer, root: Branch): Task<Int32Array> {
  const { cells } = yield* placer.sample();
  const tree = yield* toBoxTree(root);
  return yield* columnOf(cells.length / 3, (item) => root.parts[leafOf(tree, cells, 3 * item)]);
}

/** Gives each box of `after` to the part that holds most of it in `before`, as far as the sample shows. */
export function* keepMostOwners(placer: PlanePlacer, before: PlacedTree, after: PlacedTree): Task<PlacedTree> {
  const { loads } = yield* placer.sample();
  const [holders, slots] = [yield* ownersOfSample(placer, before.root), yield* ownersOfSample(placer, after.root)];
  const overlaps = new Map<number, Overlap>();
  yield* each(slots, (slot, item) => {
    const part = holders[item];
    const pair = slot * placer.parts.length + part;
    const overlap = overlaps.get(pair) ?? { slot, part, load: 0 };
    overlap.load += loads?.[item] ?? 1;
    overlaps.set(pair, overlap);
  });
  return yield* withOwners(after, yield* swapAlike([...overlaps.values()], placer.parts));
}

/** For each new part, 1 if it was there before. */
export function stayersOf(successors: Int32Array, partCount: number): Uint8Array {
  const stays = new Uint8Array(partCount);
  for (const part of successors) if (part !== DEPARTED) stays[part] = 1;
  return stays;
}

/** A branch beside which newcomers can be put. */
interface Sibling {
  branch: Branch;
  /** The axis and side of each plane above it, as 2 * axis + side, the nearest first. */
  path: number[];
}

/**
 * The previous tree with the new parts as its leaves, and no deeper than a plan allows. The planes beside newcomers are
 * still to be chosen. Undefined if no box is kept.
 */
export function* changeLeaves(
  previous: PlacedTree,
  { plan, parts, successors }: CheckedRebalanceOptions,
): Task<Branch | undefined> {
  // 1. Give the boxes of departed parts to newcomers of the same group, and remove the others.
  const heirs = successors.slice();
  const stays = stayersOf(heirs, parts.length);
  const waiting = new Map<string | undefined, number[]>();
  for (let part = parts.length - 1; part >= 0; part--) if (!stays[part]) addTo(waiting, parts[part].group, part);
  yield* each(plan.parts, ({ group }, part) => {
    if (heirs[part] === DEPARTED) heirs[part] = waiting.get(group)?.pop() ?? DEPARTED;
  });
  const newcomers = [...waiting.values()].flat().sort((a, b) => a - b);
  const root = yield* renameLeaves(previous.root, heirs);
  if (!root || newcomers.length === 0) return root;

  // 2. Deal the other newcomers out: to the shallowest siblings first, which keeps the tree low, and then the busiest.
  const levels = new Float64Array(parts.length);
  yield* each(heirs, (heir, part) => {
    if (heir !== DEPARTED) levels[heir] = previous.loads[part] / plan.parts[part].share;
  });
  function* deal(siblings: Sibling[], arrivals: number[][], dealt: Map<Branch, number[]>): Task<void> {
    const rated = yield* mapped(siblings, (sibling) => ({ ...sibling, level: meanLevel(sibling, levels) }));
    const inTurn = yield* sorted(rated, (a, b) => a.path.length - b.path.length || b.level - a.level);
    yield* each(arrivals, (arrival, turn) => {
      for (const part of arrival) addTo(dealt, inTurn[turn % inTurn.length].branch, part);
    });
  }
  // A newcomer goes beside one of its group's parts, and a new group beside a whole group.
  const { wholeGroups, leavesOf } = yield* findSiblings(root, parts);
  const [besideLeaf, besideGroup] = [new Map<Branch, number[]>(), new Map<Branch, number[]>()];
  const newGroups: number[][] = [];
  for (const indices of yield* groupsOf(newcomers.map((part) => parts[part]))) {
    const members = indices.map((index) => newcomers[index]);
    const [leaves, oneByOne] = [leavesOf.get(parts[members[0]].group), members.map((part) => [part])];
    if (leaves) yield* deal(leaves, oneByOne, besideLeaf);
    else newGroups.push(members);
  }
  if (newGroups.length > 0) yield* deal(wholeGroups, newGroups, besideGroup);

  // 3. Make each sibling and its newcomers an undivided branch, in which the sibling is kept as it is.
  const beside = (kept: Branch, arrivals: number[] | undefined): Branch =>
    arrivals ? { parts: kept.parts.concat(arrivals), kept } : kept;
  return yield* foldTree(
    root,
    (leaf) => beside(beside(leaf, besideLeaf.get(leaf)), besideGroup.get(leaf)),
    (lower, upper, split, branch) => beside(withSides(branch, split, lower, upper), besideGroup.get(branch)),
  );
}

function addTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

/** Of the branches that are shallow enough: the largest that lie within one group, and each group's leaves. */
function* findSiblings(root: Branch, parts: PlanPart[]) {
  const wholeGroups: Sibling[] = [];
  const leavesOf = new Map<string | undefined, Sibling[]>();
  let steps = 0;
  function* visit(branch: Branch, path: number[], isInWhole: boolean): Task<void> {
    if (isPauseDue(steps++)) yield;
    const { split } = branch;
    const { group } = parts[branch.parts[0]];
    const isOneGroup = !split || (group !== undefined && branch.parts.every((part) => parts[part].group === group));
    const isWhole = isInWhole || (isOneGroup && path.length + (yield* depthOf(branch)) <= DEEPEST_SIBLING);
    if (isWhole && !isInWhole) wholeGroups.push({ branch, path });
    if (split) {
      yield* visit(split.lower, [2 * split.axis, ...path], isWhole);
      yield* visit(split.upper, [2 * split.axis + 1, ...path], isWhole);
    } else if (isWhole && group !== undefined) addTo(leavesOf, group, { branch, path });
  }
  yield* visit(root, [], false);
  return { wholeGroups, leavesOf };
}

/**
 * Load comes to a newcomer across the planes above its sibling, and most of it across the nearest. What crosses a plane
 * that the sibling touches need not be passed on by the boxes in between, so it counts as busier for each of those.
 */
function meanLevel({ branch: { parts }, path }: Sibling, levels: Float64Array): number {
  const firstUntouched = path.findIndex((face, at) => path.indexOf(face) < at);
  const mean = parts.reduce((sum, part) => sum + levels[part], 0) / parts.length;
  return mean * (1 + TUNING.touchedPlane * (firstUntouched < 0 ? path.length : firstUntouched));
}
