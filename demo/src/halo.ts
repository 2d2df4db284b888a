// What one part needs of the others, for work that reaches a given distance.
import { createLocator, findGhosts } from 'curvecut';
import type { Simulation } from './simulation.js';
import type { Outcome } from './solvers/backend.js';

export interface Halo {
  /** These are indices into the outcome's parts. */
  part: number;
  neighbours: number[];
  /** How many items the part owns. */
  owned: number;
  /** The items of other parts that it needs a copy of. */
  ghosts: Uint32Array;
}

/**
 * The halo of the part that owns an item.
 * @param reach the radius, in percent of the scene's longest side
 */
export async function findHalo(simulation: Simulation, outcome: Outcome, item: number, reach: number): Promise<Halo> {
  const { plan } = outcome.result;
  const owners = await outcome.readOwners();
  const part = owners[item];
  const radius = (reach / 50) * simulation.scene.halfSide;
  const { starts, items } = findGhosts(await simulation.readItems(), { plan, owners }, { radius });
  return {
    part,
    neighbours: createLocator(plan).neighbours(part, radius),
    owned: owners.reduce((count, owner) => count + Number(owner === part), 0),
    ghosts: items.subarray(starts[part], starts[part + 1]),
  };
}

/** 0 for the halo's own part, 1 for its neighbours and 2 for the rest. */
export function remoteness({ part, neighbours }: Halo, other: number): number {
  return other === part ? 0 : neighbours.includes(other) ? 1 : 2;
}
