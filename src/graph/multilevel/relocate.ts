// Plans a rebalancing on the coarsest level. Load that flows far moves once at every border, so it is cheaper to dissolve
// a far part among its neighbours, and to start it again where the excess is.
import { inSlices, runSync, type Task } from '../../core/task.js';
import { RoomQueue } from '../../spatial/curve/rebalance/room-queue.js';
import type { Job } from './job.js';
import { NO_PART } from './kernels.js';
import { edgesOfLevel } from './level-edges.js';
import { adoptOrphans } from './repair.js';

/** A part is dissolved if its neighbours have room for this share of its load. Each share is tried in turn. */
const ROOM_SHARES = [1, 0.7, 0.4, 0.2];
/** Parts within so many borders of an overfull one take its load directly. */
const NEAR = 1;
/** The share of a part's cap that must be left to place, for the part to be dissolved. */
const LEAST_EXCESS = 0.75;

/** For each part, those that it touches. */
function* findBorders(job: Job): Task<Set<number>[]> {
  const [{ owners }, { neighboursOf }] = [job.space, edgesOfLevel(job)];
  const borders = Array.from(job.caps, () => new Set<number>());
  yield* inSlices(owners.length, (first, end) => {
    for (let item = first; item < end; item++) {
      for (const other of neighboursOf(item))
        if (owners[other] !== owners[item]) borders[owners[item]].add(owners[other]);
    }
  });
  return borders;
}

/** @param mustStay the parts that have pinned items */
function chooseDissolved({ kernels, caps }: Job, borders: Set<number>[], mustStay: Set<number>): Set<number> {
  const rooms = caps.map((cap, part) => cap - kernels.loadOfPart(part));
  const distances = new Map([...caps.keys()].filter((part) => rooms[part] < 0).map((part) => [part, 0]));
  for (const [part, distance] of distances) {
    for (const other of borders[part]) if (!distances.has(other)) distances.set(other, distance + 1);
  }
  // Room that is near, and that of the empty parts, takes its share of the excess anyway.
  const isNear = (part: number): boolean => (distances.get(part) ?? Infinity) <= NEAR;
  let excess = -rooms.reduce(
    (sum, room, part) => (isNear(part) || kernels.sizeOfPart(part) === 0 ? sum + room : sum),
    0,
  );
  const dissolved = new Set<number>();
  for (const share of ROOM_SHARES) {
    for (const part of [...distances.keys()].reverse()) {
      if (isNear(part) || mustStay.has(part) || dissolved.has(part) || excess < LEAST_EXCESS * caps[part]) continue;
      const takers = [...borders[part]].filter((other) => !isNear(other) && rooms[other] > 0);
      const room = takers.reduce((sum, other) => sum + rooms[other], 0);
      const load = caps[part] - rooms[part];
      if (room <= share * load) continue;
      for (const other of takers) rooms[other] *= 1 - load / room;
      rooms[part] = 0;
      dissolved.add(part);
      excess -= caps[part];
    }
  }
  return dissolved;
}

/** Each empty part is to be cut from whichever is then the fullest. */
function placeEmptyParts({ kernels, targets }: Job, usable: number[]): number[][] {
  const lists = new Map(usable.filter((part) => kernels.sizeOfPart(part) > 0).map((part) => [part, [part]]));
  const shared = targets.slice();
  const canGive = (part: number): boolean => kernels.sizeOfPart(part) > (lists.get(part) as number[]).length;
  const fullest = runSync(
    RoomQueue.of([...lists.keys()], (part) => (canGive(part) ? kernels.loadOfPart(part) / shared[part] : 0)),
  );
  for (const part of usable.filter((each) => !lists.has(each)).sort((a, b) => targets[b] - targets[a])) {
    const donor = fullest.roomiest();
    if (donor === undefined) break;
    lists.get(donor)?.push(part);
    shared[donor] += targets[part];
  }
  return [...lists.values()].filter((parts) => parts.length > 1);
}

/** @param usable the parts that can hold an item */
export function* relocateParts(job: Job, usable: number[], mustStay: Set<number>): Task<void> {
  const dissolved = chooseDissolved(job, yield* findBorders(job), mustStay);
  if (dissolved.size > 0) {
    for (const [item, owner] of job.space.owners.entries()) if (dissolved.has(owner)) job.kernels.move(item, NO_PART);
    yield* adoptOrphans(job);
  }
  job.undivided = placeEmptyParts(job, usable);
}
