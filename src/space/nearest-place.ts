// The nearest place in a part's region, for a point that is just outside it.
import { each, indicesWhere, type Task } from '../core/task.js';
import { type Axis, axesOf, holdsPlaces } from './axis.js';
import type { CellBox } from './box-tree.js';
import { pointCellFinder } from './cells.js';
import { cellOwnerFinder } from './owner-finder.js';
import { planeAt } from './planes.js';
import { coverRegions, type SpatialPlan, walkRegions } from './regions.js';

/**
 * A place is chosen a little inside the region, and the less so the further the point is outside it. So places keep the
 * order of their points across a border, and a border that moves gives up the furthest points first. This share of the
 * margin is the most, which leaves every place within the margin of its point.
 */
const INSET = 1 / 16;
/** The least, in cells. Both sides of a plane may have its layer of cells. */
const LEAST_INSET = 1.5;

/** The cells whose items the plan divides by their input order. */
function* splitCells(plan: SpatialPlan): Task<Set<string>> {
  const cells = new Set<string>();
  const { ordinals } = plan.tree ?? plan;
  for (const cut of yield* indicesWhere(ordinals.length, (at) => ordinals[at] > 0)) {
    yield;
    if (plan.tree) cells.add(planeAt(plan.tree, cut).cell.join());
    else {
      walkRegions(plan, ({ low }, first, last, isLeaf) => {
        const holdsCut = first < cut && cut <= last;
        if (isLeaf && holdsCut) cells.add(low.join());
        return holdsCut;
      });
    }
  }
  return cells;
}

export class NearestPlaces {
  private readonly axes: Axis[];
  /** By part. Its boxes are found when first needed, since those of very many parts would take seconds at once. */
  private readonly regions: number[][] = [];
  private readonly boxes = new Map<number, CellBox[]>();
  private readonly findCell: ReturnType<typeof pointCellFinder>;
  private readonly ownerOf: (cell: Int32Array) => number;
  /** The margin in cells. */
  private readonly reach: number;
  private readonly cell = new Int32Array(3);
  private readonly offsets = new Float64Array(3);
  private readonly tried = new Float64Array(3);

  /** @param keepsTies all the items in a cell have one owner, and all the points in one must get the same answer */
  static *of(plan: SpatialPlan, margin: number, keepsTies: boolean): Task<NearestPlaces> {
    const places = new NearestPlaces(plan, margin, keepsTies, keepsTies ? new Set() : yield* splitCells(plan));
    yield* each(plan.parts, () => places.regions.push([]));
    yield* each(plan.owners, (part, region) => places.regions[part].push(region));
    return places;
  }

  private constructor(
    private readonly plan: SpatialPlan,
    margin: number,
    private readonly keepsTies: boolean,
    private readonly split: Set<string>,
  ) {
    const axes = axesOf(plan.frame);
    this.axes = axes;
    this.findCell = pointCellFinder(plan.frame);
    this.ownerOf = cellOwnerFinder(plan, plan.frame.dimensions);
    this.reach = Math.min(axes[0].inCells(margin), Number.MAX_VALUE);
  }

  /**
   * Whether the part's region is less than the margin from a point. If so, `place` is left as a place in the region.
   * It is also false in a cell that the part shares by input order, where the point is as much at home as it can be.
   * @param point is replaced with its image in the periodic box
   */
  find(part: number, point: Float64Array, place: Float64Array): boolean {
    const { axes, cell, offsets, tried, reach } = this;
    const isSplit = this.isInSplitCell(point);
    for (let axis = 0; axis < axes.length; axis++) {
      offsets[axis] = this.keepsTies ? axes[axis].faceOf(cell[axis]) + 0.5 : axes[axis].offsetOf(point[axis]);
    }
    let [nearest, isFound] = [reach * reach, false];
    for (const box of this.boxesOf(part)) {
      let squared = 0;
      for (let axis = 0; axis < axes.length && squared < nearest; axis++) {
        const gap = axes[axis].gap(offsets[axis], offsets[axis], box.low[axis], box.high[axis]);
        squared += gap * gap;
      }
      if (!(squared < nearest)) continue;
      if (isSplit && squared === 0) return false;
      const inset = INSET * (1 - Math.sqrt(squared) / reach);
      for (let axis = 0; axis < axes.length; axis++) tried[axis] = this.intoBox(box, axis, point[axis], inset);
      if (this.isInSplitCell(tried) || this.ownerOf(cell) !== part) continue;
      for (let axis = 0; axis < axes.length; axis++) place[axis] = tried[axis];
      [nearest, isFound] = [squared, true];
    }
    return isFound;
  }

  private boxesOf(part: number): CellBox[] {
    const boxes =
      this.boxes.get(part) ??
      this.regions[part]
        .flatMap((region) => coverRegions(this.plan, region, region + 1, 0)[0])
        .filter(({ low, high }) => holdsPlaces(this.axes, low, high));
    this.boxes.set(part, boxes);
    return boxes;
  }

  /** It leaves the point's cell in `cell`. */
  private isInSplitCell(point: Float64Array): boolean {
    const { axes, cell, split } = this;
    for (let axis = 0; axis < axes.length; axis++) cell[axis] = this.findCell(axis, point);
    return split.size > 0 && split.has(cell.join());
  }

  /** One coordinate of the place, by way of the nearer face. */
  private intoBox({ low, high }: CellBox, axis: number, coordinate: number, insetShare: number): number {
    const [along, offset] = [this.axes[axis], this.offsets[axis]];
    const [start, end] = [along.startOf(low[axis]), along.endOf(high[axis])];
    const inset = Math.min(LEAST_INSET + insetShare * Math.min(this.reach, end - start), (end - start) / 2);
    if (offset >= start + inset && offset < end - inset) return coordinate;
    const gapTo = (face: number): number => along.gap(offset, offset, face, face);
    const isStart = along.period ? gapTo(low[axis]) <= gapTo(high[axis]) : offset < start + inset;
    const chosen = Math.floor(isStart ? start + inset : end - inset);
    return Math.max(along.coordinateAt(chosen), along.period?.min ?? -Infinity);
  }
}
