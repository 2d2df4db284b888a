// Particles with about 50 neighbours each, as in molecular dynamics and SPH.
import { balance, type Ownership, type PositionedItems, rebalance } from 'curvecut';
import { plummer, pointSets, seededRandom, uniform } from './inputs.js';
import type { GhostScene } from './needed-ghosts.js';

const NEIGHBOURS = 50;
/** The density that an item of a Plummer sphere of mass 1 finds around it, on average. */
const PLUMMER_MEAN_DENSITY = 45 / 1024;

const radiusAt = (density: number): number => Math.cbrt(NEIGHBOURS / ((4 / 3) * Math.PI * density));

function smoothingLengths(count: number): GhostScene {
  const points = plummer(count);
  const radius = Float64Array.from({ length: count }, (_, item) => {
    const distance = Math.hypot(...points.positions.subarray(3 * item, 3 * item + 3));
    return radiusAt(((3 * count) / (4 * Math.PI)) * (1 + distance ** 2) ** -2.5);
  });
  return { points, radius };
}

/** Nine in ten are small, and the rest twice as large. */
function twoSizes(count: number): GhostScene {
  const random = seededRandom(9);
  const small = radiusAt(count * (0.81 + 0.19 * 8));
  return {
    points: uniform(count),
    radius: Float64Array.from({ length: count }, () => small * (random() < 0.1 ? 2 : 1)),
  };
}

export const ghostScenes = {
  uniform: (count) => ({ points: uniform(count), radius: radiusAt(count) }),
  periodic: (count) => ({ points: uniform(count), radius: radiusAt(count), isPeriodic: true }),
  'periodic, sorted': (count) => ({ points: pointSets.sorted(count), radius: radiusAt(count), isPeriodic: true }),
  'uniform, 2D': (count) => ({ points: uniform(count, 2), radius: Math.sqrt(NEIGHBOURS / (Math.PI * count)) }),
  Plummer: (count) => ({ points: plummer(count), radius: radiusAt(count * PLUMMER_MEAN_DENSITY) }),
  'Plummer, radii by density': smoothingLengths,
  'uniform, two radii': twoSizes,
} satisfies Record<string, (count: number) => GhostScene>;

export function itemsOf({ points, isPeriodic }: GhostScene): PositionedItems {
  return isPeriodic ? { ...points, periodic: true, bounds: { min: [0, 0, 0], max: [1, 1, 1] } } : points;
}

/** Parts in several pieces, as rebalancing leaves them after a dear spot has wandered about. */
function fragmented(items: PositionedItems, parts: number): Ownership {
  let previous = balance(items, { parts });
  const { positions, dimensions } = items;
  for (const centre of [0.2, 0.4, 0.6, 0.8]) {
    const isDear = (item: number): boolean => Math.abs(positions[item * dimensions] - centre) < 0.1;
    const loads = Float64Array.from(previous.owners, (_, item) => (isDear(item) ? 1.5 : 1));
    previous = rebalance({ ...items, loads }, { previous });
  }
  return previous;
}

export const ownerships = {
  curve: (items, parts) => balance(items, { parts }),
  boxes: (items, parts) => balance(items, { parts, strategy: 'boxes' }),
  fragmented,
} satisfies Record<string, (items: PositionedItems, parts: number) => Ownership>;
