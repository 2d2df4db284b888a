// strategies.test.js holds the owners under a tolerance to the documented rule. These are its guarantees.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { lognormalLoads } from '../../bench/support/inputs.ts';
import { CpuView } from '../../src/cpu/view.ts';
import { shardedBalance } from '../../src/entries/group.ts';
import { balance, evaluate, rebalance } from '../../src/entries/index.ts';
import { itemRecipes, makeItems, runs, seededRandom } from '../support/arbitraries.js';
import { trafficOf } from '../support/group.js';
import { shardsOf } from '../support/shards.js';

const inRow = (loads) => ({ keys: BigUint64Array.from(loads, (_, item) => BigInt(item)), loads });

const mixes = fc.record({
  recipe: itemRecipes(0, 400),
  parts: fc
    .array(fc.record({ share: fc.integer({ min: 1, max: 3 }), group: fc.constantFrom(undefined, 'a', 'b') }), {
      minLength: 1,
      maxLength: 9,
    })
    .map((parts) => parts.map((part, index) => ({ id: `p${index}`, ...part }))),
  ties: fc.constantFrom('split', 'together'),
  secondLoads: fc.constantFrom(undefined, undefined, 'count'),
  tolerance: fc.constantFrom(1.01, 1.1, 2, Infinity),
});

test('a cut meets every tolerance with no part empty, or it is that of tolerance 1', () => {
  const seen = new Set();
  const property = fc.property(mixes, ({ recipe, secondLoads, ...options }) => {
    const items = { ...makeItems(recipe), secondLoads };
    const result = balance(items, options);
    const { owners, metrics, stoppedEarly, limitedBy, plan } = result;
    seen.add(`${stoppedEarly} ${options.ties} ${secondLoads}`);
    if (!stoppedEarly) return void expect(owners).toEqual(balance(items, { ...options, tolerance: 1 }).owners);
    expect(metrics.imbalance).toBe(evaluate(items, owners, options.parts).imbalance);
    expect(metrics.imbalance).toBeLessThanOrEqual(options.tolerance);
    expect(metrics.secondImbalance ?? 1).toBeLessThanOrEqual(1.05);
    expect([metrics.emptyParts, limitedBy ?? null]).toEqual([0, null]);
    if (options.ties === 'together') expect(metrics.tied).toBe(0);
    const groups = plan.ranges.map(({ owner }) => options.parts[owner].group ?? owner);
    expect(groups.filter((group, range) => group !== groups[range - 1])).toEqual([...new Set(groups)]);
    // The same options serve both calls.
    expect(rebalance(items, { ...options, previous: result }).owners).toEqual(owners);
  });
  fc.assert(property, runs(400));
  expect(seen.size).toBe(8);
});

test('an imbalance right at the tolerance meets it', () => {
  const stopsAt = (tolerance) => balance(inRow([1001, 999]), { parts: 2, tolerance }).stoppedEarly;
  expect([1.001, 1.001 - Number.EPSILON].map(stopsAt)).toEqual([true, undefined]);
});

test('the default is 1 up to 1,024 parts, and 1.001 above that', () => {
  const random = seededRandom(3);
  const items = inRow(Uint32Array.from({ length: 1_300_000 }, () => 100 + Math.floor(10 * random())));
  const stops = (options) => balance(items, options).stoppedEarly;
  expect([stops({ parts: 1024, tolerance: 1.001 }), stops({ parts: 1024 })]).toEqual([true, undefined]);
  expect([stops({ parts: 1025 }), stops({ parts: 1025, tolerance: 1 })]).toEqual([true, undefined]);
  expect([stops({ parts: 2000 }), stops({ parts: 2000, tolerance: 1.002 })]).toEqual([undefined, true]);
});

test('a tolerance that is no imbalance, or that the strategy would ignore, is refused', () => {
  const items = { positions: [0, 0, 1, 1], dimensions: 2 };
  for (const tolerance of [0.05, Number.NaN, '1.05', null])
    expect(() => balance(items, { parts: 2, tolerance })).toThrow(/tolerance.*from 1 up/);
  for (const strategy of ['boxes', 'shamrock', 'sweep', 'round-robin'])
    expect(() => balance(items, { parts: 2, strategy, tolerance: 1 })).toThrow(`${strategy} takes no tolerance`);
});

test('the nearest cut takes a look-up a part, and a search a few', () => {
  const [items, parts] = [inRow(lognormalLoads(200_000)), 500];
  const lookUps = vi.spyOn(CpuView.prototype, 'itemCovering');
  expect(balance(items, { parts, tolerance: 1.3 }).stoppedEarly).toBe(true);
  expect(lookUps).toHaveBeenCalledTimes(parts - 1);
  lookUps.mockClear();
  balance(items, { parts });
  expect(lookUps.mock.calls.length).toBeLessThan(8 * parts);
  lookUps.mockRestore();
});

test('in a group the nearest cut takes a fraction of the bytes of a search, in no more rounds', async () => {
  const positions = Float32Array.from({ length: 400_000 }, seededRandom(5));
  const shards = shardsOf({ positions, dimensions: 2, loads: lognormalLoads(200_000) }, [100_000, 100_000]);
  const at = (tolerance) => trafficOf((group) => shardedBalance(group, shards[group.rank], { parts: 200, tolerance }));
  const [nearest, exact] = [await at(1.1), await at(1)];
  expect(nearest.result.stoppedEarly).toBe(true);
  expect(nearest.bytes).toBeLessThan(exact.bytes / 4);
  expect(nearest.rounds).toBeLessThanOrEqual(exact.rounds);
});
