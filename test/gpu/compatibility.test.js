// A device in compatibility mode starts with lower limits than the shaders need.
import { expect, onTestFinished, test } from 'vitest';
import { prepareBalance, prepareLocate } from '../../src/entries/gpu.ts';
import { balance, createBalancer } from '../../src/entries/index.ts';
import { openDevice } from '../../src/gpu/device.ts';
import { compileAll } from '../../src/gpu/kernels.ts';
import { SHADERS } from '../../src/gpu/shaders.ts';
import { describeGpu, gpu } from '../support/gpu.js';
import { ITEMS, OPTIONS } from './calls.js';
import { residentOf } from './resident.js';
import { expectSameAsCpu } from './same-as-cpu.js';

const compatibleAdapter = () => gpu.requestAdapter({ featureLevel: 'compatibility' });

async function compatibleDevice(requiredLimits) {
  const device = await (await compatibleAdapter()).requestDevice({ requiredLimits });
  onTestFinished(() => device.destroy());
  expect(device.features.has('core-features-and-limits')).toBe(false);
  return device;
}

const NAMED = expect.stringMatching(/compatibility mode: maxComputeInvocationsPerWorkgroup is 128 and must be 256/);
const REFUSAL = { code: 'GPU_UNAVAILABLE', message: NAMED };

describeGpu('a device in compatibility mode', () => {
  test('is refused at once by a balancer for the GPU, and by recordings', async () => {
    const device = await compatibleDevice();
    const { plan } = balance(ITEMS, OPTIONS);
    await expect(createBalancer({ backend: 'gpu', device })).rejects.toMatchObject(REFUSAL);
    await expect(prepareBalance(device, { maxCount: 9, parts: 2 })).rejects.toMatchObject(REFUSAL);
    await expect(prepareLocate(device, { maxCount: 9, plan })).rejects.toMatchObject(REFUSAL);
  });

  test('is turned down by auto, which takes arrays on the CPU and refuses buffers', async () => {
    const device = await compatibleDevice();
    const balancer = await createBalancer({ device });
    onTestFinished(() => balancer.destroy());
    expect(balancer.info.reason).toEqual(NAMED);
    expect(await balancer.balance(ITEMS, OPTIONS)).toMatchObject({ backend: 'cpu', backendReason: NAMED });
    await expect(balancer.balance(residentOf(device, ITEMS), OPTIONS)).rejects.toMatchObject(REFUSAL);
  });

  test('takes every shader once it has the limits that the refusal names', async () => {
    const { message } = await createBalancer({ backend: 'gpu', device: await compatibleDevice() }).catch(
      (error) => error,
    );
    const named = Array.from(message.matchAll(/(\w+) is \d+ and must be (\d+)/g), ([, name, least]) => [name, +least]);
    const device = await compatibleDevice(Object.fromEntries(named));
    await compileAll(device, Object.values(SHADERS));
    await expectSameAsCpu(device, ITEMS, OPTIONS);
  });

  test('gets those limits if curvecut opens it', async () => {
    const { device } = await openDevice({ requestAdapter: compatibleAdapter }, { allowSoftware: true });
    onTestFinished(() => device.destroy());
    expect(device.limits.maxComputeInvocationsPerWorkgroup).toBe(256);
  });
});
