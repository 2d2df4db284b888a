import fc from 'fast-check';
import { afterAll, expect } from 'vitest';
import { balance, createBalancer, rebalance } from '../../../src/entries/index.js';
import { runs } from '../../support/arbitraries.js';
import { device, hasGpu, testGpu } from '../../support/gpu.js';
import { cloud, scenes, weighedBy } from '../../support/rebalance-scenes.js';

const balancer = hasGpu ? await createBalancer({ backend: 'gpu', device }) : undefined;
afterAll(() => balancer?.destroy());

async function expectSame(items, options) {
  const { backendReason, ...result } = await balancer.rebalance(items, options);
  expect(result).toEqual({ ...rebalance(items, options), backend: 'gpu' });
  return result;
}

testGpu('the GPU gives the same result as the CPU', async () => {
  const check = async ({ items, options }) => {
    await expectSame(items, options);
  };
  await fc.assert(fc.asyncProperty(scenes(), check), runs(40));
});

testGpu('also over several steps of a larger run, and through a new frame', async () => {
  const points = cloud(20_000);
  let previous = balance(points, { parts: 40 });
  for (const step of [0, 1, 2, 3]) {
    const moved = { ...points, positions: points.positions.map((value) => (step === 3 ? 2 * value : value)) };
    const items = weighedBy(moved, (x, y) => 1 + Math.exp(-20 * ((x - step / 4) ** 2 + (y - 0.5) ** 2)));
    previous = await expectSame(items, { previous, parts: 40 + (step % 2) });
    expect([previous.moves.item.length > 0, previous.reframed]).toEqual([true, step === 3]);
  }
});
