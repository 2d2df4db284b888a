import { CurvecutError, expected } from '../../core/errors.js';
import { checkLimit, MAX_ITEMS, MAX_PARTS } from '../../core/limits.js';
import { guard } from '../guard.js';
import { compile, entryPointsOf } from '../kernels.js';
import { CANDIDATE, STRATEGIES } from '../layouts.js';
import { chooseBucketSize } from '../params.js';
import { Recorder } from '../recorder.js';
import { SHADERS } from '../shaders.js';
import { largestBuffer, Workspace } from '../workspace.js';
import { checkRecording, checkWhole } from './check-recording.js';
import { candidateCount, recordBalance, reserveResident, type Settings, SettingsCarrier } from './record.js';
import type { PreparedBalance, PrepareOptions } from './types.js';

function checkSettings(device: GPUDevice, options: PrepareOptions): Settings {
  if (typeof device?.createComputePipeline !== 'function')
    throw expected('INVALID_OPTION', 'device', 'a GPUDevice', device);
  const maxCount = checkWhole('INVALID_OPTION', 'maxCount', options?.maxCount, 0);
  const parts = checkWhole('INVALID_PARTS', 'parts', options.parts, 1);
  const { strategy = 'optimal' } = options;
  if (!STRATEGIES.includes(strategy))
    throw expected('INVALID_OPTION', 'strategy', `one of ${STRATEGIES.join(', ')}`, strategy);
  const { ties = 'split' } = options as { ties?: unknown };
  if (ties !== 'split')
    throw expected('INVALID_OPTION', 'ties', 'split in a recorded balance (createBalancer has together)', ties);
  checkLimit('items', maxCount, MAX_ITEMS);
  checkLimit('parts', parts, MAX_PARTS);
  checkLimit("items for this device's buffers", maxCount, largestBuffer(device) / 8);
  const candidatesAPart = candidateCount({ maxCount, parts: 0, strategy });
  checkLimit("parts for this device's buffers", parts, largestBuffer(device) / CANDIDATE.bytes / candidatesAPart - 1);
  return { maxCount, parts, strategy };
}

/** @param bucketSizeOf lets tests put small inputs into buckets */
export async function prepare(
  device: GPUDevice,
  options: PrepareOptions,
  bucketSizeOf = chooseBucketSize,
): Promise<PreparedBalance> {
  const settings = checkSettings(device, options);
  const workspace = new Workspace(device);
  const carrier = new SettingsCarrier();
  let destroyed = false;
  const destroy = (): void => {
    destroyed = true;
    workspace.clear();
    carrier.destroy();
  };
  try {
    await guard(device, async () => {
      reserveResident(workspace, settings);
      for (const shader of Object.values(SHADERS)) {
        for (const entryPoint of entryPointsOf(shader)) compile(device, shader).pipeline(entryPoint);
      }
    });
  } catch (error) {
    destroy();
    throw error;
  }

  return {
    record(encoder, recordOptions) {
      if (destroyed) throw new CurvecutError('DESTROYED', 'the prepared balance was destroyed');
      if (typeof encoder?.beginComputePass !== 'function') {
        throw expected('INVALID_OPTION', 'encoder', 'a GPUCommandEncoder', encoder);
      }
      const { job: checked, frame, bindings, copies } = checkRecording(device, settings, recordOptions);
      const job = {
        ...checked,
        bucketSize: recordOptions.order ? 0 : bucketSizeOf(checked.count, candidateCount(settings)),
      };
      const recorder = new Recorder(workspace, encoder, bindings);
      carrier.record(recorder, settings, job, frame);
      recordBalance(recorder, settings, job);
      for (const { source, buffer, offset, bytes } of copies) {
        encoder.copyBufferToBuffer(workspace.buffer(source), 0, buffer, offset, bytes);
      }
    },
    destroy,
  };
}

/** Allocates and compiles all that `record` needs. The device is only borrowed. */
export function prepareBalance(device: GPUDevice, options: PrepareOptions): Promise<PreparedBalance> {
  return prepare(device, options);
}
