// Shamrock's sweep and round robin, and its choice between them.
//
// An item's part is trunc(prefix / step) in binary64, clamped, where step = (the last item's prefix) / parts. The two
// rounded divisions are part of the behaviour. The part never falls along the curve, so it is enough to find where
// each part begins.

import { type Cuts, emptyCuts } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { Strategy } from '../../core/types.js';
import type { CoveringItem, CurveView, PrefixRequest } from '../../core/view.js';
import { wordsOf } from '../../core/words.js';

export type ShamrockStrategy = Extract<Strategy, 'shamrock' | 'sweep' | 'round-robin'>;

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

/** The loads between which the sweep's part begins. No prefix up to the first is in that part. */
const windowStart = (part: number, step: number): number => Math.floor(part * step * (1 - THRESHOLD_MARGIN));
const windowEnd = (part: number, step: number): number => part * step * (1 + THRESHOLD_MARGIN);

function requestAround(parts: number, step: number | undefined, bounds: number[] | undefined): PrefixRequest {
  const loads: number[] = [];
  const curveIndices: number[] = [];
  for (let part = 1; part < parts; part++) {
    if (step) loads.push(windowStart(part, step), windowEnd(part, step));
    if (bounds) curveIndices.push(bounds[part], bounds[part]);
  }
  return { loads, curveIndices };
}

/** Once the windows are fetched. */
function sweepCuts(view: CurveView, parts: number, step: number): Cuts {
  const cuts = emptyCuts(parts);
  cuts.bounds.fill(view.count, 1);
  cuts.prefixes.fill(view.total, 1);
  let [bound, prefix, roundedPrefix] = [0, 0n, 0];
  for (let part = 1; step > 0 && part < parts; part++) {
    while (roundedPrefix / step < part) {
      const from = windowStart(part, step);
      const item = view.itemCovering(from > roundedPrefix ? BigInt(from) : prefix) as CoveringItem;
      bound = item.curveIndex + 1;
      prefix = item.end;
      roundedPrefix = Number(prefix);
    }
    cuts.bounds[part] = bound;
    cuts.prefixes[part] = prefix;
  }
  return cuts;
}

/** Once the bounds are fetched. */
function cutsAt(view: CurveView, bounds: number[]): Cuts {
  const cuts = emptyCuts(bounds.length - 1);
  cuts.bounds.set(bounds);
  for (let cut = 1; cut < bounds.length; cut++) cuts.prefixes[cut] = view.prefixAt(bounds[cut]) as bigint;
  return cuts;
}

function busiestLoad({ prefixes }: Cuts): number {
  const words = wordsOf(prefixes);
  let busiest = 0;
  for (let to = 2; to < words.length; to += 2) {
    busiest = Math.max(busiest, (words[to + 1] - words[to - 1]) * 2 ** 32 + (words[to] - words[to - 2]));
  }
  return busiest;
}

export function* shamrockCuts(
  view: CurveView,
  parts: number,
  strategy: ShamrockStrategy,
): Task<{ cuts: Cuts; applied: 'sweep' | 'round-robin' }> {
  const step = strategy === 'round-robin' ? undefined : Number(view.total - view.lastLoad) / parts;
  const bounds = strategy === 'sweep' ? undefined : roundRobinBounds(view.count, parts);
  yield view.fetchPrefixes(requestAround(parts, step, bounds));
  const sweep = step === undefined ? undefined : sweepCuts(view, parts, step);
  const roundRobin = bounds && cutsAt(view, bounds);
  if (roundRobin && (!sweep || busiestLoad(roundRobin) * ROUND_ROBIN_FAVOUR < busiestLoad(sweep))) {
    return { cuts: roundRobin, applied: 'round-robin' };
  }
  return { cuts: sweep as Cuts, applied: 'sweep' };
}
