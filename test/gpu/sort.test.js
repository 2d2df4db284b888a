// The two sorts on their own. A call reaches the radix sort only with more items than a software adapter has time for.
import { afterAll, test } from 'vitest';
import { checkSame } from '../../bench/support/timing.ts';
import { BAND, MERGE_RUN, SUMMARY, TILE } from '../../src/gpu/layouts.ts';
import { RoundTrips } from '../../src/gpu/round-trip.ts';
import { LONGEST_MERGED, recordSort, reserveFixed, reserveList } from '../../src/gpu/stages.ts';
import { describeGpu, device, hasGpu, newDevice } from '../support/gpu.js';
import { KEY_SHAPES, randomKeys } from './inputs.js';

const plainDevice = hasGpu ? await newDevice() : undefined;
afterAll(() => plainDevice?.destroy());

/** The items fall, so that a sort that settled ties by item would not pass for a stable one. */
async function expectSorted(device, keys, likelyLength) {
  const { length } = keys;
  const itemAt = (slot) => length - slot;
  const summary = new BigUint64Array(SUMMARY.bytes / 8);
  summary[SUMMARY.at.ones / 2] = keys.reduce((bits, key) => bits | key, 0n);
  summary[SUMMARY.at.zeros / 2] = keys.reduce((bits, key) => bits | ~key, 0n);
  const slots = Array.from(keys.keys());
  const trips = new RoundTrips(device);
  const sorted = await trips.run({}, (recorder) => {
    const { workspace } = recorder;
    reserveFixed(workspace);
    reserveList(workspace, length);
    const listItems = Uint32Array.from(slots, itemAt);
    workspace.uploadAll({ summary, listLength: Uint32Array.of(length), listKeys: keys, listItems });
    recordSort(recorder, likelyLength);
    return { listKeys: 8 * length, listItems: 4 * length };
  });
  trips.destroy();
  slots.sort((a, b) => Number(keys[a] - keys[b]));
  checkSame('keys', new BigUint64Array(sorted.listKeys), keys.slice().sort());
  checkSame('items', new Uint32Array(sorted.listItems), slots.map(itemAt));
}

describeGpu('the merge sort', () => {
  test.each(Object.keys(KEY_SHAPES))('keys: %s', (shape) => expectSorted(device, KEY_SHAPES[shape](5000), 5000));

  test.each([0, 1, 2, MERGE_RUN - 1, ...[1, 8, 27].flatMap((runs) => [runs * MERGE_RUN, runs * MERGE_RUN + 1])])(
    '%i keys',
    (length) => expectSorted(device, randomKeys(length), length),
  );

  test('the greatest key, which also pads the last run', () =>
    expectSorted(device, new BigUint64Array(MERGE_RUN + 9).fill(2n ** 64n - 1n), MERGE_RUN + 9));

  test('a list far longer than was likely', () => expectSorted(device, randomKeys(20 * MERGE_RUN + 3), 1));
});

describeGpu.each([
  ['every useful feature', device],
  ['no features', plainDevice],
])('the radix sort, with %s', (_, device) => {
  const long = LONGEST_MERGED + 1;

  test.each(Object.keys(KEY_SHAPES))('keys: %s', (shape) => expectSorted(device, KEY_SHAPES[shape](2500), long));

  test.each([0, 1, TILE - 1, TILE, BAND * TILE + 1])('%i keys', (length) =>
    expectSorted(device, randomKeys(length), long),
  );
});
