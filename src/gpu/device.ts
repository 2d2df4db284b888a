import { expected, messageOf } from '../core/errors.js';
import type { Awaitable } from '../core/task.js';
import { THREADS } from './layouts.js';

/** An adapter in plain data. */
export interface AdapterDescription {
  name: string;
  vendor: string;
  /** It runs on the CPU: good for checks, and far slower than the CPU backend. */
  software: boolean;
  limits: { maxBufferSize: number; maxStorageBufferBindingSize: number };
}

/** Without a device, `adapter` is still there if one was found and turned down. */
export type OpenedDevice =
  | { device: GPUDevice; adapter: AdapterDescription; reason?: undefined }
  | { device?: undefined; adapter?: AdapterDescription; reason: string };

const USEFUL_FEATURES: GPUFeatureName[] = ['subgroups', 'timestamp-query'];
/** WebGPU's defaults meet them all, except in compatibility mode. */
const NEEDED_LIMITS = {
  maxComputeInvocationsPerWorkgroup: THREADS,
  maxComputeWorkgroupSizeX: THREADS,
  maxComputeWorkgroupStorageSize: 16_384,
  maxComputeWorkgroupsPerDimension: 65_535,
  maxStorageBuffersPerShaderStage: 8,
};
const SOFTWARE_NAMES = /swiftshader|llvmpipe|lavapipe|basic render/i;

const NO_WEBGPU =
  'WebGPU is not available: in Node, install the optional package webgpu (npm install webgpu); ' +
  'in a browser, use one that has WebGPU, on https or localhost';
const NO_ADAPTER =
  'no WebGPU adapter was found: install a Vulkan, Metal or Direct3D 12 driver for the GPU or, for a software adapter ' +
  'on Debian, install chromium-common and set VK_DRIVER_FILES=/usr/lib/chromium/vk_swiftshader_icd.json and ' +
  'LD_LIBRARY_PATH=/usr/lib/chromium';

function describeAdapter(info: GPUAdapterInfo | undefined, limits: GPUSupportedLimits): AdapterDescription {
  // On Metal, Direct3D and RADV the description names the driver. wgpu and some browsers give a PCI number as the device.
  // Dawn turns a name's punctuation into dashes, even at its end.
  const names = [info?.device?.replace(/^(0x\w+|\d+)$|-$/, ''), info?.description, info?.architecture, info?.vendor];
  return {
    name: names.find(Boolean) ?? 'unnamed adapter',
    vendor: info?.vendor ?? '',
    software: info?.isFallbackAdapter === true || SOFTWARE_NAMES.test(names.join(' ')),
    limits: { maxBufferSize: limits.maxBufferSize, maxStorageBufferBindingSize: limits.maxStorageBufferBindingSize },
  };
}

/** Names the limits that are under what the shaders need, if any are. */
function shortLimits(limits: GPUSupportedLimits): string {
  return (Object.keys(NEEDED_LIMITS) as (keyof typeof NEEDED_LIMITS)[])
    .filter((name) => limits[name] < NEEDED_LIMITS[name])
    .map((name) => `${name} is ${limits[name]} and must be ${NEEDED_LIMITS[name]}`)
    .join(', ');
}

/** A device that the caller made, or the reason why the shaders cannot run on it. The limits are the device's own. */
export function borrowDevice(device: GPUDevice): OpenedDevice {
  const adapter = describeAdapter(device.adapterInfo, device.limits);
  const short = shortLimits(device.limits);
  if (!short) return { device, adapter };
  const advice = "pass those values in requestDevice's requiredLimits, or request an adapter without featureLevel";
  return { adapter, reason: `the device's limits are too low, as they are in compatibility mode: ${short}; ${advice}` };
}

/** A new device with the adapter's largest buffers, or the reason why there is none. Never rejects. */
export async function openDevice(
  source: Awaitable<GPU | undefined>,
  options: { allowSoftware: boolean },
): Promise<OpenedDevice> {
  let gpu: GPU | undefined;
  try {
    gpu = await source;
  } catch (error) {
    return { reason: messageOf(error) };
  }
  if (!gpu) return { reason: NO_WEBGPU };
  try {
    const found = await gpu.requestAdapter({ powerPreference: 'high-performance' });
    if (!found) return { reason: NO_ADAPTER };
    const adapter = describeAdapter(found.info, found.limits);
    if (adapter.software && !options.allowSoftware) {
      return { adapter, reason: `the only adapter (${adapter.name}) is a software one, which is slower than the CPU` };
    }
    const short = shortLimits(found.limits);
    if (short) return { adapter, reason: `the limits of the adapter (${adapter.name}) are too low: ${short}` };
    const device = await found.requestDevice({
      label: 'curvecut',
      requiredFeatures: USEFUL_FEATURES.filter((feature) => found.features.has(feature)),
      requiredLimits: { ...NEEDED_LIMITS, ...adapter.limits },
    });
    return { device, adapter };
  } catch (error) {
    return { reason: `the WebGPU adapter could not be opened: ${messageOf(error)}` };
  }
}

export function checkDevice(device: GPUDevice): void {
  if (typeof device?.createComputePipeline !== 'function')
    throw expected('INVALID_OPTION', 'device', 'a GPUDevice', device);
}
