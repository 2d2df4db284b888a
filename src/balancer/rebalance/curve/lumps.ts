// Which short stretches of the curve would touch in space, and so make one *lump* if one part had them all. Keys are
// estimated from those at the ends of the layout's ranges, so no more items need sorting.
import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import { type Task, wait } from '../../../core/task.js';
import { Surroundings } from '../../../space/beside.js';
import { CUBE_TILES, LUMP_SAMPLES } from '../tuning.js';
import type { Stretch } from './neighbours.js';
import type { Problem } from './problem.js';

/** The value at `x` of the broken line through the points (xs[i], ys[i]), where xs rises. */
function interpolate(xs: Float64Array, ys: Float64Array, x: number): number {
  const at = lastAtMost(xs, x, 0, xs.length - 2);
  return ys[at] + (((ys[at + 1] - ys[at]) * (x - xs[at])) / (xs[at + 1] - xs[at]) || 0);
}

/**
 * The indices of the stretches, lump by lump. Within a lump, each touches one that is listed before it.
 * @param stretches in curve order
 */
export function* findLumps({ view, dimensions }: Problem, layout: Ranges, stretches: Stretch[]): Task<number[][]> {
  if (!dimensions) return stretches.map((_, index) => [index]);
  const surroundings = new Surroundings(dimensions);
  const found = yield* wait(view.keysAt(layout.bounds.map((bound) => Math.min(bound, view.count - 1))));
  const keys = new Float64Array(found.keys.length).map((_, at) => surroundings.roughKey(found.keys[at]));
  const prefixes = keys.map((_, at) => Number(layout.prefixes[at]));
  const firstKeys = stretches.map(({ from }) => interpolate(prefixes, keys, from));
  const lastKeys = stretches.map(({ to }) => interpolate(prefixes, keys, to));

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
