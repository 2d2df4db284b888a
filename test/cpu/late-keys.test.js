// Where few cuts are expected, an item gets its whole key only when its bucket is gathered.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { createCpuBackend } from '../../src/cpu/backend.ts';
import { frameAround } from '../../src/space/frame.ts';
import { runs, seededRandom } from '../support/arbitraries.js';

const scenes = fc.record({
  dimensions: fc.constantFrom(2, 3),
  count: fc.constantFrom(300, 2049, 4096, 9001, 20_000),
  // A higher power crowds the items, so that buckets are split and fewer levels can be skipped.
  power: fc.constantFrom(1, 1, 2, 3, 5, 9),
  bounds: fc.constantFrom(undefined, undefined, 1, 0.7, 4000),
  seed: fc.nat(),
});

test('the keys and the order are those of a pass that walks every level', () => {
  let [all, late] = [0, 0];
  const property = fc.property(scenes, ({ dimensions, count, power, bounds: side, seed }) => {
    const random = seededRandom(seed);
    const positions = new Float64Array(count * dimensions).map(() => random() ** power);
    const bounds = side && { min: Array(dimensions).fill(0), max: Array(dimensions).fill(side) };
    const answersWith = (hints) => {
      const loaded = createCpuBackend().load(checkItems({ positions, dimensions, bounds }), hints);
      const view = loaded.arrange(frameAround(bounds ?? loaded.survey.extent, dimensions), null);
      const { kernels, u64 } = view.workspace;
      const stored = u64[kernels.keysOfChunk(0) / 8];
      // In two rounds, so that some items have keys while others still have cells.
      const some = view.keysAt(Float64Array.of(0, count >> 2, count - 1)).keys;
      const answers = `${some} ${view.listItems([0, count]).keys} ${view.order()}`;
      loaded.release();
      return { stored, answers };
    };
    const [early, sparse] = [{}, { cutCount: 1 }].map((hints) => answersWith({ curveFrame: 'fresh', ...hints }));
    expect(sparse.answers === early.answers).toBe(true);
    all++;
    late += sparse.stored !== early.stored;
  });
  fc.assert(property, runs(60));
  expect(late / all).toBeGreaterThan(0.5);
});
