// Brings parts under their caps block by block: across their boundaries, then as new ranges, then by trades.
import type { Task } from '../../../core/task.js';
import type { Packing } from './packing.js';
import type { Groups } from './problem.js';
import { RoomQueue } from './queue.js';
import { trade } from './trade.js';

/** Finds the part to get a new range from a donor; undefined if none of the donor's blocks fits anywhere. */
function receiverFinder(packing: Packing, groups: Groups | undefined): (donor: number) => number | undefined {
  const { rooms } = packing;
  const roomOf = (part: number): number => rooms[part];
  const hasReceived = new Uint8Array(rooms.length);
  const unserved = new RoomQueue(rooms.keys(), (part) => (hasReceived[part] ? 0 : rooms[part]));
  const all = new RoomQueue(rooms.keys(), roomOf);
  const ofGroup = groups?.members.map((members) => new RoomQueue(members, roomOf));
  // The donor's own group first. Beyond it, ranges go to each part in turn, and to one again only if they must.
  return (donor) => {
    const receiver = [groups && ofGroup?.[groups.groupOf[donor]], unserved, all]
      .map((queue) => queue?.roomiest())
      .find((part) => packing.blocksOf(donor).some((block) => packing.fits(block, part)));
    if (receiver !== undefined) hasReceived[receiver] = 1;
    return receiver;
  };
}

function shedAcrossBoundaries(packing: Packing, donor: number): void {
  const { owners, rooms } = packing;
  for (const block of packing.blocksOf(donor).slice()) {
    for (const step of [1, -1]) {
      const neighbour = owners[block - step];
      if (owners[block] === donor && neighbour !== donor)
        packing.handRun(block, step, neighbour, () => rooms[donor] < 0);
    }
  }
}

/** Opens the range at the block that wastes least. One at the end of a range adds one range, and any other adds two. */
function shedAsNewRange(packing: Packing, donor: number, receiver: number): void {
  const { owners, rooms, sizes } = packing;
  const excess = -rooms[donor];
  const wasteOf = (block: number): number => {
    const isAtEnd = owners[block - 1] !== donor || owners[block + 1] !== donor;
    const overshoot = Math.max(0, sizes[block] - excess);
    // An inner block should fill the receiver's room as well as it can.
    return 2 * overshoot + (isAtEnd ? 0 : rooms[receiver] - sizes[block] + excess);
  };
  const fitting = packing.blocksOf(donor).filter((block) => packing.fits(block, receiver));
  const first = fitting.reduce((best, block) => (wasteOf(block) < wasteOf(best) ? block : best));
  packing.handRun(first, owners[first + 1] === donor ? 1 : -1, receiver, () => rooms[donor] < 0);
}

/** Whether all the donors could be brought under their caps. */
export function* firstFit(
  packing: Packing,
  donors: number[],
  partners: number[],
  groups: Groups | undefined,
): Task<boolean> {
  const receiverFor = receiverFinder(packing, groups);
  for (const donor of donors) {
    yield;
    shedAcrossBoundaries(packing, donor);
    while (packing.rooms[donor] < 0) {
      const receiver = receiverFor(donor);
      if (receiver !== undefined) shedAsNewRange(packing, donor, receiver);
      else if (!trade(packing, donor, partners)) return false;
    }
  }
  return true;
}
