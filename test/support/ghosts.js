// Ghosts by a look at every pair of items, and scenes that are hard for anything cleverer.
import fc from 'fast-check';
import { balance, createLocator, rebalance } from '../../src/entries/index.js';
import { seededRandom } from './arbitraries.js';
import { BLOCKS, blockPlans, combinations } from './spatial-plans.js';

export const UNIT_CUBE = { min: [0, 0, 0], max: [1, 1, 1] };

export function uniformItems(count, more) {
  return { positions: Float64Array.from({ length: 3 * count }, seededRandom(count)), dimensions: 3, ...more };
}

/** The first part has its region to itself but for a scatter of the second's items, each of which becomes a zone. */
export function invadedScene(count) {
  const items = uniformItems(count);
  const { plan, owners } = balance(items, { parts: 2 });
  const ownership = { plan, owners: owners.map((owner, item) => (item % 4 === 0 ? 1 : owner)) };
  return { items, ownership, radius: 0.5 / Math.cbrt(count) };
}

/** Each ghost as 'part item shift'. */
export function namesOf({ starts, items, shifts }) {
  const dimensions = shifts.length / items.length;
  let part = 0;
  return Array.from(items, (item, ghost) => {
    while (ghost >= starts[part + 1]) part++;
    return `${part} ${item} ${shifts.slice(ghost * dimensions, (ghost + 1) * dimensions).join()}`;
  });
}

/** The names of the ghosts that are needed. */
export function neededGhosts({ items: { positions, dimensions }, ownership: { plan, owners }, radius }) {
  const periods = plan.frame.min
    .map((_, axis) => plan.frame.periodic?.[axis])
    .map((box) => (box ? box.max - box.min : 0));
  const needed = new Set();
  for (let item = 0; item < owners.length; item++) {
    for (let other = 0; other < owners.length; other++) {
      const reach = typeof radius === 'number' ? radius : Math.max(radius[item], radius[other]);
      const gapOn = (axis, shift) =>
        positions[item * dimensions + axis] + shift * periods[axis] - positions[other * dimensions + axis];
      if (!periods[0] && Math.abs(gapOn(0, 0)) > reach) continue;
      const shiftsOn = (period, axis) => {
        const nearest = period ? Math.round(-gapOn(axis, 0) / period) : 0;
        const most = period ? Math.ceil(reach / period) : 0;
        return Array.from({ length: 2 * most + 1 }, (_, step) => nearest + step - most).filter(
          (shift) => Math.abs(gapOn(axis, shift)) <= reach,
        );
      };
      for (const shift of combinations(periods.map(shiftsOn))) {
        const isItself = owners[item] === owners[other] && !shift.some(Boolean);
        const distance = Math.hypot(...shift.map((periods, axis) => gapOn(axis, periods)));
        if (!isItself && distance <= reach) needed.add(`${owners[other]} ${item} ${shift.join()}`);
      }
    }
  }
  return needed;
}

/** Coordinates for a box from 0 to BLOCKS. */
const SPREADS = {
  uniform: (random) => BLOCKS * random(),
  // Whole distances equal whole radii exactly, many items are tied, and many lie on faces.
  lattice: (random) => Math.floor(random() * (BLOCKS + 1)),
  clustered: (random) => BLOCKS * random() ** 6,
  outside: (random) => BLOCKS * (random() < 0.8 ? random() : 5 * random() - 2),
  unwrapped: (random) => BLOCKS * (11 * random() - 5),
  'one spot': () => 3,
};

const RADII = {
  one: (most) => most,
  each: (most, count, random) => Float64Array.from({ length: count }, () => most * random() ** 3),
  'one large': (most, count) => Array.from({ length: count }, (_, item) => (item === 0 ? most : 0)),
};

/** Ways to come by a plan and owners. `drawn` is a plan that was not made from the items; the others are of its kind. */
const OWNERSHIPS = {
  balanced: (items, options) => balance(items, options),
  rebalanced: (items, options) =>
    rebalance(items, { previous: balance(items, options), parts: options.parts + 2, tolerance: 1 }),
  stale: (items, options, _, random) =>
    balance(
      { ...items, positions: items.positions.map((value, at, all) => (random() < 0.9 ? value : all.at(at - 1))) },
      options,
    ),
  located({ positions, dimensions }, _, plan) {
    const { owner } = createLocator(plan);
    const placeOf = (item) => positions.slice(item * dimensions, (item + 1) * dimensions);
    return { plan, owners: Array.from({ length: positions.length / dimensions }, (_, item) => owner(placeOf(item))) };
  },
  scrambled: (items, _, drawn, random) => ({
    plan: drawn,
    owners: Array.from({ length: items.positions.length / items.dimensions }, () =>
      Math.floor(random() * drawn.parts.length),
    ),
  }),
};

export const ghostRecipes = (maxCount) =>
  fc.record({
    drawn: blockPlans,
    count: fc.oneof(fc.nat(6), fc.nat(maxCount), fc.constant(maxCount)),
    spread: fc.constantFrom(...Object.keys(SPREADS)),
    radii: fc.constantFrom('one', ...Object.keys(RADII)),
    most: fc.constantFrom(0, 1e-9, 0.3, 1, 2, 3),
    ownership: fc.constantFrom(...Object.keys(OWNERSHIPS)),
    // Only plans that are made from the items can follow them to another origin and scale.
    placing: fc.constantFrom([0, 1], [0, 1], [-4, 0.1], [1e6, 1 / 3], [-1, 1e-200], [3, 1e200]),
    Type: fc.constantFrom(Float64Array, Float32Array, Array),
    seed: fc.nat(),
  });

export function makeGhostScene({ drawn, count, spread, radii, most, ownership, placing, Type, seed }) {
  const random = seededRandom(seed);
  const { dimensions, periodic } = drawn.frame;
  const isDrawn = ownership === 'located' || ownership === 'scrambled';
  const [origin, scale] = isDrawn || Type === Float32Array ? [0, 1] : placing;
  const place = (value) => (origin + value) * scale;
  const items = {
    positions: Type.from({ length: count * dimensions }, () => place(SPREADS[spread](random))),
    dimensions,
  };
  if (periodic.some(Boolean) || spread === 'outside') {
    items.bounds = { min: periodic.map(() => place(0)), max: periodic.map((box) => place(box?.max ?? BLOCKS)) };
    items.periodic = periodic.map(Boolean);
  }
  const options = { parts: drawn.parts.length, strategy: drawn.tree ? 'boxes' : 'optimal' };
  const shortest = Math.min(...periodic.map((box) => (box ? place(box.max) - place(0) : Infinity)));
  return {
    items,
    ownership: OWNERSHIPS[ownership](items, options, drawn, random),
    radius: RADII[radii](Math.min(most * scale, 2.5 * shortest), count, random),
  };
}
