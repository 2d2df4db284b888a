// Which parts touch a stretch of the curve in space, judged from the keys of a few of its items.
import type { CurveView } from '../../../core/backend.js';
import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import { type Task, wait } from '../../../core/task.js';
import { Surroundings } from '../../../space/beside.js';
import { CUBE_TILES, TILES } from '../../rebalancing/tuning.js';
import { itemsCovering } from '../../view/look-ups.js';
import type { Problem } from './problem.js';

/** The loads before its two ends. */
export interface Stretch {
  from: number;
  to: number;
}

/** A slice of a stretch, and the owner across each face of a cube of about its size. */
export interface Tile extends Stretch {
  across: number[];
}

/** Undefined for keyed items, and for ranges of a few items, which have no shape to speak of. */
export function surroundingsFor({ view, dimensions }: Problem, layout: Ranges): Surroundings | undefined {
  return dimensions && view.count >= TILES * layout.owners.length ? new Surroundings(dimensions) : undefined;
}

export function* roughKeysAt(
  view: CurveView,
  surroundings: Surroundings,
  curveIndices: Float64Array,
): Task<Float64Array> {
  const { keys } = yield* wait(view.keysAt(curveIndices));
  return curveIndices.map((_, at) => surroundings.roughKey(keys[at]));
}

/** @param stretches in curve order, none of them empty */
export function* tilesOf<S extends Stretch>(problem: Problem, layout: Ranges, stretches: S[]): Task<Map<S, Tile[]>> {
  const tiles = new Map<S, Tile[]>();
  const { view } = problem;
  const surroundings = surroundingsFor(problem, layout);
  if (!surroundings) return tiles;
  const edgeOf = ({ from, to }: Stretch, tile: number): number => from + Math.floor(((to - from) * tile) / TILES);
  const middles = stretches.flatMap((stretch) =>
    Array.from({ length: TILES }, (_, tile) => edgeOf(stretch, tile + 0.5)),
  );
  const items = yield* itemsCovering(view, middles);
  const keys = yield* roughKeysAt(view, surroundings, new Float64Array(items.map(({ curveIndex }) => curveIndex)));
  const startKeys = yield* roughKeysAt(view, surroundings, layout.bounds.subarray(0, -1));
  let range = 0;
  // Most look-ups land in the range of the one before.
  const ownerOf = (key: number): number => {
    if (!(startKeys[range] <= key && key < startKeys[range + 1])) range = lastAtMost(startKeys, key);
    return layout.owners[range];
  };
  for (const [index, stretch] of stretches.entries()) {
    const own = Array.from({ length: TILES }, (_, tile) => {
      const at = index * TILES + tile;
      // The nearer of the samples beside this one tells how dense the items are here.
      const span = Math.min(
        tile > 0 ? keys[at] - keys[at - 1] : Infinity,
        tile < TILES - 1 ? keys[at + 1] - keys[at] : Infinity,
      );
      return {
        from: edgeOf(stretch, tile),
        to: edgeOf(stretch, tile + 1),
        across: surroundings.keysBeside(keys[at], CUBE_TILES * span).map(ownerOf),
      };
    });
    tiles.set(stretch, own);
    yield;
  }
  return tiles;
}
