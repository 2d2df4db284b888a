// Items outside the previous frame count as lying on its faces. That does little harm while they are few or near.
import { type Task, wait } from '../../core/task.js';
import type { Box, Frame } from '../../core/types.js';
import { frameAround } from '../../space/frame.js';
import { cubeOf, holdsBox } from '../../space/outgrow.js';
import { boxOfImages, withPeriodic } from '../../space/periodic.js';
import type { Job } from './job.js';
import { FAR, MOST_FAR } from './tuning.js';

export interface Outside {
  /** How many items lie outside the frame, and how many of them far outside. */
  count: number;
  far: number;
  /** Whether so many are far outside that a new frame is due. */
  isOutgrown: boolean;
}

/** The places in the frame's cube, or within a margin of it, which is a share of its width. */
function insideOf(frame: Frame, margin: number): Box {
  const { low, width } = cubeOf(frame);
  // Past a periodic face is not outside, unless the periodic box has itself been moved or widened out of the cube.
  const face = (axis: number, at: number): number => {
    const period = frame.periodic?.[axis];
    return !period ? at : at <= period.min ? -Infinity : at > period.max ? Infinity : at;
  };
  const beyond = margin > 0 ? margin * width : 0;
  return {
    min: low.map((value, axis) => face(axis, value - beyond)),
    max: low.map((value, axis) => face(axis, value + width + beyond)),
  };
}

export function* countOutside({ loaded, options, passes }: Job): Task<Outside> {
  const { frame, parts } = options.plan;
  const { extent } = loaded.survey;
  if (!frame || !extent || holdsBox(frame, boxOfImages(frame, extent))) return { count: 0, far: 0, isOutgrown: false };
  // The next call will judge by the new parts, and must not find a frame due that this one kept.
  const partCount = Math.max(parts.length, options.parts.length);
  // The least power of two whose square or cube is at least the number of parts.
  const partsAcross = 1 << Math.ceil((32 - Math.clz32(partCount - 1)) / frame.dimensions);
  const boxes = [insideOf(frame, 0), insideOf(frame, FAR / partsAcross)];
  const [count, far] = yield* wait(passes.countOutside(boxes));
  return { count, far, isOutgrown: far > Math.max(1, MOST_FAR * loaded.survey.count) };
}

/** The frame of a fresh cut, with the plan's periodic box; undefined if nothing tells where the items lie. */
export function frameForItems({ items, loaded }: Job, frame: Frame): Frame | undefined {
  const box = (items.positions && items.bounds) ?? loaded.survey.extent;
  return box ? withPeriodic(frameAround(boxOfImages(frame, box), frame.dimensions), frame.periodic) : undefined;
}
