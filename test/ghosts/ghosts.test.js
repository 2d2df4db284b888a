import { deepStrictEqual } from 'node:assert/strict';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ghostScenes, itemsOf } from '../../bench/support/ghost-scenes.ts';
import { ghostChecker } from '../../bench/support/needed-ghosts.ts';
import { BLOCK_COUNT, SCOPE_WORDS } from '../../src/backend/ghost-kernels.ts';
import { runSync } from '../../src/core/task.ts';
import { openGhostsOnCpu } from '../../src/cpu/ghosts.ts';
import { balance, createBalancer, findGhosts } from '../../src/entries/index.node.ts';
import { ghostsTask, listGhosts, searchGhosts } from '../../src/ghosts/ghosts-task.ts';
import { checkGhostQuery } from '../../src/ghosts/query.ts';
import { ZoneSearch } from '../../src/ghosts/zone-search.ts';
import { runs, seededRandom } from '../support/arbitraries.js';
import {
  ghostRecipes,
  invadedScene,
  makeGhostScene,
  namesOf,
  neededGhosts,
  UNIT_CUBE,
  uniformItems,
} from '../support/ghosts.js';

const ghostsOf = ({ items, ownership, radius }) => findGhosts(items, ownership, { radius });

const checkScene = (recipe) => checkGhosts(makeGhostScene(recipe));

function checkGhosts(scene) {
  const { plan, owners } = scene.ownership;
  const ghosts = ghostsOf(scene);
  expect(ghosts.starts).toHaveLength(plan.parts.length + 1);
  const names = namesOf(ghosts);
  const listed = new Set(names);
  expect([...neededGhosts(scene)].filter((name) => !listed.has(name))).toEqual([]);
  const rows = names.map((name) => name.split(/[ ,]/).map(Number));
  const rises = (row, at) => at === 0 || row.map((value, column) => value - rows[at - 1][column]).find(Boolean) > 0;
  expect(rows.every(rises)).toBe(true);
  expect(rows.filter(([part, item, ...shift]) => owners[item] === part && !shift.some(Boolean))).toEqual([]);
}

test('no ghost is missing, none is listed twice or out of order, and no item is its own', () => {
  fc.assert(fc.property(ghostRecipes(40), checkScene), runs(250));
});

test('nor when parts are large enough to be split into clumps', () => {
  const recipes = ghostRecipes(0).map((recipe) => ({ ...recipe, count: 500, most: Math.min(recipe.most, 1) }));
  const fewParts = recipes.filter(({ drawn, spread }) => drawn.parts.length < 4 && spread !== 'one spot');
  fc.assert(fc.property(fewParts, checkScene), runs(8));
});

test.each([
  { sides: [1e5, 1], periodic: [false, true], radius: 0.3 },
  { sides: [1e5, 1], periodic: [true, true], radius: 2.5 },
  { sides: [1, 2e6], periodic: [true, true], radius: 0.5 },
  { sides: [2e6, 1], periodic: [false, true], radius: 100 },
  { sides: [1e5, 1e5, 0.1], periodic: [true, true, true], radius: 0.45 },
  { sides: [1, 1e5, 3], periodic: [true, false, true], radius: 4 },
  { sides: [1, 1, 1], periodic: [true, true, true], radius: 1.7 },
])('a box of $sides, periodic on $periodic, has its ghosts within $radius', ({ sides, periodic, radius }) => {
  const random = seededRandom(5);
  // In knots at both ends and the middle of a long axis, so that items have neighbours there.
  const along = (side, knot) => (side < 10 ? side * random() : (side - 2 * radius) * knot + 2 * radius * random());
  const positions = Array.from({ length: 24 }, (_, item) => sides.map((side) => along(side, (item % 3) / 2))).flat();
  const items = { positions, dimensions: sides.length, periodic, bounds: { min: sides.map(() => 0), max: sides } };
  for (const strategy of ['optimal', 'boxes']) {
    const ownership = balance(items, { parts: 5, strategy });
    for (const given of [radius, Array.from({ length: 24 }, () => radius * random())]) {
      checkGhosts({ items, ownership, radius: given });
    }
  }
});

