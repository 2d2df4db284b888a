// The `boxes` strategy: a tree of axis-aligned planes in which every part is one box. It is recursive coordinate
// bisection (Berger and Bokhari, IEEE Trans. Comput. 36, 1987), with each axis and split chosen to cut few edges.
import type { CheckedItems, LoadedItems } from '../../core/backend.js';
import { measureParts } from '../../core/metrics.js';
import { curveOrderOf } from '../../core/parts.js';
import { tallyRanges } from '../../core/ranges.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame, PlanPart, Result } from '../../core/types.js';
import { toPlanNodes } from '../../space/box-tree.js';
import { withVersion } from '../../space/plan.js';
import { cellsAround } from '../../space/planes.js';
import { freshFrame, loadScaleOf } from '../arrange.js';
import { type Descent, descend, type Ground } from './descend.js';
import { countTies } from './planes.js';
import { type BoxSample, drawSample } from './sample.js';
import { Shares } from './shares.js';
import { toBoxTree } from './tree.js';

export function groundOf(loaded: LoadedItems, items: CheckedItems, frame: Frame, parts: PlanPart[]): Ground {
  const { survey } = loaded;
  const boxes = [survey.extent, items.positions && items.bounds].flatMap((box) => box ?? []);
  const loadScale = loadScaleOf(items, survey);
  return { loaded, frame, loadScale, box: cellsAround(frame, boxes), shares: new Shares(parts) };
}

export function cutAfresh(ground: Ground, sample: BoxSample): Task<Descent> {
  return descend(ground, { parts: [...curveOrderOf(ground.shares.parts)] }, sample, () => 'by shares');
}

/** Assigns the owners of the latest descent, and measures them. */
export function* applyDescent(
  { root, arranged, leaves, ties }: Descent,
  parts: PlanPart[],
  order: boolean,
): Task<Pick<Result, 'owners' | 'partLoads' | 'metrics' | 'plan' | 'order'>> {
  const { view, loadScale } = arranged;
  const frame = arranged.frame as Frame;
  const inOrder = order ? { order: yield* wait(view.order()) } : {};
  const owners = yield* wait(view.assign(leaves.bounds.subarray(0, -1), leaves.owners));
  const totals = tallyRanges(leaves, parts.length);
  if (view.total === 0n) totals.loads.fill(0n);
  const tree = toPlanNodes(toBoxTree(root), leaves.owners, frame.dimensions);
  const plan = withVersion({ frame, parts, ranges: [], tree });
  return { owners, ...measureParts(totals, parts, view, loadScale, countTies(ties)), plan, ...inOrder };
}

export function* balanceBoxes(loaded: LoadedItems, items: CheckedItems, parts: PlanPart[], order: boolean) {
  const frame = freshFrame(items, loaded.survey) as Frame;
  const sample = yield* drawSample(loaded, frame, parts.length);
  return yield* applyDescent(yield* cutAfresh(groundOf(loaded, items, frame, parts), sample), parts, order);
}
