import { test } from 'vitest';
import { MultiComparatorPolicy, parseNodes, partsFromNodes, rankNodes, sortNodes } from '../../src/entries/cluster.ts';
import { expectError } from './errors.js';

const nodes = [{ id: 'a', total: { memory: 4096, vcores: 4 } }];
const demand = { vcores: 1 };

test.each([
  ['maxNodes', () => rankNodes(nodes, { demand, maxNode: 1 })],
  ['demand.memory', () => partsFromNodes(nodes, { demand, memory: 2048 })],
  ['tolerate', () => parseNodes(nodes, { tolerates: ['spot'] })],
  ['preferRatio', () => new MultiComparatorPolicy({ preferredRatio: 0.5 })],
  ['direction', () => sortNodes(nodes, [{ key: 'NODE_ID', order: 'DESC' }])],
])('a slip for %s is refused', (meant, call) => {
  expectError(call, 'INVALID_OPTION', `did you mean ${meant}?`);
});
