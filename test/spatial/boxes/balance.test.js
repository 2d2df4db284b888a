import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { lattice } from '../../../bench/support/lattice.ts';
import { balance, evaluate } from '../../../src/entries/index.ts';
import { makeItems, runs, seededRandom } from '../../support/arbitraries.js';
import { boxParts, brokenGroups, nestTree, orderByTree, ownersByTree, positionRecipes } from '../../support/boxes.js';

const boxes = (items, parts, more) => balance(items, { parts, strategy: 'boxes', ...more });
const cloud = (count, dimensions = 3) => ({
  positions: Float64Array.from({ length: count * dimensions }, seededRandom(count)),
  dimensions,
});

test('the owners are those of the plan, the metrics those of the owners, and every group one box', () => {
  const check = (recipe, parts) => {
    const items = makeItems(recipe);
    const { owners, plan, metrics, order, strategy } = boxes(items, parts, { order: true });
    expect([strategy, plan.version, plan.ranges]).toEqual(['boxes', 3, []]);
    expect(owners).toEqual(ownersByTree(JSON.parse(JSON.stringify(plan)), items));
    expect(metrics).toEqual(evaluate(items, owners, parts));
    expect(brokenGroups(plan)).toEqual([]);
    const leaves = nestTree(plan).parts;
    expect(leaves.toSorted((a, b) => a - b)).toEqual([...plan.parts.keys()]);
    expect(order).toEqual(orderByTree(plan, items));
    if (typeof parts === 'number') expect(metrics.emptyParts).toBe(Math.max(0, parts - recipe.count));
  };
  fc.assert(fc.property(positionRecipes(0, 200), boxParts(24), check), runs(400));
});

test('equal loads on equal shares differ by one item at most, however many lie on one plane or spot', () => {
  const check = (recipe, parts) => {
    const { max } = boxes(makeItems({ ...recipe, loads: 'absent' }), parts).metrics;
    expect(max).toBe(Math.ceil(recipe.count / parts));
  };
  fc.assert(fc.property(positionRecipes(0, 2000), fc.integer({ min: 1, max: 70 }), check), runs(100));
});

test('unequal shares get their share of the load', () => {
  const parts = [1, 7, 2, 2, 30, 1, 4].map((share, index) => ({ id: `${index}`, share }));
  const { partLoads } = boxes(cloud(47_000), parts);
  expect([...partLoads]).toEqual(parts.map(({ share }) => 1000 * share));
});

test('items on one spot are dealt out in input order', () => {
  const { owners, metrics } = boxes({ positions: Array(12).fill(3), dimensions: 2 }, 3);
  expect([[...owners], metrics.tied]).toEqual([[0, 0, 1, 1, 2, 2], 4]);
});

test('keyed items are refused by name', () => {
  expect(() => boxes({ keys: BigUint64Array.of(1n) }, 2)).toThrow(/boxes .* needs positions, not keys/);
});

describe('shapes', () => {
  test.each([1, 65 / 48, 3e-7])('a lattice of spacing %f is cut into nearly perfect blocks', (unit) => {
    const { items, countCut } = lattice([48, 48, 48], unit);
    expect(countCut(boxes(items, 8).owners)).toBeLessThanOrEqual(1.05 * 3 * 48 * 48);
    expect(countCut(boxes(items, 64).owners)).toBeLessThanOrEqual(1.05 * 9 * 48 * 48);
  });

  test('a slab is cut into slices', () => {
    const { items, countCut } = lattice([1000, 12, 5], 0.7);
    expect(countCut(boxes(items, 24).owners)).toBeLessThanOrEqual(1700);
  });

  test('a plane goes through a gap between clusters rather than through the middle of one', () => {
    const { positions } = cloud(3000, 2);
    const apart = positions.map((value, at) => (at % 2 === 0 && at < 2000 ? value - 1.2 : value));
    const { owners } = boxes({ positions: apart, dimensions: 2 }, 6);
    expect(new Set(owners.subarray(0, 1000)).size + new Set(owners.subarray(1000)).size).toBe(6);
  });
});
