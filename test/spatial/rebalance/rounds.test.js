import { expect, test } from 'vitest';
import { shardedRebalance } from '../../../src/entries/group.js';
import { balance, rebalance } from '../../../src/entries/index.js';
import { trafficOf } from '../../support/group.js';
import { cloud, weighedBy } from '../../support/rebalance-scenes.js';
import { shardsOf } from '../../support/shards.js';

const points = cloud(40_000);
const { plan } = balance(points, { parts: 32 });
const heated = weighedBy(points, (x, y) => 1 + y / 50 + Math.exp(-20 * ((x - 0.3) ** 2 + (y - 0.5) ** 2)) / 3);
const shards = shardsOf(heated, [10_000, 30_000]);

test.each([
  ['no cut moves', 2, 7],
  ['new ranges open', 1.05, 15],
])('a group takes few rounds where %s', async (_, tolerance, mostRounds) => {
  const options = { previous: { plan }, tolerance };
  const { result, rounds } = await trafficOf((group) => shardedRebalance(group, shards[group.rank], options));
  expect(result.plan).toEqual(rebalance(heated, options).plan);
  expect(result.plan.ranges.length > 32).toBe(tolerance < 2);
  expect(rounds).toBeLessThanOrEqual(mostRounds);
});
