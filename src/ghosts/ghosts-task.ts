// Finds ghosts without a search among pairs of items.
//
// A *clump* is some items of one part that lie close together. A *zone* is a box that may hold items of one part,
// with the largest radius that they may have. An item is copied to each part that has a zone within range of it.
//
//   1. Gather the items into clumps, in a few passes over them (clumps.ts).
//   2. Make the zones (zones.ts). With one radius they are the plan's regions, and the clumps that lie outside
//      those. With a radius for each item they are the clumps alone, since a region says nothing about radii.
//   3. For each clump, list the zones and their periodic images that are near its box (zone-search.ts, candidates.ts).
//      Split the clumps whose lists are long, and list again.
//   4. Test each item against its clump's list, in one pass over the items.
//   5. Sort the copies by part (destinations.ts).
//
// Invariants:
// - Every item lies in a zone of its owner, whose radius is at least its own. So no ghost is missed.
// - All lengths are integers on one lattice, and are rounded outwards. So every backend gives the same lists.
// - Only steps 1 and 4 read single items, and the backend makes them. The rest is the host's work, on boxes.
import type { Candidates, GhostKernels } from '../backend/ghost-kernels.js';
import { MAX_GHOSTS } from '../core/limits.js';
import { type Awaitable, type Task, wait } from '../core/task.js';
import { CpuGhosts } from '../cpu/ghosts.js';
import { findCandidates, refuseTooMany } from './candidates.js';
import { gatherClumps, splitBusy } from './clumps.js';
import type { Destinations } from './destinations.js';
import type { GhostQuery } from './query.js';
import type { Ghosts } from './types.js';
import { joinBoxes } from './zones.js';

/**
 * Takes the zones that this process's items add to those of the plan's regions, and gives lists of the zones that other
 * processes add: at least all that are near this one's items, in any order, and perhaps some twice.
 */
export type ShareZones = (own: Int32Array, regions: Int32Array) => Awaitable<Int32Array[]>;

/** What a search leaves to be listed. */
export interface Found<Kernels = GhostKernels> {
  kernels: Kernels;
  /** Undefined if there are no ghosts. */
  candidates: Candidates | undefined;
  destinations: Destinations;
}

/** Steps 4 and 5. */
export function* listGhosts({ kernels, candidates, destinations }: Found): Task<Ghosts> {
  const pieces = candidates ? yield* wait(kernels.listCopies(candidates)) : [];
  return yield* destinations.toGhosts(pieces, kernels instanceof CpuGhosts ? kernels.workspace : undefined);
}

/** The whole of `findGhosts`, on any backend. */
export const ghostsTask = <Query extends GhostQuery>(
  openKernels: (input: NoInfer<Query>) => GhostKernels,
  query: Query,
): Task<Ghosts> => searchGhosts(openKernels, query, listGhosts);

/**
 * Steps 1 to 3, and then `list`. `shareZones` is called once.
 * @param holders list the ghosts as if each holder's parts were one. A part with no items may have none, which is -1.
 * The zones that are shared are then tagged with holders.
 */
export function* searchGhosts<Query extends GhostQuery, Kernels extends GhostKernels, Listed>(
  openKernels: (input: NoInfer<Query>) => Kernels,
  query: Query,
  list: (found: Found<Kernels>) => Task<Listed>,
  shareZones: ShareZones = () => [],
  holders?: { ofPart: Int32Array; count: number },
): Task<Listed> {
  const { plan, lattice } = query;
  const partCount = holders?.count ?? plan.parts.length;
  const kernels = openKernels(query);
  try {
    let { clumps, regionZones, zones: ownZones } = yield* gatherClumps(kernels, query);
    if (holders) {
      regionZones = yield* joinBoxes([regionZones], holders.ofPart);
      ownZones = yield* joinBoxes([ownZones], holders.ofPart);
      clumps.boxes = yield* joinBoxes([clumps.boxes], holders.ofPart);
    }
    const zones = yield* joinBoxes([ownZones, regionZones, ...(yield* wait(shareZones(ownZones, regionZones)))]);
    let found = yield* findCandidates(clumps, zones, partCount, lattice);
    while (found.candidates) {
      const finer = yield* splitBusy(kernels, query, clumps, found.candidates.scopes);
      if (!finer) break;
      clumps = finer;
      found = yield* findCandidates(clumps, zones, partCount, lattice);
    }
    const { candidates, destinations, mostGhosts } = found;
    if (candidates && mostGhosts > MAX_GHOSTS) refuseTooMany(yield* wait(kernels.countCopies(candidates)));
    return yield* list({ kernels, candidates, destinations });
  } finally {
    kernels.release();
  }
}
