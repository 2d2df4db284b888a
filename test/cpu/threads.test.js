import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { HelperLedger } from '../../src/cpu/ledger.ts';
import { shardedBalance } from '../../src/entries/group.ts';
import { balance } from '../../src/entries/index.ts';
import { makeItems } from '../support/arbitraries.js';
import { onRanks } from '../support/group.js';
import { shardsOf } from '../support/shards.js';
import { stallingIf, threaded } from '../support/threads.js';

const items = makeItems({ count: 300_001, places: 'a dense core', loads: 'fractions', seed: 1 });
const options = { parts: 64 };
const wanted = balance(items, options).owners.join();

test('helpers give the owners of one thread, call after call, with the memory growing between them', async () => {
  const balancer = await threaded();
  const flat = makeItems({ count: 700_000, places: 'a float32 square', loads: 'absent', seed: 2 });
  const wantedFlat = balance(flat, options).owners.join();
  for (let call = 0; call < 6; call++) {
    expect((await balancer.balance(items, options)).owners.join()).toBe(wanted);
    expect((await balancer.balance(flat, options)).owners.join()).toBe(wantedFlat);
  }
  expect(balancer.info.threads).toBe(3);
  balancer.destroy();
});

test.each([
  ['keys', { places: 'keys of every size', loads: 'nearly 2^64 in all' }, { parts: 500, strategy: 'shamrock' }],
  ['a whole sort', { places: 'past the bounds', loads: 'heavy tail' }, { parts: 9000, order: true }],
  ['boxes', { places: 'a float32 square', loads: 'words' }, { parts: 37, strategy: 'boxes' }],
])('helpers give the result of one thread for %s', async (_, recipe, given) => {
  const input = makeItems({ count: 100_001, seed: 4, ...recipe });
  const digest = ({ owners, order, plan, metrics }) => [owners.join(), order?.join(), JSON.stringify([plan, metrics])];
  const expected = digest(balance(input, given));
  const balancer = await threaded();
  for (let call = 0; call < 4; call++) expect(digest(await balancer.balance(input, given))).toEqual(expected);
  balancer.destroy();
});

test('arrays that start at an odd multiple of four bytes give the same owners', async () => {
  const input = makeItems({ count: 60_001, places: 'past the bounds', loads: 'fractions', seed: 5 });
  const shifted = (values) => {
    const longer = new Float32Array(values.length + 1).fill(Number.NaN);
    longer.set(values, 1);
    return longer.subarray(1);
  };
  const skewed = { ...input, positions: shifted(input.positions), loads: shifted(input.loads) };
  const balancer = await threaded();
  expect((await balancer.balance(skewed, options)).owners.join()).toBe(balance(input, options).owners.join());
  balancer.destroy();
});

test('helpers rest in proportion to a loss that their credit does not cover, and never longer for an earlier one', () => {
  const ledger = new HelperLedger();
  const restAfter = (savedMs, now) => {
    ledger.record(savedMs, now);
    let end = now;
    while (ledger.areResting(end)) end++;
    return end - now;
  };
  const rests = [-24, -3, -3, -3, 500, -20, -6, -5000].map((savedMs, step) => restAfter(savedMs, 10_000 * step));
  expect(rests).toEqual([0, 24, 36, 36, 0, 0, 12, 1000]);
});

test('overlapping calls do not share working memory', async () => {
  const balancer = await threaded();
  const other = makeItems({ count: 200_000, places: 'a cube', loads: 'words', seed: 3 });
  const results = await Promise.all([items, other, items].map((input) => balancer.balance(input, options)));
  expect(results.map(({ owners }) => owners.join())).toEqual([wanted, balance(other, options).owners.join(), wanted]);
  balancer.destroy();
});

test('a helper that throws is given up, and the result says so', async () => {
  const balancer = await threaded(() => "() => { throw new Error('no luck'); }");
  expect((await balancer.balance(items, options)).owners.join()).toBe(wanted);
  await vi.waitUntil(() => balancer.info.threads === 1, 60_000);
  const { owners, backendReason } = await balancer.balance(items, options);
  expect(owners.join()).toBe(wanted);
  expect(backendReason).toContain('a helper thread failed (no luck)');
  balancer.destroy();
});

test('a helper that claims a slot and never finishes it costs time, not correctness', async () => {
  const balancer = await threaded(stallingIf('true'));
  await vi.waitUntil(
    async () => {
      const { owners, backendReason } = await balancer.balance(items, options);
      expect(owners.join()).toBe(wanted);
      return backendReason.includes('no answer');
    },
    { timeout: 120_000 },
  );
  expect(balancer.info.threads).toBe(1);
  balancer.destroy();
});

test('a helper that stalls between two levels of boxes costs time, not correctness', async () => {
  const stallInBoxes = stallingIf('kernels[exports.kernelIn(slot)] === exports.answerBoxes');
  const boxes = { parts: 16, strategy: 'boxes' };
  const wantedBoxes = balance(items, boxes).owners.join();
  const balancer = await threaded(stallInBoxes);
  for (let reason = ''; !reason.includes('no answer'); ) {
    const { owners, backendReason } = await balancer.balance(items, boxes);
    expect(owners.join()).toBe(wantedBoxes);
    reason = backendReason;
  }
  balancer.destroy();
});

test("a helper that stalls on one rank of a group costs time, not any rank's owners", async () => {
  const balancers = [undefined, await threaded(stallingIf('true'))];
  const shards = shardsOf(items, [1000, 299_001]);
  while (balancers[1].info.threads > 1) {
    const results = await onRanks(2, (group) =>
      shardedBalance(group, shards[group.rank], { ...options, balancer: balancers[group.rank] }),
    );
    expect(results.map(({ owners }) => owners.join()).join()).toBe(wanted);
  }
  balancers[1].destroy();
});

test('helpers do not keep a process alive', () => {
  const script = `
    import { createBalancer } from 'curvecut';
    const balancer = await createBalancer({ backend: 'cpu' });
    const positions = new Float32Array(4e5).map(Math.random);
    console.log((await balancer.balance({ positions, dimensions: 2 }, { parts: 2 })).partLoads.join());`;
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', script], { timeout: 120_000 });
  expect(String(printed)).toBe('100000,100000\n');
});
