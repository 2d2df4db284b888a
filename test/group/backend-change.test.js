// `auto` uses only hardware adapters, so a stand-in for the balancer's choice drives the ranks' fresh start here.
import { expect, test, vi } from 'vitest';
import { CurvecutError } from '../../src/core/errors.js';
import { createCpuBackend } from '../../src/cpu/backend.js';
import { shardedBalance } from '../../src/entries/group.js';
import { balance } from '../../src/entries/index.js';
import { makeItems } from '../support/arbitraries.js';
import { errorsOnRanks, onRanks } from '../support/group.js';
import { shardsOf } from '../support/shards.js';

vi.mock('../../src/runtime/balancer.js', async (original) => ({
  ...(await original()),
  runOn: ({ first, fallsBack }, _items, _signal, attempt) =>
    attempt(first, undefined, 'first').catch((error) => {
      if (error.code !== 'GPU_FAILED' || !fallsBack) throw error;
      return attempt(createCpuBackend(), undefined, 'second');
    }),
}));

/** A balancer whose first backend fails in the named method, if any. */
function failingIn(method, fallsBack = true) {
  const wrap = (target) =>
    new Proxy(target, {
      get(_, name) {
        // As on a GPU, every histogram goes through `findKeys`.
        if (name === 'findKeyStarts') return undefined;
        if (typeof target[name] !== 'function') return target[name];
        return (...values) => {
          if (name === method) throw new CurvecutError('GPU_FAILED', 'the device was lost');
          const result = target[name](...values);
          return name === 'load' || name === 'arrange' ? wrap(result) : result;
        };
      },
    });
  return { first: wrap(createCpuBackend()), fallsBack };
}

const items = makeItems({ count: 3000, places: 'a cube', loads: 'fractions', seed: 1 });
const shards = shardsOf(items, [1000, 500, 1500]);
const balanceWith = (balancers) => (group) =>
  shardedBalance(group, shards[group.rank], { parts: 7, balancer: balancers[group.rank] });

test.each([
  [[null, 'load', null]],
  [[null, null, 'arrange']],
  [['findKeys', null, null]],
  [[null, 'assign', null]],
  [['listItems', 'listItems', 'keysAt']],
])('when backends fail in %j, all start again and only those ranks change', async (methods) => {
  const results = await onRanks(3, balanceWith(methods.map((method) => failingIn(method))));
  expect(results.map(({ backendReason }) => backendReason)).toEqual(
    methods.map((method) => (method ? 'second' : 'first')),
  );
  expect(results.flatMap(({ owners }) => [...owners])).toEqual([...balance(items, { parts: 7 }).owners]);
});

test('a failure with no fallback fails all, even in the step in which another rank starts again', async () => {
  const errors = await errorsOnRanks(
    3,
    balanceWith([failingIn('findKeys'), failingIn(null), failingIn('findKeys', false)]),
  );
  expect(errors).toMatchObject(Array(3).fill({ code: 'GPU_FAILED', rank: 2, message: 'rank 2: the device was lost' }));
});
