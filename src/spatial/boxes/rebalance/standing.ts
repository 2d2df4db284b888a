// Places a tree in which every plane stays. Dividing the boxes takes no answer, so one question weighs all the leaves.
import { emptyCuts } from '../../../core/ranges.js';
import { each, mapped, type Task, wait } from '../../../core/task.js';
import { keyOfCell } from '../../../space/box-keys.js';
import { CutFinder } from '../cuts.js';
import type { PlacedTree, PlanePlacer } from '../place.js';
import { type Branch, foldTree } from '../tree.js';

/** The mark after this one is after every key. */
const LAST_KEY = 2n ** 63n - 1n;

/** Whether every plane has a place, and none parts a tie, where only counting shows which items it parts. */
export const isStanding = (root: Branch): Task<boolean> =>
  foldTree(
    root,
    ({ parts }) => parts.length === 1,
    (lower, upper, { plane }) => lower && upper && plane?.ordinal === 0,
  );

export function* placeStanding(placer: PlanePlacer, root: Branch): Task<PlacedTree> {
  const { loaded, frame, loadScale, shares, ties } = placer;
  const axisOf = ({ split }: Branch): number => split?.axis ?? 0;
  const boxed = yield* wait(loaded.openBoxes(frame, loadScale, axisOf(root)));
  for (let level = [root]; level.length < root.parts.length; ) {
    const next: Branch[] = [];
    const pivots = yield* mapped(level, (branch) => {
      const { split } = branch;
      next.push(...(split ? [split.lower, split.upper] : [branch]));
      return split?.plane && { key: keyOfCell(split.plane.cell, split.axis, frame.dimensions), item: 0 };
    });
    level = next;
    yield* wait(boxed.divide(pivots, yield* mapped(level, axisOf)));
  }

  const leaves = { ...emptyCuts(root.parts.length), owners: new Int32Array(root.parts) };
  const loads = new Float64Array(root.parts.length);
  if (boxed.count > 0) {
    const rulers = yield* mapped(root.parts, (_, box) => ({ box, first: LAST_KEY, shift: 0 }));
    const tallies = yield* wait(boxed.tally(rulers, 2));
    yield* each(root.parts, (part, leaf) => {
      const count = tallies[4 * leaf + 2];
      const load = boxed.total > 0n ? tallies[4 * leaf + 3] : count;
      leaves.bounds[leaf + 1] = leaves.bounds[leaf] + Number(count);
      leaves.prefixes[leaf + 1] = leaves.prefixes[leaf] + load;
      loads[part] = Number(load);
    });
  }
  const { weighed } = new CutFinder(boxed, frame.dimensions, shares, ties);
  return { root, boxed, weighed, leaves, loads, partedCells: new Map() };
}
