// Where items are too coarse to treat as a fluid, this looks at them: it moves and trades single items and short runs.
// Finding the best such assignment is NP-hard, so this is a first-fit search under a bisection on the level.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { FINEST_PACKING, LEAST_PACK_GAIN, PACK_BISECTIONS, TRADE_PARTNERS } from '../../rebalancing/tuning.js';
import { cutIntoBlocks, joinBlocks } from './blocks.js';
import { firstFit } from './first-fit.js';
import { loadsOf } from './layout.js';
import { Packing } from './packing.js';
import type { Problem } from './problem.js';

/** The layout with the lowest imbalance found, down to `level`; undefined if none is better than this one. */
export function* pack(problem: Problem, layout: Ranges, level: number, budget: number): Task<Ranges | undefined> {
  const { view, goals, groups } = problem;
  const loads = loadsOf(layout, goals.partCount);
  const caps = goals.capsAt(level);
  const fullestFirst = yield* goals.fullestFirst(loads);
  const donors = fullestFirst.filter((part) => loads[part] > caps[part]);
  let partners: number[] = [];
  let blocks = yield* cutIntoBlocks(view, layout, donors);

  function* attempt(tried: number): Task<Packing | undefined> {
    const packing = new Packing(blocks, loads, goals.capsAt(tried), budget);
    return (yield* firstFit(packing, donors, partners, groups)) ? packing : undefined;
  }

  /** Where the level is out of reach: the best that is worth having between it and the present imbalance. */
  function* bisect(): Task<Packing | undefined> {
    const meanItem = goals.partCount / view.count;
    const leastGain = LEAST_PACK_GAIN * meanItem;
    let low = Math.max(level, 1 + FINEST_PACKING * meanItem);
    const high = goals.imbalanceOf(loads) - leastGain;
    let best = high > low ? yield* attempt(high) : undefined;
    for (let step = 0; best && step < PACK_BISECTIONS && goals.imbalanceOf(best.loads) > low + leastGain; step++) {
      const middle = (low + goals.imbalanceOf(best.loads)) / 2;
      const packing = yield* attempt(middle);
      if (packing) best = packing;
      else low = middle;
    }
    return best;
  }

  // First without trades, since the partners' items are most of the look-ups.
  let packing = yield* attempt(level);
  if (!packing) {
    partners = fullestFirst.slice(-(2 * donors.length + TRADE_PARTNERS)).reverse();
    blocks = yield* cutIntoBlocks(view, layout, [...donors, ...partners]);
    packing = (yield* attempt(level)) ?? (yield* bisect());
  }
  yield;
  return packing && joinBlocks(view, blocks, packing.owners);
}
