import fc from 'fast-check';
import { expect, test } from 'vitest';
import { balance, evaluate } from '../../src/entries/index.ts';
import { balanceOptions, itemRecipes, makeItems, runs } from '../support/arbitraries.js';

const keys = BigUint64Array.of(5n, 5n, 9n, 5n);

test('everything on part 0 of 2 is an imbalance of 2', () => {
  const metrics = { min: 0, max: 4, mean: 2, stddev: 2, imbalance: 2, lowerBound: 1, emptyParts: 1, tied: 0 };
  expect(evaluate({ keys }, new Int32Array(4), 2)).toEqual(metrics);
});

test("targets follow the shares, and loads keep the caller's units", () => {
  const parts = [{ id: 'small' }, { id: 'large', share: 3 }];
  const metrics = evaluate({ keys, loads: [0.25, 0.25, 3.5, 0] }, [0, 1, 0, 1], parts);
  expect(metrics).toMatchObject({ min: 0.25, max: 3.75, mean: 2, imbalance: 3.75, lowerBound: 3.5 / 3 });
});

test('a part that holds only weightless items is not empty', () => {
  expect(evaluate({ keys, loads: [1, 0, 0, 0] }, [0, 1, 1, 1], 3).emptyParts).toBe(1);
});

test('an item is tied if any earlier item with its key is in another part', () => {
  expect(evaluate({ keys }, [0, 1, 1, 0], 2).tied).toBe(2);
  expect(evaluate({ keys }, [0, 0, 1, 1], 2).tied).toBe(1);
});

test.each([
  [[0, 0, 2, 0], 'owners[2]'],
  [[0, -1, 0, 0], 'owners[1]'],
  [[0, 0, 0, 0.5], 'owners[3]'],
  [[0], 'owners.length'],
  [undefined, 'owners must be'],
])('bad owners are named: %j', (owners, words) => {
  expect(() => evaluate({ keys }, owners, 2)).toThrow(words);
});

test("it gives a result's own metrics", () => {
  fc.assert(
    fc.property(itemRecipes(0, 3000), balanceOptions(40), (recipe, options) => {
      const items = makeItems(recipe);
      const { owners, metrics } = balance(items, options);
      expect(evaluate(items, owners, options.parts)).toEqual(metrics);
      expect(metrics.imbalance).toBeGreaterThanOrEqual(metrics.lowerBound);
    }),
    runs(300),
  );
});
