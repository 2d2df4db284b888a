// Shamrock's sweep and round robin, and its choice between them.
//
// An item's part is trunc(prefix / step) in binary64, clamped, where step = (the last item's prefix) / parts. The two
// rounded divisions are part of the behaviour. The part never falls along the curve, so it is enough to find where
// each part begins.
import type { CurveView, Outline, OutlineRequest } from '../../core/backend.js';
import { type Cuts, emptyCuts } from '../../core/ranges.js';
import { type Task, wait } from '../../core/task.js';
import type { Strategy } from '../../core/types.js';
import { doubleAt, wordsOf } from '../../core/words.js';

const ROUND_ROBIN_FAVOUR = 0.95;
/** Far more than the roundings between part * step and the least prefix of that part. */
const THRESHOLD_MARGIN = 2 ** -48;

/** Round robin is the sweep with every load taken as 1. */
function roundRobinBounds(count: number, parts: number): number[] {
  const step = (count - 1) / parts;
  const bounds = [0];
  for (let part = 1; part < parts; part++) {
    const curveIndex = Math.ceil(part * step * (1 - THRESHOLD_MARGIN));
    bounds.push(count < 2 ? count : curveIndex / step < part ? curveIndex + 1 : curveIndex);
  }
  bounds.push(count);
  return bounds;
}

/** For each bound between parts, the outline's point there. */
type Points = number[];

function sweepPoints({ prefixes }: Outline, parts: number, step: number): Points {
  const words = wordsOf(prefixes);
  const last = prefixes.length - 1;
  const points = [0];
  for (let part = 1, point = step === 0 ? last : 0; part < parts; part++) {
    while (point < last && doubleAt(words, point) / step < part) point++;
    points.push(point);
  }
  points.push(last);
  return points;
}

function pointsAt({ curveIndices }: Outline, bounds: number[]): Points {
  let point = 0;
  return bounds.map((bound) => {
    while (curveIndices[point] < bound) point++;
    return point;
  });
}

function busiestLoad({ prefixes }: Outline, points: Points): number {
  const words = wordsOf(prefixes);
  let busiest = 0;
  for (let part = 1; part < points.length; part++) {
    const from = 2 * points[part - 1];
    const to = 2 * points[part];
    busiest = Math.max(busiest, (words[to + 1] - words[from + 1]) * 2 ** 32 + (words[to] - words[from]));
  }
  return busiest;
}

function cutsAt({ curveIndices, prefixes }: Outline, points: Points): Cuts {
  const cuts = emptyCuts(points.length - 1);
  for (let bound = 0; bound < points.length; bound++) {
    cuts.bounds[bound] = curveIndices[points[bound]];
    cuts.prefixes[bound] = prefixes[points[bound]];
  }
  return cuts;
}

function requestAround(parts: number, step: number | undefined, bounds: number[] | undefined): OutlineRequest {
  const loads: number[] = [];
  const curveIndices: number[] = [];
  for (let part = 1; part < parts; part++) {
    if (step) loads.push(part * step * (1 - THRESHOLD_MARGIN), part * step * (1 + THRESHOLD_MARGIN));
    if (bounds) curveIndices.push(bounds[part], bounds[part]);
  }
  return { loads, curveIndices };
}

export function* shamrockCuts(
  view: CurveView,
  parts: number,
  strategy: Exclude<Strategy, 'optimal'>,
): Task<{ cuts: Cuts; applied: 'sweep' | 'round-robin' }> {
  const step = strategy === 'round-robin' ? undefined : Number(view.total - view.lastLoad) / parts;
  const bounds = strategy === 'sweep' ? undefined : roundRobinBounds(view.count, parts);
  const outline = yield* wait(view.outline(requestAround(parts, step, bounds)));
  const sweep = step === undefined ? undefined : sweepPoints(outline, parts, step);
  const roundRobin = bounds && pointsAt(outline, bounds);
  if (roundRobin && (!sweep || busiestLoad(outline, roundRobin) * ROUND_ROBIN_FAVOUR < busiestLoad(outline, sweep))) {
    return { cuts: cutsAt(outline, roundRobin), applied: 'round-robin' };
  }
  return { cuts: cutsAt(outline, sweep as Points), applied: 'sweep' };
}
