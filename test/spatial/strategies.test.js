import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { runSync } from '../../src/core/task.ts';
import { balance } from '../../src/entries/index.ts';
import { balanceTask } from '../../src/spatial/balance-task.ts';
import { shareBetween, sharesOf } from '../../src/spatial/curve/shares.ts';
import { balanceOptions, itemRecipes, makeItems, runs, seededRandom } from '../support/arbitraries.js';
import { oracleBackend } from '../support/oracle-backend.js';
import { oracleOwners } from '../support/oracle-strategies.js';

const onOracle = (items, options, fetchBudget) =>
  runSync(balanceTask(oracleBackend({ fetchBudget }), checkItems(items), options));

test('every strategy gives the owners of an exhaustive search', () => {
  fc.assert(
    fc.property(itemRecipes(0, 30), balanceOptions(9), (recipe, options) => {
      const items = makeItems(recipe);
      expect(balance(items, options).owners).toEqual(oracleOwners(items, options));
    }),
    runs(3000),
  );
});

test('optimal cuts equal items on equal shares as that search does, at every small count of each', () => {
  for (let count = 1; count <= 30; count++) {
    const keys = BigUint64Array.from({ length: count }, (_, index) => BigInt(index));
    for (let parts = 1; parts <= 12; parts++) {
      expect(balance({ keys }, { parts }).owners, `${count} on ${parts}`).toEqual(oracleOwners({ keys }, { parts }));
    }
  }
});

test('results do not depend on how little a view reveals at a time', () => {
  const budgets = fc.constantFrom(1, 16, 200, Number.POSITIVE_INFINITY);
  fc.assert(
    fc.property(itemRecipes(0, 400), balanceOptions(12), budgets, (recipe, options, budget) => {
      const items = makeItems(recipe);
      expect(onOracle(items, options, budget)).toEqual(balance(items, options));
    }),
    runs(400),
  );
});

test('optimal leaves no part empty with equal shares and enough items', () => {
  fc.assert(
    fc.property(itemRecipes(0, 200), fc.integer({ min: 1, max: 120 }), (recipe, parts) => {
      expect(balance(makeItems(recipe), { parts }).metrics.emptyParts).toBe(Math.max(0, parts - recipe.count));
    }),
    runs(500),
  );
});

test('optimal gives the same owners at any scale of the loads and of the shares', () => {
  const loads = fc.array(fc.nat(20), { minLength: 1, maxLength: 60, size: 'max' });
  const shares = fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(loads, shares, fc.constantFrom(3, 1000003, 2 ** -40, 2 ** 90), (given, sizes, scale) => {
      const keys = BigUint64Array.from(given, (_, index) => BigInt(index));
      const ownersAt = (factor) =>
        balance(
          { keys, loads: given.map((load) => load * factor) },
          { parts: sizes.map((size, index) => ({ id: `${index}`, share: size * factor })) },
        ).owners;
      expect(ownersAt(scale)).toEqual(ownersAt(1));
    }),
    runs(500),
  );
});

test('small parts share the items before one that only a large part can take', () => {
  const loads = [1, 1, 1, 1, 1, 1, 1, 1, 100, 1];
  const parts = [1, 1, 1, 1, 8].map((share, index) => ({ id: `${index}`, share }));
  const keys = BigUint64Array.from(loads, (_, index) => BigInt(index));
  expect([...balance({ keys, loads }, { parts }).owners]).toEqual([0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
});

test("sweep and round robin round as Shamrock's formula does, for every small count of items and ranks", () => {
  for (let count = 2; count <= 60; count++) {
    const keys = BigUint64Array.from({ length: count }, (_, index) => BigInt(index));
    for (let parts = 2; parts <= 64; parts++) {
      const wanted = Array.from(keys, (key) => Math.min(Math.trunc(Number(key) / ((count - 1) / parts)), parts - 1));
      for (const strategy of ['sweep', 'round-robin']) {
        expect(balance({ keys }, { parts, strategy }).owners.join(), `${count} on ${parts}`).toBe(wanted.join());
      }
    }
  }
});

test('shamrock makes the same choice where estimates let it fetch one candidate, however close the two are', () => {
  const chosen = new Set();
  const scenes = [fc.integer({ min: 1200, max: 9000 }), fc.integer({ min: 2, max: 12 }), fc.nat(150), fc.nat()];
  fc.assert(
    fc.property(...scenes, (count, parts, slope, seed) => {
      const random = seededRandom(seed);
      const keys = BigUint64Array.from({ length: count }, (_, index) => BigInt(index));
      // Round robin wins until the loads rise by about a tenth along the curve.
      const loads = Array.from(keys, (key) => Math.floor((1000 + (slope * Number(key)) / count) * 2 * random() ** 4));
      const options = { parts, strategy: 'shamrock' };
      const { owners, strategy } = balance({ keys, loads }, options);
      expect(owners.join()).toBe(oracleOwners({ keys, loads }, options).join());
      chosen.add(strategy);
    }),
    runs(200),
  );
  expect(chosen.size).toBe(2);
});

test.each([1024, 2500])('whole shares of %i parts are exact in any stretch, however many sizes there are', (count) => {
  const random = seededRandom(count);
  const sizes = Array.from({ length: count }, (_, part) => (part === 7 ? 1 : 1 + Math.floor(random() * 3000)));
  const parts = sizes.map((size) => ({ share: size * 0.375 }));
  const shares = runSync(sharesOf(parts, Int32Array.from(parts.keys())));
  const edge = fc.oneof(fc.nat(count), fc.constantFrom(0, 256, 512, count));
  fc.assert(
    fc.property(edge, edge, (a, b) => {
      const [first, end] = [Math.min(a, b), Math.max(a, b)];
      expect(shareBetween(shares, first, end)).toBe(
        BigInt(sizes.slice(first, end).reduce((sum, size) => sum + size, 0)),
      );
    }),
    runs(200),
  );
});
