// The `boxes` strategy: a tree of axis-aligned planes in which every part is one box. It is recursive coordinate
// bisection (Berger and Bokhari, IEEE Trans. Comput. 36, 1987), with each axis and split chosen to cut few edges.

import type { HostOrDevice, WithColumns } from '../../core/columns.js';
import { assert } from '../../core/errors.js';
import { MAX_TREE_DEPTH } from '../../core/limits.js';
import { curveOrderOf } from '../../core/parts.js';
import { tallyRanges } from '../../core/ranges.js';
import { type Task, wait } from '../../core/task.js';
import type { Partition, Plan, Planes, PlanPart, Ties } from '../../core/types.js';
import type { CheckedItems, LoadedItems, Space } from '../../core/view.js';
import { measureParts } from '../../partition/metrics.js';
import { toPlanNodes } from '../../space/box-tree.js';
import { PLAN_VERSION } from '../../space/plan.js';
import { checkPlanes, inBox } from '../../space/plane-rules.js';
import { findBulk } from '../view/arrange.js';
import { type PlacedTree, PlanePlacer } from './place.js';
import { depthOf, toBoxTree } from './tree.js';
import * as TUNING from './tuning.js';

type BoxPartition = WithColumns<Partition> & { plan: Plan };

export function* balanceBoxes(
  loaded: LoadedItems,
  items: CheckedItems,
  { parts, ties, planes, order }: { parts: PlanPart[]; ties: Ties; planes?: Planes; order: boolean },
): Task<BoxPartition> {
  const space = items as Space;
  const rules = checkPlanes(planes, space.dimensions, space.sphere);
  const { frame, box } = yield* findBulk(loaded, space);
  const placer = new PlanePlacer(loaded, items, frame, parts, ties, rules && inBox(rules, box));
  return yield* partitionBy(placer, yield* cutAfresh(placer), order);
}

export function* cutAfresh(placer: PlanePlacer): Task<PlacedTree> {
  const { stops, shares } = placer;
  const parts = [...(yield* curveOrderOf(placer.parts))];
  const placed = yield* placer.place({ parts });
  const imbalanceOf = ({ loads, weighed }: PlacedTree): number =>
    (loads.reduce((most, load, part) => Math.max(most, load / shares.each[part]), 0) * shares.total) /
    Number(weighed.total);
  if (!stops || !(imbalanceOf(placed) > TUNING.evenEnough)) return placed;
  const root = yield* (yield* placer.search(stops)).under(parts, imbalanceOf(placed));
  const found = root && (yield* placer.place(root));
  return found && imbalanceOf(found) < imbalanceOf(placed) ? found : yield* placer.revisit(placed);
}

/** Gives each item the value of its leaf, which by default is its owner. It needs the tree that was placed last. */
export const assignLeaves = ({ boxed, leaves }: PlacedTree, values = leaves.owners): Task<HostOrDevice<Int32Array>> =>
  wait(boxed.assign(values));

/** The owners, metrics and plan of the tree that was placed last. Asking for the order ends its boxes. */
export function* partitionBy(placer: PlanePlacer, placed: PlacedTree, wantsOrder: boolean): Task<BoxPartition> {
  const { frame, parts, loadScale, ties, heaviestTie } = placer;
  const { root, boxed, leaves, partedCells } = placed;
  assert((yield* depthOf(root)) <= MAX_TREE_DEPTH, 'a plan can hold the tree');
  const planes = yield* toBoxTree(root);
  const tree = yield* toPlanNodes(planes, leaves.owners, frame.dimensions);
  const plan: Plan = { version: PLAN_VERSION, frame, parts, ranges: [], tree, ...(ties === 'together' && { ties }) };
  if (placer.stops) plan.planes = placer.stops.rules;

  const totals = tallyRanges(leaves, parts.length);
  if (boxed.total === 0n) totals.loads.fill(0n);
  const sizes = { total: boxed.total, heaviest: boxed.total > 0n ? (heaviestTie ?? boxed.heaviest) : 0n };
  const tied = [...partedCells.values()].reduce((sum, { first, end }) => sum + end - first, 0);
  const measured = yield* measureParts(totals, parts, sizes, loadScale, tied);
  const partition = { owners: yield* assignLeaves(placed), parts, ...measured, plan };
  if (!wantsOrder) return partition;

  // Box by box, and along the curve within each.
  const leafOfItem = yield* assignLeaves(placed, Int32Array.from(parts.keys()));
  const onCurve = yield* wait(placer.loaded.arrange(frame, loadScale));
  return { ...partition, order: yield* wait(onCurve.order(leafOfItem)) };
}
