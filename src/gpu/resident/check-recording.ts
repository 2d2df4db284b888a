// Everything about a recording that the host can know is checked before a command is recorded.
import type { DeviceItems } from '../../core/backend.js';
import type { DeviceColumn } from '../../core/columns.js';
import { CurvecutError, expected } from '../../core/errors.js';
import { refuseSlips } from '../../core/fields.js';
import { checkLimit, MAX_ITEMS } from '../../core/limits.js';
import type { BufferName } from '../buffer-names.js';
import { largestBuffer } from '../workspace.js';
import { ColumnChecker, checkTarget, checkWhole } from './check-columns.js';
import type { RecordOptions } from './types.js';

/** A copy from the start of a workspace buffer into the caller's. */
interface Copy {
  source: BufferName;
  target: GPUBufferBinding;
  bytes: number;
}

export interface Recording {
  /** Where the count is in a buffer, theirs is `maxCount`. */
  items: DeviceItems;
  owners: DeviceColumn;
  counter: DeviceColumn | undefined;
  copies: Copy[];
}

type Target = 'partLoads' | 'partStarts' | 'order' | 'status';

const FOR_A_BALANCER = 'createBalancer({ device }), whose balance and rebalance take the same columns';

/** What only the host's search can do. */
function refuseBalancerOptions(options: object): void {
  const fields = ['shares', 'previous', 'tolerance', 'maxMoved', 'target', 'secondLoads', 'secondTolerance'];
  if ((options as { ties?: unknown }).ties !== 'split') fields.push('ties');
  refuseSlips('INVALID_OPTION', 'options', options, fields, FOR_A_BALANCER);
}

/** For the options of `prepareBalance` and `prepareLocate`. */
export function checkMaxCount(device: GPUDevice, options: { maxCount: number }): number {
  if (typeof device?.createComputePipeline !== 'function')
    throw expected('INVALID_OPTION', 'device', 'a GPUDevice', device);
  const maxCount = checkWhole('INVALID_OPTION', 'maxCount', options?.maxCount, 0);
  checkLimit('items', maxCount, MAX_ITEMS);
  checkLimit("items for this device's buffers", maxCount, largestBuffer(device) / 8);
  refuseBalancerOptions(options);
  refuseSlips('INVALID_OPTION', 'options', options, ['loads', 'weights'], 'the loads that record takes');
  refuseSlips('INVALID_OPTION', 'options', options, ['bounds', 'periodic'], 'to pass it to record');
  return maxCount;
}

/** @param bytesOf the size of each target that this kind of recording fills */
export function checkRecording(
  { limits }: GPUDevice,
  maxCount: number,
  options: RecordOptions,
  bytesOf: (count: number) => Partial<Record<Target, number>>,
): Recording {
  const given = options?.count;
  const counter =
    typeof given === 'object' && given !== null ? new ColumnChecker(limits, 1).words('count', given) : undefined;
  const count = counter ? maxCount : checkWhole('INVALID_ITEMS', 'count', given, 0);
  if (count > maxCount) throw expected('LIMIT_EXCEEDED', 'count', `at most the prepared maxCount (${maxCount})`, count);
  if ((options.positions === undefined) === (options.keys === undefined)) {
    throw new CurvecutError(
      'INVALID_ITEMS',
      'a recording must have either positions (with dimensions) or keys, not both',
    );
  }
  refuseBalancerOptions(options);
  const checker = new ColumnChecker(limits, count);
  const items = checker.items(options);
  const owners = checker.words('owners', options.owners);
  const copies = Object.entries(bytesOf(count)).flatMap(([name, bytes]) => {
    const target = checkTarget(name, options[name as Target], bytes);
    const source = name === 'order' ? 'listItems' : (name as BufferName);
    return target ? [{ source, target, bytes }] : [];
  });
  return { items, owners, counter, copies };
}
