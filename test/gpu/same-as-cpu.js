import { expect } from 'vitest';
import { checkSame } from '../../bench/support/timing.ts';
import { balance, createBalancer } from '../../src/entries/index.ts';

export async function expectSameAsCpu(on, items, options) {
  const balancer = await createBalancer({ backend: 'gpu', device: on });
  const { owners, order = [], backendReason: _, ...rest } = await balancer.balance(items, options);
  balancer.destroy();
  const { owners: wantedOwners, order: wantedOrder = [], ...wanted } = balance(items, options);
  checkSame('owners', owners, wantedOwners);
  checkSame('order', order, wantedOrder);
  expect(rest).toEqual({ ...wanted, backend: 'gpu' });
}
