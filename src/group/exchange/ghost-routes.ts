// Turns the ghosts that parts need into the rows that this rank sends to each rank.
import type { Ghosts } from '../../ghosts/types.js';
import { type Routes, runningSums } from './exchange.js';

export interface GhostRoutes extends Routes {
  /** `dimensions` numbers for each entry of `order`. */
  shifts: Int8Array;
}

// A copy is packed into one double, the item above a byte for each shift, so that sorting finds the repeats.
const SHIFT_VALUES = 256;
const NO_SHIFT = 128;

/**
 * A rank that holds several parts gets each copy once, and no unshifted copy of an item that it has itself.
 * @param ranks the rank of each part
 * @param isIdle for each rank, whether it has no items, and so needs no ghosts
 */
export function ghostRoutes(
  { starts, items, shifts }: Ghosts,
  dimensions: number,
  ranks: Int32Array,
  isIdle: readonly boolean[],
  ownRank: number,
): GhostRoutes {
  const wanted = isIdle.map((): number[] => []);
  for (const [part, rank] of ranks.entries()) {
    if (isIdle[rank]) continue;
    for (let ghost = starts[part]; ghost < starts[part + 1]; ghost++) {
      let copy = items[ghost];
      let isNeeded = rank !== ownRank;
      for (let at = ghost * dimensions; at < (ghost + 1) * dimensions; at++) {
        copy = copy * SHIFT_VALUES + shifts[at] + NO_SHIFT;
        isNeeded ||= shifts[at] !== 0;
      }
      if (isNeeded) wanted[rank].push(copy);
    }
  }
  const distinct = wanted.map((copies) =>
    new Float64Array(copies).sort().filter((copy, at, sorted) => at === 0 || copy !== sorted[at - 1]),
  );
  const rowStarts = runningSums(distinct.map(({ length }) => length));
  const count = rowStarts[isIdle.length];
  const routes = { starts: rowStarts, order: new Uint32Array(count), shifts: new Int8Array(count * dimensions) };
  let row = 0;
  for (const copies of distinct) {
    for (let copy of copies) {
      for (let axis = dimensions - 1; axis >= 0; axis--) {
        const rest = Math.floor(copy / SHIFT_VALUES);
        routes.shifts[row * dimensions + axis] = copy - rest * SHIFT_VALUES - NO_SHIFT;
        copy = rest;
      }
      routes.order[row++] = copy;
    }
  }
  return routes;
}
