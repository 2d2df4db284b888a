// The device looks up the likely cuts in the wait for the survey, in a list whose length the host cannot know.
import { afterAll, expect, test } from 'vitest';
import { Meter } from '../../bench/gpu/meter.ts';
import { checkItems } from '../../src/core/check-items.ts';
import { runAsync } from '../../src/core/task.ts';
import { balance } from '../../src/entries/index.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { balanceTask } from '../../src/spatial/balance-task.ts';
import { describeGpu, device } from '../support/gpu.js';
import { filled, KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES, randomKeys } from './inputs.js';

const BUCKET_SIZE = 8;

describeGpu('foreseen cuts', () => {
  const backend = new GpuBackend(device, () => BUCKET_SIZE);
  afterAll(() => backend.destroy());

  /** The waits of a call on arrays, of which the last brings the owners. */
  async function waitsOf(items, options) {
    const call = () => runAsync(balanceTask(backend, checkItems(items), options));
    const { result, readBacks } = await new Meter(device).read(call);
    expect(result).toEqual({ ...balance(items, options), backend: 'gpu' });
    return readBacks;
  }

  test.each(Object.keys(KEY_SHAPES))('a nearest cut takes no wait of its own among keys that are %s', async (shape) => {
    const items = { keys: KEY_SHAPES[shape](3000), loads: LOAD_SHAPES['u32 with zeros'](3000) };
    expect(await waitsOf(items, { parts: 9, tolerance: 1.05 })).toBe(2);
  });

  test('nor for unequal shares in groups, or where each share ends just where an item does', async () => {
    const parts = [3, 0.1, 1, 0.7, 2].map((share, part) => ({ id: `${part}`, share, group: `${part % 2}` }));
    const items = { ...POSITION_SHAPES['f64 slab'](3000, 3), loads: LOAD_SHAPES['fractional f32'](3000) };
    expect(await waitsOf(items, { parts, tolerance: 1.1 })).toBe(2);
    const keys = BigUint64Array.from({ length: 2100 }, (_, item) => BigInt(item));
    const loads = filled(Uint32Array, 2100, (_, item) => 1 + (item % 2));
    expect(await waitsOf({ keys, loads }, { parts: 21, tolerance: 1.1 })).toBe(2);
  });

  test.each([2400, 2401, 2405, 2406, 2407, 2411])('nor does the exact cut of %i items with no loads', async (count) => {
    expect(await waitsOf({ keys: randomKeys(count) }, { parts: 12 })).toBe(2);
  });

  test('a list that outgrows its room is made again in more', async () => {
    // The twin of the choice in shaders/sample.wgsl. All the other items then fall in one bucket.
    const isSampled = (item) => {
      const mixed = Math.imul(Math.floor(item / BUCKET_SIZE), 0x9e3779b9);
      return (Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d) >>> 8) % BUCKET_SIZE === item % BUCKET_SIZE;
    };
    const keys = randomKeys(8000).map((key, item) => (isSampled(item) ? key : 2n ** 63n + (key >> 40n)));
    const loads = LOAD_SHAPES['fractional f32'](keys.length);
    expect(await waitsOf({ keys, loads }, { parts: 4, tolerance: 1.05 })).toBeGreaterThan(3);
    expect(await waitsOf({ keys }, { parts: 4 })).toBe(2);
  });
});
