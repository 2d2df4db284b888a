// Finds ghosts without a search among pairs of items.
//
// A *zone* is a box that may hold items of one part, with the largest radius that they may have. An item is a part's
// ghost if it is within reach of one of the part's zones, so none is missed as long as every item is in a zone of its
// owner. With one radius the zones are the plan's regions, and the clumps of any items that have strayed from those.
// With a radius for each item they are the clumps alone, since a region says nothing about radii.
//
//   clumps of items -> zones -> the zones near each clump -> each item against its clump's zones -> lists by part

import type { GhostInput, GhostKernels } from '../backend/ghost-kernels.js';
import { CurvecutError } from '../core/errors.js';
import { MAX_GHOSTS } from '../core/limits.js';
import { type Awaitable, type Task, wait } from '../core/task.js';
import { findCandidates } from './candidates.js';
import { gatherClumps } from './clumps.js';
import type { GhostQuery } from './query.js';
import { RegionZones } from './region-zones.js';
import { Targets } from './targets.js';
import type { Ghosts } from './types.js';

/** From the zones that this process's items add to the plan's, to those of all processes, joined in any order. */
export type ShareReach = (own: Int32Array) => Awaitable<Int32Array>;

function refuseTooMany(least: number): void {
  if (least <= MAX_GHOSTS) return;
  const [got, most] = [least, MAX_GHOSTS].map((count) => count.toLocaleString('en-US'));
  throw new CurvecutError('LIMIT_EXCEEDED', `the radius gives at least ${got} ghosts, and the limit is ${most}`);
}

/** The whole of `findGhosts`, on any backend. `shareReach` is called once. */
export function* ghostsTask(
  openKernels: (input: GhostInput) => GhostKernels,
  query: GhostQuery,
  shareReach: ShareReach = (own) => own,
): Task<Ghosts> {
  const { plan, lattice } = query;
  const regions = query.radii ? undefined : new RegionZones(query);
  const kernels = openKernels(query);
  try {
    const clumps = yield* gatherClumps(kernels, query, regions);
    const reach = yield* wait(shareReach(clumps.reach));
    const zones = new Int32Array(reach.length + (regions?.zones.length ?? 0));
    zones.set(reach);
    zones.set(regions?.zones ?? [], reach.length);
    const targets = new Targets(zones, lattice.periods);
    const { candidates, leastGhosts, mostGhosts } = findCandidates(clumps, targets, lattice.periods);
    refuseTooMany(leastGhosts);
    let copies: Uint32Array[] = [];
    if (candidates) {
      kernels.useCandidates(candidates);
      if (mostGhosts > MAX_GHOSTS) refuseTooMany(yield* wait(kernels.countCopies()));
      copies = yield* wait(kernels.listCopies());
    }
    return targets.toGhosts(copies, plan.parts.length, plan.frame.dimensions);
  } finally {
    kernels.release();
  }
}
