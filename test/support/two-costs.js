// Inputs with two costs, and slow BigInt checks of what is made of them.
import fc from 'fast-check';
import { expect } from 'vitest';
import { balance } from '../../src/entries/index.js';
import { itemRecipes, loadShapes, makeItems, seededRandom } from './arbitraries.js';
import { exactly, oracleLoads, sum } from './oracle.js';
import { ownersByPlan } from './plans.js';

export const partsOf = (shares) => shares.map((share, index) => ({ id: `p${index}`, share }));

/** The items with their second loads as their only ones. */
export const bySecond = ({ secondLoads, ...items }) => ({
  ...items,
  loads: secondLoads === 'count' ? undefined : secondLoads,
});

/** Absent second loads become 'count'. */
export function makeTwoCosts({ secondLoads, ...recipe }) {
  return {
    ...makeItems(recipe),
    secondLoads: loadShapes[secondLoads](recipe.count, seededRandom(~recipe.seed)) ?? 'count',
  };
}

export const twoCostRecipes = (minCount, maxCount) =>
  fc
    .tuple(itemRecipes(minCount, maxCount), fc.constantFrom('absent', 'absent', ...Object.keys(loadShapes)))
    .map(([recipe, secondLoads]) => ({ ...recipe, secondLoads }));

const share = fc.oneof(
  { weight: 8, arbitrary: fc.integer({ min: 1, max: 4 }) },
  { weight: 2, arbitrary: fc.constantFrom(0.1, 0.3, 30) },
);

const someParts = (most) =>
  fc.oneof(fc.integer({ min: 1, max: most }), fc.array(share, { minLength: 1, maxLength: most }).map(partsOf));

export const twoCostOptions = (mostParts) =>
  fc.record({
    parts: someParts(mostParts),
    secondTolerance: fc.constantFrom(1, 1.01, 1.05, 1.05, 1.3),
    ties: fc.constantFrom('split', 'split', 'together'),
  });

/** Recipes for `makeChange`. */
export const changeRecipes = (maxCount, mostParts) =>
  fc.record({
    recipe: twoCostRecipes(0, maxCount),
    before: twoCostOptions(mostParts),
    after: fc.option(someParts(mostParts), { nil: undefined, freq: 2 }),
    earlierLoads: fc.constantFrom('absent', 'small', 'fractions'),
    tolerance: fc.constantFrom(1, 1.02, 1.05, 1.3),
    targetShare: fc.constantFrom(1, 1, 0.5, 0.1),
    isScattered: fc.boolean(),
    maxMoved: fc.constantFrom(1, 1, 1, 0.1, 0),
  });

/** The plan with its ranges cut up and dealt out in turn, as after a long run. */
function scattered(items, { plan }) {
  const { parts, ties } = plan;
  const { ranges } = balance({ ...items, secondLoads: undefined }, { parts: 4 * parts.length, ties }).plan;
  const dealt = { ...plan, ranges: ranges.map((range, index) => ({ ...range, owner: index % parts.length })) };
  return { plan: dealt, owners: ownersByPlan(dealt, items) };
}

/** Items, and options that rebalance them from a cut of the same places with other loads. */
export function makeChange({ recipe, before, after, earlierLoads, tolerance, targetShare, isScattered, maxMoved }) {
  const earlier = makeTwoCosts({ ...recipe, loads: earlierLoads });
  const previous = isScattered ? scattered(earlier, balance(earlier, before)) : balance(earlier, before);
  const target = Math.min(1 + targetShare * (tolerance - 1), tolerance);
  // A bare number is refused where it would replace every part.
  const parts = typeof after === 'number' ? Array.from({ length: after }, (_, id) => ({ id: String(id) })) : after;
  const options = { previous, parts, tolerance, target, maxMoved, secondTolerance: before.secondTolerance };
  return { items: makeTwoCosts(recipe), options };
}

/** Each part's load in the caller's units, and the imbalance. */
function oracleMeasure(items, owners, parts) {
  const { loads, scale } = oracleLoads(items);
  const sums = parts.map(() => 0n);
  for (const [item, load] of loads.entries()) sums[owners[item]] += load;
  const shares = parts.map((part) => exactly(part.share));
  const [total, shareSum] = [sum(sums), sum(shares)];
  const levels = sums.map((load, part) => load && ((load * shareSum) << 60n) / (shares[part] * total));
  return {
    partLoads: sums.map((load) => Number(load) / 2 ** ((scale ?? 0) >> 1) / 2 ** (((scale ?? 0) + 1) >> 1)),
    imbalance: Math.max(1, ...levels.map((level) => Number(level) / 2 ** 60)),
  };
}

/** The owners follow the plan, and both costs are reported as they are. */
export function expectSound(items, { owners, plan, partLoads, secondPartLoads, metrics }) {
  expect(owners).toEqual(ownersByPlan(plan, items));
  const [first, second] = [items, bySecond(items)].map((each) => oracleMeasure(each, owners, plan.parts));
  expect([[...partLoads], [...secondPartLoads]]).toEqual([first.partLoads, second.partLoads]);
  expect(metrics.imbalance / first.imbalance).toBeCloseTo(1, 12);
  expect(metrics.secondImbalance / second.imbalance).toBeCloseTo(1, 12);
  if (plan.ties === 'together') expect(metrics.tied).toBe(0);
}

/** Random points in a square, `dearness` times as dear at the spot as far from it. The second cost is their number. */
export function hotSquare(count, [x, y], dearness, seed = 1) {
  const positions = Float64Array.from({ length: 2 * count }, seededRandom(seed));
  const loads = Float64Array.from(
    { length: count },
    (_, item) =>
      1 + (dearness - 1) * Math.exp(-25 * ((positions[2 * item] - x) ** 2 + (positions[2 * item + 1] - y) ** 2)),
  );
  return { positions, dimensions: 2, loads, secondLoads: 'count' };
}
