import { expect } from 'vitest';
import { balance as balanceHere, evaluate } from '../../src/entries/index.ts';

/** `balance` reaches an imbalance of `most` with no empty part, and gives the owners of the plain call. */
export async function expectBalanced(balance, items, parts, most) {
  const { owners, metrics } = await balance(items, { parts });
  expect(metrics.imbalance).toBeLessThanOrEqual(most);
  expect(metrics.emptyParts).toBe(0);
  expect(evaluate(items, owners, parts)).toEqual(metrics);
  expect(owners.join()).toBe(balanceHere(items, { parts }).owners.join());
}
