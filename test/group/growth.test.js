// What a link of the tree carries depends on the items and the parts, and not on the ranks, so two ranks stand for many.
import { expect, test } from 'vitest';
import { joinGroup, migrate, shardedBalance, shardedRebalance } from '../../src/entries/group.js';
import { balance, rebalance } from '../../src/entries/index.js';
import { seededRandom } from '../support/arbitraries.js';
import { bytesIn, settleOnTransports, trafficOf, valuesOf } from '../support/group.js';
import { cloud } from '../support/rebalance-scenes.js';
import { shardsOf } from '../support/shards.js';

const ITEMS_A_PART = 1000;
const BYTES_A_LISTED_ITEM = 20;

function scene(parts) {
  const points = cloud(parts * ITEMS_A_PART);
  const random = seededRandom(2);
  const loads = Float64Array.from({ length: parts * ITEMS_A_PART }, () => 0.1 + random());
  const heated = loads.map((load, item) => (points.positions[3 * item] < 0.2 ? 1.3 * load : load));
  return { parts, before: { ...points, loads }, items: { ...points, loads: heated } };
}
const scenes = [scene(32), scene(128)];

const capped = (strategy, maxMoved) => (parts, before) => ({
  previous: { plan: balance(before, { parts, strategy }).plan },
  tolerance: 1.01,
  maxMoved,
});

test.each([
  ['the exact search', (parts) => ({ parts }), 0.08, 20],
  ['a cut within a tolerance', (parts) => ({ parts, tolerance: 1.01 }), 0.04, 10],
  ['two costs', (parts) => ({ parts, tolerance: 1.01 }), 0.2, 30, 'count'],
  ['a cut of boxes', (parts) => ({ parts, strategy: 'boxes' }), 0.16, 45],
  ['a capped rebalance of the curve', capped('optimal', 0.02), 0.1, 25],
  ['a capped rebalance of boxes', capped('boxes', 0.04), 0.05, 60],
])('%s sends bytes in proportion to the parts, in few rounds', async (_, optionsOf, mostListed, mostRounds, second) => {
  const counts = [];
  for (const { parts, before, items: weighed } of scenes) {
    const [items, options] = [{ ...weighed, secondLoads: second }, optionsOf(parts, before)];
    const shards = shardsOf(items, [300 * parts, 700 * parts]);
    const [alone, sharded] = options.previous ? [rebalance, shardedRebalance] : [balance, shardedBalance];
    const { result, ...sent } = await trafficOf((group) => sharded(group, shards[group.rank], options));
    expect(result.plan).toEqual(alone(items, options).plan);
    if (options.maxMoved) expect(result.limitedBy).toBe('max-moved');
    counts.push(sent);
  }
  const [few, many] = counts;
  expect(many.bytes).toBeLessThanOrEqual(5 * few.bytes);
  expect(many.bytes).toBeLessThanOrEqual(mostListed * BYTES_A_LISTED_ITEM * ITEMS_A_PART * 128);
  expect(many.rounds).toBeLessThanOrEqual(mostRounds);
});

/** A dense core with a few far outliers, so that most of a box's keys are empty and many items share a layer. */
function plummer(count) {
  const random = seededRandom(3);
  const positions = new Float64Array(3 * count);
  for (let item = 0; item < count; item++) {
    const [radius, z, angle] = [(random() ** (-2 / 3) - 1) ** -0.5, 2 * random() - 1, 2 * Math.PI * random()];
    const across = radius * Math.sqrt(1 - z * z);
    positions.set([across * Math.cos(angle), across * Math.sin(angle), radius * z], 3 * item);
  }
  return { dimensions: 3, positions, loads: Float64Array.from({ length: count }, () => 0.1 + random()) };
}
const clustered = plummer(256 * ITEMS_A_PART);
const inBoxes = { plan: balance(clustered, { parts: 256, strategy: 'boxes' }).plan };

test.each([
  ['one joins', 257, 1, 50],
  ['some join', 264, 1, 60],
  ['some leave', 250, 1, 50],
  ['some leave, under a cap that takes a second try', 250, 0.08, 90],
])('256 boxes are rebalanced in few rounds where %s', async (_, parts, maxMoved, mostRounds) => {
  const options = { previous: inBoxes, parts, tolerance: 1.01, maxMoved };
  const shards = shardsOf(clustered, [76 * ITEMS_A_PART, 180 * ITEMS_A_PART]);
  const { result, rounds } = await trafficOf((group) => shardedRebalance(group, shards[group.rank], options));
  expect(result.plan.tree).toEqual(rebalance(clustered, options).plan.tree);
  expect(rounds).toBeLessThanOrEqual(mostRounds);
});

test('a migration between all pairs of ranks does not tell each the counts of all pairs', async () => {
  const size = 32;
  const parts = Array.from({ length: size }, (_, part) => ({ id: String(part), share: 1 }));
  const counted = async (transport) => {
    let bytes = 0;
    const send = (to, message) => {
      bytes += bytesIn(message);
      transport.send(to, message);
    };
    const group = await joinGroup({ ...transport, send });
    const { sources } = await migrate(group, { parts, owners: Int32Array.from(parts.keys()) }, {});
    expect([...sources]).toEqual([...parts.keys(), size]);
    return bytes;
  };
  // A rank sends each an owner, and in each of five hops passes on half as many counts with their distances.
  expect(Math.max(...valuesOf(await settleOnTransports(size, counted)))).toBeLessThanOrEqual(size * (4 + 5 * 4));
});
