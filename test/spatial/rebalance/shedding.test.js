import { describe, expect, test } from 'vitest';
import { checkItems } from '../../../src/core/check-items.js';
import { runSync } from '../../../src/core/task.js';
import { createCpuBackend } from '../../../src/cpu/backend.js';
import { balance, locate, rebalance } from '../../../src/entries/index.js';
import { freshLayout, recut } from '../../../src/spatial/curve/rebalance/recut.js';
import { rebalanceTask } from '../../../src/spatial/rebalance-task.js';
import { seededRandom } from '../../support/arbitraries.js';
import { oracleView } from '../../support/oracle-backend.js';
import { planV1 } from '../../support/plans.js';
import { buildScene, cloud, inRow, rowPlan, weighedBy } from '../../support/rebalance-scenes.js';

const SIDE = 128;
const lattice = {
  positions: Float64Array.from({ length: 2 * SIDE * SIDE }, (_, at) =>
    at % 2 ? (at >> 1) % SIDE : Math.floor(at / 2 / SIDE),
  ),
  dimensions: 2,
};
const latticeEdges = Array.from({ length: SIDE * SIDE }, (_, item) => [
  ...((item + 1) % SIDE ? [[item, item + 1]] : []),
  ...(item + SIDE < SIDE * SIDE ? [[item, item + SIDE]] : []),
]).flat();
const cutEdges = (owners) => latticeEdges.filter(([a, b]) => owners[a] !== owners[b]);

describe('within the tolerance', () => {
  test('unchanged input with duplicate points gives the same plan and no moves', () => {
    const items = { positions: cloud(3000).positions.map((value) => Math.floor(value * 2)), dimensions: 3 };
    const previous = balance(items, { parts: 7 });
    for (const given of [previous, { plan: JSON.parse(JSON.stringify(previous.plan)) }]) {
      const result = rebalance(items, { previous: given, tolerance: 1.01 });
      expect(result).toMatchObject({ ...previous, strategy: 'rebalance', limitedBy: null, reframed: false });
      expect(result.moves.item).toHaveLength(0);
    }
  });

  test('an imbalance of exactly 1.05 is accepted by default, and one item more is shed', () => {
    const moved = (first) => rebalance(inRow(200), { previous: { plan: rowPlan([0, 0], [first, 1]) } }).moves.item;
    expect([...moved(105)]).toEqual([]);
    expect([...moved(106)]).toEqual([105]);
  });

  test('ranges that hold no item stay, even if no item is left at all', () => {
    for (const positions of [[], [-7, 1]]) {
      const items = { positions, dimensions: 2 };
      expect(rebalance(items, { previous: { plan: planV1() }, tolerance: 2 }).plan).toEqual({
        ...planV1(),
        version: 3,
      });
    }
  });

  test('items that weigh nothing are in balance anywhere', () => {
    const plan = rowPlan([0, 0], [9, 1]);
    expect(rebalance(inRow(Array(10).fill(0)), { previous: { plan } }).plan).toEqual(plan);
  });

  test('an item that drifts across a boundary moves, and a new one does not', () => {
    const previous = { plan: planV1(), owners: [0, 0, -1, 2] };
    const items = { positions: [-7, 1, -7, 9, 1, 9, 2, 9], dimensions: 2, loads: [4, 3, 1, 0] };
    const { owners, moves } = rebalance(items, { previous, tolerance: 2 });
    expect([...owners]).toEqual([0, 1, 2, 2]);
    expect([[...moves.item], [...moves.from], [...moves.to], moves.share, moves.itemShare]).toEqual([
      [1],
      [0],
      [1],
      3 / 8,
      1 / 4,
    ]);
  });
});

