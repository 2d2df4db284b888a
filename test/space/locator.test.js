import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { balance, createLocator, locate } from '../../src/entries/index.js';
import { itemRecipes, makeItems, runs } from '../support/arbitraries.js';
import { oracleKeys } from '../support/oracle.js';
import { ownerAt, planV1 } from '../support/plans.js';
import { BLOCKS, blockPlans, combinations } from '../support/spatial-plans.js';

function ownerInTree({ tree, frame }, place) {
  let next = 0;
  const read = () => {
    const { axis, cell, owner } = tree[next++];
    if (owner !== undefined) return owner;
    const [lower, upper] = [read(), read()];
    return place[axis] < cell[axis] * 2 ** frame.exponent ? lower : upper;
  };
  return read();
}

/** Each block that holds places, with its owner by the format's definition. */
function blocksOf(plan) {
  const sides = plan.frame.periodic.map((interval) => interval?.max ?? BLOCKS);
  return combinations(sides.map((side) => [...Array(side).keys()])).map((corner) => ({
    corner,
    owner: plan.tree ? ownerInTree(plan, corner) : ownerAt(plan, oracleKeys({ positions: corner }, plan.frame)[0], 0),
  }));
}

/** On each axis, the gap between a box and the nearest image of a block, whose outer faces are open-ended. */
const gaps = ({ frame }, corner, { min, max }) =>
  corner.map((low, axis) => {
    const period = frame.periodic[axis]?.max;
    const [from, to] = period ? [low, low + 1] : [low || -Infinity, low === BLOCKS - 1 ? Infinity : low + 1];
    const shifts = period ? Array.from({ length: 21 }, (_, at) => (at - 10) * period) : [0];
    return Math.min(...shifts.map((shift) => Math.max(0, from + shift - max[axis], min[axis] - to - shift)));
  });

const ownersWithin = (plan, blocks, box, radius) =>
  blocks.filter(({ corner }) => Math.hypot(...gaps(plan, corner, box)) <= radius).map(({ owner }) => owner);
const rising = (parts) => [...new Set(parts)].sort((a, b) => a - b);

// Off the faces, and at no distance from them that a radius below could equal.
const coordinate = fc.integer({ min: -24, max: 56 }).map((quarters) => quarters / 4 + 0.113);
const point = fc.tuple(coordinate, coordinate, coordinate);
const radii = fc.constantFrom(0, 0.2, 0.7, 1.2, 2.6, 5.1, 30);

test('owner, near and inBox agree with a look at every block', () => {
  const check = (plan, queries) => {
    const [locator, blocks] = [createLocator(plan), blocksOf(plan)];
    for (const [first, second, radius] of queries) {
      const place = first.slice(0, plan.frame.dimensions);
      const spot = { min: place, max: place };
      expect([locator.owner(place)]).toEqual(ownersWithin(plan, blocks, spot, 0));
      expect(locator.near(place, radius)).toEqual(rising(ownersWithin(plan, blocks, spot, radius)));
      const box = { min: place, max: place.map((value, axis) => value + Math.abs(second[axis] - 0.113) / 2) };
      expect(locator.inBox(box)).toEqual(rising(ownersWithin(plan, blocks, box, 0)));
    }
  };
  const queries = fc.array(fc.tuple(point, point, radii), { minLength: 3, maxLength: 3 });
  fc.assert(fc.property(blockPlans, queries, check), runs(60));
});

test("a part's boxes hold just its blocks, and its neighbours are the owners of the blocks near those", () => {
  const check = (plan, pick, radius) => {
    const [locator, blocks] = [createLocator(plan), blocksOf(plan)];
    const part = pick % plan.parts.length;
    const boxes = locator.boxes(part);
    const covered = boxes.flatMap(({ min, max }) =>
      combinations(min.map((low, axis) => Array.from({ length: max[axis] - low }, (_, step) => low + step))),
    );
    const owned = blocks.filter(({ owner }) => owner === part).map(({ corner }) => corner);
    expect(covered.sort()).toEqual(owned.sort());
    if (plan.tree) expect(boxes.length).toBeLessThanOrEqual(1);
    const near = rising(boxes.flatMap((box) => ownersWithin(plan, blocks, box, radius ?? 0)));
    expect(locator.neighbours(part, radius)).toEqual(near.filter((other) => other !== part));
  };
  fc.assert(fc.property(blockPlans, fc.nat(), fc.option(radii, { nil: undefined, freq: 2 }), check), runs(60));
});

