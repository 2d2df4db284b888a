import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { rebalance } from '../../../src/entries/index.js';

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
