import { describe, expect, test } from 'vitest';
import { balance, locate, rebalance } from '../../src/entries/index.ts';
import { seededRandom } from '../support/arbitraries.js';

const partsWith = (...shares) => shares.map((share, index) => ({ id: `${index}`, share }));

describe.each([
  ['optimal', { min: [-3, 10], max: [62, 17] }],
  ['optimal', { min: [0, 0, 0], max: [65, 65, 9] }],
  ['boxes', { min: [-3, 10], max: [62, 17] }],
  ['boxes', { min: [0, 0, 0], max: [65, 65, 9] }],
])('under %s, with no items in %j', (strategy, bounds) => {
  const { min, max } = bounds;
  const dimensions = min.length;
  const empty = { positions: [], dimensions, bounds };
  const random = seededRandom(3);
  const coordinate = (_, at) => min[at % dimensions] + random() * (max[at % dimensions] - min[at % dimensions]);
  const places = Float64Array.from({ length: 20_000 * dimensions }, coordinate);

  function expectSharesOfSpace({ plan }) {
    const owners = locate(plan, places);
    const sum = plan.parts.reduce((all, { share }) => all + share, 0);
    plan.parts.forEach(({ share }, part) => {
      expect(Math.abs(owners.filter((owner) => owner === part).length / owners.length - share / sum)).toBeLessThan(
        0.01,
      );
    });
  }

  const first = balance(empty, { parts: partsWith(1, 4, 2, 1, 2), strategy });

  test('each part has its share of the box', () => expectSharesOfSpace(first));

  test('and so it has after parts join or change share', () => {
    expectSharesOfSpace(rebalance(empty, { previous: first, parts: partsWith(1, 4, 2, 1, 2, 5) }));
    expectSharesOfSpace(rebalance(empty, { previous: first, parts: partsWith(7, 4, 2, 1, 2) }));
    expect(rebalance(empty, { previous: first }).plan).toEqual(first.plan);
  });

  test('items that then spread evenly are in balance as they come', () => {
    const { plan, moves } = rebalance(
      { ...empty, positions: places },
      { previous: { plan: first.plan }, tolerance: 1.1 },
    );
    expect([plan, moves.share]).toEqual([first.plan, 0]);
  });
});

test.each(['optimal', 'boxes'])('under %s, bounds of one point still give a sound plan', (strategy) => {
  const { plan } = balance(
    { positions: [], dimensions: 2, bounds: { min: [1, 1], max: [1, 1] } },
    { parts: 5, strategy },
  );
  expect(locate(plan, [1, 1])[0]).toBeLessThan(5);
});
