// Helper threads and arrays in a SharedArrayBuffer.
import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { balance, findGhosts } from '../../src/entries/index.ts';
import { nodePlatform } from '../../src/node/platform.ts';
import { makeItems } from '../support/arbitraries.js';
import { balancerWith, inSharedMemory, sharedCopy, stallingIf, threaded } from '../support/threads.js';

const COUNT = 100_001;
const itemsOf = (places, loads = 'absent', seed = 1) => makeItems({ count: COUNT, places, loads, seed });
const digest = ({ owners, plan, metrics }) => [owners.join(), JSON.stringify([plan, metrics])];
const withSecondLoads = () => ({ ...itemsOf('a cube', 'words'), secondLoads: itemsOf('a cube', 'fractions', 2).loads });

test.each([
  ['doubles', () => itemsOf('a dense core', 'heavy tail'), {}],
  ['float32', () => itemsOf('past the bounds', 'fractions'), {}],
  ['float32 in a periodic box', () => ({ ...itemsOf('past the bounds', 'words'), periodic: [true, true, false] }), {}],
  ['keys', () => itemsOf('keys of every size', 'nearly 2^64 in all'), { strategy: 'shamrock' }],
  ['second loads', withSecondLoads, {}],
  ['boxes', () => itemsOf('a float32 square', 'absent'), { strategy: 'boxes' }],
])('shared arrays at an offset give the result of ordinary ones: %s', async (_, make, given) => {
  const [items, options] = [make(), { parts: 37, ...given }];
  const wanted = digest(balance(items, options));
  const [shared, owners] = [inSharedMemory(items), sharedCopy(new Int32Array(COUNT))];
  const balancer = await threaded();
  for (let call = 0; call < 8; call++) {
    const mixed = call % 4 === 3 ? { ...shared, loads: items.loads } : shared;
    expect(digest(await balancer.balance(mixed, { ...options, owners: owners.fill(-1) }))).toEqual(wanted);
  }
  const whole = new Int32Array(owners.buffer);
  expect([whole[0], whole.at(-1), balancer.info.threads]).toEqual([-1, -1, 3]);
  balancer.destroy();
});

test('helpers read the second loads too, and one that stalls on them costs time, not correctness', async () => {
  const items = withSecondLoads();
  const wanted = digest(balance(items, { parts: 5 }));
  const shared = { ...items, secondLoads: sharedCopy(items.secondLoads) };
  const balancer = await threaded(stallingIf('inputs.length > 0'));
  await vi.waitUntil(
    async () => {
      expect(digest(await balancer.balance(shared, { parts: 5 }))).toEqual(wanted);
      return balancer.info.threads === 1;
    },
    { timeout: 120_000 },
  );
  balancer.destroy();
});

test('a bad value that a helper reads is named', async () => {
  const items = inSharedMemory(itemsOf('a cube', 'heavy tail'));
  const balancer = await threaded();
  for (let item = 7; item < COUNT; item += 9000) {
    for (const [name, at] of Object.entries({ positions: 3 * item, loads: item })) {
      items[name][at] = Number.NaN;
      await expect(balancer.balance(items, { parts: 5 })).rejects.toThrow(`${name}[${at}]`);
      items[name][at] = 1;
    }
  }
  balancer.destroy();
});

test('a helper that wakes after it was given up writes nothing to the owners', async () => {
  const items = itemsOf('a cube', 'absent');
  const wanted = balance(items, { parts: 5 }).owners.join();
  const isDelivering = 'kernels[exports.kernelIn(slot)] === exports.passOn';
  const oversleep = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4000)';
  let hasWoken = false;
  const balancer = await balancerWith(2, (source) => {
    const late = source
      .replace('if (output) {', `$& if (${isDelivering}) ${oversleep};`)
      .replace('exports.finishTask(slot);', `if (${isDelivering}) throw new Error('awake'); $&`);
    const helper = nodePlatform.startThread(late, (error) => (hasWoken ||= error.message === 'awake'));
    // Stopping a thread takes time, and here it takes for ever.
    return { postMessage: (message) => helper.postMessage(message), terminate() {} };
  });
  const owners = sharedCopy(new Int32Array(COUNT));
  for (const start = Date.now(); balancer.info.threads > 1; expect(Date.now() - start).toBeLessThan(120_000)) {
    expect((await balancer.balance(items, { parts: 5, owners })).owners.join()).toBe(wanted);
    owners.fill(-7);
  }
  await vi.waitUntil(() => hasWoken, 60_000);
  expect(new Set(owners)).toEqual(new Set([-7]));
});

test('helpers let go of the buffers of a call that is over', () => {
  const script = `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { createBalancer } from 'curvecut';
    const balancer = await createBalancer({ backend: 'cpu', threads: 2 });
    async function call() {
      const whole = new Float32Array(new SharedArrayBuffer(3e8)).fill(1);
      for (let run = 0; run < 20; run++) {
        await balancer.balance({ positions: whole.subarray(0, 4e5), dimensions: 2 }, { parts: 2 });
      }
      await sleep(1000);
      return [process.memoryUsage.rss(), whole.length][0];
    }
    const held = await call();
    while (process.memoryUsage.rss() > held - 2e8) await sleep(200).then(gc);
    console.log('freed', balancer.info.backend);`;
  const flags = ['--expose-gc', '--input-type=module'];
  expect(String(execFileSync(process.execPath, [...flags, '-e', script], { timeout: 60_000 }))).toBe('freed cpu\n');
});

const UNIT_CUBE = { min: [0, 0, 0], max: [1, 1, 1] };

test.each([
  ['one radius', () => itemsOf('a cube'), 0.02],
  ['a periodic box', () => ({ ...itemsOf('a cube'), bounds: UNIT_CUBE, periodic: true }), 0.03],
  ['a radius for each item', () => itemsOf('a float32 square'), new Float32Array(COUNT).map((_, at) => (at % 9) / 900)],
])('ghosts are the same on any number of threads: %s', async (_, make, radius) => {
  const items = make();
  const ownership = balance(items, { parts: 50 });
  const listsOf = (ghosts) => Object.values(ghosts).map((list) => list.join());
  const wanted = listsOf(findGhosts(items, ownership, { radius }));
  const shared = [inSharedMemory(items), { plan: ownership.plan, owners: sharedCopy(ownership.owners) }];
  for (const threads of [2, 5]) {
    const balancer = await balancerWith(threads);
    for (let call = 0; call < 4; call++) {
      const given = call % 2 ? shared : [items, ownership];
      expect(listsOf(await balancer.findGhosts(...given, { radius }))).toEqual(wanted);
    }
    balancer.destroy();
  }
});

test('helpers take part in the search for ghosts, and one that stalls costs time, not correctness', async () => {
  const items = itemsOf('a cube');
  const ownership = balance(items, { parts: 50 });
  const wanted = findGhosts(items, ownership, { radius: 0.02 }).items.join();
  const balancer = await threaded(stallingIf('kernels[exports.kernelIn(slot)] === exports.matchItems'));
  await vi.waitUntil(
    async () => {
      expect((await balancer.findGhosts(items, ownership, { radius: 0.02 })).items.join()).toBe(wanted);
      return balancer.info.threads === 1;
    },
    { timeout: 120_000 },
  );
  balancer.destroy();
});
