// Rebalancing from owners with no plan, or to another strategy.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runSync } from '../../../src/core/task.ts';
import { balance, locate, rebalance } from '../../../src/entries/index.node.ts';
import { assignSlots } from '../../../src/partition/assignment.ts';
import { runs } from '../../support/arbitraries.js';
import { cloud } from '../../support/rebalance-scenes.js';
import { expectRealFigures, expectSetsAndPinsKept, recipes, sceneOf } from './scenes.js';

/** The most that any assignment of rows to columns sums to. */
const bestSum = ([row, ...rest], free = [...row.keys()]) =>
  Math.max(...free.map((column, at) => row[column] + (rest.length > 0 ? bestSum(rest, free.toSpliced(at, 1)) : 0)));

test('the assignment keeps as much as the best of all permutations', () => {
  const square = (size) => {
    const lengths = { minLength: size, maxLength: size };
    return fc.array(fc.array(fc.oneof(fc.constant(0), fc.nat(20)), lengths), lengths);
  };
  const check = (table) => {
    const overlaps = table.flatMap((row, slot) => row.flatMap((load, part) => (load ? { slot, part, load } : [])));
    const { partIn, keptLoad } = runSync(assignSlots(overlaps, new Array(table.length).fill('')));
    expect([...partIn.toSorted()]).toEqual([...table.keys()]);
    expect([keptLoad, table.reduce((sum, row, slot) => sum + row[partIn[slot]], 0)]).toEqual(
      [1, 1].fill(bestSum(table)),
    );
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 6 }).chain(square), check), runs(300));
});

test.each([
  ['optimal', 'boxes'],
  ['boxes', 'optimal'],
  ['optimal', 'round-robin'],
  ['boxes', 'sweep'],
])('from %s to %s, the cut is a fresh one, and no naming of its parts moves less', (from, strategy) => {
  for (let seed = 1; seed <= 5; seed++) {
    const items = cloud(3000, seed);
    const previous = balance(items, { parts: 6, strategy: from });
    const fresh = balance(items, { parts: 6, strategy });
    const table = Array.from({ length: 6 }, () => new Array(6).fill(0));
    for (const [item, slot] of fresh.owners.entries()) table[slot][previous.owners[item]]++;
    const result = rebalance(items, { previous, strategy });
    expect(new Set(result.owners.map((owner, item) => 6 * owner + fresh.owners[item])).size).toBe(6);
    expect(result.moves.item.length).toBe(3000 - bestSum(table));
    expect(locate(result.plan, items.positions)).toEqual(result.owners);
    for (const other of [{ plan: previous.plan }, { owners: previous.owners, parts: 6 }]) {
      expect(rebalance(items, { previous: other, strategy }).moves).toEqual(result.moves);
    }
  }
});

test('the parts are named by all of many items, where the first, and the last, would name them otherwise', () => {
  const items = cloud(300_000);
  const fresh = balance(items, { parts: 4 }).owners;
  const renamed = fresh.map((slot) => (slot + 1) % 4);
  const owners = renamed.map((owner, item) => (item < 70_000 || item >= 230_000 ? fresh[item] : owner));
  const result = rebalance(items, { previous: { owners, parts: 4 } });
  expect(result.owners.findIndex((owner, item) => owner !== renamed[item])).toBe(-1);
});

test('owners that are a fresh cut under other names stay, with unequal shares and groups too', () => {
  const items = cloud(3000);
  const parts = [1, 3, 2, 1, 2, 1].map((share, at) => ({ id: `p${at}`, share, group: `node ${at >> 1}` }));
  const owners = balance(items, { parts: parts.toReversed() }).owners.map((owner) => 5 - owner);
  expect(rebalance(items, { previous: { owners, parts } }).moves.share).toBeLessThan(0.02);
});

test('a fresh cut goes with every other feature, and leaves a plan to go on from', () => {
  const check = (recipe, hasPlan, hasMargin) => {
    const { items, options, later, laterOptions, margin } = sceneOf(recipe);
    const first = balance(items, options);
    const other = options.strategy === 'boxes' || items.keys || items.secondLoads ? 'optimal' : 'boxes';
    const previous = hasPlan
      ? first
      : { owners: first.owners.map((was, at) => (at % 9 ? was : -1)), parts: first.parts };
    const more = { margin: hasMargin ? margin : 0 };
    const result = rebalance(later, { ...laterOptions, ...more, previous, strategy: other });
    expectSetsAndPinsKept(later, result);
    expectRealFigures(later, result, previous);
    expect(Boolean(result.plan.tree)).toBe(other === 'boxes');
    expect([result.plan.sphere, result.plan.frame?.periodic]).toEqual([first.plan.sphere, first.plan.frame?.periodic]);
    expect(result.plan.ties).toBe(hasPlan ? first.plan.ties : undefined);
    if (!hasMargin) expect(rebalance(later, { previous: result, strategy: other }).moves.item).toHaveLength(0);
  };
  fc.assert(fc.property(recipes(), fc.boolean(), fc.boolean(), check), runs(80));
});

test("a change of strategy keeps the plan's periodic box, and takes planes", () => {
  const items = cloud(500);
  const box = { periodic: true, bounds: { min: [0, 0, 0], max: [1, 1, 1] } };
  const previous = balance({ ...items, ...box }, { parts: 4 });
  const { plan } = rebalance(items, { previous, strategy: 'boxes', planes: { axes: [false, true, false] } });
  expect(plan.frame).toEqual(previous.plan.frame);
  expect(plan.tree.flatMap(({ axis }) => axis ?? [])).toEqual([1, 1, 1]);
  expect(plan.planes.axes).toEqual([false, true, false]);
});

test('a fresh cut that cannot work is refused by name', () => {
  const items = { positions: [0, 0, 1, 1], dimensions: 2 };
  const previous = { owners: [0, 1], parts: 2 };
  expect(() => rebalance(items, { previous: { owners: [0, 1] } })).toThrow(/\{ owners, parts \}/);
  expect(() => rebalance(items, { previous: { parts: 2 } })).toThrow(/\{ owners, parts \}/);
  expect(() => rebalance(items, { previous: { owners: [0, 2], parts: 2 } })).toThrow(/previous.owners\[1\]/);
  expect(() => rebalance(items, { previous, maxMoved: 0.5 })).toThrow(/maxMoved/);
  expect(() => rebalance(items, { previous, strategy: 'sweep', target: 1 })).toThrow(/sweep takes no target/);
  expect(() => rebalance({ ...items, secondLoads: 'count' }, { previous, strategy: 'boxes' })).toThrow(/secondLoads/);
});
