import { afterAll, describe, expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { TILE } from '../../src/gpu/layouts.ts';
import { describeGpu, device, hasGpu, newDevice } from '../support/gpu.js';
import { expectLookUps, expectTies } from '../support/look-ups.js';
import { oracleFrame, oracleKeys, oracleLoads } from '../support/oracle.js';
import { oracleSurvey, oracleView } from '../support/oracle-backend.js';
import { filled, KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES, randomKeys } from './inputs.js';

const plainDevice = hasGpu ? await newDevice() : undefined;
afterAll(() => plainDevice?.destroy());

async function arranged(backend, items) {
  const loaded = await backend.load(checkItems(items));
  expect(loaded.survey).toEqual(oracleSurvey(items));
  return loaded.arrange(items.keys ? null : oracleFrame(items), oracleLoads(items).scale);
}

/** The items at some thousandths of the load, and the keys beside them. */
async function expectItems(view, oracle, fractions) {
  const offsets = BigUint64Array.from(fractions, (per1000) => ((oracle.total - 1n) * BigInt(per1000)) / 1000n);
  await view.fetchItems(offsets);
  const beside = [0];
  for (const offset of offsets) {
    const curveIndex = oracle.prefixes.findLastIndex((prefix) => prefix <= offset);
    const [start, end] = oracle.prefixes.slice(curveIndex);
    expect(view.itemCovering(offset)).toEqual({ curveIndex, start, end });
    expect([view.prefixAt(curveIndex), view.prefixAt(curveIndex + 1)]).toEqual([start, end]);
    beside.push(curveIndex, Math.min(curveIndex + 1, oracle.count - 1));
  }
  const curveIndices = Float64Array.from(beside).sort();
  expect(await view.keysAt(curveIndices)).toEqual(oracle.keysAt(curveIndices));
}

/** Each question comes after few others, so that it has to sort buckets of its own. */
async function expectOracleAnswers(backend, items) {
  const view = await arranged(backend, items);
  const oracle = oracleView(items);
  for (const name of ['count', 'total', 'lightest', 'heaviest', 'lastLoad'])
    expect(view[name], name).toBe(oracle[name]);
  const { count } = oracle;
  const at = (...fractions) => Float64Array.from(fractions, (fraction) => Math.floor(fraction * count));

  if (oracle.total > 0n) await expectItems(view, oracle, [0, 90, 90, 130, 290, 330, 470, 610, 611, 800, 850, 1000]);
  const total = Number(oracle.total);
  const request = {
    loads: [0.4 * total, 0.41 * total, total, 2 * total, -2, -1],
    curveIndices: [...at(0.7, 0.72), -5, 1],
  };
  await expectLookUps(view, oracle.prefixes, request);
  await expectTies(view, oracle, { loads: [0.2 * total, 0.21 * total], curveIndices: [...at(0.5, 0.5, 0.9, 0.92)] });
  await expectTies(view, oracle, request);

  const curveIndices = count > 0 ? at(0, 0.15, 0.15, 0.9999) : at();
  const runs = oracle.keysAt(curveIndices);
  expect(await view.keysAt(curveIndices)).toEqual(runs);
  const keys = BigUint64Array.of(0n, 2n ** 62n, 2n ** 64n - 1n, ...runs.keys.map((key) => key + 1n)).sort();
  expect(await view.findKeys(keys)).toEqual(oracle.findKeys(keys));
  const atKeys = [oracle.findKeys(keys).runStarts, Int32Array.from(keys.keys())];
  expect(await view.assign(...atKeys)).toEqual(oracle.assign(...atKeys));
  const [starts, owners] = [at(0, 0, 0.25, 0.55, 0.55, 0.8, 1), Int32Array.of(9, 4, 1, 7, 3, 1, 8)];
  expect(await view.assign(starts, owners)).toEqual(oracle.assign(starts, owners));
  expect(await view.order()).toEqual(oracle.order());
  await expectLookUps(view, oracle.prefixes, { loads: [], curveIndices: [0, count] });
}

describeGpu.each([
  ['with every useful feature', device],
  ['with default limits and no features', plainDevice],
])('%s', (_, device) => {
  const bucketed = new GpuBackend(device, (count) => Math.min(count, 7));
  const whole = new GpuBackend(device);

  test.each(Object.keys(KEY_SHAPES))('keys: %s', (shape) =>
    expectOracleAnswers(bucketed, { keys: KEY_SHAPES[shape](2500), loads: LOAD_SHAPES['u32 with zeros'](2500) }),
  );

  test.each([0, 1, 2, 31, 32, 33, 255, 257, TILE - 1, TILE, TILE + 1, 4 * TILE + 1])('%i items', async (count) => {
    const items = { keys: randomKeys(count), loads: LOAD_SHAPES['u64 that nearly overflow'](count) };
    await expectOracleAnswers(whole, items);
    await expectOracleAnswers(bucketed, items);
  });
});

describeGpu('inputs', () => {
  const backend = new GpuBackend(device, (count) => Math.min(count, 7));

  test.each(Object.keys(LOAD_SHAPES))('loads: %s', (shape) =>
    expectOracleAnswers(backend, { keys: randomKeys(700), loads: LOAD_SHAPES[shape](700) }),
  );

  test('scaled loads round half to even, and never to zero', async () => {
    const loads = [0.5, 1.5, 2.5, 3.5, 2.5000000000000004, 2.4999999999999996, 1e-300, 0, 2 ** 32 - 0.5];
    const loaded = await backend.load(checkItems({ keys: new BigUint64Array(loads.length), loads }));
    const view = await loaded.arrange(null, 0);
    await view.fetchPrefixes({ loads: [], curveIndices: [0, loads.length] });
    expect(loads.map((_, at) => Number(view.prefixAt(at + 1) - view.prefixAt(at)))).toEqual([
      1,
      2,
      2,
      4,
      3,
      2,
      1,
      0,
      2 ** 32,
    ]);
  });

  test('whole loads take the scale of a group whose other ranks have fractions', async () => {
    const loaded = await backend.load(checkItems({ keys: new BigUint64Array(3), loads: Uint32Array.of(1, 6, 10) }));
    expect((await loaded.arrange(null, 40)).total).toBe(17n << 40n);
    expect((await loaded.arrange(null, -2)).total).toBe(1n + 2n + 2n);
  });

  test('a total of exactly 2^64 is not whole, and one less is', async () => {
    const totalOf = async (...loads) =>
      (await backend.load(checkItems({ keys: new BigUint64Array(2), loads: BigUint64Array.from(loads) }))).survey
        .wholeTotal;
    expect(await totalOf(2n ** 63n, 2n ** 63n)).toBe(null);
    expect(await totalOf(2n ** 63n, 2n ** 63n - 1n)).toBe(2n ** 64n - 1n);
  });

  describe.each([2, 3])('in %iD', (dimensions) => {
    test.each(Object.keys(POSITION_SHAPES))('positions: %s', async (shape) => {
      const items = POSITION_SHAPES[shape](300, dimensions);
      const view = await arranged(backend, items);
      const { keys } = await view.keysAt(Float64Array.from({ length: 300 }, (_, curveIndex) => curveIndex));
      const order = await view.order();
      const expected = oracleKeys(items);
      expect([...keys]).toEqual(Array.from(order, (item) => expected[item]));
    });
  });

  test('views with an offset on shared memory work, and are not changed', async () => {
    const shared = (source) => {
      const view = new source.constructor(new SharedArrayBuffer(source.byteLength + 24), 16, source.length);
      view.set(source);
      return view;
    };
    const { positions } = POSITION_SHAPES['f32 around zero'](99, 3);
    const items = { positions: shared(positions), dimensions: 3, loads: shared(LOAD_SHAPES['whole f64'](99)) };
    await expectOracleAnswers(backend, items);
    expect([...items.positions]).toEqual([...positions]);
  });

  test.each([
    [Float32Array, 'positions', Number.NaN, 'INVALID_POSITION'],
    [Float64Array, 'positions', Number.NEGATIVE_INFINITY, 'INVALID_POSITION'],
    [Float32Array, 'loads', -1e-45, 'INVALID_LOAD'],
    [Float32Array, 'loads', Number.POSITIVE_INFINITY, 'INVALID_LOAD'],
    [Float64Array, 'loads', Number.NaN, 'INVALID_LOAD'],
  ])('a bad value is named: %o %s %d', async (Type, field, value, code) => {
    const items = { positions: new Type(15_000), dimensions: 3, loads: new Type(5000) };
    items[field][4001] = value;
    await expect(backend.load(checkItems(items))).rejects.toMatchObject({
      code,
      message: expect.stringContaining('[4001]'),
    });
  });

  test('locate takes keys far past ranges that lie close together', async () => {
    const table = { frame: null, startKeys: BigUint64Array.of(0n, 5n, 7n), owners: Int32Array.of(0, 1, 2) };
    const keys = BigUint64Array.of(4n, 6n, 2n ** 32n + 5n, 2n ** 63n + 6n);
    expect([...(await backend.locate(checkItems({ keys }), table))]).toEqual([0, 1, 2, 2]);
  });

  test.each([1, 2, 300])('locate finds the range of each place among %i', async (ranges) => {
    const items = POSITION_SHAPES['outside their bounds'](3000, 3);
    const keys = oracleKeys(items);
    const startKeys = BigUint64Array.from(new Set([0n, ...keys.slice(0, ranges - 1)])).sort();
    const owners = filled(Int32Array, startKeys.length, (random) => random() * 50);
    const expected = Int32Array.from(keys, (key) => owners[startKeys.findLastIndex((start) => start <= key)]);
    expect(await backend.locate(checkItems(items), { frame: oracleFrame(items), startKeys, owners })).toEqual(expected);
    const keyed = checkItems({ keys: BigUint64Array.from(keys) });
    expect(await backend.locate(keyed, { frame: null, startKeys, owners })).toEqual(expected);
  });
});
