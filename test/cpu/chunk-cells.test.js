// A fresh balance quantises each chunk on a grid of its own first. That must give the keys of the frame itself.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { createCpuBackend } from '../../src/cpu/backend.ts';
import { Workspace } from '../../src/cpu/workspace.ts';
import { frameAround } from '../../src/space/frame.ts';
import { runs, seededRandom } from '../support/arbitraries.js';

const CHUNK = 4096;

/** Each chunk is a cloud of its own size around its own place. */
const scenes = fc.record({
  dimensions: fc.constantFrom(2, 3),
  Type: fc.constantFrom(Float32Array, Float64Array),
  unit: fc.constantFrom(1, 1, 1e-30, 1e-310, 3e5, 1e9),
  clouds: fc.array(
    fc.record({
      centre: fc.constantFrom(0, 0, 1, -1, 0.3, -7.7, 1e4),
      size: fc.constantFrom(1, 1, 2, 0.4, 1e-3, 1e-7, 1e-13, 1e-25, 0),
    }),
    { minLength: 1, maxLength: 4 },
  ),
  lastLength: fc.constantFrom(1, 2, 77, CHUNK),
  finerBy: fc.constantFrom(0, 0, 0, 1, -1, -30),
  seed: fc.nat(),
});

test('the keys are the same whether the points are read once or twice', () => {
  const share = vi.spyOn(Workspace.prototype, 'share');
  let [all, readOnce] = [0, 0];
  const property = fc.property(scenes, ({ dimensions, Type, unit, clouds, lastLength, finerBy, seed }) => {
    const [random, count] = [seededRandom(seed), (clouds.length - 1) * CHUNK + lastLength];
    const positions = new Type(count * dimensions).map((_, at) => {
      const { centre, size } = clouds[Math.floor(at / dimensions / CHUNK)];
      // Some lie on the faces of a cloud, where rounding would show.
      return unit * (centre + size * (random() < 0.01 ? Math.round(random()) - 0.5 : random() - 0.5));
    });
    const keysWith = (hints) => {
      const loaded = createCpuBackend().load(checkItems({ positions, dimensions }), hints);
      const frame = frameAround(loaded.survey.extent, dimensions);
      const view = loaded.arrange({ ...frame, exponent: Math.max(-1074, frame.exponent - finerBy) }, null);
      const [{ keys }, order] = [view.listItems([0, count]), view.order()];
      loaded.release();
      return `${keys} ${order}`;
    };
    share.mockClear();
    expect(keysWith({ curveFrame: 'fresh' }) === keysWith({})).toBe(true);
    all++;
    readOnce += share.mock.calls.some(([name]) => name === 'arrangeCells');
  });
  fc.assert(property, runs(400));
  expect(readOnce / all).toBeGreaterThan(0.25);
  expect(readOnce / all).toBeLessThan(0.9);
});
