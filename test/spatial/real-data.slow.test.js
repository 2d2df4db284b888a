import { expect, test } from 'vitest';
import { cities, zipcodes } from '../../bench/support/inputs.ts';
import { describeBackends } from '../support/backends.js';
import { expectBalanced } from './real-data.js';

const worldCities = cities();
const uneven = Array.from({ length: 256 }, (_, part) => ({ id: `${part}`, share: 1 + (part % 4) }));

describeBackends('real data on many parts', (balance) => {
  test.each([
    ['cities on 256 parts', worldCities, 256, 1.8234],
    ['cities on 256 uneven parts', worldCities, uneven, 1.14],
    ['postcodes on 1,024 parts', zipcodes(), 1024, 1.03],
  ])('%s', (_, items, parts, most) => expectBalanced(balance, items, parts, most));

  test('the largest city is all that holds 256 parts back', async () => {
    const { metrics } = await balance(worldCities, { parts: 256 });
    expect(worldCities.loads).toHaveLength(135_233);
    expect(metrics.imbalance).toBe(metrics.lowerBound);
    expect(metrics.lowerBound).toBeCloseTo(1.823, 3);
  });
});