const withRadii = (radiusAt) => (count) => {
  const { points, radius } = ghostScenes.uniform(count);
  const random = seededRandom(3);
  const radiusOf = (_, item) => radius * radiusAt(points.positions[3 * item], random);
  return { points, radius: Float64Array.from({ length: count }, radiusOf) };
};

test.each([
  ['one radius', ghostScenes.uniform],
  ['a mixture of two', ghostScenes['uniform, two radii']],
  ['radii that scatter', withRadii((_, random) => 0.8 + 0.4 * random())],
  ['a step in the radii', withRadii((x) => (x < 0.3 ? 1.2 : 0.7))],
])('parts of large clumps miss no ghost, and list at most half as many again: %s', (_, sceneOf) => {
  const scene = sceneOf(27_000);
  const result = balance(itemsOf(scene), { parts: 3 });
  const ghosts = findGhosts(itemsOf(scene), result, { radius: scene.radius });
  expect(ghostChecker(scene)(result.owners, ghosts).listedOverNeeded).toBeLessThan(1.5);
});

test("no item is tested against a share of all a neighbour's strays", () => {
  const { items, ownership, radius } = invadedScene(60_000);
  let mostBlocks = 0;
  const watching = (found) => {
    for (let at = BLOCK_COUNT; at < found.candidates.scopes.length; at += SCOPE_WORDS)
      mostBlocks = Math.max(mostBlocks, found.candidates.scopes[at]);
    return listGhosts(found);
  };
  const ghosts = runSync(
    searchGhosts(openGhostsOnCpu, runSync(checkGhostQuery(items, ownership, { radius })), watching),
  );
  expect(mostBlocks).toBeLessThan(16);
  // It throws if one is missing.
  ghostChecker({ points: items, radius })(ownership.owners, ghosts);
});

test('threads list the same ghosts, of which there are several slabs', async () => {
  const scene = { ...ghostScenes['uniform, two radii'](60_000), isPeriodic: true };
  const [items, options] = [itemsOf(scene), { radius: scene.radius }];
  const result = balance(items, { parts: 40 });
  const ghosts = findGhosts(items, result, options);
  expect(ghosts.items.length).toBeGreaterThan(2 ** 17);
  const isInOrder = (item, ghost) => item >= ghosts.items[ghost - 1] || ghosts.starts.includes(ghost);
  expect(ghosts.items.every(isInOrder)).toBe(true);
  const balancer = await createBalancer({ backend: 'cpu', threads: 2 });
  onTestFinished(() => balancer.destroy());
  for (let call = 0; call < 3; call++) deepStrictEqual(await balancer.findGhosts(items, result, options), ghosts);
});

test('a long channel lists few ghosts that are not needed', () => {
  const [count, length] = [200_000, 100_000];
  const random = seededRandom(1);
  const positions = Float64Array.from({ length: 2 * count }, (_, at) => random() * (at % 2 ? 1 : length));
  const items = { positions, dimensions: 2, periodic: [false, true], bounds: { min: [0, 0], max: [length, 1] } };
  const ghosts = findGhosts(items, balance(items, { parts: 16 }), { radius: 0.25 });
  // Half of the items are within the radius of a face.
  expect(ghosts.items.length / count).toBeCloseTo(0.5, 1);
});

