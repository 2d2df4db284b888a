import { expect, test } from 'vitest';
import { locate } from '../../src/entries/index.ts';
import { seededRandom } from '../support/arbitraries.js';
import { AXIS_BITS } from '../support/oracle.js';

test.each([2, 3])('in %dD a point finds its leaf, also in the very layer or cell of a plane', (dimensions) => {
  const random = seededRandom(dimensions);
  const below = (limit) => Math.floor(random() * limit);
  const last = 2 ** AXIS_BITS[dimensions] - 1;
  // So few indices make points and planes meet often.
  const someCell = () => Array.from({ length: dimensions }, () => [0, 1, 1000, last - 1, last][below(5)]);
  const grow = (first, count) => {
    if (count === 1) return { owner: first };
    const split = 1 + below(count - 1);
    const plane = { axis: below(dimensions), cell: someCell(), ordinal: below(2) };
    return { plane, lower: grow(first, split), upper: grow(first + split, count - split) };
  };
  const flatten = ({ plane, lower, upper, owner }) =>
    plane ? [plane, ...flatten(lower), ...flatten(upper)] : [{ owner }];
  const ownerIn = ({ plane, lower, upper, owner }, cell) => {
    if (!plane) return owner;
    const differences = [plane.axis, ...cell.keys()].map((axis) => cell[axis] - plane.cell[axis]);
    return ownerIn((differences.find(Boolean) ?? -plane.ordinal) >= 0 ? upper : lower, cell);
  };
  for (let partCount = 1; partCount < 40; partCount++) {
    const root = grow(0, partCount);
    const plan = {
      version: 2,
      frame: { dimensions, exponent: 0, min: Array(dimensions).fill(0) },
      parts: Array.from({ length: partCount }, (_, id) => ({ id: `${id}`, share: 1 })),
      ranges: [],
      tree: flatten(root),
    };
    const cells = Array.from({ length: 201 }, someCell);
    expect([...locate(plan, cells.flat())]).toEqual(cells.map((cell) => ownerIn(root, cell)));
  }
});