describe('over the tolerance', () => {
  test('a boundary that need not move keeps its key, although no item has it', () => {
    const keys = inRow(90).keys.map((key) => key * 10n);
    const plan = rowPlan([0, 0], [400, 1], [595, 2]);
    expect(rebalance({ keys }, { previous: { plan } }).plan).toEqual(rowPlan([0, 0], [310, 1], [595, 2]));
  });

  test('a load spike moves little more than the excess', () => {
    const points = cloud(60_000);
    const items = weighedBy(points, (x, y, z) => (Math.hypot(x - 0.4, y - 0.6, z - 0.5) < 0.288 ? 1.2 : 1));
    const { moves, metrics } = rebalance(items, { previous: balance(points, { parts: 128 }), tolerance: 1.01 });
    expect(metrics.imbalance).toBeLessThanOrEqual(1.01);
    expect(moves.itemShare).toBeLessThan(0.02);
  });

  test('what the neighbours on the curve cannot take goes to neighbours in space', () => {
    const previous = balance(lattice, { parts: 64 });
    for (const hot of [2, 7, 28, 35, 53]) {
      const touching = cutEdges(previous.owners)
        .map((ends) => ends.map((item) => previous.owners[item]))
        .filter((parts) => parts.includes(hot))
        .flat();
      const loads = Array.from(previous.owners, (owner) => (owner === hot ? 1.2 : 1));
      const { moves } = rebalance({ ...lattice, loads }, { previous });
      expect(new Set(moves.from)).toEqual(new Set([hot]));
      expect(new Set(moves.to).size).toBeGreaterThan(2);
      expect(touching).toEqual(expect.arrayContaining([hot - 1, hot + 1, ...moves.to]));
    }
  });

  test('a small excess passes through a full neighbour and adds no range', () => {
    const plan = rowPlan([0, 0], [106, 1], [210, 2], [270, 3], [400, 4]);
    const result = rebalance(inRow(500), { previous: { plan } });
    expect(result.metrics.imbalance).toBeLessThanOrEqual(1.05);
    expect(result.plan.ranges.map(({ owner }) => owner)).toEqual([0, 1, 2, 3, 4]);
  });

  test('a travelling hot spot leaves the parts compact, for a twentieth of the moves of fresh cuts', () => {
    const at = (step) => {
      const [x, y] = [Math.cos, Math.sin].map((wave) => SIDE * (0.5 + 0.3 * wave(step / 16)));
      return weighedBy(lattice, (u, v) => 1 + Math.exp(-((u - x) ** 2 + (v - y) ** 2) / (2 * (0.1 * SIDE) ** 2)));
    };
    let fresh = balance(at(0), { parts: 256 });
    let [previous, moved, freshMoved] = [fresh, 0, 0];
    for (let step = 1; step <= 100; step++) {
      const [items, { owners }] = [at(step), fresh];
      [previous, fresh] = [rebalance(items, { previous }), balance(items, { parts: 256 })];
      moved += previous.moves.item.length;
      freshMoved += fresh.owners.filter((owner, item) => owner !== owners[item]).length;
      expect(previous.metrics.imbalance).toBeLessThanOrEqual(1.05);
      expect(previous.plan.ranges.length).toBeLessThan(2 * 256);
      if (step % 10 === 0) expect(cutEdges(previous.owners).length / cutEdges(fresh.owners).length).toBeLessThan(1.3);
    }
    expect(moved).toBeLessThan(freshMoved / 20);
  });

  test('an island goes back once its lender has room', () => {
    const plan = rowPlan([0, 0], [20, 3], [22, 0], [40, 3], [42, 0], [88, 1], [188, 2], [288, 3], [390, 4]);
    expect(rebalance(inRow(500), { previous: { plan } }).plan.ranges.map(({ owner }) => owner)).toEqual([
      0, 1, 2, 3, 4,
    ]);
  });

  test('repair does not drain a part that lies in islands', () => {
    const islands = Array.from({ length: 8 }, (_, at) => [
      [104 * at, at],
      [104 * at + 96, 8],
    ]).flat();
    const plan = rowPlan(...islands, [864, 9], [1040, 10]);
    const { partLoads, limitedBy } = rebalance(inRow(1100), { previous: { plan } });
    expect(limitedBy).toBe(null);
    expect(partLoads[8]).toBeGreaterThanOrEqual(100 / 1.05);
  });

  test('new ranges are spread, although one part has room for them all', () => {
    const sizes = [...Array(30).fill(106), ...Array(10).fill(88), 40, 100];
    const plan = rowPlan(...sizes.map((_, part) => [sizes.slice(0, part).reduce((a, b) => a + b, 0), part]));
    const { ranges } = rebalance(inRow(4200), { previous: { plan } }).plan;
    expect(ranges.filter(({ owner }) => owner === 40)).toHaveLength(4);
  });

  test('it asks a view few questions, and for a small part of the items', () => {
    const points = cloud(200_000);
    const items = weighedBy(points, (x) => (x < 0.1 ? 1.3 : 1));
    const asked = [];
    const cpu = createCpuBackend();
    const watch = (view) =>
      new Proxy(view, {
        get: (_, name) => {
          if (name === 'fetchBudget') return 500;
          if (typeof view[name] !== 'function') return view[name];
          // For a GPU or a group, every other question is a round trip.
          if (name === 'itemCovering' || name === 'prefixAt') return (at) => view[name](at);
          return (request, ...rest) => {
            asked.push(name === 'fetchPrefixes' ? [...request.loads, ...request.curveIndices] : []);
            return view[name](request, ...rest);
          };
        },
      });
    const load = (given) => {
      const loaded = cpu.load(given);
      return {
        survey: loaded.survey,
        release: () => loaded.release(),
        arrange: (...how) => watch(loaded.arrange(...how)),
      };
    };
    const previous = balance(points, { parts: 64 });
    expect(
      runSync(rebalanceTask({ name: 'cpu', load, passes: createCpuBackend().passes }, checkItems(items), { previous }))
        .limitedBy,
    ).toBe(null);
    expect(asked.length).toBeLessThanOrEqual(12);
    expect(asked.flat().length).toBeGreaterThan(0);
    for (const intervals of asked) {
      expect(intervals.length).toBeLessThanOrEqual(500);
      expect(intervals.filter((_, at) => at % 2)).toEqual(intervals.filter((_, at) => at % 2 === 0));
    }
  });
});