test('the search weighs no more images for items that have wandered further', () => {
  const items = uniformItems(1000, { bounds: UNIT_CUBE, periodic: true });
  const random = seededRandom(2);
  const imagesAt = (most) => {
    const positions = items.positions.map((x) => x + Math.round(most * (2 * random() - 1)));
    const zones = new Int32Array(8 * 1000);
    const { lattice } = runSync(checkGhostQuery(items, balance(items, { parts: 1 }), { radius: 0 }));
    positions.forEach((x, at) => {
      const word = 8 * Math.floor(at / 3) + (at % 3);
      zones[word] = zones[word + 4] = Math.floor(x * lattice.periods[0]);
    });
    const counting = ZoneSearch.over(zones, lattice, function* (search) {
      yield* search.takeZones(zones, 1);
      return search.imageCount;
    });
    return runSync(counting);
  };
  expect([0, 5, 50].map(imagesAt)).toEqual([1000, 1000, 1000]);
});

test('a radius of very many periods is refused before its images are made', () => {
  const items = uniformItems(100, { bounds: UNIT_CUBE, periodic: true });
  expect(() => findGhosts(items, balance(items, { parts: 8 }), { radius: 100 })).toThrow('the limit is 16,000,000');
});

test('a part gets the images of its own items, around where those are given', () => {
  const bounds = { min: [0, 0], max: [10, 10] };
  const items = { positions: [0.5, 5, 9.75, 5, 25, 2, 5, 2.5], dimensions: 2, bounds, periodic: [true, false] };
  const ghosts = findGhosts(items, balance(items, { parts: 1 }), { radius: [1, 0, 1, 0] });
  expect(namesOf(ghosts)).toEqual(expect.arrayContaining(['0 0 1,0', '0 1 -1,0', '0 2 -2,0', '0 3 2,0']));
  expect(ghosts).toMatchObject({ starts: expect.any(Uint32Array), shifts: expect.any(Int8Array) });
});

test("one part's items alone give the copies that the other parts need of them", () => {
  const items = uniformItems(4000, { bounds: UNIT_CUBE, periodic: true });
  const { plan, owners } = balance(items, { parts: 6 });
  const own = [...owners.keys()].filter((item) => owners[item] === 2);
  const positions = own.flatMap((item) => [...items.positions.subarray(3 * item, 3 * item + 3)]);
  const alone = findGhosts({ positions, dimensions: 3 }, { plan, owners: own.map(() => 2) }, { radius: 0.1 });
  const listed = new Set(namesOf({ ...alone, items: alone.items.map((item) => own[item]) }));
  const needed = [
    ...neededGhosts({
      items: { positions: items.positions.subarray(0, 2400), dimensions: 3 },
      ownership: { plan, owners: owners.subarray(0, 800) },
      radius: 0.1,
    }),
  ];
  const ofPart = needed.filter((name) => owners[name.split(' ')[1]] === 2);
  expect(ofPart.length).toBeGreaterThan(20);
  expect(ofPart.filter((name) => !listed.has(name))).toEqual([]);
});

test("shards that share their reach list one process's ghosts", () => {
  const check = (recipe) => {
    const { items, ownership, radius } = makeGhostScene(recipe);
    const { plan, owners } = ownership;
    const { positions, dimensions } = items;
    const shards = [0, 1].map((rank) => [...owners.keys()].filter((item) => owners[item] % 2 === rank));
    const find = (shard, shareReach) => {
      const taken = shard.flatMap((item) => [...positions.slice(item * dimensions, (item + 1) * dimensions)]);
      const query = runSync(
        checkGhostQuery(
          { ...items, positions: taken },
          { plan, owners: shard.map((item) => owners[item]) },
          { radius: typeof radius === 'number' ? radius : shard.map((item) => radius[item]) },
        ),
      );
      const ghosts = runSync(searchGhosts(openGhostsOnCpu, query, listGhosts, shareReach));
      return namesOf({ ...ghosts, items: ghosts.items.map((item) => shard[item]) });
    };
    const reach = [];
    const keep = (own) => {
      reach.unshift(own);
      return [];
    };
    for (const shard of shards) find(shard, keep);
    const joined = shards.flatMap((shard) => find(shard, () => reach));
    expect(joined.sort()).toEqual(namesOf(ghostsOf({ items, ownership, radius })).sort());
  };
  fc.assert(fc.property(ghostRecipes(60), check), runs(40));
});

