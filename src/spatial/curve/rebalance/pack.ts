// Bin packing, for items that are too coarse to treat as a fluid. The best packing is NP-hard to find, so this is a
// greedy search under a bisection on the level. One attempt brings each part that is over its cap under it, fullest first:
//
//   1. Hand blocks to the parts beside it on the curve.
//   2. Hand blocks, as new ranges, to the parts with most room.
//   3. Where no block fits any room, trade one for a lighter one, or for several.
//
// No step takes a receiver over its cap or passes the budget, and each lowers the donor's load.
import { assert } from '../../../core/errors.js';
import type { Ranges } from '../../../core/ranges.js';
import { filtered, type Task } from '../../../core/task.js';
import { cutIntoBlocks, PACKING_SLICES, Packing } from './blocks.js';
import { loadsOf, toLayout } from './layout.js';
import type { Groups, Problem } from './problem.js';
import { RoomQueue } from './room-queue.js';

/** How many parts, and how many of its own blocks, a part tries to trade with. More packs tighter, slower. */
export const TRADE_PARTNERS = 48;
const TRADE_BLOCKS = 12;
/** The share of its excess that a part must be rid of by one trade. Less packs tighter, in more trades and ranges. */
const LEAST_TRADE = 0.02;
/** Where the level is out of reach: how many others to try, and the least gain, in mean items, that is worth a try. */
const BISECTIONS = 8;
const LEAST_GAIN = 0.03;
/** There, no level is tried within this many mean items of perfect, which would take ever more trades and ranges. */
const FINEST_PACKING = 0.12;

/** The layout with the lowest imbalance found, down to `level`; undefined if none is better than this one. */
export function* pack(problem: Problem, layout: Ranges, level: number, budget: number): Task<Ranges | undefined> {
  const { view, limits, groups } = problem;
  const loads = loadsOf(layout, limits.partCount);
  const caps = limits.capsAt(level);
  const fullestFirst = yield* limits.fullestFirst(loads);
  const donors = yield* filtered(fullestFirst, (part) => loads[part] > caps[part]);
  let partners: number[] = [];
  // An excess of under a slice can nearly always be shed from the ends of the ranges.
  const isSlight = donors.every((part) => PACKING_SLICES * (loads[part] - caps[part]) < loads[part]);
  let blocks = yield* cutIntoBlocks(view, layout, donors, isSlight ? 1 : PACKING_SLICES);

  function* attempt(tried: number): Task<Packing | undefined> {
    const packing = new Packing(blocks, loads, limits.capsAt(tried), budget);
    const receiverFor = yield* receiverFinder(packing, groups);
    for (const donor of donors) {
      yield;
      shedToNeighbours(packing, donor);
      while (packing.roomOf(donor) < 0) {
        const receiver = receiverFor(donor);
        if (receiver !== undefined) shedAsNewRange(packing, donor, receiver);
        else if (!trade(packing, donor, partners)) return undefined;
      }
    }
    return packing;
  }

  /** Where the level is out of reach: the best that is worth having between it and the present imbalance. */
  function* bisect(): Task<Packing | undefined> {
    const meanItem = limits.partCount / view.count;
    const leastGain = LEAST_GAIN * meanItem;
    let low = Math.max(level, 1 + FINEST_PACKING * meanItem);
    const high = limits.imbalanceOf(loads) - leastGain;
    let best = high > low ? yield* attempt(high) : undefined;
    for (let step = 0; best && step < BISECTIONS && limits.imbalanceOf(best.loads) > low + leastGain; step++) {
      const middle = (low + limits.imbalanceOf(best.loads)) / 2;
      const packing = yield* attempt(middle);
      if (packing) best = packing;
      else low = middle;
    }
    return best;
  }

  // First without trades, since the partners' items are most of the look-ups.
  let packing = yield* attempt(level);
  if (!packing) {
    partners = fullestFirst.slice(-(2 * donors.length + TRADE_PARTNERS)).reverse();
    blocks = yield* cutIntoBlocks(view, layout, [...donors, ...partners]);
    packing = (yield* attempt(level)) ?? (yield* bisect());
  }
  return packing && (yield* toLayout({ ...blocks, owners: packing.owners }, view));
}

