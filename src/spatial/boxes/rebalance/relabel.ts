// Gives each box of a fresh division to the part that holds most of it already, as far as the sample shows.
import { isPauseDue, type Task } from '../../../core/task.js';
import type { PlanPart } from '../../../core/types.js';
import { leafOf } from '../../../space/box-tree.js';
import { swapAlike } from '../../rebalancing/swap.js';
import type { BoxSample } from '../sample.js';
import { type Branch, toBoxTree } from '../tree.js';

function* ownersOfSample(root: Branch, { items: { cells } }: BoxSample): Task<Int32Array> {
  const tree = toBoxTree(root);
  const owners = new Int32Array(cells.length / 3);
  for (let item = 0; item < owners.length; item++) {
    if (isPauseDue(item)) yield;
    owners[item] = root.parts[leafOf(tree, cells.subarray(3 * item, 3 * item + 3))];
  }
  return owners;
}

/** For each part of `after`, the part that is to have its box. */
export function* matchBoxes(
  before: Branch,
  after: Branch,
  sample: BoxSample,
  parts: readonly PlanPart[],
): Task<Int32Array> {
  const [holders, boxes] = [yield* ownersOfSample(before, sample), yield* ownersOfSample(after, sample)];
  const overlaps = new Map<number, number>();
  boxes.forEach((box, item) => {
    const pair = box * parts.length + holders[item];
    overlaps.set(pair, (overlaps.get(pair) ?? 0) + (sample.items.loads?.[item] ?? 1));
  });
  yield;
  return yield* swapAlike(
    Array.from(overlaps, ([pair, load]) => ({
      slot: Math.floor(pair / parts.length),
      part: pair % parts.length,
      load,
    })),
    parts,
  );
}