test.each([
  ['every part takes all items', 30_000, 4000, 2],
  ['only a count can tell', 250_000, 1000, 0.6],
])('too many ghosts are refused before they are listed, when %s', (_, count, parts, radius) => {
  const items = uniformItems(count);
  const query = runSync(checkGhostQuery(items, balance(items, { parts }), { radius }));
  const neverListing = (input) => Object.assign(openGhostsOnCpu(input), { listCopies: undefined });
  expect(() => runSync(ghostsTask(neverListing, query))).toThrow(
    /at least [\d,]+ ghosts, and the limit is 100,000,000/,
  );
});

test('a balancer lists the same ghosts, in calls that overlap, and can be aborted', async () => {
  const balancer = await createBalancer({ backend: 'cpu' });
  onTestFinished(() => balancer.destroy());
  const items = uniformItems(500, { bounds: UNIT_CUBE, periodic: true });
  const result = balance(items, { parts: 5 });
  const controller = new AbortController();
  const calls = [0.1, 0.2].map((radius) => balancer.findGhosts(items, result, { radius }));
  const aborted = balancer.findGhosts(items, result, { radius: 0.1, signal: controller.signal });
  controller.abort();
  await expect(aborted).rejects.toMatchObject({ code: 'ABORTED' });
  expect(await Promise.all(calls)).toEqual([0.1, 0.2].map((radius) => findGhosts(items, result, { radius })));
  await expect(balancer.findGhosts(items, result, { radius: -1 })).rejects.toThrow('radius must be finite');
});

test('bad arguments are refused by name', () => {
  const items = uniformItems(3, { bounds: UNIT_CUBE, periodic: [false, true, false] });
  const result = balance(items, { parts: 2 });
  const withRadius = (radius) => () => findGhosts(items, result, { radius });
  const withItems = (change) => () => findGhosts({ ...items, ...change }, result, { radius: 0.1 });
  for (const radius of [-1, NaN, Infinity])
    expect(withRadius(radius)).toThrow('radius must be finite and not negative');
  expect(withRadius(121)).toThrow('radius must be at most 120 times the shortest period (120), got 121');
  expect(withRadius([0, 121, 0])).toThrow('radius[1] must be at most 120 times the shortest period');
  expect(withRadius([0, '1', 0])).toThrow('radius[1] must be finite and not negative');
  expect(withRadius([0, 0])).toThrow('radius.length must be the number of items (3)');
  for (const radius of ['0.1', undefined]) expect(withRadius(radius)).toThrow('radius must be a number, or an array');
  expect(() => findGhosts(items, result, 0.1)).toThrow('options must be an object, got 0.1');
  expect(() => findGhosts(items, result.plan, { radius: 0 })).toThrow('a result or { plan, owners }');
  expect(() => findGhosts(items, { ...result, owners: [0, 2, 0] }, { radius: 0 })).toThrow('owners[1] must be a part');
  expect(withItems({ positions: items.positions.with(5, NaN) })).toThrow('positions[5] (z of item 1)');
  expect(withItems({ positions: items.positions.with(1, 70) })).toThrow('over 60 periods from the periodic box on y');
  const film = { ...items, bounds: { ...UNIT_CUBE, max: [1, 1e-8, 1] } };
  expect(() => findGhosts(film, result, { radius: 0 })).toThrow('the period of y (1e-8) is too short');
  const far = { ...items, positions: items.positions.with(1, 50) };
  expect(() => findGhosts(far, result, { radius: 100 })).toThrow('has a ghost over 127 periods away on y');
  expect(() => findGhosts({ positions: [0, 0], dimensions: 2 }, result, { radius: 0 })).toThrow('made from 3D');
  const keyed = { keys: BigUint64Array.of(1n) };
  expect(() => findGhosts(keyed, balance(keyed, { parts: 1 }), { radius: 0 })).toThrow('needs positions, got keys');
});
