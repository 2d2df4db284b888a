// Chooses a new frame for items that the plan's no longer serves.
import type { Owners } from '../../../core/columns.js';
import type { Task } from '../../../core/task.js';
import type { Frame } from '../../../core/types.js';
import { growFrame } from '../../../space/outgrow.js';
import type { CurvePlan } from '../../../space/plan.js';
import type { RebalanceCall } from '../../rebalancing/call.js';
import type { Outside } from '../../rebalancing/outside.js';
import { type Arranged, arrange } from '../../view/arrange.js';
import type { RangeStarts } from './layout.js';
import { type Trace, traceOwners } from './trace.js';

/** A new frame that keeps this share of the owners ends the search for one. More may sort the items once more. */
const KEPT_ENOUGH = 0.9;

export interface NewFrame {
  frame: Frame;
  /** Where the previous ranges start and end, if the new curve runs through the previous frame in the same way. */
  carried?: RangeStarts;
}

/** The frames to try instead of the plan's, the likeliest first; none while it serves. */
export function proposeFrames({ items, loaded }: RebalanceCall, plan: CurvePlan, { far, fresh }: Outside): NewFrame[] {
  if (!fresh?.box || !plan.frame) return [];
  const wider = items.positions && items.bounds ? undefined : growFrame(plan.frame, fresh.box, fresh.frame);
  if (!wider) return [{ frame: fresh.frame }];
  const carried = { keys: wider.carry(plan.keys), ordinals: Float64Array.from([...plan.ordinals, 0]) };
  const grown = { frame: wider.frame, carried };
  return 2 * far < loaded.survey.count ? [grown, { frame: fresh.frame }] : [{ frame: fresh.frame }, grown];
}

/** The items in whichever frame keeps most of their owners. */
export function* bestFrame(
  call: RebalanceCall,
  frames: NewFrame[],
  before: Owners,
): Task<{ arranged: Arranged; trace: Trace }> {
  const tried: { arranged: Arranged; trace: Trace }[] = [];
  for (const { frame, carried } of frames) {
    const arranged = yield* arrange(call.loaded, call.items, frame);
    const trace = yield* traceOwners(call, arranged.view, before, carried);
    tried.push({ arranged, trace });
    if (trace.kept >= KEPT_ENOUGH) break;
  }
  const best = tried.reduce((a, b) => (b.trace.kept > a.trace.kept ? b : a));
  // Each arrangement ends the one before.
  return best === tried.at(-1)
    ? best
    : { ...best, arranged: yield* arrange(call.loaded, call.items, best.arranged.frame) };
}
