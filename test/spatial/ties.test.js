import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Meter } from '../../bench/gpu/meter.ts';
import { checkItems } from '../../src/core/check-items.js';
import { runSync } from '../../src/core/task.js';
import { shardedBalance, shardedRebalance } from '../../src/entries/group.js';
import { balance, createBalancer, locate, rebalance } from '../../src/entries/index.js';
import { balanceTask } from '../../src/spatial/balance-task.js';
import { rebalanceTask } from '../../src/spatial/rebalance-task.js';
import { tiedView } from '../../src/spatial/view/ties.js';
import { residentOf } from '../gpu/resident.js';
import { makeItems, runs, seededRandom } from '../support/arbitraries.js';
import { device, testGpu } from '../support/gpu.js';
import { errorsOnRanks, onRanks, trafficOf } from '../support/group.js';
import { expectLookUps } from '../support/look-ups.js';
import { oracleKeys, oracleLoads } from '../support/oracle.js';
import { oracleBackend, oracleView } from '../support/oracle-backend.js';
import { cloud, scenes } from '../support/rebalance-scenes.js';
import { joinResults, shardsOf } from '../support/shards.js';

const ties = 'together';

/** Items on a number of spots, some of them much more popular than others. */
function onSpots({ count, spots, skew, loads, seed }) {
  const random = seededRandom(seed + 1);
  const keys = BigUint64Array.from({ length: count }, () => BigInt(Math.floor(random() ** skew * spots)) << 50n);
  return { ...makeItems({ count, places: 'one key', loads, seed }), keys };
}

const cases = fc
  .record({
    count: fc.nat(500),
    spots: fc.constantFrom(1, 3, 12, 60, 400),
    skew: fc.constantFrom(1, 3, 12),
    loads: fc.constantFrom('absent', 'zeros', 'small', 'mostly zero', 'heavy tail', 'nearly 2^64 in all'),
    seed: fc.nat(),
    shares: fc.array(fc.constantFrom(1, 1, 1, 3), { minLength: 1, maxLength: 12, size: 'max' }),
  })
  .map((recipe) => ({
    items: onSpots(recipe),
    options: { ties, parts: recipe.shares.map((share, id) => ({ id: String(id), share })) },
    [fc.toStringMethod]: () => JSON.stringify(recipe),
  }));

const tiedScenes = (overrides) =>
  scenes({ shape: fc.constantFrom('duplicates', 'keys'), ...overrides }).map((scene) => ({
    ...scene,
    options: { ...scene.options, ties },
  }));

/** One item for each key, with the load of all that have it. */
function merged(items, frame) {
  const { loads } = oracleLoads(items);
  const loadOfKey = new Map();
  for (const [item, key] of oracleKeys(items, frame).entries())
    loadOfKey.set(key, (loadOfKey.get(key) ?? 0n) + loads[item]);
  return { keys: BigUint64Array.from(loadOfKey.keys()), loads: BigUint64Array.from(loadOfKey.values()) };
}

function expectTogether(items, { owners, plan, metrics }) {
  expect(locate(plan, items.keys ?? items.positions)).toEqual(owners);
  expect([plan.ties, plan.version, metrics.tied]).toEqual([ties, 3, 0]);
}

test('the balance and its lower bound are those of one item a key', () => {
  const check = ({ items, options }) => {
    const result = balance(items, options);
    expectTogether(items, result);
    const { imbalance, lowerBound } = balance(merged(items), { parts: options.parts }).metrics;
    expect(result.metrics.imbalance).toBeCloseTo(imbalance, 9);
    expect(result.metrics.lowerBound).toBeCloseTo(lowerBound, 9);
  };
  fc.assert(fc.property(cases, check), runs(400));
});

test('no equal part is empty while there are keys with load for all', () => {
  const check = ({ items, options }) => {
    const parts = options.parts.length;
    const weighty = merged(items).loads.filter((load) => load > 0n).length;
    expect(balance(items, { parts, ties }).metrics.emptyParts).toBeLessThanOrEqual(Math.max(0, parts - weighty));
  };
  fc.assert(fc.property(cases, check), runs(400));
});

