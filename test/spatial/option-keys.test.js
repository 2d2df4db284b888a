import { expect, test } from 'vitest';
import { balance, createBalancer, rebalance } from '../../src/entries/index.js';
import { cloud } from '../support/rebalance-scenes.js';

const items = cloud(100);
const previous = balance(items, { parts: 4 });
const { signal } = new AbortController();

test.each([
  [{ stratgy: 'boxes' }, 'options.stratgy is not an option; did you mean strategy?'],
  [{ weights: [] }, 'did you mean items.loads?'],
  [{ strategy: 'boxs' }, /strategy.*one of optimal/],
  [{ signal }, 'did you mean to call a balancer'],
])('balance and rebalance refuse %o', (extra, message) => {
  expect(() => balance(items, { parts: 4, ...extra })).toThrow(message);
  expect(() => rebalance(items, { previous, ...extra })).toThrow(message);
});

test('rebalance takes the options of balance, but not the reverse', () => {
  const options = { parts: 4, strategy: 'optimal', ties: 'split', order: true };
  expect(rebalance(items, { ...options, previous }).order).toEqual(balance(items, options).order);
  expect(() => balance(items, { ...options, previous })).toThrow('did you mean to call rebalance?');
});

test('a balancer also takes a signal, and nothing else', async () => {
  const balancer = await createBalancer({ backend: 'cpu', threads: 1 });
  expect((await balancer.rebalance(items, { previous, signal })).owners).toEqual(previous.owners);
  await expect(balancer.rebalance(items, { previous, maxMove: 0.01 })).rejects.toThrow('did you mean maxMoved?');
  await expect(balancer.rebalance(items, { previous, moves: {} })).rejects.toThrow('options.moves is not an option');
  balancer.destroy();
});

test('previous.owner is not passed over, which would count the moves against the plan', () => {
  const { plan, owners } = balance(items, { parts: 2 });
  expect(() => rebalance(items, { previous: { plan, owner: owners } })).toThrow('did you mean previous.owners?');
});
