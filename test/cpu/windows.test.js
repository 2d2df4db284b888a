import { expect, test, vi } from 'vitest';
import { mergeIntervals } from '../../src/core/intervals.ts';
import { CpuView } from '../../src/cpu/view.ts';
import { balance } from '../../src/entries/index.ts';
import { seededRandom } from '../support/arbitraries.js';
import { cloud } from '../support/rebalance-scenes.js';

const [COUNT, PARTS] = [1_000_000, 1024];
const points = cloud(COUNT);

/** For each fetch of the exact search, the share of the load that it asks for. */
function fetchedShares(loads) {
  const spy = vi.spyOn(CpuView.prototype, 'fetchPrefixes');
  balance({ ...points, loads }, { parts: PARTS });
  const shares = spy.mock.calls.map(([request], call) => {
    const asked = mergeIntervals(request.loads).reduce((sum, edge, at) => (at % 2 ? sum + edge : sum - edge), 0);
    return asked / Number(spy.mock.contexts[call].total);
  });
  spy.mockRestore();
  return shares;
}

test('where loads vary little, the exact search fetches once, and under 400 items a cut', () => {
  const random = seededRandom(1);
  const shares = fetchedShares(Float64Array.from({ length: COUNT }, () => 0.5 + random()));
  expect(shares).toHaveLength(1);
  expect((shares[0] * COUNT) / PARTS).toBeLessThan(400);
});

test('where they differ by place, so that the cuts drift, a second fetch is the last', () => {
  const fetches = [2, 3, 10].map((load) => {
    const loads = Float64Array.from({ length: COUNT }, (_, item) => (points.positions[3 * item] > 0.7 ? load : 1));
    return fetchedShares(loads).length;
  });
  expect(Math.max(...fetches)).toBe(2);
});
