// test/ghosts/ghosts.test.js holds the CPU's lists to all pairs. These hold the GPU's to the CPU's.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { runAsync, runSync } from '../../src/core/task.ts';
import { balance, createBalancer, findGhosts } from '../../src/entries/index.node.ts';
import { ghostsTask } from '../../src/ghosts/ghosts-task.ts';
import { checkGhostQuery } from '../../src/ghosts/query.ts';
import { GpuGhosts } from '../../src/gpu/ghosts.ts';
import { TripsPool } from '../../src/gpu/round-trip.ts';
import { runs } from '../support/arbitraries.js';
import { ghostRecipes, invadedScene, makeGhostScene, UNIT_CUBE, uniformItems } from '../support/ghosts.js';
import { describeGpu, device } from '../support/gpu.js';

/** `toEqual` takes seconds on long typed arrays. */
function expectSameLists(actual, wanted) {
  for (const [name, list] of Object.entries(wanted)) {
    expect(actual[name].constructor).toBe(list.constructor);
    expect(actual[name]).toHaveLength(list.length);
    expect(
      list.findIndex((value, at) => value !== actual[name][at]),
      name,
    ).toBe(-1);
  }
}

function ownPool() {
  const pool = new TripsPool(device);
  onTestFinished(() => pool.destroy());
  return pool;
}

describeGpu('ghosts on the GPU', () => {
  let balancer;
  beforeAll(async () => {
    balancer = await createBalancer({ backend: 'gpu', device });
  });
  afterAll(() => balancer.destroy());

  const expectSameAsCpu = async ({ items, ownership, radius }) =>
    expectSameLists(await balancer.findGhosts(items, ownership, { radius }), findGhosts(items, ownership, { radius }));

  test('are those of the CPU in hard scenes', () =>
    fc.assert(
      fc.asyncProperty(ghostRecipes(300), (recipe) => expectSameAsCpu(makeGhostScene(recipe))),
      runs(60),
    ));

  test.each(['optimal', 'boxes'])('and for many items, under %s', async (strategy) => {
    const items = uniformItems(20_000, { bounds: UNIT_CUBE, periodic: [true, false, true] });
    const ownership = await balancer.balance(items, { parts: 9, strategy });
    for (const radius of [0.07, items.positions.slice(0, 20_000).map((value) => 0.1 * value)]) {
      await expectSameAsCpu({ items, ownership, radius });
    }
  });

  test('and for items past the ends of the lattice, or next to 0', async () => {
    const values = [-1e308, -1e30, -3, -2, -5e-324, -0, 0, 5e-324, 0.5, 1, 2, 3, 1e30, 1e308];
    const positions = values.flatMap((x) => values.flatMap((y) => [x, y]));
    const items = { positions, dimensions: 2, bounds: { min: [0, -1], max: [1, 0] } };
    for (const radius of [0, 0.5]) await expectSameAsCpu({ items, ownership: balance(items, { parts: 7 }), radius });
  });

  test('and with one radius after a call with many, which leaves them on the device', async () => {
    const items = { positions: [0, 0, 1, 0, 9, 0, 10, 0], dimensions: 2 };
    // The second item has gone to part 1, which has no other, and needs the first.
    const ownership = { plan: balance(items, { parts: 2 }).plan, owners: [0, 1, 0, 0] };
    for (const radius of [[0.1, 0.1, 0.1, 0.1], 1.5]) await expectSameAsCpu({ items, ownership, radius });
  });

  test('and where clumps are split again for their many zones', () => expectSameAsCpu(invadedScene(60_000)));

  test('come in pieces where one buffer cannot hold them', async () => {
    const items = uniformItems(3000);
    const ownership = balance(items, { parts: 8 });
    const query = runSync(checkGhostQuery(items, ownership, { radius: 0.15 }));
    const ghosts = await runAsync(ghostsTask((input) => new GpuGhosts(ownPool(), input, 701), query));
    expect(ghosts.items.length).toBeGreaterThan(3 * 701);
    expectSameLists(ghosts, findGhosts(items, ownership, { radius: 0.15 }));
  });

  test('a bad position is named, and the balancer works on', async () => {
    const items = uniformItems(50);
    const ownership = balance(items, { parts: 3 });
    const bad = { ...items, positions: items.positions.with(5, Infinity) };
    await expect(balancer.findGhosts(bad, ownership, { radius: 0.1 })).rejects.toThrow('positions[5] (z of item 1)');
    await expectSameAsCpu({ items, ownership, radius: 0.1 });
  });

  test('an item with more zones than a driver has patience for gets all its copies, or fails', async () => {
    const items = uniformItems(1);
    const query = runSync(checkGhostQuery(items, balance(items, { parts: 1 }), { radius: 0 }));
    const kernels = new GpuGhosts(ownPool(), query);
    const corner = (await kernels.measureParts(1)).subarray(0, 3);
    const blockCount = 10_000;
    const candidates = {
      scopes: Int32Array.of(...corner, 0, 0, 0, blockCount, 0),
      blocks: new Int16Array(64 * blockCount),
      destinations: Int32Array.from({ length: 8 * blockCount }, (_, zone) => zone),
    };
    const outcome = await kernels.listCopies(candidates).then(
      ([pairs]) => pairs.length / 2,
      ({ code }) => code,
    );
    expect([8 * blockCount, 'GPU_FAILED']).toContain(outcome);
  });
});
