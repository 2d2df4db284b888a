// Each fault is a real one, provoked on a real device.
import { expect, test } from 'vitest';
import { submitted } from '../../bench/gpu/buffers.ts';
import { Meter } from '../../bench/gpu/meter.ts';
import { checkItems } from '../../src/core/check-items.ts';
import { prepareBalance } from '../../src/entries/gpu.ts';
import { balance, createBalancer } from '../../src/entries/index.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { describeGpu, device, newDevice } from '../support/gpu.js';
import { expectNoLeak, ITEMS, inBuckets, OPTIONS, ownersOn } from './calls.js';
import { randomKeys } from './inputs.js';
import { recordingOf } from './recording.js';
import { destroyBuffers, residentOf } from './resident.js';

const failure = (code, text) => ({ code, message: expect.stringMatching(text) });

/** Has `sabotage` stand in for the nth call of a method, and gives a function that undoes this and says if it fired. */
function onCall(object, method, nth, sabotage) {
  const original = object[method];
  const real = original.bind(object);
  let calls = 0;
  object[method] = (...args) => (calls++ === nth ? sabotage(real, ...args) : real(...args));
  return () => {
    object[method] = original;
    return calls > nth;
  };
}

describeGpu('faults', () => {
  test.each([
    ['createBuffer', 10, (create, descriptor) => create({ ...descriptor, size: 2 ** 50 })],
    ['createBindGroup', 15, (create, descriptor) => create({ ...descriptor, entries: [] })],
  ])('any %s that fails rejects the call, and the next call works', async (method, atLeast, sabotage) => {
    let nth = 0;
    for (let fired = true; fired; nth++) {
      const backend = new GpuBackend(device, inBuckets);
      const undo = onCall(device, method, nth, sabotage);
      const outcome = await ownersOn(backend).catch((error) => error);
      fired = undo();
      if (fired) expect(outcome).toMatchObject(failure('GPU_FAILED', /Create(Buffer|BindGroup)|alloc/i));
      if (nth % 8 === 0) expect(await ownersOn(backend)).toEqual(balance(ITEMS, OPTIONS).owners);
      backend.destroy();
    }
    expect(nth).toBeGreaterThan(atLeast);
  });

  // The second tolerance is too narrow for its cuts to be looked up in the first wait, which would leave no other.
  test.each([1, 1.0008])('loads that change between two waits are refused, at tolerance %d', async (tolerance) => {
    const loads = Uint32Array.from({ length: 70_000 }, (_, item) => 100 + (item % 7));
    const resident = residentOf(device, { keys: randomKeys(loads.length), loads });
    const balancer = await createBalancer({ backend: 'gpu', device });
    const undo = onCall(device.queue, 'submit', 1, (submit, commands) => {
      device.queue.writeBuffer(resident.loads.buffer, 0, new Uint32Array(resident.loads.buffer.size / 4).fill(200));
      submit(commands);
    });
    const outcome = await balancer.balance(resident, { parts: 16, tolerance }).catch((error) => error);
    undo();
    expect(outcome).toMatchObject(failure('INVALID_ITEMS', /changed while/));
    balancer.destroy();
    destroyBuffers(resident);
  });

  test('a pipeline that failed is not kept', async () => {
    const own = await newDevice();
    const backend = new GpuBackend(own);
    onCall(own, 'createShaderModule', 0, (create) => create({ code: 'nonsense' }));
    await expect(backend.load(checkItems(ITEMS))).rejects.toMatchObject(failure('GPU_FAILED', /WGSL/));
    expect((await backend.load(checkItems(ITEMS))).survey.count).toBe(400);
    own.destroy();
  });

  test.each([
    ['before a submission', (own) => (submit, work) => [own.destroy(), submit(work)]],
    ['just after one', (own) => (submit, work) => [submit(work), own.destroy()]],
  ])('a device lost %s rejects this call and later ones', async (_, sabotage) => {
    const own = await newDevice();
    const backend = new GpuBackend(own);
    // The buffers then hold a good answer, which must not be passed off as the next call's.
    await backend.load(checkItems(ITEMS));
    onCall(own.queue, 'submit', 0, sabotage(own));
    await expect(backend.load(checkItems(ITEMS))).rejects.toMatchObject({ code: 'GPU_FAILED' });
    await own.lost;
    await expect(ownersOn(backend)).rejects.toMatchObject(failure('GPU_FAILED', /lost/));
    await expect(prepareBalance(own, { maxCount: 1, parts: 1 })).rejects.toMatchObject(failure('GPU_FAILED', /lost/));
  });

  test("an error of the device's owner neither fails a call nor is swallowed by it", async () => {
    const backend = new GpuBackend(device);
    device.pushErrorScope('validation');
    const pending = ownersOn(backend);
    device.createBuffer({ size: 4, usage: 0 });
    expect(await device.popErrorScope()).not.toBeNull();
    expect(await pending).toEqual(balance(ITEMS, OPTIONS).owners);
    backend.destroy();
  });

  test('destroy settles a pending call, may be repeated, and leaves the device working', async () => {
    const backend = new GpuBackend(device);
    const pending = ownersOn(backend);
    backend.destroy();
    backend.destroy();
    await expect(pending).rejects.toMatchObject({ code: 'DESTROYED' });
    await expect(ownersOn(backend)).rejects.toMatchObject({ code: 'DESTROYED' });
    expect(await ownersOn(new GpuBackend(device))).toEqual(balance(ITEMS, OPTIONS).owners);
  });
});

