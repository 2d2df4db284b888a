import { expect, test } from 'vitest';
import { changeParts, PART_CHANGES } from '../../../bench/rebalance/long-runs.ts';
import { lattice } from '../../../bench/support/lattice.ts';

test.each([
  ['join and leave in turn', 32, 128, 2],
  ['join and leave in turn', 256, 32, 3],
  ['join or leave at random', 32, 32, 3],
  ['join or leave at random', 256, 128, 2],
  ['one share changes', 256, 32, 3],
])('1,000 steps in which %s keep %i parts of a lattice of side %i in %iD whole', (change, parts, side, dimensions) => {
  const seen = changeParts('optimal', lattice(Array(dimensions).fill(side)), parts, PART_CHANGES[change], 1000);
  expect(seen.imbalance).toBeLessThanOrEqual(1.05);
  expect(seen.pieces).toBeLessThanOrEqual(3);
  expect(seen.cutRatio).toBeLessThanOrEqual(1.5);
  expect(seen.movedRatio).toBeLessThanOrEqual(3);
});