test('items with keys of their own get the owners that they get without the option', () => {
  const items = makeItems({ count: 3000, places: 'a cube', loads: 'heavy tail', seed: 1 });
  expect(balance(items, { parts: 40, ties }).owners).toEqual(balance(items, { parts: 40 }).owners);
});

test('players on a spawn point stay where they are when the array is reversed', () => {
  const points = Array.from(
    { length: 9000 },
    (
      (random) => (_, item) =>
        item % 3 ? [random(), random()] : [0.3, 0.6]
    )(seededRandom(2)),
  );
  const previous = balance({ positions: points.flat(), dimensions: 2 }, { parts: 8, ties });
  expect(previous.metrics).toMatchObject({ lowerBound: 8 / 3, imbalance: 8 / 3, emptyParts: 0 });
  const reversed = { positions: points.toReversed().flat(), dimensions: 2 };
  const result = rebalance(reversed, { previous: { plan: previous.plan, owners: previous.owners.toReversed() } });
  expect([result.moves.item.length, result.plan]).toEqual([0, previous.plan]);
  expect(rebalance(reversed, { previous: { plan: previous.plan }, ties: 'split' })).toMatchObject({ limitedBy: null });
});

test('rebalance keeps ties together, is as good as a fresh balance, and does not churn', () => {
  const check = ({ items, options }) => {
    const { tolerance, parts } = options;
    const first = rebalance(items, options);
    expectTogether(items, first);
    const fresh = balance(merged(items, first.plan.frame), { parts }).metrics;
    expect(first.metrics.imbalance).toBeLessThanOrEqual(Math.max(tolerance, fresh.imbalance) * (1 + 1e-9));
    expect(first.metrics.lowerBound).toBeCloseTo(fresh.lowerBound, 9);
    const second = rebalance(items, { previous: first, tolerance });
    expect([second.moves.item.length, second.plan.ties]).toEqual([0, ties]);
  };
  fc.assert(fc.property(tiedScenes({ maxMoved: fc.constant(1) }), check), runs(400));
});

test('the cap holds', () => {
  const check = ({ items, options }) => {
    const previous = balance({ keys: items.keys }, options);
    const result = rebalance(items, { previous, maxMoved: 0.1 });
    expectTogether(items, result);
    expect(result.moves.share).toBeLessThanOrEqual(0.1);
  };
  fc.assert(fc.property(cases, check), runs(200));
});

test('a backend that tells the least it may gives the same results', () => {
  const backend = oracleBackend({ fetchBudget: 6 });
  const agreeOn =
    (call, task) =>
    ({ items, options }) => {
      expect(runSync(task(backend, checkItems(items), options))).toEqual(call(items, options));
    };
  fc.assert(fc.property(cases, agreeOn(balance, balanceTask)), runs(60));
  fc.assert(fc.property(tiedScenes(), agreeOn(rebalance, rebalanceTask)), runs(40));
});

/** Columns of cells, as in a model of the atmosphere, and the same with a hot side. */
const columns = { positions: cloud(6000, 1, 2).positions.map((value) => Math.floor(value * 25)), dimensions: 2 };
const heated = {
  ...columns,
  loads: Array.from({ length: 6000 }, (_, item) => (columns.positions[2 * item] < 8 ? 3 : 2)),
};
const fresh = balance(columns, { parts: 12, ties });
const next = { previous: { plan: fresh.plan }, parts: 13 };

testGpu('the GPU gives the same results', async () => {
  const balancer = await createBalancer({ backend: 'gpu', device });
  const onGpu = (result) => ({ ...result, backend: 'gpu', backendReason: expect.any(String) });
  expect(await balancer.balance(columns, { parts: 12, ties })).toEqual(onGpu(fresh));
  expect(await balancer.rebalance(heated, next)).toEqual(onGpu(rebalance(heated, next)));
  balancer.destroy();
});

