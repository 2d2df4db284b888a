// Spends extra moves to have fewer ranges. An *island* is any piece of a part but its largest. To dissolve one:
//
//   1. Send its load to parts with room, along augmenting paths.
//   2. Bring its owner spare load in the same way, until that has enough again.
//   3. Take all of this back if there is no path, or if it moved too much.
//
// A path shifts a chain of existing cuts by one amount. So no range is added, and the parts along it keep their loads,
// at the price of moving that amount once a hop. It stays within one group.
import { each, indicesWhere, sorted, type Task } from '../../../core/task.js';
import type { LoadLimits } from '../../../partition/levels.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { byGroup, type FluidLayout, opposite, type Piece, SIDES, type Side, sizeOf } from './fluid-layout.js';

/**
 * What may be moved beyond need. A `price` is the most for one island, in its part's targets. An `allowance` is the most
 * in all, in multiples of what had to move. More of either keeps the parts more whole, and moves more.
 */
export interface RepairEffort {
  /** In a plan of FEW_RANGES a part. */
  least: { price: number; allowance: number };
  /** What each further range a part adds, up to MANY_RANGES. */
  rise: { price: number; allowance: number };
  /** Whether the ranges that the flow has just opened count in this. */
  countsNewRanges?: boolean;
  /** The most that a part may move to be rid of a piece when it takes over a range, in multiples of the piece's load. */
  takeOverPrice?: number;
  /** A plan of up to this many ranges is left as it is, since each of them holds so much of the load. */
  smallPlan?: number;
}
const FEW_RANGES = 1.2;
const MANY_RANGES = 2;
const NOTHING = { price: 0, allowance: 0 };
export const NO_REPAIR: RepairEffort = { least: NOTHING, rise: NOTHING };
/** A change of load is often brief, and its islands go back cheaply once it has passed. */
export const REPAIR_FOR_LOAD: RepairEffort = {
  least: { price: 0.02, allowance: 0.3 },
  rise: { price: 1, allowance: 3 },
};
/** A change of parts lasts, and so do its islands. */
export const REPAIR_FOR_PARTS: RepairEffort = {
  least: NOTHING,
  rise: { price: 8, allowance: 12 },
  countsNewRanges: true,
  takeOverPrice: 3,
  smallPlan: 10,
};
/** The first join into a plan with no islands may move a little more than it must, for fewer ranges. */
export const REPAIR_FOR_FIRST_JOIN: RepairEffort = {
  least: { price: 0, allowance: 0.25 },
  rise: { price: 8, allowance: 0 },
  countsNewRanges: true,
  smallPlan: 10,
};
/** An edge between groups costs more than one inside a group, so a group has an island only if it saves much. */
export const REPAIR_OF_GROUPS: RepairEffort = { least: { price: 4, allowance: 12 }, rise: NOTHING, takeOverPrice: 2 };
/** The limits of the search for one path, and of the paths for one island. More dissolves more islands, slower. */
const MOST_HOPS = 12;
const MOST_SEARCHED = 96;
const MOST_PATHS = 32;

const bySize = (a: Piece, b: Piece): number => sizeOf(a) - sizeOf(b);

/**
 * Dissolves islands, the smallest first, since they cost the fewest moves and have the most surface for their load.
 * The more ranges there are, the more it may move.
 * @param needed the load that had to move anyway
 */
export function* dissolveIslands(
  fluid: FluidLayout,
  limits: LoadLimits,
  effort: RepairEffort,
  needed: number,
): Task<void> {
  const { least, rise, smallPlan = 0 } = effort;
  const ranges = (effort.countsNewRanges ? yield* fluid.pieces() : fluid.original.owners).length;
  const surplus = Math.max(0, Math.min(ranges / limits.partCount, MANY_RANGES) - FEW_RANGES);
  const price = least.price + surplus * rise.price;
  if (price === 0 || ranges <= smallPlan) return;
  const mostMoved = Math.min(fluid.budget, fluid.moved + (least.allowance + surplus * rise.allowance) * needed);
  const islands: Piece[] = [];
  yield* each(fluid.piecesOf, (pieces) => {
    if (pieces.length > 1) for (const piece of pieces.toSorted(bySize).slice(0, -1)) islands.push(piece);
  });
  for (const island of yield* sorted(islands.reverse(), bySize)) {
    const { owner } = island;
    if (sizeOf(island) === 0 || fluid.piecesOf[owner].length < 2) continue;
    const leastLeft = Math.min(fluid.loads[owner], limits.floors[owner] + limits.grain);
    dissolve(fluid, limits, island, leastLeft, Math.min(mostMoved, fluid.moved + price * limits.targets[owner]));
    yield;
  }
}

