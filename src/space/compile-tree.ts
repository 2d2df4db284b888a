import { CurvecutError } from '../core/errors.js';
import { isRecord } from '../core/fields.js';
import { checkLimit, MAX_TREE_DEPTH } from '../core/limits.js';
import type { Dimensions } from '../core/types.js';
import { emptyTree, type Node } from './box-tree.js';
import { AXIS_BITS } from './frame.js';
import type { BoxPlan } from './plan.js';
import { damaged, type Fields, isWhole } from './plan-fields.js';

function checkPlane(name: string, { axis, cell, ordinal }: Fields, dimensions: Dimensions) {
  if (!isWhole(axis, 0, dimensions - 1)) throw damaged(`${name}.axis`, `an axis from 0 to ${dimensions - 1}`, axis);
  if (!Array.isArray(cell) || cell.length !== dimensions) {
    throw damaged(`${name}.cell`, `an array of ${dimensions} whole numbers`, cell);
  }
  const bits = AXIS_BITS[dimensions];
  const bad = cell.findIndex((value) => !isWhole(value, 0, 2 ** bits - 1));
  if (bad >= 0) throw damaged(`${name}.cell[${bad}]`, `a whole number under 2^${bits}`, cell[bad]);
  if (!isWhole(ordinal, 0, Number.MAX_SAFE_INTEGER)) throw damaged(`${name}.ordinal`, 'a whole number', ordinal);
  return { axis, cell: cell as number[], ordinal };
}

/** Reads a plan's `tree`, which must have one leaf for each part. */
export function compileTree(
  name: string,
  nodes: unknown,
  dimensions: Dimensions,
  partCount: number,
): Pick<BoxPlan, 'tree' | 'owners'> {
  const length = 2 * partCount - 1;
  if (!Array.isArray(nodes) || nodes.length !== length) {
    throw damaged(name, `an array of ${length} nodes: a leaf for each part, and a plane between each two`, nodes);
  }
  const tree = emptyTree(partCount);
  const owners = new Int32Array(partCount);
  const hasLeaf = new Uint8Array(partCount);
  let [next, leaves] = [0, 0];

  const readSubtree = (depth: number): Node => {
    if (next === length) throw new CurvecutError('INVALID_PLAN', `${name} ends before every plane has both its sides`);
    checkLimit(`levels in ${name}`, depth, MAX_TREE_DEPTH);
    const nodeName = `${name}[${next}]`;
    const node: unknown = nodes[next++];
    if (!isRecord(node)) throw damaged(nodeName, '{ axis, cell, ordinal } or { owner }', node);
    if (node.axis === undefined) {
      const { owner } = node;
      if (!isWhole(owner, 0, partCount - 1) || hasLeaf[owner]) {
        throw damaged(`${nodeName}.owner`, `the index of a part with no other leaf, from 0 to ${partCount - 1}`, owner);
      }
      hasLeaf[owner] = 1;
      owners[leaves] = owner;
      return ~leaves++;
    }
    const { axis, cell, ordinal } = checkPlane(nodeName, node, dimensions);
    const lower = readSubtree(depth + 1);
    const plane = leaves - 1;
    tree.upper[plane] = readSubtree(depth + 1);
    tree.lower[plane] = lower;
    tree.axes[plane] = axis;
    tree.cells.set(cell, 3 * plane);
    tree.ordinals[plane] = ordinal;
    return plane;
  };
  tree.root = readSubtree(0);
  if (next < length) throw new CurvecutError('INVALID_PLAN', `${name}[${next}] comes after the tree is complete`);
  return { tree, owners };
}
