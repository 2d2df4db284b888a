import { test } from 'vitest';
import { cities } from '../../bench/support/inputs.ts';
import { describeBackends } from '../support/backends.js';
import { expectBalanced } from './real-data.js';

describeBackends('real data', (balance) => {
  test('cities on 16 parts', () => expectBalanced(balance, cities(), 16, 1.005));
});
