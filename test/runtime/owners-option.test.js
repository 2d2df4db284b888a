import { describe, expect, onTestFinished, test } from 'vitest';
import { shardedBalance, shardedRebalance } from '../../src/entries/group.ts';
import { balance, createBalancer, rebalance } from '../../src/entries/index.node.ts';
import { residentOf } from '../gpu/resident.js';
import { makeItems } from '../support/arbitraries.js';
import { describeGpu, device, testGpu } from '../support/gpu.js';
import { errorsOnRanks, onRanks } from '../support/group.js';
import { shardsOf } from '../support/shards.js';

const COUNT = 6000;
const stepOf = (step) =>
  makeItems({ count: COUNT, places: step % 2 ? 'a dense core' : 'a cube', loads: 'words', seed: step });
const items = stepOf(0);
const untouched = (length = COUNT) => new Int32Array(length).fill(-7);
const outcomeOf = ({ backend, backendReason, ...rest }) => structuredClone(rest);
const codeOf = async (call) =>
  (async () => call())().then(
    () => 'no error',
    ({ code }) => code,
  );

async function open(backend) {
  if (backend === undefined) return { balance, rebalance };
  const balancer = await createBalancer({ backend, device });
  onTestFinished(() => balancer.destroy());
  return balancer;
}

for (const [backend, suite] of [
  [undefined, describe],
  ['cpu', describe],
  ['gpu', describeGpu],
]) {
  suite(backend ? `a balancer on the ${backend}` : 'the functions', () => {
    test.each([{}, { strategy: 'boxes', order: true }])('one array serves a whole loop: %j', async (given) => {
      const calls = await open(backend);
      const options = { parts: 9, ...given };
      const owners = untouched(COUNT + 2).subarray(1, -1);
      let [wanted, result] = [balance(items, options), await calls.balance(items, { ...options, owners })];
      for (let step = 1; step <= 3; step++) {
        expect(result.owners).toBe(owners);
        expect(outcomeOf({ ...result, owners: owners.slice() })).toEqual(outcomeOf(wanted));
        wanted = rebalance(stepOf(step), { ...options, previous: wanted });
        result = await calls.rebalance(stepOf(step), { ...options, previous: result, owners });
        expect(result.moves.item.length).toBeGreaterThan(0);
      }
      const whole = new Int32Array(owners.buffer);
      expect([whole[0], whole.at(-1)]).toEqual([-7, -7]);
    });

    test('a call that fails leaves the array as it was', async () => {
      const calls = await open(backend);
      const owners = untouched();
      const bad = { ...items, secondLoads: new Float64Array(COUNT).fill(-1, -1) };
      const previous = { plan: balance(items, { parts: 3 }).plan, owners };
      expect(await codeOf(() => calls.balance(bad, { parts: 3, owners }))).toBe('INVALID_LOAD');
      expect(await codeOf(() => calls.rebalance(items, { previous, owners }))).toBe('INVALID_OWNERS');
      expect(owners).toEqual(untouched());
    });

    if (backend === undefined) return;

    test('an abort or destroy, however late, either rejects and writes nothing, or is too late', async () => {
      const wanted = balance(items, { parts: 3 }).owners;
      for (const code of ['ABORTED', 'DESTROYED']) {
        let [turns, outcome] = [0, code];
        for (; outcome === code; turns += backend === 'gpu' ? 1 + turns : 1) {
          const [balancer, controller, owners] = [await open(backend), new AbortController(), untouched()];
          const ending = codeOf(() => balancer.balance(items, { parts: 3, owners, signal: controller.signal }));
          for (let turn = 0; turn < turns; turn++) await (backend === 'gpu' && new Promise((go) => setTimeout(go, 20)));
          if (code === 'ABORTED') controller.abort();
          else balancer.destroy();
          outcome = await ending;
          // What is left of the call has ended by the time that the next one has.
          await codeOf(() => balancer.balance(items, { parts: 2 }));
          expect(owners.join()).toBe((outcome === code ? untouched() : wanted).join());
        }
        expect([outcome, turns > 1]).toEqual(['no error', true]);
      }
    });
  });
}