test('so does a group, whose ranks must agree on the option', async () => {
  const onShards = async (call, items, options) => {
    const shards = shardsOf(items, [1000, 0, 5000]);
    const results = await onRanks(3, (group) => call(group, shards[group.rank], options));
    return joinResults(results.map(({ moves, ...result }) => result));
  };
  expect(await onShards(shardedBalance, columns, { parts: 12, ties })).toEqual(fresh);
  const { moves, ...whole } = rebalance(heated, next);
  expect(await onShards(shardedRebalance, heated, next)).toEqual(whole);
  expectTogether(heated, whole);
  for (const [call, options] of [
    [shardedBalance, { parts: 2 }],
    [shardedRebalance, next],
  ]) {
    const use = (group) => call(group, columns, { ...options, ties: group.rank ? 'split' : ties });
    for (const { message } of await errorsOnRanks(2, use)) expect(message).toContain('disagree on ties');
  }
});

// The search's windows cover all of these items.
const crowded = { keys: BigUint64Array.from(cloud(80_000, 2, 1).positions, (at) => BigInt(Math.floor(at * 5000))) };
const onManyParts = { parts: 128, ties };

testGpu('a GPU reads less than a byte an item to find the ties', async () => {
  const balancer = await createBalancer({ device });
  const resident = residentOf(device, crowded);
  const read = (options) => new Meter(device).read(() => balancer.balance(resident, options));
  const [split, together] = [await read({ parts: 128, strategy: 'sweep' }), await read(onManyParts)];
  expect(together.result.plan).toEqual(balance(crowded, onManyParts).plan);
  expect(together.bytesDown - split.bytesDown).toBeLessThan(resident.count);
  balancer.destroy();
});

test('a rank sends less than the key of each item', async () => {
  const shards = shardsOf(crowded, [20_000, 60_000]);
  const { result, bytes } = await trafficOf((group) => shardedBalance(group, shards[group.rank], onManyParts));
  expect(result.plan).toEqual(balance(crowded, onManyParts).plan);
  expect(bytes).toBeLessThan(4 * 60_000);
});

test('other values, and strategies that cannot keep ties together, are refused', () => {
  expect(() => balance(columns, { parts: 2, ties: true })).toThrow('ties must be split or together, got true');
  expect(() => rebalance(columns, { ...next, ties: 'all' })).toThrow('ties must be split or together');
  expect(() => balance(columns, { parts: 2, ties, strategy: 'sweep' })).toThrow('sweep cannot keep ties together');
});

test('a view of ties knows what it fetched, and is never wrong about the rest', async () => {
  const loadShape = fc.constantFrom([1n, 2n], [0n, 0n, 5n], [0n, 1n, 2n ** 53n + 1n], [...Array(400).fill(0n), 3n]);
  const cases = fc.tuple(fc.integer({ min: 1, max: 900 }), fc.constantFrom(3, 40, 2000), loadShape, fc.nat());
  const property = fc.asyncProperty(cases, async ([count, keyCount, weights, seed]) => {
    const random = seededRandom(seed);
    const drawn = (valueAt) => BigUint64Array.from({ length: count }, valueAt);
    const keys = drawn(() => BigInt(Math.floor(random() ** 2 * keyCount)));
    const inner = oracleView({ keys, loads: drawn(() => weights[Math.floor(random() * weights.length)]) });
    const view = runSync(tiedView(inner, 2));
    const items = Float64Array.from(inner.prefixes.keys());
    const runStarts = [...inner.keysAt(items.subarray(0, count)).runStarts, count];
    const prefixes = [];
    for (const [item, curveIndex] of view.fromItems(items).entries())
      prefixes[curveIndex] = inner.prefixes[runStarts[item]];
    const around = (limit) =>
      [random() * 1.2 - 0.1, random() * 1.2 - 0.1].sort((a, b) => a - b).map((at) => at * limit);
    const request = { loads: around(Number(view.total)), curveIndices: around(view.count) };
    await expectLookUps(view, prefixes, request);
    const point = Number(prefixes[view.count >> 1]);
    await expectLookUps(view, prefixes, { loads: [point, point], curveIndices: [] });
    await expectLookUps({ __proto__: view, fetchPrefixes() {} }, prefixes, request);
  });
  await fc.assert(property, runs(60));
});
