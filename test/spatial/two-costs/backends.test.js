// One answer on the CPU, on the GPU, in a group, and on a view that tells no more than it must.
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { checkItems } from '../../../src/core/check-items.ts';
import { runSync } from '../../../src/core/task.ts';
import { shardedBalance, shardedRebalance } from '../../../src/entries/group.js';
import { balance, createBalancer, evaluate, rebalance } from '../../../src/entries/index.node.ts';
import { balanceTask } from '../../../src/spatial/balance-task.ts';
import { runs } from '../../support/arbitraries.js';
import { device, hasGpu, testGpu } from '../../support/gpu.js';
import { errorsOnRanks, onRanks } from '../../support/group.js';
import { oracleBackend } from '../../support/oracle-backend.js';
import { joinResults, shardsOf } from '../../support/shards.js';
import {
  changeRecipes,
  hotSquare,
  makeChange,
  makeTwoCosts,
  twoCostOptions,
  twoCostRecipes,
} from '../../support/two-costs.js';

const onGpu = hasGpu ? await createBalancer({ backend: 'gpu', device }) : undefined;
afterAll(() => onGpu?.destroy());

const recipes = fc.oneof(twoCostRecipes(0, 60), twoCostRecipes(1100, 3000));
const withoutReason = ({ backendReason, ...result }) => result;

test('a view with a small budget for fetches gives the same result', () => {
  const check = (recipe, options) => {
    const items = makeTwoCosts(recipe);
    const result = runSync(balanceTask(oracleBackend({ fetchBudget: 256 }), checkItems(items), options));
    expect(result).toEqual(balance(items, options));
  };
  fc.assert(
    fc.property(fc.oneof(twoCostRecipes(0, 60), twoCostRecipes(1030, 1100)), twoCostOptions(6), check),
    runs(8),
  );
});

test('so do several threads', async () => {
  const hot = hotSquare(70_000, [0.4, 0.4], 9);
  const items = { ...hot, secondLoads: hot.loads.map((load) => 1 / load) };
  const balancer = await createBalancer({ backend: 'cpu', threads: 2 });
  expect(withoutReason(await balancer.balance(items, { parts: 30 }))).toEqual(balance(items, { parts: 30 }));
  balancer.destroy();
});

testGpu('so does the GPU', async () => {
  const checkBalance = async (recipe, options) => {
    const items = makeTwoCosts(recipe);
    expect(withoutReason(await onGpu.balance(items, options))).toEqual({ ...balance(items, options), backend: 'gpu' });
  };
  await fc.assert(fc.asyncProperty(recipes, twoCostOptions(9), checkBalance), runs(10));
  const checkRebalance = async (change) => {
    const { items, options } = makeChange(change);
    const result = await onGpu.rebalance(items, options);
    expect(withoutReason(result)).toEqual({ ...rebalance(items, options), backend: 'gpu' });
  };
  await fc.assert(fc.asyncProperty(changeRecipes(3000, 6), checkRebalance), runs(6));
});

describe('a group', () => {
  /** Three shards, of which one is empty and has no loads of either kind. */
  function shardsFor(items, count) {
    const shards = shardsOf(items, [count >> 2, 0, count - (count >> 2)]);
    return count > 0 ? shards.with(1, { ...shards[1], loads: undefined, secondLoads: undefined }) : shards;
  }

  test('balances as one process does', async () => {
    const check = async (recipe, options) => {
      const items = makeTwoCosts(recipe);
      const shards = shardsFor(items, recipe.count);
      const results = await onRanks(3, (group) => shardedBalance(group, shards[group.rank], options));
      expect(joinResults(results)).toEqual(balance(items, options));
    };
    await fc.assert(fc.asyncProperty(recipes, twoCostOptions(9), check), runs(12));
  });

  test('rebalances as one process does', async () => {
    const check = async (change) => {
      const { items, options } = makeChange(change);
      const shards = shardsFor(items, change.recipe.count);
      const byPlan = { ...options, previous: { plan: options.previous.plan } };
      const results = await onRanks(3, (group) => shardedRebalance(group, shards[group.rank], byPlan));
      const brief = ({ moves, ...result }) => ({ ...result, share: moves.share });
      expect(joinResults(results.map(brief))).toEqual(brief(rebalance(items, byPlan)));
    };
    await fc.assert(fc.asyncProperty(changeRecipes(3000, 6), check), runs(8));
  });

  const keys = BigUint64Array.of(1n, 2n);
  test.each([
    ['secondLoads', [{ secondLoads: 'count' }, {}], [{}, {}]],
    ['secondLoads', [{ secondLoads: 'count' }, { secondLoads: [1, 1] }], [{}, {}]],
    ['secondTolerance', [{ secondLoads: 'count' }, { secondLoads: 'count' }], [{ secondTolerance: 1.1 }, {}]],
  ])('must agree on %s', async (name, items, options) => {
    const { plan } = balance({ keys }, { parts: 2 });
    for (const [call, usual] of [
      [shardedBalance, { parts: 2 }],
      [shardedRebalance, { previous: { plan } }],
    ]) {
      const errors = await errorsOnRanks(2, (group) =>
        call(group, { keys, ...items[group.rank] }, { ...usual, ...options[group.rank] }),
      );
      for (const error of errors) {
        expect([error.code, error.message]).toEqual(['GROUP_MISMATCH', expect.stringContaining(`on ${name}:`)]);
      }
    }
  });

  test("learns of one rank's bad second load by its name", async () => {
    const errors = await errorsOnRanks(2, (group) =>
      shardedBalance(group, { keys, secondLoads: Float32Array.of(1, -group.rank) }, { parts: 2 }),
    );
    for (const { code, message } of errors) {
      expect([code, message]).toEqual(['INVALID_LOAD', expect.stringContaining('secondLoads[1] must be')]);
    }
  });
});

