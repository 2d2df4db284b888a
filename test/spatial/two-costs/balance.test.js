import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cities, dearSlab } from '../../../bench/support/inputs.ts';
import { balance, evaluate, locate } from '../../../src/entries/index.js';
import { runs, seededRandom } from '../../support/arbitraries.js';
import { oracleCurve, sum } from '../../support/oracle.js';
import {
  bySecond,
  expectSound,
  hotSquare,
  makeTwoCosts,
  partsOf,
  twoCostOptions,
  twoCostRecipes,
} from '../../support/two-costs.js';

const withoutSecond = ({ secondLoads, ...items }) => items;

function expectGuarantees(recipe, options) {
  const items = makeTwoCosts(recipe);
  const { secondTolerance, ...oneCost } = options;
  const result = balance(items, options);
  const { owners, metrics, plan, limitedBy } = result;
  expectSound(items, result);
  expect(plan.version).toBe(3);
  expect(limitedBy).toBe(
    metrics.imbalance <= 1.05 && metrics.secondImbalance <= secondTolerance ? null : 'heavy-items',
  );
  if (options.ties === 'split') expect(evaluate(items, owners, options.parts)).toEqual(metrics);

  const ordinary = balance(withoutSecond(items), oneCost);
  const ordinarySecond = evaluate(items, ordinary.owners, options.parts).secondImbalance;
  if (ordinarySecond <= secondTolerance) expect([owners, plan]).toEqual([ordinary.owners, ordinary.plan]);
  if (balance(bySecond(items), oneCost).metrics.imbalance <= secondTolerance) {
    expect(metrics.secondImbalance).toBeLessThanOrEqual(secondTolerance);
  }
}

test('keeps its guarantees for few items, all of which it looks up', () => {
  fc.assert(fc.property(twoCostRecipes(0, 120), twoCostOptions(12), expectGuarantees), runs(150));
});

test('keeps them where it estimates between knots', () => {
  fc.assert(fc.property(twoCostRecipes(1100, 2500), twoCostOptions(9), expectGuarantees), runs(20));
});

test('on two parts, it is as good as the best arc of the curve that an exhaustive search finds', () => {
  let compared = 0;
  const check = (recipe, shares, secondTolerance) => {
    const items = makeTwoCosts(recipe);
    const [first, second] = [items, bySecond(items)].map((each) => oracleCurve(each));
    if (sum(first.loads) === 0n || sum(second.loads) === 0n) return;
    const imbalanceOf = ({ prefixes }, from, to) => {
      const inside = Number(prefixes[to] - prefixes[from]) / Number(prefixes.at(-1));
      const levels = (load) => Math.max(load / shares[0], (1 - load) / shares[1]) * (shares[0] + shares[1]);
      return [levels(inside), levels(1 - inside)];
    };
    let best = Infinity;
    for (let from = 0; from < recipe.count; from++) {
      for (let to = from; to <= recipe.count; to++) {
        const [firsts, seconds] = [imbalanceOf(first, from, to), imbalanceOf(second, from, to)];
        for (const side of [0, 1]) if (seconds[side] < secondTolerance - 1e-9) best = Math.min(best, firsts[side]);
      }
    }
    const { metrics, plan } = balance(items, { parts: partsOf(shares), secondTolerance });
    const isOrdinary = plan.ranges.length <= 2 && plan.ranges[0].owner === 0;
    if (best === Infinity) return;
    expect(metrics.secondImbalance).toBeLessThanOrEqual(secondTolerance);
    if (isOrdinary) return;
    expect(metrics.imbalance).toBeLessThanOrEqual(best + 0.001);
    compared++;
  };
  const shares = fc.tuple(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 3 }));
  fc.assert(fc.property(twoCostRecipes(2, 40), shares, fc.constantFrom(1.01, 1.05, 1.2), check), runs(200));
  expect(compared).toBeGreaterThan(30);
});

