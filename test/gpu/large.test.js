// Sizes at which the work is split in new ways. They are too large for the oracles, so the CPU is the reference.
import { expect, test } from 'vitest';
import { Meter } from '../../bench/gpu/meter.ts';
import { checkItems } from '../../src/core/check-items.ts';
import { prepareBalance } from '../../src/entries/gpu.ts';
import { balance, createBalancer } from '../../src/entries/index.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { describeGpu, device } from '../support/gpu.js';
import { filled, KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES, randomKeys } from './inputs.js';
import { balanceRecorded, checkRecorded } from './recording.js';
import { destroyBuffers, residentOf } from './resident.js';
import { expectSameAsCpu } from './same-as-cpu.js';

describeGpu('large inputs', () => {
  const count = 2 ** 16 + 1;

  test.each(['optimal', 'shamrock'])('the first size that is put in buckets, with %s', (strategy) => {
    const items = { ...POSITION_SHAPES['tiny beside large'](count, 3), loads: LOAD_SHAPES['fractional f32'](count) };
    return expectSameAsCpu(device, items, { parts: 33, strategy });
  });

  test.each(['sorted', 'all equal', 'dense, with strays'])('recorded buckets of keys: %s', async (shape) => {
    const items = { keys: KEY_SHAPES[shape](count), loads: LOAD_SHAPES['u64 that nearly overflow'](count) };
    const options = { parts: 100, strategy: 'shamrock' };
    checkRecorded(balance(items, options), await balanceRecorded(device, items, options));
  });

  test('a recording frames the bulk from the extents of many workgroups', async () => {
    const positions = POSITION_SHAPES['f32 around zero'](2 * count + 4096, 2).positions.map(Math.abs);
    // A stray, and the corners of the bulk, which lie in the last workgroup's items.
    positions.set([1e30, 1e30]);
    positions.set([-3, -3, 5, 5], 2 * 66 * 256);
    const [items, options] = [
      { positions, dimensions: 2 },
      { parts: 7, strategy: 'sweep' },
    ];
    const wanted = balance(items, options);
    expect(wanted.plan.frame).toMatchObject({ min: [-3, -3], exponent: -27 });
    checkRecorded(wanted, await balanceRecorded(device, items, options));
  });

  test('a full sort', () => expectSameAsCpu(device, { keys: randomKeys(count) }, { parts: 3, order: true }));

  test.each([
    ['optimal', 'random', 3],
    ['shamrock', 'random', 3],
    ['sweep', 'all equal', 3],
  ])('%s sorts a fraction of %s keys, in %i round trips', async (strategy, shape, roundTrips) => {
    const items = { keys: KEY_SHAPES[shape](2 * count), loads: LOAD_SHAPES['whole f32'](2 * count) };
    const balancer = await createBalancer({ backend: 'gpu', device });
    const { readBacks, passes } = await new Meter(device).read(() => balancer.balance(items, { parts: 16, strategy }));
    balancer.destroy();
    expect(readBacks).toBe(roundTrips);
    const sorted = passes.filter(({ label }) => label === 'sort').map(({ listLength }) => listLength);
    expect(Math.max(...sorted)).toBeLessThan(count / 10);
  });

  test('a cut within the tolerance takes one wait where a search takes three, and reads no loads', async () => {
    const items = {
      ...POSITION_SHAPES['f32 around zero'](2 * count, 3),
      loads: LOAD_SHAPES['fractional f32'](2 * count),
    };
    const resident = residentOf(device, items);
    const balancer = await createBalancer({ backend: 'gpu', device });
    const meter = new Meter(device);
    const read = (tolerance) => meter.read(() => balancer.balance(resident, { parts: 64, tolerance }));
    const [nearest, exact, missed] = [await read(1.05), await read(1), await read(1.0000001)];
    expect(nearest.result.plan).toEqual(balance(items, { parts: 64, tolerance: 1.05 }).plan);
    expect([nearest, exact, missed].map(({ readBacks }) => readBacks)).toEqual([1, 3, 3]);
    expect(nearest.bytesDown).toBeLessThan(exact.bytesDown / 2);
    balancer.destroy();
    destroyBuffers(resident);
  });

  test('a few heavy items cost the search no further wait', async () => {
    const loads = filled(Uint32Array, 2 * count, (random) => (random() < 0.01 ? 100 : 1));
    const resident = residentOf(device, { keys: randomKeys(loads.length), loads });
    const balancer = await createBalancer({ backend: 'gpu', device });
    const { readBacks } = await new Meter(device).read(() => balancer.balance(resident, { parts: 96 }));
    expect(readBacks).toBe(3);
    balancer.destroy();
    destroyBuffers(resident);
  });

  test('to fetch very many items takes no buffer larger than that of the keys', async () => {
    const backend = new GpuBackend(device);
    const loads = Uint32Array.from({ length: count }, (_, item) => 1 + (item % 2));
    const keys = BigUint64Array.from(loads, (_, item) => BigInt(item));
    const view = await (await backend.load(checkItems({ keys, loads }))).arrange(null, null);
    const { bytesDown } = await new Meter(device).read(() => view.fetchItems(keys));
    expect(bytesDown).toBeLessThanOrEqual(keys.byteLength);
    expect(view.itemCovering(3002n)).toEqual({ curveIndex: 2001, start: 3001n, end: 3003n });
    backend.destroy();
  });

  test('a balance makes at most 30 dispatches, on arrays, on buffers or in a recording', async () => {
    const items = { ...POSITION_SHAPES['f32 around zero'](2 * count, 3), loads: LOAD_SHAPES['whole f32'](2 * count) };
    const resident = residentOf(device, items);
    const balancer = await createBalancer({ backend: 'gpu', device });
    const meter = new Meter(device);
    for (const given of [items, resident]) {
      const { dispatches, passes } = await meter.read(() => balancer.balance(given, { parts: 16 }));
      expect(passes.map(({ label }) => label)).toEqual(expect.arrayContaining(['sort sample', 'sort']));
      expect(dispatches).toBeLessThanOrEqual(30);
    }
    const prepared = await prepareBalance(device, { maxCount: resident.count, parts: 16, strategy: 'sweep' });
    const { dispatches } = await meter.read(async () => prepared.record(device.createCommandEncoder(), resident));
    expect(dispatches).toBeLessThanOrEqual(30);
    prepared.destroy();
    balancer.destroy();
    destroyBuffers(resident);
  });
});
