// Evens out what estimates and whole items left, by moving each cut among the knots near it. It adds no range.
import { isPauseDue, type Task } from '../../core/task.js';
import type { Division } from './division.js';
import { Holdings } from './holdings.js';
import type { Sketch } from './sketch.js';

const MOST_PASSES = 12;
/** How many knots a cut may move in one pass. */
const REACH = 8;

/**
 * Each cut goes where its two parts are least over the second cost's caps, and then most even in the first cost.
 * @param sketch one with a knot at every cut, so that all loads here are exact
 */
export function* evenOut(sketch: Sketch, division: Division, secondCaps: Float64Array): Task<Division> {
  const { first, second, parts } = sketch.costs;
  const { owners } = division;
  const { loads } = Holdings.of(sketch, division, parts.length);
  const cuts = division.bounds.map((curveIndex) => sketch.segmentAt(curveIndex));
  const overCap = (part: number, load: number): number => Math.max(0, load - secondCaps[part]) / second.targets[part];

  const moveCut = (cut: number): boolean => {
    const [before, after, from] = [owners[cut - 1], owners[cut], cuts[cut]];
    let [best, leastOver, leastLevel] = [from, Infinity, Infinity];
    // From the cut outwards, so that it moves only for a gain.
    for (let tried = 0; tried <= 2 * REACH; tried++) {
      const knot = tried % 2 === 0 ? from + tried / 2 : from - (tried + 1) / 2;
      if (knot <= cuts[cut - 1] || knot >= cuts[cut + 1]) continue;
      const firstMoved = sketch.first[knot] - sketch.first[from];
      const secondMoved = sketch.second[knot] - sketch.second[from];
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
      const moved = sketch[cost][best] - sketch[cost][from];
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
  return { bounds: cuts.map((knot) => sketch.knots[knot]), owners };
}
