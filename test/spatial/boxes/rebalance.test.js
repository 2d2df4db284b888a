// The guarantees that both kinds of plan share are in rebalance/properties.test.js.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { lattice } from '../../../bench/support/lattice.ts';
import { balance, locate, rebalance } from '../../../src/entries/index.ts';
import { makeItems, runs, seededRandom } from '../../support/arbitraries.js';
import {
  boxParts,
  brokenGroups,
  nestTree,
  orderByTree,
  ownersByTree,
  positionRecipes,
  subtreesOf,
} from '../../support/boxes.js';
import { cloud, weighedBy } from '../../support/rebalance-scenes.js';

const boxes = (items, parts, more) => balance(items, { parts, strategy: 'boxes', ...more });
const shapeOf = ({ tree }) => tree.map(({ axis, owner }) => `${axis} ${owner}`);
const depthOf = (node) => (node.lower ? 1 + Math.max(depthOf(node.lower), depthOf(node.upper)) : 0);
const points = cloud(20_000);

test('a plane moves only as far as it must', () => {
  const { items } = lattice([100, 1]);
  const previous = boxes(items, 2);
  const loads = Array.from({ length: 100 }, (_, item) => (item < 20 ? 2 : 1));
  const { partLoads, moves } = rebalance({ ...items, loads }, { previous, tolerance: 1.1 });
  expect([[...partLoads], [...moves.item]]).toEqual([
    [66, 54],
    [46, 47, 48, 49],
  ]);
});

test('a hot spot keeps the tree, and moves a fraction of what a fresh cut does', () => {
  const previous = boxes(points, 32);
  const items = weighedBy(points, (x, y) => (x < 0.3 && y < 0.3 ? 1.3 : 1));
  const { plan, moves, metrics } = rebalance(items, { previous });
  expect(shapeOf(plan)).toEqual(shapeOf(previous.plan));
  expect(metrics.imbalance).toBeLessThanOrEqual(1.05);
  const fresh = boxes(items, 32).owners.filter((owner, item) => owner !== previous.owners[item]).length;
  expect(moves.item.length).toBeLessThan(fresh / 2);
});

test('with a target, nothing moves within the tolerance, and past it the target is restored', () => {
  const previous = boxes(points, 16);
  const after = (load) =>
    rebalance(
      weighedBy(points, (x) => (x < 0.2 ? load : 1)),
      { previous, tolerance: 1.1, target: 1.01 },
    );
  expect([after(1.1).moves.share, after(1.1).metrics.imbalance > 1.01]).toEqual([0, true]);
  expect(after(1.6).metrics.imbalance).toBeLessThanOrEqual(1.01);
});

test('a cap on moves is mostly used, and says that it held the balance back', () => {
  const previous = boxes(points, 16);
  const items = weighedBy(points, (x) => (x < 0.3 ? 3 : 1));
  const [capped, still] = [0.05, 0].map((maxMoved) => rebalance(items, { previous, maxMoved }));
  expect([capped.limitedBy, capped.moves.share <= 0.05, capped.moves.share > 0.04]).toEqual(['max-moved', true, true]);
  expect(capped.metrics.imbalance).toBeLessThan(still.metrics.imbalance);
});

test('a newcomer takes the box of a part that leaves, and nothing else moves', () => {
  const previous = boxes(points, 10);
  const { moves } = rebalance(points, { previous, parts: previous.plan.parts.with(4, { id: 'new' }) });
  expect([new Set(moves.from), new Set(moves.to), moves.item.length]).toEqual([new Set([4]), new Set([4]), 2000]);
});

