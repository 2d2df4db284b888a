// Small calls on the GPU backend, for the tests of faults and leaks.
import { expect } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { runAsync } from '../../src/core/task.ts';
import { balance } from '../../src/entries/index.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { balanceTask } from '../../src/spatial/balance-task.ts';
import { seededRandom } from '../support/arbitraries.js';
import { device } from '../support/gpu.js';
import { LOAD_SHAPES, POSITION_SHAPES, randomKeys } from './inputs.js';

export const OPTIONS = { parts: 5, strategy: 'sweep' };
export const ITEMS = { ...POSITION_SHAPES['f32 around zero'](400, 3), loads: LOAD_SHAPES['u32 with zeros'](400) };
export const inBuckets = (count) => Math.min(count, 5);

export const ownersOn = async (backend, items = ITEMS) =>
  (await runAsync(balanceTask(backend, checkItems(items), OPTIONS))).owners;

/** Calls that grow to a thousand items hold no more than the largest needs, and destroy frees it all. */
export async function expectNoLeak(meter, calls) {
  const before = new Set(meter.curvecutBuffers);
  const held = () => meter.curvecutBuffers.filter((buffer) => !before.has(buffer));
  const backend = new GpuBackend(device, (count) => (count % 10 === 1 ? inBuckets(count) : 0));
  const random = seededRandom(7);
  for (let call = 0; call < calls; call++) {
    const count = Math.floor(random() * ((1000 * call) / calls + 2));
    // Keys of two digits keep this quick on a software adapter.
    const items = {
      keys: randomKeys(count).map((key) => key >> 48n),
      loads: call % 2 ? undefined : Array(count).fill(0.5),
    };
    expect(await ownersOn(backend, items)).toEqual(balance(items, OPTIONS).owners);
  }
  expect(new Set(held().map(({ label }) => label)).size).toBe(held().length);
  expect(held().length).toBeLessThan(40);
  backend.destroy();
  expect(held()).toEqual([]);
}
