// Which stretches of the curve touch in space. A key names a cube of the grid, and the cubes beside it have keys too, so
// a few sampled keys give a guess. A wrong guess costs only shape, never balance.

import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import { filled, isPauseDue, mapped, type Task, wait } from '../../../core/task.js';
import type { CurveView } from '../../../core/view.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { Surroundings } from '../../../space/beside.js';
import { fetchWithKeys, forEachCovering } from '../../view/look-ups.js';
import type { LoadInterval, Piece } from './fluid-layout.js';
import type { Problem } from './problem.js';

/** How many samples of a piece tell which parts touch it. More find more of them, for more look-ups. */
export const SLICES = 16;
/** Those of a cube in 3D. */
export const FACES = 6;
/** How many places in a possible range are tried for others that it would touch. More finds more, slower. */
const PROBES = 8;
/** How many samples' worth of keys the cube around one may hold. More reaches parts that are near but do not touch. */
const CUBE_SAMPLES = 4;

/** Undefined for keyed items, and for ranges of a few items, which have no shape to speak of. */
function surroundingsFor({ view, dimensions }: Problem, layout: Ranges): Surroundings | undefined {
  return dimensions && view.count >= SLICES * layout.owners.length ? new Surroundings(dimensions) : undefined;
}

/** @param curveIndices in any order */
function* roughKeysAt(view: CurveView, surroundings: Surroundings, curveIndices: Float64Array): Task<Float64Array> {
  const rising = curveIndices.toSorted();
  const { keys } = yield* wait(view.keysAt(rising));
  return yield* filled(new Float64Array(keys.length), (at) =>
    surroundings.roughKey(keys[lastAtMost(rising, curveIndices[at])]),
  );
}

/** A piece as it was when it was sampled, in SLICES slices of equal load. */
export interface Sliced extends LoadInterval {
  /** For each slice, the owners across the FACES of a cube of about its size; DEPARTED where there is none. */
  neighbours: Int32Array;
}

export const edgeOf = ({ from, to }: LoadInterval, slice: number): number =>
  from + Math.floor(((to - from) * slice) / SLICES);

/** @param pieces in curve order, none of them empty */
export function* slicesOf(problem: Problem, layout: Ranges, pieces: Piece[]): Task<Map<Piece, Sliced>> {
  const sliced = new Map<Piece, Sliced>();
  const { view } = problem;
  const surroundings = surroundingsFor(problem, layout);
  if (!surroundings) return sliced;
  const middles = yield* filled(new Float64Array(SLICES * pieces.length), (at) =>
    edgeOf(pieces[Math.floor(at / SLICES)], (at % SLICES) + 0.5),
  );
  // One fetch serves for the middles and for the first items of the ranges.
  yield* fetchWithKeys(view, middles, layout.prefixes.subarray(0, -1));
  const asked = new Float64Array(middles.length + layout.owners.length);
  yield* forEachCovering(view, middles, ({ curveIndex }, at) => {
    asked[at] = curveIndex;
  });
  asked.set(layout.bounds.subarray(0, -1), middles.length);
  const keys = yield* roughKeysAt(view, surroundings, asked);
  const startKeys = keys.subarray(middles.length);
  // Every part may be a donor, so there is no object for each slice.
  const all = new Int32Array(FACES * middles.length).fill(DEPARTED);
  for (let index = 0; index < pieces.length; index++) {
    const { from, to } = pieces[index];
    const ownKeys = keys.subarray(index * SLICES, (index + 1) * SLICES);
    const neighbours = all.subarray(index * SLICES * FACES, (index + 1) * SLICES * FACES);
    findNeighbours(ownKeys, surroundings, startKeys, layout.owners, neighbours);
    sliced.set(pieces[index], { from, to, neighbours });
    yield;
  }
  return sliced;
}

/** @param keys at the middle of each slice, and `startKeys` at the start of each range that `owners` has */
function findNeighbours(
  keys: Float64Array,
  surroundings: Surroundings,
  startKeys: Float64Array,
  owners: Int32Array,
  neighbours: Int32Array,
): void {
  for (let slice = 0, range = 0; slice < SLICES; slice++) {
    // The nearer of the samples beside this one tells how dense the items are here.
    const span = Math.min(
      slice > 0 ? keys[slice] - keys[slice - 1] : Infinity,
      slice < SLICES - 1 ? keys[slice + 1] - keys[slice] : Infinity,
    );
    const beside = surroundings.keysBeside(keys[slice], CUBE_SAMPLES * span);
    for (let face = 0; face < beside.length; face++) {
      const key = beside[face];
      // Most look-ups land in the range of the one before.
      const isSame = range + 1 < startKeys.length && startKeys[range] <= key && key < startKeys[range + 1];
      if (!isSame) range = lastAtMost(startKeys, key);
      neighbours[slice * FACES + face] = owners[range];
    }
  }
}

export interface KeyEstimates {
  surroundings: Surroundings;
  /** About the key of the item that has this much load before it. */
  keyAt(prefix: number): number;
}

/** Interpolates between the keys at the layout's cuts, so no more items need sorting. Undefined if ranges have no shape. */
export function* estimateKeys(problem: Problem, layout: Ranges): Task<KeyEstimates | undefined> {
  const { view } = problem;
  const surroundings = surroundingsFor(problem, layout);
  if (!surroundings) return undefined;
  const ends = layout.bounds.map((bound) => Math.min(bound, view.count - 1));
  const keys = yield* roughKeysAt(view, surroundings, ends);
  const prefixes = keys.map((_, at) => Number(layout.prefixes[at]));
  const keyAt = (prefix: number): number => {
    const at = lastAtMost(prefixes, prefix, 0, prefixes.length - 2);
    return keys[at] + (((keys[at + 1] - keys[at]) * (prefix - prefixes[at])) / (prefixes[at + 1] - prefixes[at]) || 0);
  };
  return { surroundings, keyAt };
}

/**
 * The sets of intervals that touch in space. Within a set, each touches one that is listed before it.
 * @param intervals in curve order
 */
export function* connectedComponents<T extends LoadInterval>(intervals: T[], estimates?: KeyEstimates): Task<T[][]> {
  if (!estimates) return yield* mapped(intervals, (interval) => [interval]);
  const { surroundings, keyAt } = estimates;
  const firstKeys = yield* mapped(intervals, ({ from }) => keyAt(from));
  const lastKeys = yield* mapped(intervals, ({ to }) => keyAt(to));

  const touching = yield* mapped(intervals, () => new Set<number>());
  for (let index = 0; index < intervals.length; index++) {
    const step = (lastKeys[index] - firstKeys[index]) / PROBES;
    for (let probe = 0.5; probe < PROBES; probe++) {
      for (const key of surroundings.keysBeside(firstKeys[index] + probe * step, CUBE_SAMPLES * step)) {
        const other = lastAtMost(firstKeys, key);
        if (key < firstKeys[other] || key > lastKeys[other]) continue;
        touching[index].add(other);
        touching[other].add(index);
      }
    }
    yield;
  }

  const components: T[][] = [];
  const isListed = new Uint8Array(intervals.length);
  for (let first = 0, step = 0; first < intervals.length; first++) {
    if (isListed[first]) continue;
    // A breadth-first search: a set's iterator also visits what is added to it on the way.
    const reached = new Set([first]);
    for (const index of reached) {
      if (isPauseDue(step++)) yield;
      isListed[index] = 1;
      for (const other of touching[index]) reached.add(other);
    }
    components.push(Array.from(reached, (index) => intervals[index]));
  }
  return components;
}
