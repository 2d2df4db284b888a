// Where items are too coarse to treat as a fluid, this looks at them: it moves and trades single items and short runs.
// Finding the best such assignment is NP-hard, so this is a first-fit search under a bisection on the level.
import type { CurveView } from '../../../core/backend.js';
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import type { Goals } from '../goals.js';
import { Growth } from '../match-parts.js';
import { LEAST_PACK_GAIN, PACK_BISECTIONS, TRADE_PARTNERS } from '../tuning.js';
import { cutIntoBlocks, joinBlocks } from './blocks.js';
import { loadsOf } from './layout.js';
import { Packing } from './packing.js';
import type { Problem } from './problem.js';

function* prepare(view: CurveView, layout: Ranges, opened: number[], loads: Float64Array, budget: number) {
  const blocks = yield* cutIntoBlocks(view, layout, new Set(opened));
  return {
    begin: (caps: Float64Array) => new Packing(blocks, loads.slice(), caps, budget),
    finish: ({ owners }: Packing) => joinBlocks(view, blocks, owners),
  };
}

/** The parts from the highest level to the lowest. */
function byLevel(goals: Goals, loads: Float64Array): number[] {
  const levels = loads.map((load, part) => goals.levelOf(part, load));
  return [...levels.keys()].sort((a, b) => levels[b] - levels[a]);
}

/** The layout with the lowest imbalance found, down to `level`; undefined if none is better than this one. */
export function* pack(
  { view, goals }: Problem,
  layout: Ranges,
  level: number,
  budget: number,
): Task<Ranges | undefined> {
  const loads = loadsOf(layout, goals.partCount);
  const caps = goals.capsAt(level);
  const fullestFirst = byLevel(goals, loads);
  const over = fullestFirst.filter((part) => loads[part] > caps[part]);
  // Only trades need the partners' items, and those are most of the look-ups.
  const alone = yield* prepare(view, layout, over, loads, budget);
  const untraded = alone.begin(caps);
  if (untraded.shedAll(over, [])) return alone.finish(untraded);
  const partners = fullestFirst.slice(-(2 * over.length + TRADE_PARTNERS)).reverse();
  const { begin, finish } = yield* prepare(view, layout, [...over, ...partners], loads, budget);
  const attempt = (tried: number): Packing | undefined => {
    const packing = begin(goals.capsAt(tried));
    return packing.shedAll(over, partners) ? packing : undefined;
  };
  let best = attempt(level);
  if (best) return finish(best);
  const leastGain = (LEAST_PACK_GAIN * goals.partCount) / view.count;
  let low = Math.max(level, 1 + 4 * leastGain);
  const high = goals.imbalanceOf(loads) - leastGain;
  best = high > low ? attempt(high) : undefined;
  for (let step = 0; best && step < PACK_BISECTIONS && goals.imbalanceOf(best.loads) > low + leastGain; step++) {
    const middle = (low + goals.imbalanceOf(best.loads)) / 2;
    const packing = attempt(middle);
    if (packing) best = packing;
    else low = middle;
  }
  return best && finish(best);
}

/** Brings growing parts nearer their floors, item by item; undefined if nothing more can be spared for them. */
export function* topUp(
  { view, goals }: Problem,
  layout: Ranges,
  growth: Uint8Array,
  budget: number,
): Task<Ranges | undefined> {
  const { floors } = goals;
  const before = loadsOf(layout, goals.partCount);
  const fullestFirst = byLevel(goals, before);
  const short = fullestFirst.filter((part) => growth[part] === Growth.Claims && before[part] < floors[part]).reverse();
  if (short.length === 0 || budget < Math.max(1, Number(view.lightest))) return undefined;
  const donors = fullestFirst.slice(0, 2 * short.length + TRADE_PARTNERS);
  const { begin, finish } = yield* prepare(view, layout, donors, before, budget);
  const packing = begin(goals.capsAt(Math.max(goals.limit, goals.imbalanceOf(before))));
  const { loads } = packing;
  for (const isLastResort of [false, true]) {
    short.forEach((part, turn) => {
      for (let tried = 0; tried < Math.min(TRADE_PARTNERS, donors.length) && loads[part] < floors[part]; tried++) {
        const donor = donors[(turn + tried) % donors.length];
        // As a last resort a donor goes under its own floor, but never ends up emptier than the part was.
        const canSpare = (size: number): boolean =>
          loads[donor] - size >= floors[donor] ||
          (isLastResort &&
            goals.levelOf(donor, loads[donor] - size) >=
              goals.levelOf(part, loads[part] + (growth[donor] === Growth.Claims ? size : 0)) &&
            loads[donor] > size);
        if (donor !== part) packing.draw(part, floors[part], donor, canSpare);
      }
    });
  }
  return loads.some((load, part) => load !== before[part]) ? finish(packing) : undefined;
}