test('later calls leave earlier results alone', () => {
  const [first, own] = [balance(items, { parts: 3, owners: untouched() }), balance(items, { parts: 3 })];
  const wanted = own.owners.join();
  balance(stepOf(1), { parts: 7, owners: untouched() });
  expect([first.owners.join(), own.owners.join()]).toEqual([wanted, wanted]);
  expect(balance({ keys: BigUint64Array.of(5n, 1n) }, { parts: 2, owners: untouched(2) }).owners.join()).toBe('1,0');
});

test.each([
  [new Uint32Array(COUNT), 'options.owners must be an Int32Array'],
  [Array(COUNT).fill(0), 'options.owners must be an Int32Array'],
  [null, 'options.owners must be an Int32Array'],
  [untouched(COUNT + 1), `options.owners.length must be the number of items (${COUNT})`],
  [new Int32Array(items.loads.buffer), 'options.owners overlaps items.loads'],
  [new Int32Array(items.positions.buffer, 4, COUNT), 'options.owners overlaps items.positions'],
])('an array that cannot take the owners is refused: %#', (owners, message) => {
  expect(() => balance(items, { parts: 3, owners })).toThrow(message);
  expect(() => rebalance(items, { previous: balance(items, { parts: 3 }), owners })).toThrow(message);
});

test('the owners may lie beside the input in one buffer', () => {
  const words = new Uint32Array(2 * COUNT);
  words.set(items.loads);
  const owners = new Int32Array(words.buffer, 4 * COUNT);
  balance({ ...items, loads: words.subarray(0, COUNT) }, { parts: 3, owners });
  expect(owners.join()).toBe(balance(items, { parts: 3 }).owners.join());
});

testGpu('items in GPUBuffers refuse the option', async () => {
  const [balancer, resident, owners] = [await open('gpu'), residentOf(device, items), untouched()];
  const previous = { plan: balance(items, { parts: 3 }).plan };
  await expect(balancer.balance(resident, { parts: 3, owners })).rejects.toThrow('use items.owners');
  await expect(balancer.rebalance(resident, { previous, owners })).rejects.toThrow('use items.owners');
});

describe('in a group', () => {
  const SIZES = [1000, 0, COUNT - 1000];

  test('each rank gets its owners in its array', async () => {
    const first = balance(items, { parts: 6 });
    const second = rebalance(stepOf(1), { previous: first });
    const outcomes = await onRanks(3, async (group) => {
      const [shard, next] = [items, stepOf(1)].map((all) => shardsOf(all, SIZES)[group.rank]);
      const owners = untouched(SIZES[group.rank]);
      const previous = await shardedBalance(group, shard, { parts: 6, owners });
      const before = [...owners];
      const result = await shardedRebalance(group, next, { previous, owners });
      expect([previous.owners === owners, result.owners === owners]).toEqual([true, true]);
      return { before, after: [...owners], from: [...result.moves.from] };
    });
    const joined = (name) => outcomes.flatMap((outcome) => outcome[name]).join();
    expect(['before', 'after', 'from'].map(joined)).toEqual(
      [first.owners, second.owners, second.moves.from].map(String),
    );
  });

  test("one rank's failure leaves every array as it was", async () => {
    const arrays = [untouched(1000), untouched(1), untouched(COUNT - 1000)];
    const errors = await errorsOnRanks(3, (group) =>
      shardedBalance(group, shardsOf(items, SIZES)[group.rank], { parts: 6, owners: arrays[group.rank] }),
    );
    for (const error of errors) expect(error.message).toContain('options.owners.length');
    expect(new Set(arrays.flatMap((owners) => [...owners]))).toEqual(new Set([-7]));
  });
});
