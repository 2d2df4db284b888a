// Applying plans in the caller's encoder, counts that only the device knows, and the slips that recordings refuse.
import { expect, test, vi } from 'vitest';
import { bufferOf, contentsOf, submitted } from '../../bench/gpu/buffers.ts';
import { prepareBalance, prepareLocate, readStatus, STATUS_BYTES } from '../../src/entries/gpu.ts';
import { balance, createBalancer, locate } from '../../src/entries/index.ts';
import { prepare } from '../../src/gpu/resident/prepare.ts';
import { describeGpu, device } from '../support/gpu.js';
import { filled, KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES } from './inputs.js';
import { balanceRecorded, checkRecorded, recordingOf, resultsOf } from './recording.js';
import { locateRecorded, residentOf, wordsOf } from './resident.js';

const COUNT = 1500;
const cloud = POSITION_SHAPES['f32 around zero'](COUNT, 3);
// So few spots that planes and cuts pass among the items of one cell.
const lattice = { positions: filled(Float64Array, 3 * COUNT, (random) => Math.floor(4 * random())), dimensions: 3 };
const periodic = { ...POSITION_SHAPES['outside their bounds'](COUNT, 2), periodic: true };
const keyed = { keys: KEY_SHAPES['five values'](COUNT) };
const planOf = (items, options) => balance(items, options).plan;
const failure = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

describeGpu('prepareLocate', () => {
  test('gives the owners of locate under one plan after another, and compiles nothing more', async () => {
    const prepared = await prepareLocate(device, { maxCount: COUNT, plan: planOf(cloud, { parts: 2 }) });
    const compiles = ['createShaderModule', 'createComputePipeline'].map((method) => vi.spyOn(device, method));
    const balancer = await createBalancer({ backend: 'gpu', device });
    for (const items of [cloud, lattice, periodic, keyed]) {
      for (const strategy of items.keys ? ['optimal'] : ['optimal', 'boxes']) {
        for (const parts of [1, 23]) {
          const plan = planOf(items, { parts, strategy });
          const wanted = locate(plan, items.positions ?? items.keys);
          prepared.setPlan(plan);
          expect(await locateRecorded(device, prepared, items)).toEqual(wanted);
          expect(await balancer.locate(plan, items.positions ?? items.keys)).toEqual(wanted);
        }
      }
    }
    for (const spy of compiles) expect(spy).not.toHaveBeenCalled();
    vi.restoreAllMocks();
    prepared.destroy();
    balancer.destroy();
  });

  test('a recording keeps its plan when another is set before the submit, and a bad plan changes nothing', async () => {
    const plans = [planOf(cloud, { parts: 5 }), planOf(cloud, { parts: 9, strategy: 'boxes' })];
    const prepared = await prepareLocate(device, { maxCount: COUNT, plan: plans[0] });
    const recordings = plans.map(() => residentOf(device, cloud));
    await submitted(device, (encoder) => {
      prepared.record(encoder, recordings[0]);
      prepared.setPlan(plans[1]);
      expect(() => prepared.setPlan({ ...plans[0], ranges: [] })).toThrow(failure('INVALID_PLAN', 'ranges'));
      prepared.record(encoder, recordings[1]);
    });
    for (const [index, { owners }] of recordings.entries()) {
      expect(await contentsOf(device, owners.buffer, Int32Array)).toEqual(locate(plans[index], cloud.positions));
    }
    prepared.destroy();
    expect(() => prepared.setPlan(plans[0])).toThrow(failure('DESTROYED', 'destroyed'));
  });

  test('takes its count from a buffer, and reports a bad position among those items only', async () => {
    const plan = planOf(cloud, { parts: 7 });
    const prepared = await prepareLocate(device, { maxCount: COUNT, plan });
    const positions = Object.assign(cloud.positions.slice(), { 3000: Number.NaN });
    for (const [count, error, index] of [
      [1000, null, null],
      [1001, 'INVALID_POSITION', 1000],
    ]) {
      const recording = {
        ...residentOf(device, { ...cloud, positions }),
        count: wordsOf(device, Uint32Array.of(count)),
        status: { buffer: bufferOf(device, STATUS_BYTES) },
      };
      await submitted(device, (encoder) => prepared.record(encoder, recording));
      const wanted = new Int32Array(COUNT);
      wanted.set(error ? Array(count).fill(-1) : locate(plan, positions.subarray(0, 3 * count)));
      expect(await contentsOf(device, recording.owners.buffer, Int32Array)).toEqual(wanted);
      expect(readStatus(await contentsOf(device, recording.status.buffer, Uint8Array))).toMatchObject({ error, index });
    }
    prepared.destroy();
  });

  test('refuses items of another kind than the plan, and what it would not read', async () => {
    const plan = planOf(cloud, { parts: 2 });
    const prepared = await prepareLocate(device, { maxCount: COUNT, plan });
    const record = (items, change) => () =>
      prepared.record(device.createCommandEncoder(), { ...residentOf(device, items), ...change });
    expect(record(keyed)).toThrow(failure('INVALID_ITEMS', 'made from 3D positions, but the items are keys'));
    expect(record(cloud, { dimensions: 2 })).toThrow(failure('INVALID_ITEMS', '2D positions'));
    expect(record(cloud, { plan })).toThrow(failure('INVALID_OPTION', 'setPlan'));
    expect(record(cloud, { order: {} })).toThrow(failure('INVALID_OPTION', 'order is not an option'));
    await expect(prepareLocate(device, { maxCount: 1 })).rejects.toEqual(failure('INVALID_PLAN', 'plan'));
    prepared.destroy();
  });
});