describe('heavy items', () => {
  test('one with 90% of the load ends up alone, and the result says why that is not enough', () => {
    const loads = Array.from({ length: 1001 }, (_, item) => (item === 400 ? 9000 : 1));
    const { metrics, limitedBy, moves, partLoads } = rebalance(inRow(loads), {
      previous: balance(inRow(1001), { parts: 4 }),
    });
    expect([partLoads[1], metrics.imbalance, limitedBy]).toEqual([9000, metrics.lowerBound, 'heavy-items']);
    expect(new Set(moves.from)).toEqual(new Set([1]));
  });

  test('two that fit no free room are parted by a trade, without a fresh cut', () => {
    const loads = Array.from({ length: 20_000 }, (_, item) => (item === 4500 || item === 4501 ? 700 : 1));
    const { limitedBy, moves } = rebalance(inRow(loads), { previous: balance(inRow(20_000), { parts: 20 }) });
    expect(limitedBy).toBe(null);
    expect(moves.itemShare).toBeLessThan(0.1);
  });

  test('relays end although some ranges weigh next to nothing', () => {
    const recipe = { seed: 694178201, count: 3993, partCount: 194, shape: 'plane', tolerance: 1.05, maxMoved: 1 };
    const { items, options } = buildScene({ ...recipe, loadKinds: ['wide'], change: ['scatter'], withOwners: true });
    const { metrics } = rebalance(items, options);
    expect(metrics.imbalance).toBeLessThan(balance(items, { parts: options.parts }).metrics.imbalance);
  });

  test.each([250, 660])('one at place %i stays put while the light items around it go to new parts', (place) => {
    const loads = Array.from({ length: 911 }, (_, item) => (item === place ? 90 : 1));
    const parts = [4, 1, 1, 1, 1, 1, 1].map((share, id) => ({ id: String(id), share }));
    const { owners, limitedBy } = rebalance(inRow(loads), { previous: { plan: rowPlan([0, 0]) }, parts });
    expect([limitedBy, owners[place]]).toEqual([null, 0]);
  });

  test('the last resort, a fresh cut, gives each range to the part of its share that holds most of it', () => {
    const parts = [1, 1, 1, 2].map((share, id) => ({ id: String(id), share }));
    const bounds = Float64Array.of(0, 9, 22, 32, 50);
    const layout = { bounds, prefixes: BigUint64Array.from(bounds, BigInt), owners: Int32Array.of(2, 3, 0, 1) };
    const view = oracleView(inRow(50));
    const fresh = runSync(recut(runSync(freshLayout(view, parts)), layout, parts));
    expect([...fresh.bounds]).toEqual([0, 10, 20, 30, 50]);
    expect([...fresh.owners]).toEqual([2, 1, 0, 3]);
  });

  test('several ranges a part can do what no single cut can', () => {
    const items = inRow([5, 5, 1, 1]);
    expect([...rebalance(items, { previous: balance(items, { parts: 2 }) }).partLoads]).toEqual([6, 6]);
  });

  test('13 equal items on 12 parts stay where they are', () => {
    const result = rebalance(inRow(13), { previous: balance(inRow(13), { parts: 12 }) });
    expect([result.moves.item.length, result.limitedBy]).toEqual([0, 'heavy-items']);
  });

  test('a tolerance of 1 beats a fresh cut, and does not shred the parts for the last millionth', () => {
    const points = cloud(6400);
    const items = weighedBy(
      points,
      (
        (random) => (x) =>
          (x < 0.2 ? 1.3 : 1) + random()
      )(seededRandom(5)),
    );
    const { metrics, plan, moves } = rebalance(items, { previous: balance(points, { parts: 32 }), tolerance: 1 });
    expect(metrics.imbalance).toBeLessThan(balance(items, { parts: 32 }).metrics.imbalance);
    expect(plan.ranges.length).toBeLessThan(8 * 32);
    expect(moves.share).toBeLessThan(0.06);
  });
});

