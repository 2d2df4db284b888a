import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { describeGpu, device } from '../support/gpu.js';
import { expectLookUps } from '../support/look-ups.js';
import { oracleView } from '../support/oracle-backend.js';
import { randomKeys } from './inputs.js';

const COUNT = 600;

async function expectSameItems(view, oracle) {
  const all = Float64Array.from({ length: COUNT }, (_, curveIndex) => curveIndex);
  const request = { loads: [], curveIndices: [0, COUNT] };
  expect(view.lastLoad).toBe(oracle.lastLoad);
  expect(await view.keysAt(all)).toEqual(oracle.keysAt(all));
  await expectLookUps(view, oracle.prefixes, request);
  expect(await view.order()).toEqual(oracle.order());
}

describeGpu('loaded items', () => {
  test('two sets of items can be loaded at once', async () => {
    const backend = new GpuBackend(device, () => 7);
    const sets = [1, 2].map((seed) => ({
      keys: randomKeys(COUNT, seed),
      loads: randomKeys(COUNT, -seed).map((load) => load >> 20n),
    }));
    const views = [];
    for (const items of sets) views.push(await (await backend.load(checkItems(items))).arrange(null, null));
    for (const [index, view] of views.entries()) await expectSameItems(view, oracleView(sets[index]));
    backend.destroy();
  });
});
