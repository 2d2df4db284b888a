import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { rebalance } from '../../../src/entries/index.js';
import { buildScene, inRow } from '../../support/rebalance-scenes.js';

const read = (name) => JSON.parse(readFileSync(`test/fixtures/cases/${name}.json`, 'utf8'));

test('parts that join do not leave a new frame to the next call', () => {
  const { items, options, previous } = read('churn-reframe');
  const second = rebalance(items, { ...options, previous: rebalance(items, { ...options, previous }) });
  expect([second.reframed, second.moves.item.length]).toEqual([false, 0]);
});

test('a cap that led the search to a worse end is blamed, though some of it is left', () => {
  const { items, options, previous } = read('limited-by');
  const [capped, free] = [options.maxMoved, 1].map((maxMoved) => rebalance(items, { ...options, previous, maxMoved }));
  expect(free.metrics.imbalance).toBeLessThan(capped.metrics.imbalance);
  expect(capped.limitedBy).toBe('max-moved');
});

test('nothing moves at exactly the tolerance, whatever the shares', () => {
  const parts = [3, 11].map((share, id) => ({ id: String(id), share }));
  const ranges = [0, 63].map((key, owner) => ({ key: String(key), ordinal: 0, owner }));
  const { metrics, moves } = rebalance(inRow(280), { previous: { plan: { version: 1, frame: null, parts, ranges } } });
  expect([metrics.imbalance, moves.item.length]).toEqual([1.05, 0]);
});

test('a call ends although all but a speck of its cap is spent', () => {
  const scene = { seed: 2113442676, count: 3, partCount: 7, groupCount: 3, shape: 'plane', withOwners: true };
  const changes = { loadKinds: ['huge', 'sparse', 'ramp'], change: ['join', 'fringe'] };
  const { items, options } = buildScene({ ...scene, ...changes, tolerance: 1.01, target: 1.0025, maxMoved: 0.3 });
  expect(rebalance(items, options).owners).toHaveLength(3);
});