/** The most scattered parts each give up their small pieces, and take a range of a departed part in their place. */
export function* takeOverOrphans(
  fluid: FluidLayout,
  limits: LoadLimits,
  effort: RepairEffort,
  mostMoved: number,
): Task<void> {
  const { takeOverPrice } = effort;
  if (!takeOverPrice) return;
  const { loads, piecesOf } = fluid;
  const orphans = yield* fluid.pieces((piece) => piece.owner === DEPARTED);
  const orphansOfGroup = yield* byGroup(yield* sorted(orphans, bySize));
  const scattered = yield* indicesWhere(piecesOf.length, (part) => piecesOf[part].length > 1);
  for (const part of yield* sorted(scattered, (a, b) => piecesOf[b].length - piecesOf[a].length)) {
    const orphan = orphansOfGroup.get(piecesOf[part][0]?.group)?.pop();
    if (!orphan || sizeOf(orphan) === 0) continue;
    const load = loads[part];
    const leastKept = Math.min(load, limits.floors[part]) - sizeOf(orphan);
    for (const piece of piecesOf[part].toSorted(bySize)) {
      if (loads[part] - sizeOf(piece) < leastKept) break;
      dissolve(fluid, limits, piece, 0, Math.min(mostMoved, fluid.moved + takeOverPrice * sizeOf(piece)));
      yield;
    }
    if (loads[part] === load) continue;
    if (orphan.before?.owner !== part) fluid.open(orphan, 'before', part);
    fluid.hand(orphan, 'before', Math.min(sizeOf(orphan), Math.max(load, limits.ceilings[part]) - loads[part]));
    fluid.tidy(orphan);
  }
}

/** @param leastLeft the load that the piece's owner must have afterwards */
function dissolve(fluid: FluidLayout, limits: LoadLimits, piece: Piece, leastLeft: number, mostMoved: number): void {
  const { loads, piecesOf } = fluid;
  const { owner } = piece;
  // Load that comes round to another of the owner's pieces needs no room.
  const roomOf = (part: number): number => (part === owner ? Infinity : limits.ceilings[part] - loads[part]);
  const spareOf = (part: number): number =>
    Math.min(leastLeft - loads[owner], loads[part] - limits.floors[part] - limits.grain);
  fluid.attempt(() => {
    for (let paths = 0; sizeOf(piece) > 0 || loads[owner] < leastLeft; paths++) {
      if (paths === MOST_PATHS) return false;
      const isFound =
        sizeOf(piece) > 0 ? augment(fluid, [piece], 'out', roomOf) : augment(fluid, piecesOf[owner], 'in', spareOf);
      if (!isFound || fluid.moved > mostMoved) return false;
    }
    return true;
  });
}

/** The last hop of a path, which leads back to the others. In it, `giver` hands load to the piece on one side. */
interface Hop {
  giver: Piece;
  side: Side;
  /** The part that the path has reached. */
  part: number;
  previous: Hop | undefined;
  length: number;
  /** The most that the path can carry. */
  capacity: number;
}

/**
 * Moves load out of or into one of a part's `starts`, along the shortest path to a part that can be its far end; of
 * several, the one that carries most. The search is breadth first. Returns whether there was a path.
 * @param mostFor how much a part can take or give as the far end
 */
function augment(fluid: FluidLayout, starts: Piece[], way: 'out' | 'in', mostFor: (part: number) => number): boolean {
  const queue: Hop[] = [];
  const extend = (pieces: Piece[], previous?: Hop): void => {
    for (const near of pieces) {
      if (queue.length > MOST_SEARCHED) return;
      for (const towards of SIDES) {
        const far = near[towards];
        if (!far || far.owner === DEPARTED || far.group !== near.group || starts.includes(far)) continue;
        const giver = way === 'out' ? near : far;
        const side = way === 'out' ? towards : opposite(towards);
        const capacity = Math.min(previous?.capacity ?? Infinity, sizeOf(giver));
        const length = (previous?.length ?? 0) + 1;
        if (capacity > 0) queue.push({ giver, side, part: far.owner, previous, length, capacity });
      }
    }
  };
  extend(starts);
  const reached = new Set([starts[0]?.owner]);
  let [best, amount]: [Hop | undefined, number] = [undefined, 0];
  for (const hop of queue) {
    if (best && hop.length > best.length) break;
    const carried = Math.min(hop.capacity, mostFor(hop.part));
    if (carried > amount) [best, amount] = [hop, carried];
    if (!best && hop.length < MOST_HOPS && !reached.has(hop.part)) extend(fluid.piecesOf[hop.part], hop);
    reached.add(hop.part);
  }
  for (let hop = best; hop; hop = hop.previous) fluid.hand(hop.giver, hop.side, amount);
  for (let hop = best; hop; hop = hop.previous) fluid.tidy(hop.giver);
  return best !== undefined;
}
