import fc from 'fast-check';
import { balance, rebalance } from '../../src/entries/index.js';
import { seededRandom } from './arbitraries.js';

export function cloud(count, seed = 1, dimensions = 3) {
  const random = seededRandom(seed);
  return { positions: Float64Array.from({ length: count * dimensions }, random), dimensions };
}

const LOADS = {
  absent: () => undefined,
  zero: (list) => list(() => 0),
  tenths: (list) => list(() => 0.1),
  small: (list, random) => Uint32Array.from(list(() => Math.floor(random() * 4))),
  sparse: (list, random) => list(() => (random() < 0.1 ? 5 : 0)),
  ramp: (list, random, count) => Float32Array.from(list((item) => random() + (3 * item) / count)),
  heavyTailed: (list, random) => list(() => 1 / (random() + 1e-3)),
  wide: (list, random) => list(() => 10 ** (40 * random() - 20)),
  huge: (list, random, count) =>
    BigUint64Array.from(
      list(() => (random() < 0.3 ? 1n : (BigInt(Math.floor(random() * 2 ** 53)) * 2047n) / BigInt(count))),
    ),
};

/** An earlier plan, changed by a few steps, and then a change of items and parts. */
export function buildScene(recipe) {
  const { seed, count, partCount, groupCount, shape, loadKinds, change, withOwners, strategy, ...given } = recipe;
  const random = seededRandom(seed);
  const list = (value, length = count) => Array.from({ length }, (_, index) => value(index));
  const dimensions = shape === 'plane' ? 2 : 3;
  const coordinate = shape === 'duplicates' ? () => Math.floor(random() * 2) : random;
  const itemsAt = (positions, kind) => ({
    ...(shape === 'keys'
      ? { keys: BigUint64Array.from(list((item) => BigInt(Math.floor(positions[3 * item] * 64)) << 58n)) }
      : { positions, dimensions }),
    loads: LOADS[kind](list, random, count),
  });
  const hasShares = random() < 0.4;
  const part = (id) => ({
    id,
    share: hasShares ? [0.1, 1, 2, 7, 1, 2, 1e-30][Math.floor(random() * 7)] : 1,
    ...(groupCount && { group: `g${Math.floor(random() * groupCount)}` }),
  });
  const positions = list(coordinate, count * dimensions);
  let parts = list((index) => part(`p${index}`), partCount);
  let previous = balance(itemsAt(positions, 'absent'), { parts, strategy });
  for (const kind of loadKinds.slice(1)) previous = rebalance(itemsAt(positions, kind), { previous });

  if (change.includes('leave')) parts = parts.filter((_, index) => index === 0 || random() < 0.6);
  if (change.includes('join')) parts = [part('first'), ...parts, part('last')];
  if (change.includes('replace')) parts = parts.map(({ id }) => part(`new ${id}`));
  if (change.includes('share'))
    parts = parts.map((old) => ({ ...old, share: random() < 0.3 ? old.share * 3 : old.share }));
  if (change.includes('regroup')) parts = parts.map((old) => (random() < 0.3 ? { ...old, group: 'other' } : old));
  if (change.includes('reorder')) parts = parts.toReversed();
  const stray = change.includes('scatter') ? 0.3 : 0;
  const drift = change.includes('drift') ? 0.05 : 0;
  const moved = positions.map((value) => value + drift * (random() - 0.5) + (random() < stray ? 5 * random() - 2 : 0));
  if (change.includes('fringe')) {
    // A fifth of the items, about as far outside the frame as calls for a new one.
    const depth = 2 ** (-2 - 4 * random());
    for (let item = 0; item < count; item += 5) moved[item * dimensions] = -depth;
  }
  const owners = withOwners ? previous.owners.map((owner) => (random() < 0.1 ? -1 : owner)) : undefined;
  return {
    items: itemsAt(moved, loadKinds[0]),
    options: { previous: { plan: previous.plan, owners }, parts, ...given },
  };
}

export const scenes = (overrides) =>
  fc
    .record({
      seed: fc.nat(),
      count: fc.oneof(fc.nat(12), fc.nat(150), fc.nat(600)),
      partCount: fc.integer({ min: 1, max: 12 }),
      shape: fc.constantFrom('cube', 'plane', 'duplicates', 'keys'),
      loadKinds: fc.array(fc.constantFrom(...Object.keys(LOADS)), { minLength: 1, maxLength: 3 }),
      change: fc.subarray(['leave', 'join', 'replace', 'share', 'reorder', 'scatter', 'drift'], { maxLength: 3 }),
      withOwners: fc.boolean(),
      tolerance: fc.constantFrom(1, 1.01, 1.05, 1.3),
      maxMoved: fc.constantFrom(1, 1, 0, 0.05),
      ...overrides,
    })
    .map((recipe) => ({ ...buildScene(recipe), [fc.toStringMethod]: () => JSON.stringify(recipe) }));

/** For `scenes`: plans of boxes. */
export const IN_BOXES = { strategy: fc.constant('boxes'), shape: fc.constantFrom('cube', 'plane', 'duplicates') };

export function weighedBy({ positions, dimensions }, loadAt) {
  const loadOf = (_, item) => loadAt(...positions.subarray(item * dimensions, (item + 1) * dimensions));
  return { positions, dimensions, loads: Float64Array.from({ length: positions.length / dimensions }, loadOf) };
}

/** Items with the keys 0, 1, 2, ..., from their loads or their number. */
export function inRow(loads) {
  const keys = BigUint64Array.from({ length: loads.length ?? loads }, (_, item) => BigInt(item));
  return Array.isArray(loads) ? { keys, loads } : { keys };
}

/** A plan over keys, from each range's [key, owner]. */
export const rowPlan = (...ranges) => ({
  version: 3,
  frame: null,
  parts: [...new Set(ranges.map(([, owner]) => owner))].map((_, id) => ({ id: String(id), share: 1 })),
  ranges: ranges.map(([key, owner]) => ({ key: String(key), ordinal: 0, owner })),
});
