import fc from 'fast-check';
import { afterAll, expect } from 'vitest';
import { Meter } from '../../../bench/gpu/meter.ts';
import { balance, createBalancer, rebalance } from '../../../src/entries/index.js';
import { checkResidentRebalance, residentOf, wordsOf } from '../../gpu/resident.js';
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

const many = cloud(100_000);
const first = balance(many, { parts: 64 });
// Some items leave the frame, and the hot parts must open new ranges.
const drifted = { ...many, positions: many.positions.map((value) => value - 0.002) };
const heated = weighedBy(drifted, (x, y) => 1 + y / 50 + Math.exp(-20 * ((x - 0.3) ** 2 + (y - 0.5) ** 2)) / 3);

testGpu('on resident items it waits five times, or three if no cut moves', async () => {
  const resident = residentOf(device, heated);
  for (const owners of [undefined, wordsOf(device, first.owners)]) {
    const read = (tolerance) =>
      new Meter(device).read(() => balancer.rebalance(resident, { previous: { plan: first.plan, owners }, tolerance }));
    const { readBacks, result } = await read(1.05);
    expect(result.outside).toBeGreaterThan(0);
    expect(result.plan.ranges.length).toBeGreaterThan(64);
    expect([readBacks, (await read(2)).readBacks]).toEqual([5, 3]);
  }
});

testGpu('it lists more moves and pairs than it first had room for', async () => {
  const options = { previous: { plan: first.plan, owners: first.owners.map((_, item) => item % 64) } };
  const wanted = rebalance(heated, options);
  expect(wanted.moves.itemShare).toBeGreaterThan(0.9);
  await checkResidentRebalance(balancer, device, heated, options, wanted);
});
