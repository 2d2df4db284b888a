// The two sorts on their own. A call reaches the radix sort only with more items than a software adapter has time for.
import { afterAll, test } from 'vitest';
import { BAND, MERGE_RUN, TILE } from '../../src/gpu/layouts.ts';
import { LONGEST_MERGED } from '../../src/gpu/stages.ts';
import { describeGpu, device, hasGpu, newDevice } from '../support/gpu.js';
import { KEY_SHAPES, randomKeys } from './inputs.js';
import { checkSort } from './sort.js';

const plainDevice = hasGpu ? await newDevice() : undefined;
afterAll(() => plainDevice?.destroy());

describeGpu('the merge sort', () => {
  test.each(Object.keys(KEY_SHAPES))('keys: %s', (shape) => checkSort(device, KEY_SHAPES[shape](5000), 5000));

  test.each([0, 1, 2, MERGE_RUN - 1, ...[1, 8, 27].flatMap((runs) => [runs * MERGE_RUN, runs * MERGE_RUN + 1])])(
    '%i keys',
    (length) => checkSort(device, randomKeys(length), length),
  );

  test('the greatest key, which also pads the last run', () =>
    checkSort(device, new BigUint64Array(MERGE_RUN + 9).fill(2n ** 64n - 1n), MERGE_RUN + 9));

  test('a list far longer than was likely', () => checkSort(device, randomKeys(20 * MERGE_RUN + 3), 1));
});

describeGpu.each([
  ['every useful feature', device],
  ['no features', plainDevice],
])('the radix sort, with %s', (_, device) => {
  const long = LONGEST_MERGED + 1;

  test.each(Object.keys(KEY_SHAPES))('keys: %s', (shape) => checkSort(device, KEY_SHAPES[shape](2500), long));

  test.each([0, 1, TILE - 1, TILE, BAND * TILE + 1])('%i keys', (length) =>
    checkSort(device, randomKeys(length), long),
  );
});