describeGpu('limits', () => {
  test("input past the device's buffers is refused before anything is allocated", async () => {
    const own = await newDevice();
    const meter = new Meter(own);
    const backend = new GpuBackend(own);
    const most = Math.floor(own.limits.maxStorageBufferBindingSize / 24);
    const points = (count) => checkItems({ positions: new Float64Array(3 * count), dimensions: 3 });
    expect([backend.whyTooMany(points(most)), backend.whyTooMany(points(most + 1))]).toEqual([
      null,
      expect.stringContaining('too many'),
    ]);
    await expect(backend.load(points(most + 1))).rejects.toMatchObject(failure('LIMIT_EXCEEDED', /5,592,405/));
    await expect(prepareBalance(own, { maxCount: 2 ** 24 + 1, parts: 1 })).rejects.toMatchObject(
      failure('LIMIT_EXCEEDED', /16,777,216/),
    );
    expect(meter.curvecutBuffers).toEqual([]);
    own.destroy();
  });
});

describeGpu('leaks', () => {
  const meter = device && new Meter(device);

  test('a hundred calls of varied sizes hold no more than the largest needs, and destroy frees it all', () =>
    expectNoLeak(meter, 100));

  test('repeating a recording allocates nothing, and destroy or a failed prepare frees it all', async () => {
    const before = meter.curvecutBuffers.length;
    const prepared = await prepareBalance(device, { maxCount: 400, ...OPTIONS });
    const recording = recordingOf(device, ITEMS, OPTIONS);
    await submitted(device, (encoder) => prepared.record(encoder, recording));
    const watches = ['createBindGroup', 'createComputePipeline'].map((method) =>
      onCall(device, method, 0, (real, it) => real(it)),
    );
    const held = meter.curvecutBuffers.length;
    await submitted(device, (encoder) => prepared.record(encoder, recording));
    expect([...watches.map((undo) => undo()), meter.curvecutBuffers.length]).toEqual([false, false, held]);
    prepared.destroy();
    expect(meter.curvecutBuffers.length).toBe(before);

    const undo = onCall(device, 'createBuffer', 5, (create, descriptor) => create({ ...descriptor, size: 2 ** 50 }));
    await expect(prepareBalance(device, { maxCount: 400, parts: 2 })).rejects.toMatchObject({ code: 'GPU_FAILED' });
    undo();
    expect(meter.curvecutBuffers.length).toBe(before);
  });
});
