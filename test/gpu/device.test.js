import { expect, test } from 'vitest';
import { borrowDevice, openDevice } from '../../src/gpu/device.ts';
import { adapter, device, gpu, testGpu } from '../support/gpu.js';

test('without WebGPU, the reason says how to get it', async () => {
  expect(await openDevice(undefined, { allowSoftware: true })).toEqual({
    reason: expect.stringContaining('npm install webgpu'),
  });
});

test('without an adapter, the reason says how to get one', async () => {
  const { reason } = await openDevice({ requestAdapter: async () => null }, { allowSoftware: true });
  expect(reason).toContain('VK_DRIVER_FILES');
});

test('a driver that throws gives a reason, not a rejection', async () => {
  const broken = { requestAdapter: () => Promise.reject(new Error('driver fault')) };
  expect((await openDevice(broken, { allowSoftware: true })).reason).toContain('driver fault');
});

test('an adapter whose limits are too low is turned down by name', async () => {
  const weak = { info: { device: 'phone' }, limits: { maxStorageBuffersPerShaderStage: 4 } };
  const { reason } = await openDevice({ requestAdapter: async () => weak }, { allowSoftware: true });
  expect(reason).toContain('(phone) are too low: maxStorageBuffersPerShaderStage is 4 and must be 8');
});

test.each([
  [{ device: 'apple-m1-max', description: 'Metal driver on macOS' }, 'apple-m1-max'],
  [{ device: 'intel-r-arc-tm-a770-graphics-dg2-', description: 'Mesa 25.0' }, 'intel-r-arc-tm-a770-graphics-dg2'],
  [{ device: '0x2684', description: 'NVIDIA GeForce RTX 4090' }, 'NVIDIA GeForce RTX 4090'],
  [{ device: '9860', description: 'NVIDIA GeForce RTX 4090' }, 'NVIDIA GeForce RTX 4090'],
  [{ device: '', description: '', architecture: 'ampere', vendor: 'nvidia' }, 'ampere'],
])('an adapter with %j is named after the card', (adapterInfo, name) => {
  expect(borrowDevice({ adapterInfo, limits: {} }).adapter.name).toBe(name);
});

testGpu("the device has the adapter's largest buffers", async () => {
  const { limits } = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  expect(device.limits.maxStorageBufferBindingSize).toBe(limits.maxStorageBufferBindingSize);
  expect(borrowDevice(device).adapter).toEqual(adapter);
});

testGpu('a software adapter is opened only if allowed', async () => {
  const opened = await openDevice(gpu, { allowSoftware: false });
  opened.device?.destroy();
  expect(opened.adapter).toEqual(adapter);
  expect(opened.device === undefined).toBe(device.adapterInfo.isFallbackAdapter);
});