describe('maxMoved', () => {
  const points = cloud(20_000);
  const items = weighedBy(points, (x) => (x < 0.25 ? 2 : 1));

  test('is spent on the busiest parts, and further calls finish the job', () => {
    let previous = rebalance(items, { previous: balance(points, { parts: 16 }), maxMoved: 0 });
    expect([previous.moves.item.length, previous.limitedBy]).toEqual([0, 'max-moved']);
    for (let calls = 1; previous.limitedBy; calls++) {
      const next = rebalance(items, { previous, maxMoved: 0.03 });
      expect(next.moves.share).toBeLessThanOrEqual(0.03);
      // Had the cap been spent evenly from the top, this much would lie above the level that was reached.
      const above = previous.partLoads.reduce((all, load) => all + Math.max(0, load - next.metrics.max), 0);
      if (next.limitedBy) expect(above / (16 * next.metrics.mean)).toBeGreaterThan(0.028);
      expect([next.limitedBy ?? 'max-moved', calls < 8]).toEqual(['max-moved', true]);
      previous = next;
    }
    expect(locate(previous.plan, items.positions).join()).toBe(previous.owners.join());
  });

  test('is not blamed for what heavy items cause', () => {
    const heavy = inRow([100, 1, 1, 1]);
    expect(rebalance(heavy, { previous: balance(heavy, { parts: 4 }), maxMoved: 0 }).limitedBy).toBe('heavy-items');
  });
});
