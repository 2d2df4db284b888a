// Which previous part is to have each part of a fresh cut, so that the most load stays where it is. A *slot* is what the
// fresh cut gave to the part of that index. This is the assignment problem, solved by shortest augmenting paths (Jonker
// and Volgenant, Computing 38, 1987) over the overlaps alone, of which a slot has few.
import { each, filled, filtered, isPauseDue, mapped, sorted, type Task } from '../core/task.js';

/** How much of a slot's load a part holds now. */
export interface Overlap {
  slot: number;
  part: number;
  load: number;
}

/** A slot's smaller overlaps past so many are left out. Only owners that are scattered at random have more. */
const MOST_OVERLAPS = 64;

/** A way to free a part for the slot in hand, by giving it to `overlap.slot`. */
interface Path {
  cost: number;
  overlap: Overlap;
}

function push(heap: Path[], path: Path): void {
  let at = heap.length;
  for (; at > 0 && heap[(at - 1) >> 1].cost > path.cost; at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
  heap[at] = path;
}

function popCheapest(heap: Path[]): Path {
  const [cheapest, last] = [heap[0], heap.pop() as Path];
  let at = 0;
  for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && heap[child + 1].cost < heap[child].cost) child++;
    if (heap[child].cost >= last.cost) break;
    heap[at] = heap[child];
  }
  if (heap.length > 0) heap[at] = last;
  return cheapest;
}

/** For each slot, the overlap that it keeps, if any. No two have the same part, and their loads sum to the most. */
function* heaviestMatching(overlaps: Overlap[], count: number): Task<Overlap[]> {
  // Each slot also has a part of its own, from `count` up, which stands for having none.
  const ofSlot = yield* mapped({ length: count }, (_, slot): Overlap[] => [{ slot, part: count + slot, load: 0 }]);
  yield* each(yield* sorted(overlaps, (a, b) => b.load - a.load), (overlap) => {
    if (ofSlot[overlap.slot].length <= MOST_OVERLAPS) ofSlot[overlap.slot].push(overlap);
  });
  const keptBySlot: Overlap[] = new Array(count);
  const slotOfPart = new Int32Array(2 * count).fill(-1);
  // With these prices, each slot's part is the best that it could buy, so no step along a path lowers the cost.
  const prices = new Float64Array(2 * count);
  for (let root = 0, steps = 0; root < count; root++) {
    const heap: Path[] = [];
    const reached = new Map<number, Path>();
    let path: Path | undefined;
    for (let slot = root; slot >= 0; slot = slotOfPart[path.overlap.part]) {
      if (isPauseDue(steps++)) yield;
      const start: number = path ? path.cost + keptBySlot[slot].load - prices[path.overlap.part] : 0;
      for (const overlap of ofSlot[slot]) {
        if (reached.has(overlap.part)) continue;
        push(heap, { cost: start - overlap.load + prices[overlap.part], overlap });
      }
      do path = popCheapest(heap);
      while (reached.has(path.overlap.part));
      reached.set(path.overlap.part, path);
    }
    for (const [part, { cost }] of reached) prices[part] += (path as Path).cost - cost;
    while (path) {
      const { overlap }: Path = path;
      path = overlap.slot === root ? undefined : reached.get(keptBySlot[overlap.slot].part);
      keptBySlot[overlap.slot] = overlap;
      slotOfPart[overlap.part] = overlap.slot;
    }
  }
  return yield* filtered(keptBySlot, ({ part }) => part < count);
}

/**
 * The part that is to have each slot, and the load that then stays.
 * @param kinds for each part; a slot goes only to a part of the same kind as the one that it was cut for
 */
export function* assignSlots(overlaps: Overlap[], kinds: string[]): Task<{ partIn: Int32Array; keptLoad: number }> {
  const alike = yield* filtered(overlaps, ({ slot, part }) => kinds[slot] === kinds[part]);
  const [partIn, isPlaced] = [new Int32Array(kinds.length).fill(-1), new Uint8Array(kinds.length)];
  let keptLoad = 0;
  yield* each(yield* heaviestMatching(alike, kinds.length), ({ slot, part, load }) => {
    [partIn[slot], isPlaced[part]] = [part, 1];
    keptLoad += load;
  });
  const unplaced = new Map<string, number[]>();
  yield* each(kinds, (kind) => unplaced.has(kind) || unplaced.set(kind, []));
  for (let part = kinds.length - 1; part >= 0; part--) if (!isPlaced[part]) unplaced.get(kinds[part])?.push(part);
  return {
    partIn: yield* filled(partIn, (slot) =>
      partIn[slot] < 0 ? (unplaced.get(kinds[slot])?.pop() as number) : partIn[slot],
    ),
    keptLoad,
  };
}