describe('errors', () => {
  const keys = BigUint64Array.of(1n, 2n, 3n);
  const previous = balance({ keys }, { parts: 2 });
  const errorOf = async (call) => {
    const { code, message } = await (async () => call())().then(
      () => ({}),
      (error) => error,
    );
    return { code, message };
  };

  test.each([
    ['a NaN', Float64Array.of(1, Number.NaN, 1)],
    ['a negative float32', Float32Array.of(1, 1, -2)],
    ['an infinity in an array', [Infinity, 1, 1]],
    ['text in an array', [1, '2', 1]],
    ['too few', Uint32Array.of(1, 2)],
    ['a total over 2^64', BigUint64Array.of(2n ** 63n, 2n ** 63n, 1n)],
  ])('%s among the second loads gets the error that it gets among the loads', async (_, values) => {
    const { code, message } = await errorOf(() => balance({ keys, loads: values }, { parts: 2 }));
    const wanted = { code, message: message.replace(/^loads/, 'secondLoads') };
    const items = { keys, secondLoads: values };
    expect(await errorOf(() => balance(items, { parts: 2 }))).toEqual(wanted);
    expect(await errorOf(() => rebalance(items, { previous }))).toEqual(wanted);
    expect(await errorOf(() => evaluate(items, [0, 0, 1], 2))).toEqual(wanted);
    if (onGpu) expect(await errorOf(() => onGpu.balance(items, { parts: 2 }))).toEqual(wanted);
  });

  const counted = { positions: [0, 0, 1, 1], dimensions: 2, secondLoads: 'count' };
  test.each([
    [{ keys, secondLoads: 'counts' }, {}, /^secondLoads must be 'count', an array of numbers, .* got "counts"/],
    [{ keys, secondLoads: Int32Array.of(1, 2, 3) }, {}, /^secondLoads must be .* got Int32Array/],
    [{ keys, secondLoad: 'count' }, {}, /did you mean items.secondLoads/],
    [{ keys }, { secondLoads: 'count' }, /did you mean items.secondLoads/],
    [{ keys }, { secondTolerance: 1.1 }, /secondTolerance needs items.secondLoads/],
    [counted, { secondTolerance: 0.05 }, /secondTolerance must be a number from 1 up/],
    [counted, { secondTolerance: Number.NaN }, /secondTolerance must be a number from 1 up/],
    [counted, { secondTolerance: '1.1' }, /secondTolerance must be a number from 1 up/],
  ])('%o with %o is refused', (items, options, message) => {
    expect(() => balance(items, { parts: 2, ...options })).toThrow(message);
    const earlier = items.keys ? previous : balance(counted, { parts: 2 });
    expect(() => rebalance(items, { previous: earlier, ...options })).toThrow(message);
  });

  test.each(['boxes', 'shamrock', 'sweep', 'round-robin'])('strategy %s refuses a second cost by name', (strategy) => {
    expect(() => balance(counted, { parts: 2, strategy })).toThrow(
      `strategy ${strategy} balances one cost, so it cannot take secondLoads`,
    );
  });
});