test('through many joins and leaves the boxes stay compact and the tree low', () => {
  const { items, countCut } = lattice([64, 64]);
  const random = seededRandom(5);
  let previous = boxes(items, 24);
  const fresh = countCut(previous.owners);
  for (let step = 1; step <= 160; step++) {
    const { parts } = previous.plan;
    const changed =
      step % 2 ? [...parts, { id: `new ${step}` }] : parts.toSpliced(Math.floor(random() * parts.length), 1);
    previous = rebalance(items, { previous, parts: changed });
    expect(previous.metrics.imbalance).toBeLessThanOrEqual(1.05);
    if (step % 20 === 0) expect(countCut(previous.owners)).toBeLessThanOrEqual(1.25 * fresh);
  }
  const few = rebalance(items, { previous, parts: previous.plan.parts.slice(0, 4) });
  expect(depthOf(nestTree(few.plan))).toBeLessThanOrEqual(3);
});

test('a tree that has grown deep is rebuilt once load has to move', () => {
  const { items } = lattice([400, 2]);
  const { plan } = boxes(items, 20);
  const planes = subtreesOf(nestTree(plan))
    .filter(({ lower }) => lower)
    .sort((a, b) => a.cell[0] - b.cell[0]);
  const chain = planes.flatMap(({ axis, cell, ordinal }, owner) => [{ axis, cell, ordinal }, { owner }]);
  const previous = { plan: { ...plan, tree: [...chain, { owner: 19 }] } };
  expect(depthOf(nestTree(rebalance(items, { previous }).plan))).toBe(19);
  expect(
    depthOf(
      nestTree(
        rebalance(
          weighedBy(items, (x) => 1 + x / 999),
          { previous },
        ).plan,
      ),
    ),
  ).toBeLessThanOrEqual(8);
});

test('a tree as deep as a plan allows stays so, whatever joins it and however little may move', () => {
  const { items } = lattice([520, 1]);
  const { plan } = boxes(items, 129);
  const planes = subtreesOf(nestTree(plan))
    .filter(({ lower }) => lower)
    .sort((a, b) => a.cell[0] - b.cell[0]);
  const chain = planes.flatMap(({ axis, cell, ordinal }, owner) => [{ axis, cell, ordinal }, { owner }]);
  const check = (groupedFrom, joining, group, maxMoved, heavyItems) => {
    const old = plan.parts.map((part, index) => (index < groupedFrom ? part : { ...part, group: 'deep' }));
    const previous = { plan: { ...plan, parts: old, tree: [...chain, { owner: 128 }] } };
    const parts = [...old, ...Array.from({ length: joining }, (_, index) => ({ id: `new ${index}`, group }))];
    const loads = Array.from({ length: 520 }, (_, item) => (heavyItems.includes(519 - item) ? 4 : 1));
    const result = rebalance({ ...items, loads }, { previous, parts, maxMoved });
    expect(locate(result.plan, items.positions)).toEqual(result.owners);
    expect(result.moves.share).toBeLessThanOrEqual(maxMoved);
    if (maxMoved === 1) expect(brokenGroups(result.plan)).toEqual([]);
  };
  const changes = [
    fc.constantFrom(0, 100, 127, 129),
    fc.constantFrom(0, 1, 3, 140),
    fc.constantFrom(undefined, 'deep', 'other'),
    fc.constantFrom(0, 0, 1),
    fc.array(fc.nat(40), { maxLength: 4 }),
  ];
  fc.assert(fc.property(...changes, check), runs(25));
});

test('items that outgrow the frame get a new one, in which the planes stay where they were', () => {
  const previous = boxes(points, 8);
  const positions = points.positions.map((value) => (value > 0.9 ? value + 3 : value));
  const { reframed, moves, plan, owners } = rebalance({ ...points, positions }, { previous });
  expect([reframed, moves.item.length <= 8, shapeOf(plan)]).toEqual([true, true, shapeOf(previous.plan)]);
  expect(locate(plan, positions)).toEqual(owners);
});

test('more boxes than the default heap can rebalance are refused, on every way to a plan of boxes', () => {
  const parts = 2 ** 20 + 1;
  const [ofBoxes, onCurve] = [boxes(points, 2), balance(points, { parts: 2 })];
  for (const options of [
    { previous: ofBoxes, parts },
    { previous: onCurve, parts, strategy: 'boxes' },
    { previous: { owners: onCurve.owners, parts }, strategy: 'boxes' },
  ]) {
    expect(() => rebalance(points, options)).toThrow('too many boxes to rebalance: got 1,048,577');
  }
});

