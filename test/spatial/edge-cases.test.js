import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CurvecutError, locate } from '../../src/entries/index.ts';
import { balanceOptions, itemRecipes, makeItems, runs, seededRandom } from '../support/arbitraries.js';
import { describeBackends } from '../support/backends.js';
import { oracleCurve } from '../support/oracle.js';
import { oracleOwners } from '../support/oracle-strategies.js';

const STRATEGIES = ['optimal', 'shamrock', 'sweep', 'round-robin'];
const inRow = (loads) => ({ keys: BigUint64Array.from(loads, (_, index) => BigInt(index)), loads });
const points = (count, pointAt) => {
  const all = Array.from({ length: count }, (_, index) => pointAt(index));
  return { positions: Float64Array.from(all.flat()), dimensions: all[0].length };
};
const cloud = (count, offset = 0) => {
  const random = seededRandom(count);
  return points(count, () => [offset + random(), offset + random(), offset + random()]);
};

describeBackends('edge cases', (balance) => {
  test.each(STRATEGIES)('no items give no owners and zero loads under %s', async (strategy) => {
    for (const items of [
      { positions: [], dimensions: 2 },
      { keys: new BigUint64Array(), loads: [] },
    ]) {
      const { owners, partLoads, metrics, plan, order } = await balance(items, { parts: 3, strategy, order: true });
      expect([[...owners], [...order], [...partLoads]]).toEqual([[], [], [0, 0, 0]]);
      expect(metrics).toEqual({
        min: 0,
        max: 0,
        mean: 0,
        stddev: 0,
        imbalance: 1,
        lowerBound: 1,
        emptyParts: 3,
        tied: 0,
      });
      expect(plan.frame).toEqual(items.keys ? null : { dimensions: 2, exponent: 0, min: [0, 0] });
      expect(plan.ranges).toEqual([{ key: '0', ordinal: 0, owner: 0 }]);
    }
  });

  test.each([
    ['fewer items than parts', [1, 1, 100], 8, 5],
    ['13 equal items on 12 parts', Array(13).fill(1), 12, 0],
    ['one heavy item first', [100, 1, 1, 1], 4, 0],
    ['one heavy item last', [1, 1, 1, 100], 4, 0],
  ])('no part is needlessly empty: %s', async (_, loads, parts, emptyParts) => {
    expect((await balance(inRow(loads), { parts })).metrics.emptyParts).toBe(emptyParts);
  });

  test.each([
    ['identical points', points(1000, () => [3, 4, 5]), 7],
    ['a lattice', points(4096, (index) => [index % 16, (index >> 4) % 16, index >> 8]), 64],
    ['a line', points(1000, (index) => [7, index / 3]), 7],
    ['a plane', points(1000, (index) => [index % 40, -2, Math.floor(index / 40)]), 7],
  ])('counts differ by at most 1: %s', async (_, items, parts) => {
    const { metrics } = await balance(items, { parts });
    expect(metrics.max - metrics.min).toBeLessThanOrEqual(1);
  });

  test('identical points are split in input order, and the plan and tied say so', async () => {
    const { owners, metrics, plan } = await balance(
      points(6, () => [1, 1]),
      { parts: 3 },
    );
    expect([...owners]).toEqual([0, 0, 1, 1, 2, 2]);
    expect(metrics.tied).toBe(4);
    expect(plan.ranges).toEqual([0, 1, 2].map((owner) => ({ key: '0', ordinal: 2 * owner, owner })));
  });

  test.each([1, 0.1, 0, 2e30])('loads that are all %d give the owners of no loads', async (load) => {
    const items = cloud(1001);
    const { owners, partLoads } = await balance(items, { parts: 13 });
    const loaded = await balance({ ...items, loads: Array(1001).fill(load) }, { parts: 13 });
    expect(loaded.owners).toEqual(owners);
    expect(Math.abs(loaded.partLoads[0] - partLoads[0] * load)).toBeLessThanOrEqual(load * 1e-12);
  });

  test('the lower bound explains an item with 90% of the load', async () => {
    const loads = Array(1001).fill(1).with(500, 9000);
    const { metrics } = await balance(inRow(loads), { parts: 10 });
    expect(metrics).toMatchObject({ imbalance: 9, lowerBound: 9, emptyParts: 0 });
  });

  test.each([
    ['the largest', points(9, (index) => [[-1e308, 0, 1e308][index % 3], [1e308, -1e308, 0][Math.floor(index / 3)]])],
    [
      'the very largest',
      points(4, (index) => [(index & 1 ? 1 : -1) * Number.MAX_VALUE, index & 2 ? 1e308 : -5e-324, 0]),
    ],
    ['subnormal', points(9, (index) => [(index - 4) * 5e-324, (index % 2) * 5e-324, 0])],
    ['signed zero', points(3, (index) => [[-0, 1, -1][index], [0, -0, -0][index]])],
    ['far from the origin', cloud(50, 5e6)],
  ])('coordinates neither overflow nor collapse: %s', async (_, items) => {
    const parts = items.positions.length / items.dimensions;
    const { owners, metrics, plan } = await balance(items, { parts });
    expect(owners).toEqual(oracleOwners(items, { parts }));
    expect(metrics.tied).toBe(0);
    expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
  });

  const square = { positions: Float32Array.of(0, 0, 1, 1, 2, 2), dimensions: 2 };
  test.each(
    [
      [
        { ...square, positions: Float32Array.of(0, 0, 1, Number.NaN) },
        2,
        'INVALID_POSITION',
        'positions[3] (y of item 1)',
      ],
      [{ ...square, positions: Float64Array.of(0, 0, -Infinity, 1) }, 2, 'INVALID_POSITION', 'got -Infinity'],
      [{ ...square, positions: [0, '1'] }, 2, 'INVALID_POSITION', 'got "1"'],
      [
        { positions: Float64Array.of(0, Infinity), dimensions: 2, bounds: { min: [0, 0], max: [1, 1] } },
        2,
        'INVALID_POSITION',
        'positions[1]',
      ],
      [{ ...square, loads: Float64Array.of(1, -1, 1) }, 2, 'INVALID_LOAD', 'loads[1]'],
      [{ ...square, loads: Float32Array.of(1, 1, Number.NaN) }, 2, 'INVALID_LOAD', 'loads[2]'],
      [{ ...square, loads: Float64Array.of(Infinity, 1, 1) }, 2, 'INVALID_LOAD', 'loads[0]'],
      [{ ...square, loads: [1, null, 1] }, 2, 'INVALID_LOAD', 'got null'],
      [{ ...square, loads: BigUint64Array.of(2n ** 63n, 0n, 2n ** 63n) }, 2, 'INVALID_LOAD', 'under 2^64'],
      [{ ...square, loads: [1, 1] }, 2, 'INVALID_ITEMS', 'loads.length must be the number of items (3), got 2'],
      [{ ...square, loads: Int32Array.of(1, 1, 1) }, 2, 'INVALID_ITEMS', 'got Int32Array'],
      [{ ...square, positions: [1, 2, 3] }, 2, 'INVALID_ITEMS', 'a multiple of dimensions'],
      [{ ...square, dimensions: 4 }, 2, 'INVALID_ITEMS', 'dimensions must be 2 or 3'],
      [{ ...square, bounds: { min: [0, 1], max: [1, 0] } }, 2, 'INVALID_ITEMS', 'bounds.max[1]'],
      [{ ...square, bounds: { min: [0], max: [1, 1] } }, 2, 'INVALID_ITEMS', 'bounds.min'],
      [{ ...square, bounds: { min: [0, Number.NaN], max: [1, 1] } }, 2, 'INVALID_ITEMS', 'bounds.min[1]'],
      [{ ...square, keys: new BigUint64Array(3) }, 2, 'INVALID_ITEMS', 'not both'],
      [{ keys: [1n] }, 2, 'INVALID_ITEMS', 'keys must be a BigUint64Array'],
      [square.positions, 2, 'INVALID_ITEMS', 'items must be'],
      [{ ...square, weights: [9, 1, 1] }, 2, 'INVALID_ITEMS', 'did you mean items.loads'],
      [square, [{ id: 'a' }, { id: 'b', weight: 3 }], 'INVALID_PARTS', 'parts[1].weight is not read'],
      [square, 0, 'INVALID_PARTS', 'got 0'],
      [square, 2.5, 'INVALID_PARTS', 'got 2.5'],
      [square, '2', 'INVALID_PARTS', 'got "2"'],
      [square, [], 'INVALID_PARTS', 'at least one part'],
      [square, ['a'], 'INVALID_PARTS', 'parts[0]'],
      [square, [{ id: 1 }], 'INVALID_PARTS', 'parts[0].id'],
      [square, [{ id: 'a' }, { id: 'b' }, { id: 'a' }], 'INVALID_PARTS', 'parts[2].id repeats "a" of parts[0]'],
      [square, [{ id: 'a', share: 0 }], 'INVALID_PARTS', 'parts[0].share'],
      [square, 2 ** 21 + 1, 'LIMIT_EXCEEDED', '2,097,152'],
      [{ positions: Array(240_000_002), dimensions: 2 }, 2, 'LIMIT_EXCEEDED', '120,000,000'],
    ].map(([items, parts, code, words]) => ({ items: () => items, parts, code, words })),
  )('bad input is named: $words', async ({ items, parts, code, words }) => {
    const error = await balance(items(), { parts }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(CurvecutError);
    expect([error.code, error.message]).toEqual([code, expect.stringContaining(words)]);
  });

  test('bad options are named', async () => {
    await expect(balance(square)).rejects.toThrow('options must be');
    await expect(balance(square, { parts: 2, strategy: 'rcb' })).rejects.toThrow(
      'optimal, boxes, shamrock, sweep, round-robin',
    );
    await expect(balance(square, { parts: 2, loads: [9, 1, 1] })).rejects.toThrow('did you mean items.loads');
    await expect(balance(square, { parts: 2, order: 1 })).rejects.toThrow('order must be');
    const parts = [{ id: 'a' }, { id: 'b', share: 2 }];
    await expect(balance(square, { parts, strategy: 'sweep' })).rejects.toThrow('equal shares only');
  });

  test('positions outside the bounds are clamped to the frame', async () => {
    const bounds = { min: [0, 0], max: [2 ** 31 - 1, 2 ** 31 - 1] };
    const far = points(4, (index) => [index & 1 ? 1e300 : -1e300, index & 2 ? 3e9 : -5e-324]);
    const corners = points(4, (index) => [index & 1 ? 2 ** 31 - 1 : 0, index & 2 ? 2 ** 31 - 1 : 0]);
    expect(await balance({ ...far, bounds }, { parts: 4 })).toEqual(
      await balance({ ...corners, bounds }, { parts: 4 }),
    );
  });

  test('tied shows bounds so wide that they crowd the items into one cell', async () => {
    const items = cloud(1000);
    items.positions.set([1e7, 0, 0], 300);
    const bounds = { min: [0, 0, 0], max: [1e7, 1, 1] };
    expect((await balance({ ...items, bounds }, { parts: 8 })).metrics.tied).toBe(874);
    expect((await balance(items, { parts: 8 })).metrics.tied).toBe(0);
  });

  test('keys order as unsigned, also through a saved plan', async () => {
    const rising = [31n, 32n, 53n, 63n].flatMap((bits) => [-1n, 0n, 1n].map((step) => 2n ** bits + step));
    const keys = BigUint64Array.from([...rising, 2n ** 64n - 1n]).reverse();
    const { owners, plan } = await balance({ keys }, { parts: 13 });
    expect([...owners]).toEqual([...keys.keys()].reverse());
    expect(locate(JSON.parse(JSON.stringify(plan)), keys)).toEqual(owners);
  });

  test.each([
    ['sorted', (index) => index, (index) => index],
    ['reversed', (index) => 1e5 - index, (index) => 99_999 - index],
    ['all equal', () => 7, (index) => index],
  ])('100,000 keys that are %s', async (_, keyAt, positionOf) => {
    const keys = BigUint64Array.from({ length: 1e5 }, (_, index) => BigInt(keyAt(index)) << 20n);
    const { owners } = await balance({ keys }, { parts: 100 });
    expect(owners.findIndex((owner, index) => owner !== Math.floor(positionOf(index) / 1000))).toBe(-1);
  });

  test.each([
    ['at an offset', (bytes) => new ArrayBuffer(bytes)],
    ['on a SharedArrayBuffer', (bytes) => new SharedArrayBuffer(bytes)],
    ['from another realm', (bytes) => runInNewContext(`new ArrayBuffer(${bytes})`)],
  ])('views %s work, and are left unchanged', async (kind, allocate) => {
    const viewOf = (values) => {
      const Type = kind.includes('realm') ? runInNewContext(values.constructor.name) : values.constructor;
      const view = new Type(allocate(values.byteLength + 64), 24, values.length);
      view.set(values);
      return view;
    };
    for (const [places, loads] of [
      ['a cube', 'fractions'],
      ['a float32 square', 'words'],
      ['random keys', 'nearly 2^64 in all'],
    ]) {
      const items = makeItems({ count: 5000, places, loads, seed: 1 });
      const arrays = Object.keys(items).filter((name) => name !== 'dimensions');
      const views = { ...items, ...Object.fromEntries(arrays.map((name) => [name, viewOf(items[name])])) };
      expect((await balance(views, { parts: 9 })).owners).toEqual((await balance(items, { parts: 9 })).owners);
      for (const name of arrays) expect(views[name].join()).toBe(items[name].join());
    }
  });

  test('a Float32Array and its Float64Array copy give the same result', async () => {
    const items = makeItems({ count: 3000, places: 'a float32 square', loads: 'fractions', seed: 2 });
    const doubles = {
      dimensions: 2,
      positions: Float64Array.from(items.positions),
      loads: Float64Array.from(items.loads),
    };
    expect(await balance(doubles, { parts: 17 })).toEqual(await balance(items, { parts: 17 }));
  });

  test('owners and order are those of the oracles, across key shapes, load types and shares', async () => {
    await fc.assert(
      fc.asyncProperty(itemRecipes(0, 40), balanceOptions(8), async (recipe, options) => {
        const items = makeItems(recipe);
        const { owners, order } = await balance(items, { ...options, order: true });
        expect(owners).toEqual(oracleOwners(items, options));
        expect([...order]).toEqual(oracleCurve(items).order);
      }),
      runs(150),
    );
  });
});