function shedToNeighbours(packing: Packing, donor: number): void {
  const { owners } = packing;
  for (const block of packing.blocksOf(donor).slice()) {
    for (const step of [1, -1]) {
      const neighbour = owners[block - step];
      if (owners[block] === donor && neighbour !== donor)
        packing.handRun(block, step, neighbour, () => packing.roomOf(donor) < 0);
    }
  }
}

/** Finds the part to get a new range from a donor; undefined if none of the donor's blocks fits anywhere. */
function* receiverFinder(packing: Packing, groups: Groups | undefined): Task<(donor: number) => number | undefined> {
  const { loads } = packing;
  const roomOf = (part: number): number => packing.roomOf(part);
  const hasReceived = new Uint8Array(loads.length);
  const unserved = yield* RoomQueue.of(loads.length, (part) => (hasReceived[part] ? 0 : roomOf(part)));
  const all = yield* RoomQueue.of(loads.length, roomOf);
  const ofGroup: RoomQueue[] = [];
  for (const members of groups?.members ?? []) ofGroup.push(yield* RoomQueue.of(members, roomOf));
  // The donor's own group first. Beyond it, ranges go to each part in turn, and to one again only if they must.
  return (donor) => {
    const receiver = [groups && ofGroup[groups.groupOf[donor]], unserved, all]
      .map((queue) => queue?.roomiest())
      .find((part) => packing.blocksOf(donor).some((block) => packing.fits(block, part)));
    if (receiver !== undefined) hasReceived[receiver] = 1;
    return receiver;
  };
}

/** Opens the range at the block that wastes least. One at the end of a range adds one range, and any other adds two. */
function shedAsNewRange(packing: Packing, donor: number, receiver: number): void {
  const { owners, sizes } = packing;
  const excess = -packing.roomOf(donor);
  const wasteOf = (block: number): number => {
    const isAtEnd = owners[block - 1] !== donor || owners[block + 1] !== donor;
    const overshoot = Math.max(0, sizes[block] - excess);
    // An inner block should fill the receiver's room as well as it can.
    return 2 * overshoot + (isAtEnd ? 0 : packing.roomOf(receiver) - sizes[block] + excess);
  };
  const fitting = packing.blocksOf(donor).filter((block) => packing.fits(block, receiver));
  const first = fitting.reduce((best, block) => (wasteOf(block) < wasteOf(best) ? block : best));
  packing.handRun(first, owners[first + 1] === donor ? 1 : -1, receiver, () => packing.roomOf(donor) < 0);
  assert(owners[first] === receiver, 'a block that fits has moved');
}

/** Makes the best trade with the first partner that has one, and returns whether any did. */
function trade(packing: Packing, donor: number, partners: number[]): boolean {
  const { sizes, budget } = packing;
  const excess = -packing.roomOf(donor);
  const bySize = packing.blocksOf(donor).toSorted((a, b) => sizes[a] - sizes[b]);
  // An even spread of sizes, with the heaviest among them.
  const candidates = bySize.filter((_, at) => (bySize.length - 1 - at) % Math.ceil(bySize.length / TRADE_BLOCKS) === 0);
  let tried = 0;
  for (const partner of partners) {
    if (packing.roomOf(partner) <= 0) continue;
    if (tried++ === TRADE_PARTNERS) break;
    // The gain is how much of its excess the donor is rid of.
    let best = { given: -1, taken: [] as number[], gain: LEAST_TRADE * excess };
    for (const given of candidates) {
      const leastTaken = sizes[given] - packing.roomOf(partner);
      const consider = (taken: number[], load: number): void => {
        const gain = Math.min(sizes[given] - load, excess);
        if (load >= leastTaken && sizes[given] + load <= budget && gain > best.gain) best = { given, taken, gain };
      };
      // Each of the partner's blocks alone, and then as many from its start as it takes.
      const several: number[] = [];
      let load = 0;
      for (const block of packing.blocksOf(partner)) {
        if (sizes[block] >= leastTaken && sizes[block] < sizes[given]) consider([block], sizes[block]);
        if (load >= leastTaken || load + sizes[block] >= sizes[given]) continue;
        several.push(block);
        load += sizes[block];
      }
      consider(several, load);
    }
    if (best.given < 0) continue;
    for (const block of best.taken) packing.move(block, donor);
    packing.move(best.given, partner);
    return true;
  }
  return false;
}
