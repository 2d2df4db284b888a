import { expect, test } from 'vitest';
import { defaultCalculator, partsFromNodes } from '../../src/entries/cluster.js';
import { expectError } from './errors.js';

const NODES = [
  { id: 'a', total: { memory: 8192, vcores: 2, gpu: 4 } },
  { id: 'b', total: { memory: 8192, vcores: 8, gpu: 3 }, allocated: { memory: 0, vcores: 5, gpu: 1 } },
  { id: 'c', total: { memory: 8192, vcores: 1 } },
];

test.each([
  [{ partPer: 'gpu' }, 'a/0 a/1 a/2 a/3 b/0 b/1'],
  [{ partPer: 'gpu', demand: { gpu: 2 } }, 'a/0 a/1 b/0'],
  [{ partPer: 'gpu', demand: { vcores: 1 } }, 'a/0 a/1 b/0 b/1'],
  [{ partPer: 'gpu', maxNodes: 1 }, 'a/0 a/1 a/2 a/3'],
  [{ partPer: 'cpu' }, 'a/0 a/1 c/0 b/0 b/1 b/2'],
])('%j gives the parts %s, each in the group of its node', (options, ids) => {
  expect(partsFromNodes(NODES, options)).toEqual(ids.split(' ').map((id) => ({ id, share: 1, group: id[0] })));
});

test.each([
  [{ partPer: 'gpus' }, 'NO_NODE_FITS', 'no node lists "gpus"'],
  [{ partPer: 7 }, 'INVALID_OPTION', 'partPer must'],
  [{ partPer: 'gpu', demand: { memory: 1 }, calculator: defaultCalculator }, 'INVALID_OPTION', 'that counts it'],
])('%j is refused', (options, code, message) => expectError(() => partsFromNodes(NODES, options), code, message));

test('too many parts are refused before they are made', () => {
  const nodes = [{ id: 'a', total: { memory: 2 ** 30, vcores: 1 } }];
  expectError(() => partsFromNodes(nodes, { partPer: 'memory' }), 'LIMIT_EXCEEDED', 'parts');
});
