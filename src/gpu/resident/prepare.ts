import { CurvecutError, expected } from '../../core/errors.js';
import { refuseSlips } from '../../core/fields.js';
import { checkLimit, MAX_PARTS } from '../../core/limits.js';
import { CANDIDATE, STATUS, STRATEGIES } from '../layouts.js';
import { chooseBucketSize, frameOfBounds } from '../params.js';
import { largestBuffer } from '../workspace.js';
import { checkWhole } from './check-columns.js';
import { checkMaxCount, checkRecording } from './check-recording.js';
import { Prepared } from './prepared.js';
import { BALANCE_SHADERS, candidateCount, recordBalance, reserveBalance, type Settings } from './record.js';
import type { PreparedBalance, PrepareOptions, RecordOptions } from './types.js';

function checkSettings(device: GPUDevice, options: PrepareOptions): Settings {
  const maxCount = checkMaxCount(device, options);
  refuseSlips('INVALID_OPTION', 'options', options, ['plan'], 'prepareLocate');
  const parts = checkWhole('INVALID_PARTS', 'parts', options.parts, 1);
  const { strategy = 'optimal' } = options;
  if (!STRATEGIES.some((known) => known === strategy)) {
    const known = `one of ${STRATEGIES.join(', ')} (for boxes, balance with createBalancer({ device }), and apply its plan with prepareLocate)`;
    throw expected('INVALID_OPTION', 'strategy', known, strategy);
  }
  checkLimit('parts', parts, MAX_PARTS);
  const candidatesAPart = candidateCount({ maxCount, parts: 0, strategy });
  checkLimit("parts for this device's buffers", parts, largestBuffer(device) / CANDIDATE.bytes / candidatesAPart - 1);
  return { maxCount, parts, strategy };
}

function checkAgainstSettings(options: RecordOptions & Partial<Settings>, settings: Settings): void {
  refuseSlips('INVALID_OPTION', 'options', options, ['plan'], 'prepareLocate');
  for (const name of ['parts', 'strategy'] as const) {
    if ((options[name] ?? settings[name]) === settings[name]) continue;
    throw expected(
      'INVALID_OPTION',
      name,
      `left out, or as given to prepareBalance (${settings[name]})`,
      options[name],
    );
  }
  if (options.loads !== undefined && settings.strategy === 'optimal') {
    const message =
      "strategy optimal takes no loads in a recorded balance; prepare with 'shamrock' or 'sweep', or use createBalancer";
    throw new CurvecutError('INVALID_OPTION', message);
  }
}

/** @param bucketSizeOf lets tests put small inputs into buckets */
export async function prepare(
  device: GPUDevice,
  options: PrepareOptions,
  bucketSizeOf = chooseBucketSize,
): Promise<PreparedBalance> {
  const settings = checkSettings(device, options);
  const { maxCount, parts, strategy } = settings;
  const prepared = new Prepared(device, 'balance');
  await prepared.prepare(maxCount, BALANCE_SHADERS, () => reserveBalance(prepared.workspace, settings));
  const bytesOf = (count: number) => ({
    partLoads: parts * 8,
    partStarts: (parts + 1) * 4,
    order: count * 4,
    status: STATUS.bytes,
  });
  return {
    record(encoder, recordOptions) {
      prepared.checkEncoder(encoder);
      const recording = checkRecording(device, maxCount, recordOptions, bytesOf);
      checkAgainstSettings(recordOptions, settings);
      const setup = {
        frame: frameOfBounds(recording.items),
        bucketSize: recordOptions.order ? 0 : bucketSizeOf(recording.items.count, candidateCount(settings)),
        request: { parts, strategy: STRATEGIES.indexOf(strategy as (typeof STRATEGIES)[number]) },
      };
      prepared.record(encoder, recording, setup, (recorder, job) => recordBalance(recorder, settings, job));
    },
    destroy: () => prepared.destroy(),
  };
}

/** Allocates and compiles all that `record` needs. The device is only borrowed. */
export function prepareBalance(device: GPUDevice, options: PrepareOptions): Promise<PreparedBalance> {
  return prepare(device, options);
}