describeGpu('a recorded balance', () => {
  const options = { parts: 6, strategy: 'shamrock' };

  test.each([0, 7])('takes its count from a buffer, in buckets of %i', async (bucketSize) => {
    const items = { ...cloud, loads: LOAD_SHAPES['fractional f32'](COUNT) };
    const prepared = await prepare(device, { maxCount: COUNT, ...options }, () => bucketSize);
    for (const count of [COUNT, 0, 1, 100, 777, COUNT + 1]) {
      const counter = { buffer: bufferOf(device, Uint32Array.of(9, count)), offset: 4 };
      const recording = { ...recordingOf(device, items, options), count: counter };
      await submitted(device, (encoder) => prepared.record(encoder, recording));
      const { owners, ...results } = await resultsOf(device, recording);
      if (count > COUNT) {
        expect([results.status.error, new Set(owners)]).toEqual(['LIMIT_EXCEEDED', new Set([-1])]);
        continue;
      }
      const first = {
        ...cloud,
        positions: cloud.positions.subarray(0, 3 * count),
        loads: items.loads.subarray(0, count),
      };
      checkRecorded(balance(first, options), { ...results, owners: owners.subarray(0, count) });
      expect(owners.subarray(count)).toEqual(new Int32Array(COUNT - count));
    }
    prepared.destroy();
  });

  test('takes a periodic box', async () => {
    checkRecorded(balance(periodic, options), await balanceRecorded(device, periodic, options));
  });

  test.each([
    [{ shares: [3, 1] }, 'shares is not an option'],
    [{ weights: [1] }, 'weights is not an option'],
    [{ previous: {} }, 'previous is not an option'],
    [{ ties: 'together' }, 'ties is not an option'],
    [{ secondLoads: 'count' }, 'secondLoads is not an option'],
    [{ plan: {} }, 'prepareLocate'],
    [{ strategy: 'boxes' }, 'strategy'],
    [{ maxcount: 3 }, 'maxcount is not an option; did you mean'],
  ])('refuses %j, when prepared and when recorded', async (slip, text) => {
    const refusal = expect.objectContaining({ message: expect.stringContaining(text) });
    await expect(prepareBalance(device, { maxCount: COUNT, parts: 2, ...slip })).rejects.toEqual(refusal);
    const prepared = await prepareBalance(device, { maxCount: COUNT, parts: 2 });
    expect(() => prepared.record(device.createCommandEncoder(), { ...residentOf(device, cloud), ...slip })).toThrow(
      refusal,
    );
    prepared.destroy();
  });
});
