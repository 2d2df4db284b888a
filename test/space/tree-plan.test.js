import fc from 'fast-check';
import { expect, test } from 'vitest';
import { balance, CurvecutError, locate, locateBox } from '../../src/entries/index.ts';
import { makeItems, runs } from '../support/arbitraries.js';
import { nestTree, ownerInTree, positionRecipes } from '../support/boxes.js';
import { oracleCells } from '../support/oracle.js';

const partsOf = (count) => Array.from({ length: count }, (_, id) => ({ id: `${id}`, share: 1 }));
const planWith = (tree, more) => ({
  version: 2,
  frame: { dimensions: 2, exponent: 0, min: [0, 0] },
  parts: partsOf((tree.length + 1) / 2),
  ranges: [],
  tree,
  ...more,
});
const plane = (axis, cell, ordinal = 0) => ({ axis, cell, ordinal });
const TREE = [plane(0, [10, 0]), { owner: 2 }, plane(1, [14, 5], 1), { owner: 0 }, { owner: 1 }];

test('a plane compares its axis, then the other, then the ordinal', () => {
  expect([...locate(planWith(TREE), [9.9, 99, 10, 4, 13, 5, 14, 5, 15, 5, 10, 6])]).toEqual([2, 0, 0, 0, 1, 1]);
});

test('a box meets both sides of a plane that passes through a layer, and one side of a plane that does not', () => {
  const touched = (min, max) => locateBox(planWith(TREE), { min, max });
  expect([touched([0, 0], [9.9, 99]), touched([10, 0], [99, 4.9]), touched([10, 5], [11, 5])]).toEqual([
    [2],
    [0],
    [0, 1],
  ]);
});

test('locate agrees with the format, and locateBox lists the owner of every item in the box', () => {
  const check = (recipe, parts) => {
    const items = makeItems(recipe);
    const { plan, owners } = balance(items, { parts, strategy: 'boxes' });
    const root = nestTree(plan);
    expect([...locate(plan, items.positions)]).toEqual(
      oracleCells(items, plan.frame).map((cell) => ownerInTree(root, cell, 0)),
    );
    owners.forEach((owner, item) => {
      const point = [...items.positions.slice(item * items.dimensions, (item + 1) * items.dimensions)];
      expect(locateBox(plan, { min: point, max: point })).toContain(owner);
    });
  };
  fc.assert(fc.property(positionRecipes(0, 40), fc.integer({ min: 1, max: 20 }), check), runs(100));
});

const chain = (depth) => [
  ...Array.from({ length: depth }, (_, at) => [plane(0, [at + 1, 0]), { owner: at }]).flat(),
  { owner: depth },
];

test.each([
  ['plan.tree must be an array of 5 nodes', planWith(TREE, { tree: TREE.slice(1) })],
  ['plan.tree[2].axis', planWith(TREE.with(2, plane(2, [1, 1])))],
  ['plan.tree[0].cell must be an array of 2', planWith(TREE.with(0, plane(0, [1, 1, 1])))],
  ['plan.tree[0].cell[1] must be a whole number under 2^31', planWith(TREE.with(0, plane(0, [1, 2 ** 31])))],
  ['plan.tree[0].ordinal', planWith(TREE.with(0, plane(0, [1, 1], -1)))],
  ['plan.tree[3].owner must be the index of a part with no other leaf', planWith(TREE.with(3, { owner: 2 }))],
  ['plan.tree[1] must be', planWith(TREE.with(1, null))],
  ['ends before every plane has both its sides', planWith(TREE.with(4, plane(0, [1, 1])))],
  ['plan.tree[3] comes after the tree is complete', planWith(TREE.with(2, { owner: 1 }))],
  ['plan.ranges must be an empty array', planWith(TREE, { ranges: [{ key: '0', ordinal: 0, owner: 0 }] })],
  ['plan.frame must be an object in a plan with a tree', planWith(TREE, { frame: null })],
  ['too many levels in plan.tree: got 129', planWith(chain(129))],
])('a damaged tree is refused: %s', (message, plan) => {
  expect(() => locate(plan, [0, 0])).toThrow(message);
  expect(() => locate(plan, [0, 0])).toThrow(CurvecutError);
});

test('the deepest tree that is allowed opens', () => {
  expect([...locate(planWith(chain(128)), [77, 0, 500, 0])]).toEqual([77, 128]);
});

test("in a version 1 plan, `tree` is a field of the user's own", () => {
  const plan = planWith(TREE, { version: 1, ranges: [{ key: '0', ordinal: 0, owner: 1 }] });
  expect([...locate(plan, [0, 0])]).toEqual([1]);
});
