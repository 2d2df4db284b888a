import fc from 'fast-check';
import { expect, test } from 'vitest';
import { frameAround } from '../../src/space/frame.js';
import { oracleFrame, oracleKey } from '../support/oracle.js';
import hilbert from '../vectors/shamrock-hilbert.json';

test("the oracle gives Shamrock's keys", () => {
  for (const { x, y, z, key } of hilbert.u64) expect(oracleKey([x, y, z])).toBe(BigInt(key));
});

test('the frame is the finest that holds the box', () => {
  const edge = fc.constantFrom(0, -0.5, 0.5, 2 ** 21, 2 ** 21 - 1, 2 ** 21 - 0.25, 2 ** 31, 2 ** 31 - 0.25);
  const coordinate = fc.oneof(edge, fc.double({ noNaN: true, noDefaultInfinity: true }));
  const corners = fc.array(fc.tuple(coordinate, coordinate), { minLength: 2, maxLength: 3 });
  fc.assert(
    fc.property(corners, (pairs) => {
      const bounds = { min: pairs.map((pair) => Math.min(...pair)), max: pairs.map((pair) => Math.max(...pair)) };
      expect(frameAround(bounds, pairs.length)).toEqual(oracleFrame({ bounds, dimensions: pairs.length }));
    }),
    { seed: 1, numRuns: 500 },
  );
});
