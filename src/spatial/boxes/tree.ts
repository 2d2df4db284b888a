// A tree of boxes while it is being made or changed. Trees are never altered, so they can share branches.

import { curveOrderOf } from '../../core/parts.js';
import { isPauseDue, runSync, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { type BoxTree, emptyTree, type Node } from '../../space/box-tree.js';
import { type Plane, planeAt } from '../../space/planes.js';

/** A branch with one part is a leaf. One with more and no `split` is still to be divided. */
export interface Branch {
  /** From the lowest side to the highest. */
  parts: number[];
  split?: BoxSplit;
  /** In an undivided branch: a tree of its first parts, which is to stay as it is. */
  kept?: Branch;
  /** In an undivided branch below another: how many levels of planes are left for it. */
  levels?: number;
}

export interface BoxSplit {
  axis: number;
  /** Undefined until the plane has been placed. */
  plane?: Plane;
  lower: Branch;
  upper: Branch;
}

export function join(axis: number, plane: Plane | undefined, lower: Branch, upper: Branch): Branch {
  return { parts: lower.parts.concat(upper.parts), split: { axis, plane, lower, upper } };
}

/** The branch itself if its sides are the same, so that trees which differ little take little more room than one. */
export const withSides = (branch: Branch, split: BoxSplit, lower: Branch, upper: Branch): Branch =>
  lower === split.lower && upper === split.upper ? branch : join(split.axis, split.plane, lower, upper);

/** The branch's parts with nothing decided but their order, which keeps each group together. */
export function undivided({ parts }: Branch, all: readonly PlanPart[]): Branch {
  return { parts: [...runSync(curveOrderOf(parts.map((part) => all[part])))].map((at) => parts[at]) };
}

export function isDivided({ parts, split }: Branch): boolean {
  return split ? isDivided(split.lower) && isDivided(split.upper) : parts.length === 1;
}

/** The most planes above a leaf. An undivided branch counts as divided evenly. */
export const depthOf = (root: Branch): Task<number> =>
  foldTree(
    root,
    ({ parts }) => leastDepth(parts.length),
    (lower, upper) => 1 + Math.max(lower, upper),
  );

export const leastDepth = (leaves: number): number => 32 - Math.clz32(leaves - 1);

/** Work on a branch with fewer parts is too short to need a pause. */
export const PARTS_BETWEEN_PAUSES = 2048;

/** A value for a tree, with pauses: from those of its branches that have no plane, by way of each plane's two sides. */
export function* foldTree<T>(
  root: Branch,
  ofLeaf: (branch: Branch) => T,
  ofPlane: (lower: T, upper: T, split: BoxSplit, branch: Branch) => T,
): Task<T> {
  const fold = (branch: Branch): T => {
    const { split } = branch;
    return split ? ofPlane(fold(split.lower), fold(split.upper), split, branch) : ofLeaf(branch);
  };
  const { split, parts } = root;
  if (!split || parts.length <= PARTS_BETWEEN_PAUSES) return fold(root);
  const [lower, upper] = [yield* foldTree(split.lower, ofLeaf, ofPlane), yield* foldTree(split.upper, ofLeaf, ofPlane)];
  yield;
  return ofPlane(lower, upper, split, root);
}

export function* fromBoxTree(tree: BoxTree, owners: Int32Array, node = tree.root): Task<Branch> {
  if (node < 0) return { parts: [owners[~node]] };
  if (isPauseDue(node)) yield;
  const plane = planeAt(tree, node);
  const lower = yield* fromBoxTree(tree, owners, tree.lower[node]);
  return join(plane.axis, plane, lower, yield* fromBoxTree(tree, owners, tree.upper[node]));
}

/** @param root with every plane placed */
export function* toBoxTree(root: Branch): Task<BoxTree> {
  const tree = emptyTree(root.parts.length);
  let leaves = 0;
  tree.root = yield* foldTree<Node>(
    root,
    () => ~leaves++,
    (lower, upper, split) => {
      const index = leaves - split.upper.parts.length - 1;
      const { axis, cell, ordinal } = split.plane as Plane;
      tree.axes[index] = axis;
      tree.cells.set(cell, 3 * index);
      tree.ordinals[index] = ordinal;
      tree.lower[index] = lower;
      tree.upper[index] = upper;
      return index;
    },
  );
  return tree;
}
