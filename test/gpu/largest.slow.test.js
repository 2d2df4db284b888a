// Sizes at which one dispatch no longer has a thread for each item.
import { afterAll, expect, test } from 'vitest';
import { balance } from '../../src/entries/index.ts';
import { MAX_GROUPS, THREADS, TILE } from '../../src/gpu/layouts.ts';
import { describeGpu, hasGpu, newDevice } from '../support/gpu.js';
import { LOAD_SHAPES, randomKeys } from './inputs.js';
import { balanceRecorded, checkRecorded } from './recording.js';
import { expectSameAsCpu } from './same-as-cpu.js';

const plainDevice = hasGpu ? await newDevice() : undefined;
afterAll(() => plainDevice?.destroy());

/** Keys of two digits, across the two words, so that a software adapter sorts millions in good time. */
function shortKeys(count) {
  const keys = randomKeys(count);
  const words = new Uint32Array(keys.buffer);
  for (let at = 0; at < words.length; at++) words[at] &= at % 2 ? 0xff : 0xff000000;
  return keys;
}

describeGpu('the largest inputs', () => {
  test('a full sort and scan of a tile of tiles and one, so that each workgroup takes several', async () => {
    const many = TILE * TILE + 1;
    expect(many).toBeGreaterThan(MAX_GROUPS * TILE);
    const items = { keys: shortKeys(many), loads: LOAD_SHAPES['u32 with zeros'](many) };
    const options = { parts: 5000, strategy: 'shamrock', order: true };
    checkRecorded(balance(items, options), await balanceRecorded(plainDevice, items, options));
  });

  test('more items than 65,535 workgroups have threads, within the default limits', () =>
    expectSameAsCpu(plainDevice, { keys: shortKeys(65_535 * THREADS + 1) }, { parts: 64 }));
});
