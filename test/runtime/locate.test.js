import fc from 'fast-check';
import { expect, test } from 'vitest';
import { balance, locate } from '../../src/entries/index.js';
import { runs } from '../support/arbitraries.js';
import { oracleKeys } from '../support/oracle.js';
import { ownerAt, plansOver, planV1 } from '../support/plans.js';
import { cloud } from '../support/rebalance-scenes.js';

test('the version 1 file gives the same owners for good', () => {
  const places = [-7, 1, -7, 9, 1, 9, 1, 1, 0, 8, -100, 100, 1e300, 1e300];
  expect([...locate(planV1(), places)]).toEqual([0, 1, 2, 0, 1, 1, 2]);
});

test.each([2, 3])('a %iD plan that went through JSON or a clone reproduces the owners', (dimensions) => {
  const items = cloud(100_000, 7, dimensions);
  const { owners, plan } = balance(items, { parts: 37 });
  expect(locate(JSON.parse(JSON.stringify(plan)), items.positions).join()).toBe(owners.join());
  expect(locate(structuredClone(plan), items.positions).join()).toBe(owners.join());
});

test('any position gets the owner of its clamped key at ordinal 0', () => {
  const frame = { dimensions: 3, exponent: -21, min: [0.25, -0.5, 0] };
  const positions = cloud(40).positions.map((value) => 2 * value - 0.5);
  const keys = oracleKeys({ positions }, frame);
  const check = (plan) => {
    expect([...locate(plan, positions)]).toEqual(keys.map((key) => ownerAt(plan, key, 0)));
  };
  fc.assert(fc.property(plansOver(frame, fc.constantFrom(...keys)), check), runs(100));
});

test('a plan made from keys takes keys, ordered as unsigned', () => {
  const keys = BigUint64Array.from([31n, 32n, 53n, 63n].flatMap((bit) => [(1n << bit) - 1n, 1n << bit]));
  const plan = JSON.parse(JSON.stringify(balance({ keys }, { parts: 8 }).plan));
  expect([...locate(plan, keys)]).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  expect([...locate(plan, BigUint64Array.of(0n, 2n ** 64n - 1n))]).toEqual([0, 7]);
  expect(() => locate(plan, [0, 0])).toThrow('keys must be a BigUint64Array, since the plan was made from keys');
});

test.each([
  [[1, 2, 3], 'positions.length must be a multiple of dimensions (2)'],
  [Float32Array.of(0, 0, 1, Number.NaN), 'positions[3] (y of item 1)'],
  [[0, '1'], 'positions[1]'],
  [BigUint64Array.of(1n, 2n), 'positions must be a Float32Array'],
  [undefined, 'positions must be a Float32Array'],
])('bad places (%#) are named', (places, message) => {
  expect(() => locate(planV1(), places)).toThrow(message);
});