describe('evens both costs', () => {
  const expectEven = ({ metrics, plan, limitedBy }, first) => {
    expect(metrics.imbalance).toBeLessThanOrEqual(first);
    expect(metrics.secondImbalance).toBeLessThanOrEqual(1.05);
    expect(plan.ranges.length / plan.parts.length).toBeLessThanOrEqual(2.2);
    expect([metrics.emptyParts, limitedBy]).toEqual([0, null]);
  };
  const hot = hotSquare(30_000, [0.3, 0.6], 20);

  test('of boxes with a dear slab, where one cost alone gives a part 30 times the boxes', () => {
    const items = { ...dearSlab(), secondLoads: 'count' };
    const { owners } = balance(withoutSecond(items), { parts: 64 });
    expect(evaluate(items, owners, 64).secondImbalance).toBeGreaterThan(30);
    expectEven(balance(items, { parts: 64 }), 1.01);
  });

  test.each([
    [16, 1.005],
    [64, 1.03],
  ])('of the cities on %i parts', (parts, first) => {
    const items = { ...cities(), secondLoads: 'count' };
    const result = balance(items, { parts });
    expectEven(result, first);
    expect(result.secondPartLoads.reduce((a, b) => a + b)).toBe(items.loads.length);
  });

  test('when the dear cost is the second', () => {
    expectEven(balance({ ...hot, loads: undefined, secondLoads: hot.loads }, { parts: 20 }), 1.002);
  });

  test('in proportion to unequal shares', () => {
    const shares = [1, 2, 3, 4, 0.5, 8, 1];
    const result = balance(hot, { parts: partsOf(shares) });
    expectEven(result, 1.005);
    for (const [part, share] of shares.entries()) {
      expect(result.secondPartLoads[part]).toBeLessThanOrEqual((1.05 * 30_000 * share) / 19.5);
    }
  });

  test('of two phases, each of which costs nothing in half of the space', () => {
    const phase = (isLeft) => hot.loads.map((load, item) => (hot.positions[2 * item] < 0.5 === isLeft ? load : 0));
    expectEven(balance({ ...hot, loads: phase(true), secondLoads: phase(false) }, { parts: 24 }), 1.005);
  });

  test('in a periodic box, with a plan that locates the items', () => {
    const positions = hot.positions.map((value, at) => value + (at % 3) - 1);
    const items = { ...hot, positions, bounds: { min: [0, 0], max: [1, 1] }, periodic: true };
    const result = balance(items, { parts: 12 });
    expectEven(result, 1.005);
    expect(locate(result.plan, positions)).toEqual(result.owners);
  });

  test('with ties kept together', () => {
    const positions = hot.positions.map((value) => Math.floor(value * 70));
    const result = balance({ ...hot, positions }, { parts: 12, ties: 'together' });
    expectEven(result, 1.02);
    expect(locate(result.plan, positions)).toEqual(result.owners);
  });

  test("with each group's parts in about two stretches of the curve", () => {
    const parts = Array.from({ length: 32 }, (_, part) => ({ id: `${part}`, group: `node ${part % 4}` }));
    const result = balance(hot, { parts });
    expectEven(result, 1.005);
    const groups = result.plan.ranges.map(({ owner }) => owner % 4);
    expect(groups.filter((group, range) => group !== groups[range - 1]).length).toBeLessThanOrEqual(7);
  });
});

test('a tolerance of 1 gives every part the same number of items', () => {
  const { metrics } = balance(hotSquare(24_000, [0.5, 0.5], 10), { parts: 24, secondTolerance: 1 });
  expect(metrics.secondImbalance).toBe(1);
  expect(metrics.imbalance).toBeLessThan(1.02);
});

test('where one item is too heavy in the second cost, it says so, and still evens the first', () => {
  const items = hotSquare(5000, [0.2, 0.2], 10);
  const secondLoads = Float64Array.from({ length: 5000 }, seededRandom(3));
  secondLoads[77] = 1000;
  const { metrics, limitedBy } = balance({ ...items, secondLoads }, { parts: 8 });
  expect(limitedBy).toBe('heavy-items');
  expect(metrics.secondLowerBound).toBeGreaterThan(2);
  expect(metrics.secondImbalance).toBeLessThan(1.01 * metrics.secondLowerBound);
  expect(metrics.imbalance).toBeLessThan(1.2);
});

test('a result for one cost has none of the fields for two', () => {
  const result = balance({ keys: BigUint64Array.of(1n, 2n) }, { parts: 2 });
  expect([...Object.keys(result), ...Object.keys(result.metrics)].filter((key) => /second|limited/.test(key))).toEqual(
    [],
  );
});
