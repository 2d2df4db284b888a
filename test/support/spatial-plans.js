// Sound plans of both kinds over a small grid of blocks, so that a test can look at every block.
import fc from 'fast-check';
import { seededRandom } from './arbitraries.js';
import { AXIS_BITS } from './oracle.js';

/** Blocks a side. The frame is the cube from 0 to BLOCKS, and no block has two owners. */
export const BLOCKS = 8;
const BLOCK_BITS = 3;

function randomRanges(dimensions, partCount, below) {
  const blockKeys = BigInt(dimensions * (AXIS_BITS[dimensions] - BLOCK_BITS));
  const starts = new Set([0, ...Array.from({ length: below(3 * partCount) }, () => below(BLOCKS ** dimensions))]);
  return [...starts]
    .sort((a, b) => a - b)
    .map((start) => ({ key: String(BigInt(start) << blockKeys), ordinal: 0, owner: below(partCount) }));
}

function randomTree(dimensions, first, count, below) {
  if (count === 1) return [{ owner: first }];
  const [axis, lower] = [below(dimensions), 1 + below(count - 1)];
  const cell = new Array(dimensions).fill(0).with(axis, below(BLOCKS) * 2 ** (AXIS_BITS[dimensions] - BLOCK_BITS));
  return [
    { axis, cell, ordinal: 0 },
    ...randomTree(dimensions, first, lower, below),
    ...randomTree(dimensions, first + lower, count - lower, below),
  ];
}

/** Curve plans are fragmented, and some parts own nothing. A periodic box is a whole number of blocks from 0. */
export const blockPlans = fc
  .record({
    dimensions: fc.constantFrom(2, 3),
    isTree: fc.boolean(),
    partCount: fc.integer({ min: 1, max: 12 }),
    periods: fc.array(fc.constantFrom(0, 0, 3, 7, BLOCKS), { minLength: 3, maxLength: 3 }),
    seed: fc.nat(),
  })
  .map(({ dimensions, isTree, partCount, periods, seed }) => {
    const random = seededRandom(seed);
    const below = (limit) => Math.floor(random() * limit);
    const periodic = periods.slice(0, dimensions).map((max) => (max > 0 ? { min: 0, max } : null));
    return {
      version: 2,
      frame: { dimensions, exponent: BLOCK_BITS - AXIS_BITS[dimensions], min: periodic.map(() => 0), periodic },
      parts: Array.from({ length: partCount }, (_, id) => ({ id: `p${id}`, share: 1 })),
      ranges: isTree ? [] : randomRanges(dimensions, partCount, below),
      ...(isTree && { tree: randomTree(dimensions, 0, partCount, below) }),
    };
  });

/** Every way to take one value from each list. */
export const combinations = (lists) =>
  lists.reduce((heads, list) => heads.flatMap((head) => list.map((value) => [...head, value])), [[]]);
