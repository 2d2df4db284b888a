// Chooses a new frame for items that have outgrown the plan's.
import type { Owners } from '../../../core/columns.js';
import type { Task } from '../../../core/task.js';
import type { Frame } from '../../../core/types.js';
import { growFrame, haveSameCells, isPlaceholder } from '../../../space/outgrow.js';
import { boxOfImages } from '../../../space/periodic.js';
import type { CurvePlan } from '../../../space/plan.js';
import type { Job } from '../../rebalancing/job.js';
import { frameForItems, type Outside } from '../../rebalancing/outside.js';
import { KEPT_ENOUGH } from '../../rebalancing/tuning.js';
import { type Arranged, arrange } from '../../view/arrange.js';
import type { RangeStarts } from './layout.js';
import { type Trace, traceOwners } from './trace.js';

export interface NewFrame {
  frame: Frame;
  /** Where the previous ranges start and end, if the new curve runs through the previous frame in the same way. */
  carried?: RangeStarts;
}

/** The frames to try instead of the plan's, the likeliest first; none while it serves. */
export function proposeFrames(job: Job, plan: CurvePlan, { far, isOutgrown }: Outside): NewFrame[] {
  const { items, loaded } = job;
  const { frame } = plan;
  const { extent, count } = loaded.survey;
  if (!frame || !extent || !items.positions) return [];
  const wasEmpty = plan.keys.length === 1 && isPlaceholder(frame);
  if (!wasEmpty && !isOutgrown) return [];
  const box = boxOfImages(frame, items.bounds ?? extent);
  const fresh = frameForItems(job, frame) as Frame;
  if (haveSameCells(fresh, frame)) return [];
  const wider = items.bounds ? undefined : growFrame(frame, box, fresh);
  if (!wider) return [{ frame: fresh }];
  const carried = { keys: wider.carry(plan.keys), ordinals: Float64Array.from([...plan.ordinals, 0]) };
  const grown = { frame: wider.frame, carried };
  return 2 * far < count ? [grown, { frame: fresh }] : [{ frame: fresh }, grown];
}

/** The items in whichever frame keeps most of their owners. */
export function* bestFrame(job: Job, frames: NewFrame[], before: Owners): Task<{ arranged: Arranged; trace: Trace }> {
  const tried: { arranged: Arranged; trace: Trace }[] = [];
  for (const { frame, carried } of frames) {
    const arranged = yield* arrange(job.loaded, job.items, frame);
    const trace = yield* traceOwners(job, arranged.view, before, carried);
    tried.push({ arranged, trace });
    if (trace.kept >= KEPT_ENOUGH) break;
  }
  const best = tried.reduce((a, b) => (b.trace.kept > a.trace.kept ? b : a));
  // Each arrangement ends the one before.
  return best === tried.at(-1)
    ? best
    : { ...best, arranged: yield* arrange(job.loaded, job.items, best.arranged.frame) };
}
