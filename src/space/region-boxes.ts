// Parts' regions as short lists of boxes of cells.
import type { CellBox } from './box-tree.js';
import { type SpatialPlan, walkRegions } from './regions.js';

/** Widens `box` by `other` and returns true, if together they are a box. */
function absorb(box: CellBox, other: CellBox): boolean {
  let across = -1;
  for (let axis = 0; axis < 3; axis++) {
    if (box.low[axis] === other.low[axis] && box.high[axis] === other.high[axis]) continue;
    if (across >= 0 || box.low[axis] > other.high[axis] + 1 || other.low[axis] > box.high[axis] + 1) return false;
    across = axis;
  }
  if (across >= 0) {
    box.low[across] = Math.min(box.low[across], other.low[across]);
    box.high[across] = Math.max(box.high[across], other.high[across]);
  }
  return true;
}

/** Cubes that follow one another on the curve share a face, so most of them join the box before. */
function append(boxes: CellBox[], { low, high }: CellBox): void {
  let box = { low: low.slice(), high: high.slice() };
  while (boxes.length > 0 && absorb(boxes[boxes.length - 1], box)) box = boxes.pop() as CellBox;
  boxes.push(box);
}

/** Exactly the cells of one part. */
export function boxesOfPart(plan: SpatialPlan, part: number): CellBox[] {
  const regions: number[] = [];
  for (let at = plan.owners.indexOf(part); at >= 0; at = plan.owners.indexOf(part, at + 1)) regions.push(at);
  const boxes: CellBox[] = [];
  walkRegions(plan, (box, first, last, isLeaf) => {
    const hasPart = regions.some((region) => region >= first && region <= last);
    if (hasPart && isLeaf) append(boxes, box);
    return hasPart;
  });
  return boxes;
}

/**
 * For each part, boxes that cover its region.
 * @param leastSide in cells; a box this small that two parts share goes to both, and is not looked into
 */
export function coverRegions(plan: SpatialPlan, leastSide: number): CellBox[][] {
  const boxes = plan.parts.map((): CellBox[] => []);
  walkRegions(plan, (box, first, last, isLeaf) => {
    const isSmall = !plan.tree && last - first === 1 && box.high[0] - box.low[0] < leastSide;
    if (!isLeaf && !isSmall) return true;
    for (let region = first; region <= last; region++) append(boxes[plan.owners[region]], box);
    return false;
  });
  return boxes;
}
