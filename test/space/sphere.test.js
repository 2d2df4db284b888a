// Every call that takes a plan on a sphere takes longitude and latitude.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { prepareLocate } from '../../src/entries/gpu.ts';
import { createGhostExchange, shardedBalance, shardedRebalance } from '../../src/entries/group.ts';
import {
  balance,
  createBalancer,
  createLocator,
  findGhosts,
  locate,
  locateBox,
  rebalance,
} from '../../src/entries/index.ts';
import { plotSvg, readItems } from '../../src/entries/io.ts';
import { locateRecorded, residentOf } from '../gpu/resident.js';
import { runs } from '../support/arbitraries.js';
import { describeGpu, device } from '../support/gpu.js';
import { onRanks } from '../support/group.js';
import { withoutPlacement } from '../support/shards.js';

const saved = (name) => readFileSync(`test/fixtures/released/command/${name}`, 'utf8');
const data = await readItems(new Blob([saved('stops.csv')]), { sphere: true, load: 'minutes' });
const degrees = data.coordinates.positions.slice();
const pairs = { positions: degrees, dimensions: 2, loads: data.items.loads };
const pairAt = (item) => [degrees[2 * item], degrees[2 * item + 1]];
const refusal = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });
const RADIANS = Math.PI / 180;

/** The straight line between two places, by the haversine formula. */
function chord([lon, lat], [otherLon, otherLat]) {
  const half = (angle) => Math.sin((angle * RADIANS) / 2) ** 2;
  return (
    2 * Math.sqrt(half(lat - otherLat) + Math.cos(lat * RADIANS) * Math.cos(otherLat * RADIANS) * half(lon - otherLon))
  );
}

describe.each([
  ['a curve in format 2', JSON.parse(saved('v2-sphere.json'))],
  ['boxes in format 2', JSON.parse(saved('v2-sphere-boxes.json'))],
  ["a balance of a dataset's items", JSON.parse(JSON.stringify(balance(data.items, { parts: 12 }).plan))],
])('%s', (_, plan) => {
  const { sphere, reading, ...inSpace } = plan;
  const owners = locate(inSpace, data.items.positions);
  const locator = createLocator(plan);

  test("locates pairs, and a dataset's items too", async () => {
    expect(new Set(owners).size).toBe(plan.parts.length);
    const balancer = await createBalancer({ backend: 'cpu', threads: 1 });
    for (const places of [degrees, [...degrees], data.items.positions, [...data.items.positions]]) {
      expect(locate(plan, places)).toEqual(owners);
      expect(await balancer.locate(plan, places)).toEqual(owners);
    }
    expect(owners.map((_, item) => locator.owner(pairAt(item)))).toEqual(owners);
    expect(locator.owner(data.items.positions.slice(0, 3))).toBe(owners[0]);
    expect(locate(plan, [0, 0, 1, 0, 0, 1])).toHaveLength(3);
  });

  test('rebalances pairs to a plan that is still on the sphere', async () => {
    const options = { previous: { plan }, parts: [...plan.parts, { id: 'new' }] };
    const wanted = rebalance(data.items, options);
    const next = rebalance(pairs, options);
    expect(next).toEqual(wanted);
    expect(locate(next.plan, degrees)).toEqual(locate({ ...next.plan, sphere: undefined }, data.items.positions));
    const balancer = await createBalancer({ backend: 'cpu', threads: 1 });
    expect(await balancer.rebalance(pairs, options)).toMatchObject(wanted);
    expect(plotSvg(pairs, next)).toBe(plotSvg(data.coordinates, wanted));
    const [first, second] = await onRanks(2, (group) => {
      const [from, to] = group.rank ? [20, owners.length] : [0, 20];
      const shard = { positions: degrees.slice(2 * from, 2 * to), dimensions: 2, loads: pairs.loads.slice(from, to) };
      return shardedRebalance(group, shard, options);
    });
    expect([[...first.owners, ...second.owners], withoutPlacement(second.plan)]).toEqual([
      [...wanted.owners],
      wanted.plan,
    ]);
  });

  test('a radius is a straight line in radii of the globe', () => {
    const radius = 0.3;
    const { starts, items } = findGhosts(pairs, { plan, owners }, { radius });
    expect(items).toEqual(findGhosts(data.items, { plan, owners }, { radius }).items);
    const close = [...owners.keys()].flatMap((item) =>
      [...owners.keys()].flatMap((other) =>
        owners[item] !== owners[other] && chord(pairAt(item), pairAt(other)) < radius ? [[item, other]] : [],
      ),
    );
    expect(close.length).toBeGreaterThan(0);
    for (const [item, other] of close) {
      expect(items.subarray(starts[owners[item]], starts[owners[item] + 1])).toContain(other);
      expect(locator.near(pairAt(item), radius)).toContain(owners[other]);
    }
  });

  test('a box lists the owner of every place in it, across 180° too, and a point has only its own', () => {
    const span = (least, most) => fc.array(fc.integer({ min: least, max: most }), { minLength: 3, maxLength: 3 });
    const check = (...axes) => {
      const [min, place, max] = [0, 1, 2].map((at) => axes.map((values) => values.toSorted((a, b) => a - b)[at]));
      expect(locateBox(plan, { min, max })).toContain(locator.owner(place));
    };
    fc.assert(fc.property(span(-180, 360), span(-90, 90), check), runs(60));
    expect(locator.inBox({ min: [2.35, 48.86], max: [2.35, 48.86] })).toEqual([locator.owner([2.35, 48.86])]);
  });

  test('what is not longitude and latitude is refused', () => {
    const previous = { plan };
    expect(() => locate(plan, [10, 20, 30])).toThrow(refusal('INVALID_ITEMS', 'a multiple of dimensions (2)'));
    expect(() => locate(plan, [48, 120])).toThrow(refusal('INVALID_POSITION', 'a latitude from -90 to 90'));
    expect(() => locate(plan, Float64Array.of(NaN, 0))).toThrow(refusal('INVALID_POSITION', 'a longitude'));
    expect(() => locate(plan, Float64Array.of(1, 0, 0, 0, 1, 0))).toThrow(refusal('INVALID_POSITION', 'x, y and z'));
    expect(() => locator.owner([2.35, 48.86, 35])).toThrow(refusal('INVALID_POSITION', 'longitude and latitude alone'));
    expect(() => rebalance({ positions: [2, 48, 35], dimensions: 3 }, { previous })).toThrow('latitude alone');
    const bounds = { min: [-180, -90], max: [180, 90] };
    expect(() => rebalance({ ...pairs, bounds }, { previous })).toThrow(refusal('INVALID_ITEMS', 'items.bounds'));
  });
});

