// The backends that take arrays and give arrays.
import { locate, type PositionedItems } from 'curvecut';
import { MOVED } from '../palette.js';
import { type Backend, type Moved, type Particles, successorsOf, type Turn } from './backend.js';
import type { Request, Solver } from './solver.js';

/** Colours the particles and weighs their moves. The twin of shaders/shade.wgsl. */
export function shadeOnHost(
  { engine }: Particles,
  { positions, loads }: PositionedItems,
  { method, parts, before, hasStepped }: Turn,
  [previous, owners]: [previous: Int32Array | undefined, owners: Int32Array],
): Moved | undefined {
  const shades = new Uint32Array(owners.length);
  for (let item = 0; item < owners.length; item++) shades[item] = parts[owners[item]].colour;
  if (!before || !previous) return void engine.setShades(method, shades);

  const successors = successorsOf(before.result.plan, parts);
  const drifted = hasStepped ? locate(before.result.plan, positions) : previous;
  let [byBalancer, byDrift, total] = [0, 0, 0];
  for (let item = 0; item < owners.length; item++) {
    const load = loads ? Number(loads[item]) : 1;
    total += load;
    if (successors[previous[item]] === owners[item]) continue;
    if (successors[drifted[item]] === owners[item]) byDrift += load;
    else {
      byBalancer += load;
      shades[item] |= MOVED;
    }
  }
  engine.setShades(method, shades);
  return { byBalancer: byBalancer / total || 0, byDrift: byDrift / total || 0 };
}

export function hostBackend(particles: Particles, solver: Solver): Backend {
  return {
    async take(turn) {
      const { method, parts, before, strategy, tolerance } = turn;
      const items = await particles.readItems();
      const previous = await before?.readOwners();
      const request: Request =
        tolerance === undefined
          ? { parts, strategy }
          : { parts, tolerance, previous: { plan: before.result.plan, owners: previous } };
      const { owners, ...result } = await solver.solve(items, request);
      const moved = shadeOnHost(particles, items, turn, [previous, owners]);
      return { method, parts, result, moved, isOnDevice: false, readOwners: async () => owners };
    },
    close: () => solver.close(),
  };
}