test('on any items, owner is what locate gives, and each item is in and near the region of its part', () => {
  const check = (recipe, parts) => {
    const items = makeItems(recipe);
    const { plan, owners } = balance(items, { parts });
    const locator = createLocator(plan);
    const { keys, positions, dimensions } = items;
    const placeOf = (item) => keys?.[item] ?? positions.slice(item * dimensions, (item + 1) * dimensions);
    expect(owners.map((_, item) => locator.owner(placeOf(item)))).toEqual(locate(plan, keys ?? positions));
    if (keys) return;
    owners.forEach((owner, item) => {
      expect(locator.near(placeOf(item), 0)).toContain(owner);
    });
    // The boxes fill the frame, and a stray counts as lying on its nearest face.
    const all = plan.parts.flatMap((_, part) => locator.boxes(part));
    const inFrame = Array.from(placeOf(0), (value, axis) => {
      const faces = all.flatMap(({ min, max }) => [min[axis], max[axis]]);
      return Math.min(Math.max(value, Math.min(...faces)), Math.max(...faces));
    });
    const holds = ({ min, max }) => inFrame.every((value, axis) => value >= min[axis] && value <= max[axis]);
    if (!items.bounds) expect(locator.boxes(owners[0]).some(holds)).toBe(true);
  };
  fc.assert(fc.property(itemRecipes(1, 30), fc.integer({ min: 1, max: 9 }), check), runs(120));
});

test('owner allocates nothing, with several locators in use', () => {
  const program = `
    import { getHeapStatistics } from 'node:v8';
    import { balance, createLocator } from '${new URL('../../dist/index.js', import.meta.url)}';
    const positions = Float64Array.from({ length: 3000 }, (_, at) => ((at * at) % 997) / 99.7);
    const locators = [{ dimensions: 2 }, { dimensions: 3, periodic: true, bounds: { min: [1, 1, 1], max: [7, 7, 7] } }].map(
      (space) => [createLocator(balance({ positions, ...space }, { parts: 64 }).plan), new Float64Array(space.dimensions)]);
    function lookUp() {
      for (let at = 0; at < 2000; at++) {
        const pair = locators[at & 1];
        for (let axis = 0; axis < pair[1].length; axis++) pair[1][axis] = positions[at + axis];
        pair[0].owner(pair[1]);
      }
    }
    const grown = Array.from({ length: 100 }, () => {
      const before = getHeapStatistics().used_heap_size;
      lookUp();
      return Math.abs(getHeapStatistics().used_heap_size - before);
    });
    console.log(Math.min(...grown));`;
  const flags = ['--no-concurrent-recompilation', '--input-type=module', '--eval', program];
  // One boxed number a look-up would be 32,000 bytes.
  expect(Number(execFileSync(process.execPath, flags))).toBeLessThan(2000);
});

test('a locator keeps its own copy of the plan, and refuses bad arguments by name', () => {
  const plan = planV1();
  const locator = createLocator(plan);
  plan.ranges.length = 0;
  expect(locator.owner([-7, 9])).toBe(1);
  expect(() => createLocator(plan)).toThrow('plan.ranges must be');
  expect(() => locator.owner([1, 2, 3])).toThrow('place must be an array of 2 numbers');
  expect(() => locator.owner(5n)).toThrow('place must be an array of 2 numbers');
  expect(() => locator.owner([1, NaN])).toThrow('place[1] must be a finite number');
  expect(() => locator.near(['1', 2], 1)).toThrow('point[0] must be a finite number');
  expect(() => locator.near([1, 2])).toThrow('radius must be finite and not negative');
  expect(() => locator.neighbours(0, -1)).toThrow('radius must be finite and not negative');
  expect(() => locator.boxes('west')).toThrow('part must be an index into plan.parts');
  const keyed = createLocator({ ...planV1(), frame: null });
  for (const place of [-1n, 2n ** 64n, 5]) expect(() => keyed.owner(place)).toThrow('a bigint from 0 to 2^64 - 1');
  expect(() => keyed.neighbours(0)).toThrow('neighbours needs a plan made from positions');
});
