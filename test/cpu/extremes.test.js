// Cases that random inputs all but never reach.
import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { createCpuBackend } from '../../src/cpu/backend.ts';
import { balance } from '../../src/entries/index.ts';
import { oracleCurve } from '../support/oracle.js';

const orderOf = (items) => [...balance(items, { parts: 1, order: true }).order];

test('keys that differ only in their lowest bit are ordered, however wide the range of keys', () => {
  for (let bits = 2n; bits <= 64n; bits++) {
    expect(orderOf({ keys: BigUint64Array.of(2n ** bits - 1n, 1n, 0n) }), `${bits} bits`).toEqual([2, 1, 0]);
  }
});

test.each([1e300, -1e300, Number.MAX_VALUE])('points clamp to a frame whose origin at %d cells overflows', (far) => {
  const bounds = { min: [far, 0], max: [far, 1e-300] };
  const positions = [Number.MAX_VALUE, 0, far, 1e-300, 0, 5e-301, -Number.MAX_VALUE, 0, far * (1 - 2 ** -52), 2e-301];
  const items = { positions, dimensions: 2, bounds };
  const { plan } = balance(items, { parts: 5 });
  expect(plan.ranges.slice(1).map(({ key }) => BigInt(key))).toEqual(oracleCurve(items).keys.slice(1));
});

test('fractional loads keep as many bits as a total of 2^63 allows', () => {
  const loads = [1, 2 ** -61, 2 ** -60, 2.5 * 2 ** -60];
  const { partLoads } = balance({ keys: BigUint64Array.of(0n, 1n, 2n, 3n), loads }, { parts: 4 });
  expect([...partLoads]).toEqual([1, 2 ** -60, 2 ** -60, 2 ** -59]);
});

test('a fetch covers the items whose prefixes only round into the interval', () => {
  const items = { keys: BigUint64Array.of(0n, 1n, 2n, 3n), loads: BigUint64Array.of(2n ** 60n - 9n, 1n, 50n, 1n) };
  const view = createCpuBackend().load(checkItems(items)).arrange(null, null);
  view.fetchPrefixes({ loads: [2 ** 60, 2 ** 60], curveIndices: [] });
  expect([-10n, -9n, 0n, 42n].map((offset) => view.itemCovering(2n ** 60n + offset).curveIndex)).toEqual([0, 1, 2, 3]);
});
