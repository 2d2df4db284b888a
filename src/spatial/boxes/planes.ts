// Turns cuts among the items into planes in space.
import type { CurveView } from '../../core/backend.js';
import { type Task, wait } from '../../core/task.js';
import { isInGrid, isSameCell, type Plane, planeBefore, planeBetween } from '../../space/planes.js';
import type { Ground, Region } from './descend.js';
import type { Cut, Division } from './place.js';

/** The items of one cell, by their ordinals from `first` up to `end`, that a plane parts from earlier ones. */
export interface PartedTie {
  cell: number[];
  first: number;
  end: number;
}

/** How many of a cell's items lie in regions before this one, if any of them lie in it. */
export function tiedBefore({ tiedPlanes }: Region, cell: number[]): number {
  return tiedPlanes.reduce((most, plane) => (isSameCell(plane.cell, cell) ? Math.max(most, plane.ordinal) : most), 0);
}

/** `metrics.tied`: in each cell, the items after those of the first part. */
export function countTies(ties: PartedTie[]): number {
  const byCell = new Map<string, PartedTie>();
  for (const tie of ties) {
    const { first, end } = byCell.get(tie.cell.join()) ?? tie;
    byCell.set(tie.cell.join(), { ...tie, first: Math.min(first, tie.first), end: Math.max(end, tie.end) });
  }
  return [...byCell.values()].reduce((sum, { first, end }) => sum + end - first, 0);
}

/** An item beside a cut: its cell, and the ordinals there of the cut and of the end of the region's items. */
type Beside = { cell: number[]; ordinal: number; end: number } | undefined;

function planeOf({ box, split, branch }: Division, below: Beside, above: Beside, { shares, frame }: Ground): Plane {
  const { axis } = split;
  const [low, end] = [box.low[axis], box.high[axis] + 1];
  if (!below && !above) {
    const fraction = shares.of(split.lower.parts) / shares.of(branch.parts);
    const layer = low + Math.round((end - low) * fraction);
    return planeBefore(axis, isInGrid(frame.dimensions, layer) ? layer : layer - 1);
  }
  // A side with no items still gets the space up to the box's face.
  const from = below?.cell ?? box.low.with(axis, low - 1);
  const to = above?.cell ?? box.low.with(axis, end);
  const between = planeBetween(axis, from, to);
  const partsCell = isSameCell(from, to) || !isInGrid(frame.dimensions, between.cell[axis]);
  return below && partsCell ? { axis, cell: below.cell, ordinal: below.ordinal } : between;
}

/** @param parted gets an entry for each plane that parts the items of a cell */
export function* placePlanes(
  view: CurveView,
  regions: Division[],
  cuts: Cut[],
  ground: Ground,
  parted: PartedTie[],
): Task<Plane[]> {
  const isSought = ({ kept }: Cut): boolean => !kept || kept.ordinal > 0;
  const holds = ({ from, to }: Region, item: number): boolean => from.curveIndex <= item && item < to.curveIndex;
  const asked = cuts.flatMap((cut, index) =>
    isSought(cut) ? [cut.curveIndex - 1, cut.curveIndex].filter((item) => holds(regions[index], item)) : [],
  );
  const runs = asked.length > 0 ? yield* wait(view.keysAt(Float64Array.from(asked))) : undefined;
  let next = 0;
  return regions.map((region, index) => {
    const cut = cuts[index];
    const [below, above] = [cut.curveIndex - 1, cut.curveIndex].map((item): Beside => {
      if (!runs || !isSought(cut) || !holds(region, item)) return undefined;
      const at = next++;
      const cell = region.keys.cellOf(runs.keys[at]);
      // Regions that share a view's keys can share a run, of which this region has only a stretch.
      const firstOfCell = Math.max(runs.runStarts[at], region.from.curveIndex) - tiedBefore(region, cell);
      const end = Math.min(runs.runEnds[at], region.to.curveIndex) - firstOfCell;
      return { cell, ordinal: cut.curveIndex - firstOfCell, end };
    });
    if (below && above && isSameCell(below.cell, above.cell)) {
      parted.push({ cell: below.cell, first: below.ordinal, end: below.end });
    }
    return cut.kept ?? planeOf(region, below, above, ground);
  });
}
