// The adapter for GPU tests. Write `describeGpu(name, () => ...)` or `testGpu(name, ...)`, and use `device` inside.
// Without an adapter they are skipped; gpu-setup.js says so, or fails the run under CI=true.
import { afterAll, describe, test } from 'vitest';
import { openDevice } from '../../src/gpu/device.ts';
import { loadDawn } from '../../src/node/dawn.ts';

export const gpu = await loadDawn().catch(() => undefined);

/** One device for a whole test file, since compiling shaders is slow on a software adapter. Do not destroy it. */
export const { device, adapter } = await openDevice(gpu, { allowSoftware: true });
afterAll(() => device?.destroy());

export const hasGpu = device !== undefined;
export const describeGpu = describe.skipIf(!hasGpu);
export const testGpu = test.skipIf(!hasGpu);

/** A device of the test's own, by default with WebGPU's default limits and no features. The test destroys it. */
export async function newDevice(descriptor = {}) {
  return (await gpu.requestAdapter()).requestDevice(descriptor);
}
