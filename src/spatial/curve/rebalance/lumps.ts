// Which short stretches of the curve would touch in space, and so make one *lump* if one part had them all. Keys are
// estimated from those at the ends of the layout's ranges, so no more items need sorting.
import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import type { Task } from '../../../core/task.js';
import type { Surroundings } from '../../../space/beside.js';
import { CUBE_TILES, LUMP_SAMPLES } from '../../rebalancing/tuning.js';
import { roughKeysAt, type Stretch, surroundingsFor } from './neighbours.js';
import type { Problem } from './problem.js';

/** The value at `x` of the broken line through the points (xs[i], ys[i]), where xs rises. */
function interpolate(xs: Float64Array, ys: Float64Array, x: number): number {
  const at = lastAtMost(xs, x, 0, xs.length - 2);
  return ys[at] + (((ys[at + 1] - ys[at]) * (x - xs[at])) / (xs[at + 1] - xs[at]) || 0);
}

export interface KeyEstimates {
  surroundings: Surroundings;
  /** About the key of the item that has this much load before it. */
  keyAt(prefix: number): number;
}

/** Undefined where ranges have no shape. */
export function* estimateKeys(problem: Problem, layout: Ranges): Task<KeyEstimates | undefined> {
  const { view } = problem;
  const surroundings = surroundingsFor(problem, layout);
  if (!surroundings) return undefined;
  const ends = layout.bounds.map((bound) => Math.min(bound, view.count - 1));
  const keys = yield* roughKeysAt(view, surroundings, ends);
  const prefixes = keys.map((_, at) => Number(layout.prefixes[at]));
  return { surroundings, keyAt: (prefix) => interpolate(prefixes, keys, prefix) };
}

/**
 * The indices of the stretches, lump by lump. Within a lump, each touches one that is listed before it.
 * @param stretches in curve order
 */
export function* findLumps(stretches: Stretch[], estimates: KeyEstimates | undefined): Task<number[][]> {
  if (!estimates) return stretches.map((_, index) => [index]);
  const { surroundings, keyAt } = estimates;
  const firstKeys = stretches.map(({ from }) => keyAt(from));
  const lastKeys = stretches.map(({ to }) => keyAt(to));

  const touching = stretches.map(() => new Set<number>());
  for (let index = 0; index < stretches.length; index++) {
    const step = (lastKeys[index] - firstKeys[index]) / LUMP_SAMPLES;
    for (let sample = 0.5; sample < LUMP_SAMPLES; sample++) {
      for (const key of surroundings.keysBeside(firstKeys[index] + sample * step, CUBE_TILES * step)) {
        const other = lastAtMost(firstKeys, key);
        if (key < firstKeys[other] || key > lastKeys[other]) continue;
        touching[index].add(other);
        touching[other].add(index);
      }
    }
    yield;
  }

  const lumps: number[][] = [];
  const isListed = new Uint8Array(stretches.length);
  for (let first = 0; first < stretches.length; first++) {
    if (isListed[first]) continue;
    // A set's iterator also visits what is added to it on the way.
    const lump = new Set([first]);
    for (const index of lump) {
      isListed[index] = 1;
      for (const other of touching[index]) lump.add(other);
    }
    lumps.push([...lump]);
  }
  return lumps;
}
