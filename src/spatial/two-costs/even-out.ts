// Evens out what estimates and whole items left, by moving each cut among the knots near it. It adds no range.
import type { Ranges } from '../../core/ranges.js';
import { columnOf, filled, isPauseDue, type Task } from '../../core/task.js';
import { layoutAt } from '../curve/rebalance/layout.js';
import { Allocation } from './allocation.js';
import type { PrefixTable } from './prefix-table.js';

const MOST_PASSES = 12;
/** How many knots a cut may move in one pass. */
const REACH = 8;

/**
 * Each cut goes where its two parts are least over the second cost's caps, and then most even in the first cost.
 * @param table one with a knot at every cut, so that all loads here are exact
 */
export function* evenOut(table: PrefixTable, ranges: Ranges, secondCaps: Float64Array): Task<Ranges> {
  const { first, second, parts } = table.costs;
  const { owners } = ranges;
  const { loads } = yield* Allocation.of(table, ranges);
  const cuts = yield* columnOf(owners.length + 1, (cut) => table.segmentAt(ranges.bounds[cut]));
  const overCap = (part: number, load: number): number => Math.max(0, load - secondCaps[part]) / second.targets[part];

  const moveCut = (cut: number): boolean => {
    const [before, after, from] = [owners[cut - 1], owners[cut], cuts[cut]];
    let [best, leastOver, leastLevel] = [from, Infinity, Infinity];
    // From the cut outwards, so that it moves only for a gain.
    for (let tried = 0; tried <= 2 * REACH; tried++) {
      const knot = tried % 2 === 0 ? from + tried / 2 : from - (tried + 1) / 2;
      if (knot <= cuts[cut - 1] || knot >= cuts[cut + 1]) continue;
      const firstMoved = table.first[knot] - table.first[from];
      const secondMoved = table.second[knot] - table.second[from];
      const over = Math.max(
        overCap(before, loads.second[before] + secondMoved),
        overCap(after, loads.second[after] - secondMoved),
      );
      const busier = Math.max(
        (loads.first[before] + firstMoved) / first.targets[before],
        (loads.first[after] - firstMoved) / first.targets[after],
      );
      if (over > leastOver || (over === leastOver && busier >= leastLevel)) continue;
      best = knot;
      leastOver = over;
      leastLevel = busier;
    }
    if (best === from) return false;
    for (const cost of ['first', 'second'] as const) {
      const moved = table[cost][best] - table[cost][from];
      loads[cost][before] += moved;
      loads[cost][after] -= moved;
    }
    cuts[cut] = best;
    return true;
  };

  // A cut is looked at again only once one of its parts has changed.
  const changedIn = new Int32Array(parts.length);
  for (let pass = 1; pass <= MOST_PASSES; pass++) {
    for (let cut = 1; cut < owners.length; cut++) {
      if (isPauseDue(cut)) yield;
      const isStale = Math.max(changedIn[owners[cut - 1]], changedIn[owners[cut]]) >= pass - 1;
      if (isStale && moveCut(cut)) changedIn[owners[cut - 1]] = changedIn[owners[cut]] = pass;
    }
  }
  const starts = yield* filled(new Float64Array(owners.length), (cut) => table.knots[cuts[cut]]);
  return yield* layoutAt(first.view, starts, owners);
}
