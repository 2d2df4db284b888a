import { balance } from 'curvecut';
import { expect, inject, test } from 'vitest';
import { clustered } from '../../demo/src/check/inputs.ts';
import { useChromium } from './chromium.js';
import { expectSameOwners } from './visitor.js';

const open = useChromium({ hasWebGpu: false });
const items = clustered(200_000, 3);
const expected = balance(items, { parts: 37 }).owners;

/** Two cores whatever the machine has, so that there is exactly one helper. */
async function openCore(host) {
  const prepare = () => Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 });
  const page = await open(`${inject(host)}core.html`, { prepare });
  await page.evaluate(
    async (json) => {
      const items = { positions: Float32Array.from(JSON.parse(json)), dimensions: 3 };
      const balancer = await curvecut.createBalancer({ backend: 'cpu' });
      const Memory = globalThis.SharedArrayBuffer ?? ArrayBuffer;
      const positions = new Float32Array(new Memory(items.positions.byteLength));
      positions.set(items.positions);
      const target = new Int32Array(new Memory((4 * positions.length) / 3));
      globalThis.runShared = async (calls) => {
        for (let call = 0; call < calls; call++)
          await balancer.balance({ ...items, positions }, { parts: 37, owners: target.fill(-1) });
      };
      globalThis.run = async () => {
        const { owners, backendReason } = await balancer.balance(items, { parts: 37 });
        await runShared(1);
        const alone = curvecut.balance(items, { parts: 37 }).owners;
        return {
          owners: owners.join(),
          alone: alone.join(),
          shared: target.join(),
          backendReason,
          threads: balancer.info.threads,
        };
      };
    },
    JSON.stringify([...items.positions]),
  );
  return page;
}

async function expectRun(page, threads) {
  const { owners, alone, shared, ...rest } = await page.evaluate('run()');
  expect(rest).toEqual({ threads, backendReason: 'requested' });
  for (const list of [owners, alone, shared]) expectSameOwners(list.split(','), expected);
}

test('on a cross-origin isolated page the CPU backend starts a helper thread, keeps it, and gives the same owners', async () => {
  const page = await openCore('isolated');
  expect(await page.evaluate('crossOriginIsolated')).toBe(true);
  await Promise.all([page.waitForEvent('worker'), expectRun(page, 2)]);
  for (let round = 0; round < 3; round++) await expectRun(page, 2);
  expect(page.workers().length).toBe(1);
});

test('there the helper itself reads shared positions and writes shared owners', async () => {
  const page = await openCore('isolated');
  const [worker] = await Promise.all([page.waitForEvent('worker'), expectRun(page, 2)]);
  await worker.evaluate(() => {
    const typedArray = Object.getPrototypeOf(Int32Array.prototype);
    const { set } = typedArray;
    globalThis.copied = new Set();
    typedArray.set = function (values, offset) {
      copied.add(offset === undefined ? values.constructor.name : 'owners');
      set.call(this, values, offset);
    };
  });
  const hasCopied = () => worker.evaluate(() => copied.has('Float32Array') && copied.has('owners'));
  await expect.poll(() => page.evaluate('runShared(20)').then(hasCopied), { timeout: 120_000 }).toBe(true);
  await expectRun(page, 2);
});

test('on any other page it stays on one thread, and gives the same owners', async () => {
  const page = await openCore('plain');
  expect(await page.evaluate('crossOriginIsolated')).toBe(false);
  for (let round = 0; round < 2; round++) await expectRun(page, 1);
  expect(page.workers()).toEqual([]);
});
