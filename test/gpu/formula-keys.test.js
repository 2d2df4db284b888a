import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { cellOf } from '../../src/space/frame.ts';
import { describeGpu, device } from '../support/gpu.js';
import { expectLookUps } from '../support/look-ups.js';
import { oracleFrame } from '../support/oracle.js';
import { oracleView } from '../support/oracle-backend.js';
import { LOAD_SHAPES, POSITION_SHAPES, randomKeys } from './inputs.js';

const COUNT = 600;

async function expectSameItems(view, oracle) {
  const all = Float64Array.from({ length: COUNT }, (_, curveIndex) => curveIndex);
  const request = { loads: [], curveIndices: [0, COUNT] };
  expect(view.lastLoad).toBe(oracle.lastLoad);
  expect(await view.keysAt(all)).toEqual(oracle.keysAt(all));
  await expectLookUps(view, oracle.prefixes, request);
  expect(await view.order()).toEqual(oracle.order());
}

describeGpu('keys from formulas', () => {
  test.each([
    ['outside their bounds', 3, 7],
    ['f64 slab', 2, 7],
    ['zeros of both signs', 2, 0],
  ])('%s in %iD, buckets of %i', async (shape, dimensions, bucketSize) => {
    const items = { ...POSITION_SHAPES[shape](COUNT, dimensions), loads: LOAD_SHAPES['u32 with zeros'](COUNT) };
    const frame = oracleFrame(items);
    const keyOf = (item, [base, ...strides]) =>
      frame.min.reduce(
        (key, _, axis) => key + strides[axis] * BigInt(cellOf(frame, axis, items.positions[item * dimensions + axis])),
        base,
      );
    const oracleBy = (formulaOf) =>
      oracleView({
        keys: new BigUint64Array(COUNT).map((_, item) => keyOf(item, formulaOf(item))),
        loads: items.loads,
      });
    const backend = new GpuBackend(device, () => bucketSize);
    const loaded = await backend.load(checkItems(items));
    let view = await loaded.arrange(frame, null, randomKeys(4));
    let oracle = oracleBy(() => randomKeys(4));
    await expectSameItems(view, oracle);

    for (const starts of [
      Float64Array.of(0, 0, 17, 300, 300, 599, COUNT),
      Float64Array.of(0),
      Float64Array.of(0, 250),
    ]) {
      const formulas = randomKeys(4 * starts.length);
      const rangeOf = oracle.assign(starts, new Int32Array(starts.keys()));
      oracle = oracleBy((item) => formulas.subarray(4 * rangeOf[item]));
      view = await view.rekey(starts, formulas);
      if (starts.length > 1) await expectSameItems(view, oracle);
    }
    backend.destroy();
  });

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
