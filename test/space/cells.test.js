import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellFinder } from '../../src/space/cells.js';
import { CurveCursor } from '../../src/space/cursor.js';
import { cellOf, frameAround } from '../../src/space/frame.js';
import { runs } from '../support/arbitraries.js';
import { AXIS_BITS, oracleKey } from '../support/oracle.js';

test('the quick cell of a coordinate is the exact one', () => {
  const any = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.integer().map((whole) => whole / 8),
  );
  const check = (a, b, elsewhere, fraction) => {
    const frame = frameAround({ min: [Math.min(a, b), 0], max: [Math.max(a, b), 0] }, 2);
    for (const coordinate of [a, b, elsewhere, a * fraction + b * (1 - fraction)].filter(Number.isFinite)) {
      expect(cellFinder(frame)(0, coordinate)).toBe(cellOf(frame, 0, coordinate));
    }
  };
  fc.assert(fc.property(any, any, any, fc.double({ min: 0, max: 1, noNaN: true }), check), runs(2000));
});

test.each([2, 3])("in %iD a cursor finds each cube's first key, wherever it stood before", (dimensions) => {
  const bits = AXIS_BITS[dimensions];
  const cursor = new CurveCursor(dimensions);
  const cells = fc.array(fc.nat(2 ** bits - 1), { minLength: dimensions, maxLength: dimensions });
  const check = (cell, levelsUp) => {
    const dropped = BigInt(dimensions * levelsUp);
    cursor.moveTo(
      cell.map((index) => index >> levelsUp),
      bits - levelsUp,
    );
    expect(cursor.firstKey).toBe((oracleKey(cell) >> dropped) << dropped);
  };
  fc.assert(fc.property(cells, fc.nat(bits), check), runs(500));
});
