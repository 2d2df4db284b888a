import fc from 'fast-check';
import { expect, test } from 'vitest';
import { locateBox } from '../../src/entries/index.js';
import { runs } from '../support/arbitraries.js';
import { AXIS_BITS, oracleKey } from '../support/oracle.js';
import { ownerAt, plansOver, planV1 } from '../support/plans.js';

test.each([
  [[-7, 1], [-6, 2], [0]],
  [[-7, 9], [-6, 10], [1]],
  [
    [-7, 7],
    [-6, 8],
    [0, 1],
  ],
  [
    [0, 8],
    [0, 8],
    [1, 2],
  ],
  [[1, 9], [2, 10], [2]],
  [[100, 100], [200, 200], [2]],
  [
    [-1e308, -1e308],
    [1e308, 1e308],
    [0, 1, 2],
  ],
])('in the version 1 file, the box from %j to %j touches %j', (min, max, parts) => {
  expect(locateBox(planV1(), { min, max })).toEqual(parts);
});

test.each([2, 3])('in %iD it finds just the owners of the cells in the box, inside the frame or not', (dimensions) => {
  const side = 2 ** AXIS_BITS[dimensions];
  const axes = (value) => fc.array(value, { minLength: dimensions, maxLength: dimensions });
  const clamp = (cell) => Math.max(0, Math.min(cell, side - 1));
  const scenes = axes(fc.constantFrom(-3, 12345, side / 2 - 3, side - 3)).chain((corner) => {
    const cell = axes(fc.nat(5)).map((steps) => steps.map((step, axis) => corner[axis] + step));
    const key = cell.map((near) => oracleKey(near.map(clamp)));
    return fc.tuple(plansOver({ dimensions, exponent: 0, min: corner.map(() => 0) }, key), cell, cell);
  });
  const check = ([plan, a, b]) => {
    const [min, max] = [Math.min, Math.max].map((pick) => a.map((value, axis) => pick(value, b[axis])));
    const cells = min.reduce(
      (heads, low, axis) =>
        heads.flatMap((head) => Array.from({ length: max[axis] - low + 1 }, (_, step) => [...head, clamp(low + step)])),
      [[]],
    );
    const owners = cells.map(oracleKey).flatMap((key) => [0, 1, 2].map((ordinal) => ownerAt(plan, key, ordinal)));
    expect(locateBox(plan, { min, max })).toEqual([...new Set(owners)].sort((x, y) => x - y));
  };
  fc.assert(fc.property(scenes, check), runs(300));
});

test('a bad box, or a plan made from keys, is refused', () => {
  expect(() => locateBox(planV1(), { min: [0, 0, 0], max: [1, 1, 1] })).toThrow('box.min must be an array of 2');
  expect(() => locateBox(planV1(), { min: [0, 2], max: [1, 1] })).toThrow('box.max[1] must be at least');
  expect(() => locateBox({ ...planV1(), frame: null }, { min: [0, 0], max: [1, 1] })).toThrow('made from keys');
});
