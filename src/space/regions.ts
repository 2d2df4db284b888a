// The one traversal of a plan: boxes of cells from the whole grid down, each with the parts that own its cells.

import type { Frame } from '../core/types.js';
import { wordsOf } from '../core/words.js';
import { type CellBox, isEmptyBox, type Node, wholeGrid } from './box-tree.js';
import { CurveCursor } from './cursor.js';
import type { BoxPlan, CompiledPlan, CurvePlan } from './plan.js';
import { planeAt, sidesOfPlane } from './planes.js';

/** A plan made from positions. */
export type SpatialPlan = CompiledPlan & { frame: Frame };

/**
 * Gets a box whose cells belong to `plan.owners[first]` to `plan.owners[last]`, and returns whether to look inside it.
 * It must not keep or change the box. `isLeaf` means that there is nothing inside: the box has one range or part, or it
 * is one cell that several ranges share.
 */
export type VisitRegion = (box: CellBox, first: number, last: number, isLeaf: boolean) => boolean;

function walkCurve({ frame, keys, ordinals }: CurvePlan & { frame: Frame }, visit: VisitRegion): void {
  const cursor = new CurveCursor(frame.dimensions);
  const words = wordsOf(keys);
  const box: CellBox = { low: [0, 0, 0], high: [0, 0, 0] };

  /** Under 0, 0 or over 0 as a range starts before, at or after the first item that the cursor's cube could hold. */
  const compareStart = (range: number): number =>
    words[2 * range + 1] - cursor.highWord || words[2 * range] - cursor.lowWord || ordinals[range];

  const rangeAtCursor = (low: number, high: number): number => {
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (compareStart(middle) <= 0) low = middle;
      else high = middle - 1;
    }
    return low;
  };

  const enter = (first: number, last: number): void => {
    const { side, cube } = cursor;
    for (let axis = 0; axis < frame.dimensions; axis++) {
      box.low[axis] = cube[axis] * side;
      box.high[axis] = box.low[axis] + side - 1;
    }
    const isLeaf = first === last || side === 1;
    if (!visit(box, first, last, isLeaf) || isLeaf) return;
    // Backwards, since where a child's ranges begin tells where those of the child before it end.
    for (let digit = cursor.childCount - 1, childLast = last; digit >= 0; digit--) {
      cursor.down(digit);
      const childFirst = rangeAtCursor(first, childLast);
      enter(childFirst, childLast);
      childLast = compareStart(childFirst) === 0 ? childFirst - 1 : childFirst;
      cursor.up();
    }
  };
  enter(0, keys.length - 1);
}

function walkBoxes({ frame, tree, owners }: BoxPlan, visit: VisitRegion): void {
  const enter = (node: Node, box: CellBox, first: number, last: number): void => {
    if (isEmptyBox(box) || !visit(box, first, last, node < 0) || node < 0) return;
    const [lower, upper] = sidesOfPlane(planeAt(tree, node), box);
    enter(tree.lower[node], lower, first, node);
    enter(tree.upper[node], upper, node + 1, last);
  };
  enter(tree.root, wholeGrid(frame.dimensions), 0, owners.length - 1);
}

/** On the curve the boxes are cubes, and do not overlap. In a tree, both sides of a plane may have its layer of cells. */
export function walkRegions(plan: SpatialPlan, visit: VisitRegion): void {
  if (plan.tree) walkBoxes(plan, visit);
  else walkCurve(plan, visit);
}
