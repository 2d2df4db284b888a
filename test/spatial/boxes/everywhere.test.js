// One answer on every backend, thread count and number of ranks.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Meter } from '../../../bench/gpu/meter.ts';
import { shardedBalance, shardedRebalance } from '../../../src/entries/group.ts';
import { balance, createBalancer, rebalance } from '../../../src/entries/index.node.ts';
import { makeItems, runs } from '../../support/arbitraries.js';
import { boxParts, nestTree, positionRecipes, positionShapes } from '../../support/boxes.js';
import { device, testGpu } from '../../support/gpu.js';
import { onRanks } from '../../support/group.js';
import { IN_BOXES, scenes } from '../../support/rebalance-scenes.js';
import { joinResults, shardedRecipes, shardsOf, withoutPlacement } from '../../support/shards.js';

const anywhere = { backend: expect.any(String), backendReason: expect.any(String) };
const SAMPLED = { count: 70_000, places: 'a dense core', loads: 'heavy tail', seed: 1 };

testGpu('the GPU cuts the boxes that the CPU does', async () => {
  const balancer = await createBalancer({ backend: 'gpu', device });
  const check = async (recipe, parts) => {
    const [items, options] = [makeItems(recipe), { parts, strategy: 'boxes', order: true }];
    expect(await balancer.balance(items, options)).toEqual({ ...balance(items, options), ...anywhere, backend: 'gpu' });
  };
  await fc.assert(fc.asyncProperty(positionRecipes(0, 300), boxParts(12), check), runs(12));
  await check(SAMPLED, 5);
  // More boxes in a level than a workgroup has threads, or a dispatch workgroups.
  await check({ ...SAMPLED, count: 12_000, loads: 'fractions' }, 3000);
  balancer.destroy();
});

testGpu('a level of planes costs one wait, and reads a few words a box', async () => {
  const balancer = await createBalancer({ backend: 'gpu', device });
  const items = makeItems({ ...SAMPLED, count: 20_000, loads: 'fractions' });
  const meter = new Meter(device);
  const { result, readBacks, bytesDown } = await meter.read(() =>
    balancer.balance(items, { parts: 16, strategy: 'boxes' }),
  );
  const depthOf = (node) => (node.lower ? 1 + Math.max(depthOf(node.lower), depthOf(node.upper)) : 0);
  // The others are for the survey and the owners.
  expect(readBacks).toBe(depthOf(nestTree(result.plan)) + 2);
  expect(bytesDown - result.owners.byteLength).toBeLessThan(4000);
  balancer.destroy();
});

test('several threads cut the boxes that one does', async () => {
  const balancer = await createBalancer({ backend: 'cpu', threads: 4 });
  const [items, options] = [
    makeItems({ ...SAMPLED, count: 150_000, loads: 'small' }),
    { parts: 50, strategy: 'boxes', order: true },
  ];
  const [shared, alone] = [await balancer.balance(items, options), balance(items, options)];
  expect([shared.plan, shared.owners.join(), shared.order.join()]).toEqual([
    alone.plan,
    alone.owners.join(),
    alone.order.join(),
  ]);
  balancer.destroy();
});

test('a group cuts the boxes of one process', async () => {
  const check = async ({ sizes, fanOut, ...recipe }, places, parts) => {
    const [items, options] = [makeItems({ ...recipe, places }), { parts, strategy: 'boxes' }];
    const shards = shardsOf(items, sizes);
    const results = await onRanks(sizes.length, (group) => shardedBalance(group, shards[group.rank], options), {
      fanOut,
    });
    expect(joinResults(results)).toEqual(balance(items, options));
  };
  await fc.assert(fc.asyncProperty(shardedRecipes, fc.constantFrom(...positionShapes), boxParts(20), check), runs(40));
  await check({ ...SAMPLED, loads: 'fractions', sizes: [50_001, 0, 19_999] }, SAMPLED.places, 9);
});

const changes = scenes({
  ...IN_BOXES,
  partCount: fc.integer({ min: 1, max: 5 }),
  ties: fc.constantFrom('split', 'together'),
});

testGpu('the GPU rebalances boxes as the CPU does', async () => {
  const balancer = await createBalancer({ backend: 'gpu', device });
  const check = async ({ items, options }) => {
    expect(await balancer.rebalance(items, options)).toEqual({
      ...rebalance(items, options),
      ...anywhere,
      backend: 'gpu',
    });
  };
  await fc.assert(fc.asyncProperty(changes, check), runs(5));
  balancer.destroy();
});

test('a group rebalances boxes as one process does', async () => {
  const check = async ({ items, options }) => {
    const { owners, plan, metrics, moves, order } = rebalance(items, { ...options, order: true });
    const first = Math.floor(owners.length / 3);
    const shards = shardsOf(items, [first, 0, owners.length - first]);
    const starts = [0, first, first, owners.length];
    const results = await onRanks(3, (group) => {
      const own = options.previous.owners?.slice(starts[group.rank], starts[group.rank + 1]);
      return shardedRebalance(group, shards[group.rank], {
        ...options,
        order: true,
        previous: { ...options.previous, owners: own },
      });
    });
    expect(results.flatMap((result) => [...result.owners])).toEqual([...owners]);
    for (const [rank, result] of results.entries()) {
      expect([withoutPlacement(result.plan), result.metrics, result.moves.share]).toEqual([plan, metrics, moves.share]);
      const own = order.filter((item) => starts[rank] <= item && item < starts[rank + 1]);
      expect(result.order).toEqual(own.map((item) => item - starts[rank]));
    }
  };
  await fc.assert(fc.asyncProperty(changes, check), runs(20));
});
