// All that rebalancing does item by item, for this process's items. Elsewhere, arrays of items are only passed along.
import type { CheckedItems } from '../core/backend.js';
import { checkOwners } from '../core/check-owners.js';
import { powerOfTwoFactors } from '../core/exact.js';
import type { Moves } from '../core/rebalance-types.js';
import type { Awaitable } from '../core/task.js';
import type { Box, Loads, Positions } from '../core/types.js';
import { DEPARTED } from './match-parts.js';

export const WORD = 2 ** 32;

/** Each item's previous part (-1 if it is new) and its new one, with each previous part's successor. */
export interface OwnerChange {
  before: ArrayLike<number>;
  after: Int32Array;
  successors: Int32Array;
}

export interface ItemPasses {
  /** Throws unless every item has a previous part, or -1. */
  checkPrevious(before: ArrayLike<number>, partCount: number): Awaitable<void>;
  /** For each box, how many items have a coordinate under its min, or at or over its max. */
  countOutside(boxes: Box[]): Awaitable<Float64Array>;
  /**
   * For each mark from 1 up, its item's previous part plus 1; 0 if the item is new or another process's.
   * @param marked from a view's `assign`; 0 for an item with no mark
   */
  ownersOfMarked(marked: Int32Array, before: ArrayLike<number>, markCount: number): Awaitable<Float64Array>;
  /** [load / WORD, load % WORD, count] of the moved items, and then of those among them whose part has not departed. */
  weighMoves(change: OwnerChange, loadScale: number | null): Awaitable<Float64Array>;
  listMoves(change: OwnerChange, partCount: number): Awaitable<Omit<Moves, 'share' | 'itemShare'>>;
}

function countOutside(positions: Positions, boxes: Box[]): Float64Array {
  const counts = new Float64Array(boxes.length);
  boxes.forEach(({ min, max }, box) => {
    const last = min.length - 1;
    const [minX, minY, minLast, maxX, maxY, maxLast] = [min[0], min[1], min[last], max[0], max[1], max[last]];
    for (let at = 0; at < positions.length; at += last + 1) {
      const x = positions[at];
      const y = positions[at + 1];
      const z = positions[at + last];
      if (x < minX || y < minY || z < minLast || x >= maxX || y >= maxY || z >= maxLast) counts[box]++;
    }
  });
  return counts;
}

function ownersOfMarked(marked: Int32Array, before: ArrayLike<number>, markCount: number): Float64Array {
  const owners = new Float64Array(markCount);
  for (let item = 0; item < marked.length; item++) if (marked[item] > 0) owners[marked[item] - 1] = before[item] + 1;
  return owners;
}

/** The items whose owner is not their previous part's successor. */
function findMoved({ before, after, successors }: OwnerChange): Uint32Array {
  let moved = new Uint32Array(1024);
  let count = 0;
  for (let item = 0; item < after.length; item++) {
    const from = before[item];
    if (from < 0 || successors[from] === after[item]) continue;
    if (count === moved.length) {
      const full = moved;
      moved = new Uint32Array(Math.min(4 * count, after.length));
      moved.set(full);
    }
    moved[count++] = item;
  }
  return moved.slice(0, count);
}

/** The exact sum of some items' integer loads, as [high, low] words. */
function sumLoads(loads: Loads | undefined, loadScale: number | null, chosen: Uint32Array): [number, number] {
  if (loads === undefined) return [0, chosen.length];
  const [first, second] = powerOfTwoFactors(loadScale ?? 0);
  let [high, low] = [0, 0];
  for (let at = 0; at < chosen.length; at++) {
    const load = loads[chosen[at]];
    if (typeof load === 'bigint') {
      high += Number(load >> 32n);
      low += Number(BigInt.asUintN(32, load));
    } else if (load > 0) {
      const scaled = load * first * second;
      // Adding 2^52 rounds half to even, as the backends do.
      const whole = Math.max(1, scaled < 2 ** 52 ? scaled + 2 ** 52 - 2 ** 52 : scaled);
      const upper = Math.floor(whole / WORD);
      high += upper;
      low += whole - upper * WORD;
    }
    if (low < WORD) continue;
    low -= WORD;
    high++;
  }
  return [high, low];
}

/** For each part, its items in input order, as views of one array. */
function listByPart(item: Uint32Array, partOf: Int32Array, partCount: number): Uint32Array[] {
  const next = new Uint32Array(partCount + 1);
  for (let move = 0; move < item.length; move++) next[partOf[move] + 1]++;
  for (let part = 0; part < partCount; part++) next[part + 1] += next[part];
  const sorted = new Uint32Array(item.length);
  const none = sorted.subarray(0, 0);
  const lists = Array.from({ length: partCount }, (_, part) =>
    next[part] === next[part + 1] ? none : sorted.subarray(next[part], next[part + 1]),
  );
  for (let move = 0; move < item.length; move++) sorted[next[partOf[move]]++] = item[move];
  return lists;
}

/** The passes over items in the host's arrays. */
export function hostPasses(items: CheckedItems): ItemPasses {
  // Weighing and listing share one search for the moved items.
  let found: { change: OwnerChange; moved: Uint32Array } | undefined;
  const movedIn = (change: OwnerChange): Uint32Array => {
    if (found?.change !== change) found = { change, moved: findMoved(change) };
    return found.moved;
  };
  return {
    checkPrevious: (before, partCount) => checkOwners('previous.owners', before, items.count, partCount, true),
    countOutside: (boxes) => countOutside(items.positions ?? [], boxes),
    ownersOfMarked,
    weighMoves(change, loadScale) {
      const { before, successors } = change;
      const weigh = (chosen: Uint32Array): number[] => [...sumLoads(items.loads, loadScale, chosen), chosen.length];
      const moved = movedIn(change);
      const all = weigh(moved);
      if (!successors.includes(DEPARTED)) return Float64Array.of(...all, ...all);
      let kept = 0;
      const ofStayers = new Uint32Array(moved.length);
      for (const item of moved) if (successors[before[item]] !== DEPARTED) ofStayers[kept++] = item;
      return Float64Array.of(...all, ...weigh(ofStayers.subarray(0, kept)));
    },
    listMoves(change, partCount) {
      const item = movedIn(change);
      const [from, to] = [new Int32Array(item.length), new Int32Array(item.length)];
      for (let move = 0; move < item.length; move++) {
        from[move] = change.before[item[move]];
        to[move] = change.after[item[move]];
      }
      const [imports, exports] = [listByPart(item, to, partCount), listByPart(item, from, change.successors.length)];
      return { item, from, to, imports, exports };
    },
  };
}