test('a plan made from nothing at all serves the items that come', () => {
  const { plan } = boxes({ positions: [], dimensions: 3 }, 8);
  const { metrics, reframed } = rebalance(points, { previous: { plan } });
  expect([reframed, metrics.imbalance <= 1.05, metrics.tied]).toEqual([true, true, 0]);
});

describe('groups', () => {
  const parts = Array.from({ length: 16 }, (_, part) => ({ id: `${part}`, group: `node ${part % 4}` }));

  test('load is shed inside a group while that is enough', () => {
    const previous = boxes(points, parts);
    const loads = Array.from(previous.owners, (owner) => (owner === 5 ? 1.2 : 1));
    const { moves, metrics } = rebalance({ ...points, loads }, { previous });
    expect(metrics.imbalance).toBeLessThanOrEqual(1.05);
    expect(new Set([...moves.from, ...moves.to].map((part) => parts[part].group))).toEqual(new Set(['node 1']));
  });

  test('a cap that leaves one scattered is to blame, since the next call may gather it', () => {
    const inGroups = (groups) => [...groups].map((group, id) => ({ id: `${id}`, group }));
    const items = { positions: [1, 8, 8, 0, 7, 5, 5, 3, 5, 0], dimensions: 2 };
    const options = { previous: boxes(items, inGroups('bbbb')), parts: inGroups('bcbb'), maxMoved: 0.6 };
    expect(rebalance({ ...items, loads: [2, 6, 7, 8, 2] }, options).limitedBy).toBe('max-moved');
  });

  test('each stays one box as parts join, leave and change group', () => {
    const check = (recipe, first, second) => {
      const items = makeItems(recipe);
      const { plan, owners, order } = rebalance(items, { previous: boxes(items, first), parts: second, order: true });
      expect(brokenGroups(plan)).toEqual([]);
      expect([owners, order]).toEqual([ownersByTree(plan, items), orderByTree(plan, items)]);
    };
    fc.assert(fc.property(positionRecipes(0, 150), boxParts(12), boxParts(12), check), runs(150));
  });
});

describe("ties: 'together'", () => {
  test('items in one cell share an owner, which is the one that locate gives', () => {
    const check = (recipe, first, second, wasTogether) => {
      const items = makeItems({ ...recipe, places: 'a lattice' });
      const fresh = boxes(items, first, { ties: 'together' });
      const next = wasTogether
        ? rebalance(items, { previous: fresh, parts: second })
        : rebalance(items, { previous: boxes(items, first), parts: second, ties: 'together' });
      for (const { plan, owners, metrics } of [fresh, next]) {
        expect([locate(plan, items.positions), plan.ties, metrics.tied]).toEqual([owners, 'together', 0]);
      }
      expect(rebalance(items, { previous: next }).moves.item).toHaveLength(0);
    };
    fc.assert(fc.property(positionRecipes(0, 300), boxParts(10), boxParts(10), fc.boolean(), check), runs(100));
  });

  test('a crowd on one spot sets the lower bound, and the rest is shared evenly', () => {
    const positions = cloud(8000, 2, 2).positions.fill(0.4, 0, 6000);
    const { metrics } = boxes({ positions, dimensions: 2 }, 8, { ties: 'together' });
    expect([metrics.lowerBound, metrics.emptyParts]).toEqual([3, 0]);
    expect(metrics.imbalance).toBeLessThan(3.01);
  });
});

test('keeps the plan under its own strategy, and changes to the other', () => {
  const items = { positions: [0, 0, 1, 5, 2, 3, 4, 4], dimensions: 2 };
  for (const [made, other] of [
    ['boxes', 'optimal'],
    ['optimal', 'boxes'],
  ]) {
    const previous = balance(items, { parts: 2, strategy: made });
    expect(rebalance(items, { previous, strategy: made }).owners).toEqual(previous.owners);
    expect('tree' in rebalance(items, { previous, strategy: other }).plan).toBe(other === 'boxes');
  }
});
