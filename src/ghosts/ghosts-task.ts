// Finds ghosts without a search among pairs of items.
//
// A *clump* is a few dozen items of one part that lie close together. A *zone* is a box that may hold items of one part,
// with the largest radius that they may have. An item is copied to each part that has a zone within range of it.
//
//   1. Gather the items into clumps, in a few passes over them (clumps.ts).
//   2. Make the zones (zones.ts). With one radius they are the plan's regions, and the clumps that lie outside
//      those. With a radius for each item they are the clumps alone, since a region says nothing about radii.
//   3. For each clump, list the zones and their periodic images that are near its box (candidates.ts).
//   4. Test each item against its clump's list, in one pass over the items.
//   5. Sort the copies by part.
//
// Invariants:
// - Every item lies in a zone of its owner, whose radius is at least its own. So no ghost is missed.
// - All lengths are integers on one lattice, and are rounded outwards. So every backend gives the same lists.
// - Only steps 1 and 4 read single items, and the backend makes them. The rest is the host's work, on boxes.
import { BOX_WORDS, type GhostInput, type GhostKernels, TAG } from '../backend/ghost-kernels.js';
import { CurvecutError } from '../core/errors.js';
import { MAX_GHOSTS } from '../core/limits.js';
import { type Awaitable, type Task, wait } from '../core/task.js';
import { findCandidates } from './candidates.js';
import { gatherClumps } from './clumps.js';
import type { GhostQuery } from './query.js';
import type { Ghosts } from './types.js';
import { Destinations, RegionZones } from './zones.js';

/** From the zones that this process's items add to the plan's, to those of all processes, joined in any order. */
export type ShareZones = (own: Int32Array) => Awaitable<Int32Array>;

function refuseTooMany(least: number): void {
  if (least <= MAX_GHOSTS) return;
  const [got, most] = [least, MAX_GHOSTS].map((count) => count.toLocaleString('en-US'));
  throw new CurvecutError('LIMIT_EXCEEDED', `the radius gives at least ${got} ghosts, and the limit is ${most}`);
}

/** Tags the boxes with their parts' holders, and drops those that have none. */
function byHolder(boxes: Int32Array, holders: Int32Array): Int32Array {
  const tagged = boxes.map((word, at) => (at % BOX_WORDS === TAG ? holders[word] : word));
  return tagged.filter((_, at) => tagged[at - (at % BOX_WORDS) + TAG] >= 0);
}

/**
 * The whole of `findGhosts`, on any backend. `shareZones` is called once.
 * @param holders list the ghosts as if each holder's parts were one. A part with no items may have none, which is -1.
 */
export function* ghostsTask(
  openKernels: (input: GhostInput) => GhostKernels,
  query: GhostQuery,
  shareZones: ShareZones = (own) => own,
  holders?: { ofPart: Int32Array; count: number },
): Task<Ghosts> {
  const { plan, lattice } = query;
  const regions = query.radii ? undefined : new RegionZones(query);
  const kernels = openKernels(query);
  try {
    const clumps = yield* gatherClumps(kernels, query, regions);
    const clumpZones = yield* wait(shareZones(clumps.zones));
    const zones = new Int32Array(clumpZones.length + (regions?.zones.length ?? 0));
    zones.set(clumpZones);
    zones.set(regions?.zones ?? [], clumpZones.length);
    const destinations = new Destinations(holders ? byHolder(zones, holders.ofPart) : zones, lattice.periods);
    if (holders) clumps.boxes = byHolder(clumps.boxes, holders.ofPart);
    const { candidates, leastGhosts, mostGhosts } = findCandidates(clumps, destinations, lattice.periods);
    refuseTooMany(leastGhosts);
    if (candidates && mostGhosts > MAX_GHOSTS) refuseTooMany(yield* wait(kernels.countCopies(candidates)));
    const copies = candidates ? yield* wait(kernels.listCopies(candidates)) : [];
    return destinations.toGhosts(copies, holders?.count ?? plan.parts.length, plan.frame.dimensions);
  } finally {
    kernels.release();
  }
}
