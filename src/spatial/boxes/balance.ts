// The `boxes` strategy: a tree of axis-aligned planes in which every part is one box. It is recursive coordinate
// bisection (Berger and Bokhari, IEEE Trans. Comput. 36, 1987), with each axis and split chosen to cut few edges.

import type { CheckedItems, LoadedItems } from '../../core/backend.js';
import type { WithColumns } from '../../core/columns.js';
import { curveOrderOf } from '../../core/parts.js';
import { tallyRanges } from '../../core/ranges.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame, Partition, PlanPart, Result, Ties } from '../../core/types.js';
import { measureParts } from '../../partition/metrics.js';
import { toPlanNodes } from '../../space/box-tree.js';
import { PLAN_VERSION } from '../../space/plan.js';
import { cellsAround } from '../../space/planes.js';
import { freshFrame, loadScaleOf } from '../view/arrange.js';
import { type Descent, descend, type Ground } from './descend.js';
import { drawSample } from './draw.js';
import { countTies } from './planes.js';
import type { BoxSample } from './sample.js';
import { Shares } from './shares.js';
import { toBoxTree } from './tree.js';

export function groundOf(
  loaded: LoadedItems,
  items: CheckedItems,
  frame: Frame,
  { parts, ties }: { parts: PlanPart[]; ties: Ties },
): Ground {
  const { survey } = loaded;
  const boxes = [survey.extent, items.positions && items.bounds].flatMap((box) => box ?? []);
  const loadScale = loadScaleOf(items, survey);
  return { loaded, frame, loadScale, box: cellsAround(frame, boxes), shares: new Shares(parts), ties };
}

export function cutAfresh(ground: Ground, sample: BoxSample): Task<Descent> {
  return descend(ground, { parts: [...curveOrderOf(ground.shares.parts)] }, sample, () => 'by shares');
}

/** Assigns the owners of the latest descent, and measures them. */
export function* applyDescent(
  { shares, ties, heaviestTie }: Ground,
  { root, arranged, leaves, parted }: Descent,
  order: boolean,
): Task<WithColumns<Partition> & Pick<Result, 'plan'>> {
  const { view, loadScale } = arranged;
  const parts = [...shares.parts];
  const frame = arranged.frame as Frame;
  const inOrder = order ? { order: yield* wait(view.order()) } : {};
  const owners = yield* wait(view.assign(leaves.bounds.subarray(0, -1), leaves.owners));
  const totals = tallyRanges(leaves, parts.length);
  if (view.total === 0n) totals.loads.fill(0n);
  const tree = toPlanNodes(toBoxTree(root), leaves.owners, frame.dimensions);
  const plan: Result['plan'] = { version: PLAN_VERSION, frame, parts, ranges: [], tree };
  if (ties === 'together') plan.ties = ties;
  const sizes = { total: view.total, heaviest: heaviestTie ?? view.heaviest };
  const measured = measureParts(totals, parts, view.total > 0n ? sizes : view, loadScale, countTies(parted));
  return { owners, parts, ...measured, plan, ...inOrder };
}

export function* balanceBoxes(
  loaded: LoadedItems,
  items: CheckedItems,
  options: { parts: PlanPart[]; ties: Ties; order: boolean },
) {
  const frame = (yield* freshFrame(loaded, items)) as Frame;
  const ground = groundOf(loaded, items, frame, options);
  const sample = yield* drawSample(loaded, frame, options.parts.length);
  return yield* applyDescent(ground, yield* cutAfresh(ground, sample), options.order);
}