test("a dataset's items stay on the sphere when they are posted to a worker", () => {
  expect(balance(structuredClone(data.items), { parts: 3 }).plan).toMatchObject({ sphere: true });
  expect(() => balance({ ...pairs, sphere: true }, { parts: 3 })).toThrow(
    refusal('INVALID_ITEMS', '3 with items.sphere'),
  );
});

test('a group puts its plan on the sphere on every rank, and forwards pairs to ghosts', async () => {
  const { plan, owners } = balance(data.items, { parts: 2 });
  await onRanks(2, async (group) => {
    const shard = group.rank ? { positions: [], dimensions: 3 } : data.items;
    expect((await shardedBalance(group, shard, { parts: 2 })).plan).toEqual(plan);
    const ids = [...owners.keys()].filter((item) => owners[item] === group.rank);
    const positions = Float64Array.from(ids.flatMap(pairAt));
    const placed = { plan, owners: Int32Array.from(ids, () => group.rank) };
    const exchange = await createGhostExchange(group, { positions, dimensions: 2 }, placed, { radius: 0.3 });
    const ghosts = await exchange.forward({ positions, ids });
    expect(ghosts.ids.length).toBeGreaterThan(0);
    expect([...ghosts.positions]).toEqual(ghosts.ids.flatMap(pairAt));
  });
});

describeGpu('on a GPU', () => {
  test('pairs in arrays are taken, and pairs in a buffer are refused by name', async () => {
    const { plan, owners } = balance(data.items, { parts: 5 });
    const balancer = await createBalancer({ backend: 'gpu', device });
    expect(await balancer.locate(plan, degrees)).toEqual(locate(plan, degrees));
    expect((await balancer.rebalance(pairs, { previous: { plan }, tolerance: Infinity })).owners).toEqual(owners);
    const refused = refusal('INVALID_ITEMS', 'longitude and latitude in a GPUBuffer');
    const flat = { positions: Float32Array.from(degrees), dimensions: 2 };
    await expect(balancer.rebalance(residentOf(device, flat), { previous: { plan } })).rejects.toEqual(refused);
    const prepared = await prepareLocate(device, { maxCount: owners.length, plan });
    await expect(locateRecorded(device, prepared, flat)).rejects.toEqual(refused);
    const placed = { positions: data.items.positions, dimensions: 3 };
    expect(await locateRecorded(device, prepared, placed)).toEqual(locate(plan, degrees));
    for (const each of [prepared, balancer]) each.destroy();
  });
});
