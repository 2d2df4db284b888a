// The tree of a `boxes` plan. Each plane parts its box in two, and each leaf is one part's box.
//
// Leaves are numbered from the lowest side to the highest, and plane i stands between leaves i and i + 1. So a subtree
// is a stretch of leaves, and its planes are those between them.
import { isPauseDue, type Task } from '../core/task.js';
import type { Dimensions, PlanNode } from '../core/types.js';
import { AXIS_BITS } from './frame.js';

/** A plane's index, or the complement (~) of a leaf's. */
export type Node = number;

/**
 * An item goes to a plane's upper side if its cell is at or after the plane's, compared on the plane's axis and then on
 * the others in rising order. Of the items in just the plane's cell, the first `ordinal` stay on the lower side.
 */
export interface BoxTree {
  root: Node;
  // By plane.
  lower: Int32Array;
  upper: Int32Array;
  axes: Uint8Array;
  /** Three numbers a plane; in 2D the third is 0. */
  cells: Uint32Array;
  ordinals: Float64Array;
}

/** A closed box of cells, with three numbers a corner; in 2D the third is 0. It is empty if `high` is under `low`. */
export interface CellBox {
  low: number[];
  high: number[];
}

/** For each axis, the order in which a plane across it compares the axes. */
export const AXIS_ORDER = [
  [0, 1, 2],
  [1, 0, 2],
  [2, 0, 1],
] as const;

export function emptyTree(leafCount: number): BoxTree {
  const planes = leafCount - 1;
  return {
    root: ~0,
    lower: new Int32Array(planes),
    upper: new Int32Array(planes),
    axes: new Uint8Array(planes),
    cells: new Uint32Array(3 * planes),
    ordinals: new Float64Array(planes),
  };
}

export function wholeGrid(dimensions: Dimensions): CellBox {
  const last = 2 ** AXIS_BITS[dimensions] - 1;
  return { low: [0, 0, 0], high: [last, last, dimensions === 3 ? last : 0] };
}

export const isEmptyBox = ({ low, high }: CellBox): boolean => high[0] < low[0] || high[1] < low[1] || high[2] < low[2];

/** The leaf of the first item in a cell, which is the three numbers from `at`. */
export function leafOf(tree: BoxTree, cells: ArrayLike<number>, at = 0): number {
  let node = tree.root;
  while (node >= 0) {
    const axis = tree.axes[node];
    let ahead = cells[at + axis] - tree.cells[3 * node + axis];
    for (let next = 0; next < 3 && ahead === 0; next++) ahead = cells[at + next] - tree.cells[3 * node + next];
    node = ahead > 0 || (ahead === 0 && tree.ordinals[node] === 0) ? tree.upper[node] : tree.lower[node];
  }
  return ~node;
}

/** The tree as a plan stores it: each plane, then all of its lower side, then all of its upper side. */
export function* toPlanNodes(tree: BoxTree, owners: Int32Array, dimensions: Dimensions): Task<PlanNode[]> {
  const nodes: PlanNode[] = [];
  for (const stack = [tree.root]; stack.length > 0; ) {
    if (isPauseDue(nodes.length)) yield;
    const node = stack.pop() as Node;
    if (node < 0) {
      nodes.push({ owner: owners[~node] });
      continue;
    }
    // A `push` would leave room for 16 more numbers in each.
    const cell = [tree.cells[3 * node], tree.cells[3 * node + 1], tree.cells[3 * node + 2]].slice(0, dimensions);
    nodes.push({ axis: tree.axes[node], cell, ordinal: tree.ordinals[node] });
    stack.push(tree.upper[node], tree.lower[node]);
  }
  return nodes;
}
