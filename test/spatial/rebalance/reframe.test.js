import { expect, test } from 'vitest';
import { balance, locate, rebalance } from '../../../src/entries/index.js';
import { cloud } from '../../support/rebalance-scenes.js';

const shifted = (items, move) => ({ ...items, positions: items.positions.map(move) });
const items = cloud(40_000);
const previous = balance(items, { parts: 32 });

test.each([-1e7, 1e300])('one stray point at %d moves nothing else', (far) => {
  const { plan, moves, reframed, outside } = rebalance(
    shifted(items, (value, at) => (at === 31 ? far : value)),
    { previous },
  );
  expect([plan, reframed, outside]).toEqual([previous.plan, false, 1]);
  expect(moves.item.filter((item) => item !== 10)).toHaveLength(0);
});

test('even among a few items, one stray keeps the frame', () => {
  const few = cloud(8);
  const result = rebalance(
    shifted(few, (value, at) => (at ? value : -50)),
    { previous: balance(few, { parts: 2 }) },
  );
  expect([result.reframed, result.outside]).toEqual([false, 1]);
});

test('many items that are only just outside keep the frame', () => {
  const onWall = shifted(items, (value, at) => (at % 9 === 0 ? 0 : value));
  const before = balance(onWall, { parts: 32 });
  const beyond = (depth) =>
    rebalance(
      shifted(onWall, (value) => value || -depth),
      { previous: before },
    );
  expect(beyond(0.02)).toMatchObject({ reframed: false, outside: 13_334, plan: before.plan });
  expect(beyond(0.1).reframed).toBe(true);
});

test('the frame ends just where its cells do', () => {
  const bounds = { min: [0.5, 0.5], max: [2 ** 31 - 1, 2 ** 31 - 1] };
  const inside = { positions: [0, 0, 2 ** 31 - 0.5, 5], dimensions: 2 };
  const positions = [...inside.positions, -0.001, 0, 2 ** 31, 0, 0, -0.001, 0, 2 ** 31];
  const { plan } = balance({ ...inside, bounds }, { parts: 2 });
  expect(rebalance({ positions, dimensions: 2 }, { previous: { plan } }).outside).toBe(4);
});

test('a cloud that has moved away as a whole keeps nearly all its owners', () => {
  const moved = shifted(items, (value) => value + 10.3);
  const { moves, reframed, outside, plan, owners, limitedBy, metrics } = rebalance(moved, { previous });
  expect([reframed, outside, limitedBy, metrics.tied]).toEqual([true, 40_000, null, 0]);
  expect(moves.itemShare).toBeLessThan(0.01);
  expect(locate(plan, moved.positions).join()).toBe(owners.join());
});

test.each([
  [2, -2.5],
  [3, -2.5],
  [3, 7],
])('in %iD, when a tenth of the items arrive %d away, the rest keep their owners', (dimensions, away) => {
  const all = cloud(40_000, 3, dimensions);
  const before = balance(all, { parts: 32 });
  const grown = shifted(all, (value, at) => (at % (10 * dimensions) === 0 ? value + away : value));
  const owners = before.owners.map((owner, item) => (item % 10 ? owner : -1));
  const { moves, reframed, plan, limitedBy } = rebalance(grown, { previous: { plan: before.plan, owners } });
  expect([reframed, limitedBy]).toEqual([true, null]);
  expect(moves.itemShare).toBeLessThan(0.005);
  expect(rebalance(grown, { previous: { plan } }).outside).toBe(0);
});

test('a cloud that has swollen keeps most owners, in a few ranges a part', () => {
  const swollen = shifted(items, (value) => 3 * value - 1);
  const { moves, plan, reframed } = rebalance(swollen, { previous });
  expect(reframed).toBe(true);
  expect(moves.itemShare).toBeLessThan(0.45);
  expect(plan.ranges.length).toBeLessThan(4 * 32);
});

test('it keeps the frame if a new one would move more than maxMoved', () => {
  const swollen = shifted(items, (value) => 3 * value - 1);
  expect(rebalance(swollen, { previous, maxMoved: 0.1 })).toMatchObject({
    reframed: false,
    plan: { frame: previous.plan.frame },
  });
});

test.each(['optimal', 'boxes'])('under %s it blames the cap for that, even within the tolerance', (strategy) => {
  const swollen = shifted(cloud(2000), (value) => 3 * value - 1);
  const { plan } = balance(cloud(2000), { parts: 8, strategy });
  // Owners that are all over the place, so that any new frame moves most of them.
  const owners = Int32Array.from({ length: 2000 }, (_, item) => item % 8);
  const result = rebalance(swollen, { previous: { plan, owners }, tolerance: 8, maxMoved: 0.1 });
  expect(result).toMatchObject({ reframed: false, limitedBy: 'max-moved' });
});

test('given bounds choose the new frame, so the same bounds keep the old one', () => {
  const bounds = { min: [0, 0, 0], max: [0.4, 0.4, 0.4] };
  const clamped = balance({ ...items, bounds }, { parts: 8 });
  expect(rebalance({ ...items, bounds }, { previous: clamped }).reframed).toBe(false);
  const wider = { ...items, bounds: { min: [-1, -1, -1], max: [2, 2, 2] } };
  expect(rebalance(wider, { previous: clamped }).plan.frame).toEqual(balance(wider, { parts: 8 }).plan.frame);
});

test('a plan made from no items gets a frame when the first ones come', () => {
  const { plan } = balance({ positions: [], dimensions: 3 }, { parts: 32 });
  const result = rebalance(items, { previous: { plan, owners: new Int32Array(40_000).fill(-1) } });
  expect(result).toMatchObject({ reframed: true, limitedBy: null, plan: { frame: previous.plan.frame } });
  expect([result.moves.item.length, result.plan.ranges.length, result.metrics.min]).toEqual([0, 32, 1250]);
});
