import { afterAll, describe, expect, test } from 'vitest';
import { shardedBalance, shardedRebalance } from '../../src/entries/group.ts';
import {
  balance,
  createBalancer,
  createLocator,
  evaluate,
  findGhosts,
  locate,
  rebalance,
} from '../../src/entries/index.node.ts';
import { balanceRecorded, checkRecorded } from '../gpu/recording.js';
import { checkResidentBalance, checkResidentRebalance } from '../gpu/resident.js';
import { seededRandom } from '../support/arbitraries.js';
import { describeGpu, device, hasGpu } from '../support/gpu.js';
import { onRanks } from '../support/group.js';
import { oracleFrame } from '../support/oracle.js';
import { joinResults, shardsOf } from '../support/shards.js';
import { latticeWith, randomStrays } from '../support/strays.js';

const FILL = 9.97e36;
const seeds = (count) => [...Array(count).keys()];
const many = (count) => seeds(count).map((at) => [(at % 2 ? 1e9 : -FILL) * (1 + at), at % 7, at % 3 ? 0 : 3e11]);
const extentOf = ({ positions, dimensions }) => {
  const along = seeds(dimensions).map((axis) => positions.filter((_, at) => at % dimensions === axis).sort());
  return { min: along.map((values) => values[0]), max: along.map((values) => values.at(-1)) };
};
const METHODS = {
  curve: [{}, {}],
  boxes: [{ strategy: 'boxes' }, {}],
  shamrock: [{ strategy: 'shamrock' }, {}],
  ties: [{ ties: 'together' }, {}],
  'two costs': [{}, { secondLoads: 'count' }],
};

describe('a fresh frame', () => {
  test.each([1e9, FILL])('a stray at %d leaves the edge cut of a shuffled lattice as it was', (far) => {
    const { items, edgeCut } = latticeWith([[far, far, far]]);
    const { owners, metrics } = balance(items, { parts: 16 });
    expect(edgeCut(owners)).toBeLessThan(10_300);
    expect(evaluate(items, owners, 16)).toEqual(metrics);
  });

  test.each([
    [
      'on both sides and at two scales',
      [
        [-1e9, 0, 0],
        [0, 1e36, 0],
        [1e9, 1e9, 1e9],
        [3, -1e36, 1],
      ],
      { side: 16 },
    ],
    ['by the hundred', many(300), { side: 16 }],
    ['that are nearly half of the items, on one spot', Array(3000).fill([FILL, FILL, FILL]), { side: 16 }],
    [
      'in 2D',
      [
        [1e9, 0],
        [-FILL, 5],
      ],
      { side: 60, dimensions: 2, spacing: 0.01 },
    ],
    ['at the origin, far from the rest', [[0, 0, 0]], { side: 12, corner: 5e6, spacing: 0.01 }],
    [
      'among eight items',
      [
        [1e9, 0, 0],
        [1e36, 0, 0],
      ],
      { side: 2 },
    ],
    ['that are a fifth of the items', many(1000), { side: 16 }],
    ['by the ten among few', many(30), { side: 6 }],
  ])('with strays %s, every method gives what bounds around the bulk give', (_, strays, shape) => {
    const { items, bounds } = latticeWith(strays, shape);
    const loads = seeds(items.positions.length / items.dimensions).map((item) => 1 + (item % 5));
    for (const [options, more] of Object.values(METHODS)) {
      const given = { ...items, ...more, loads };
      expect(balance(given, { parts: 5, ...options })).toEqual(balance({ ...given, bounds }, { parts: 5, ...options }));
    }
  });

  const random = seededRandom(3);
  const drawn = (count, pointAt) => ({ positions: Float64Array.from(seeds(count).flatMap(pointAt)), dimensions: 3 });
  const plummer = () => {
    const [radius, z, turn] = [(random() ** (-2 / 3) - 1) ** -0.5, 2 * random() - 1, 2 * Math.PI * random()];
    return [Math.sqrt(1 - z * z) * Math.cos(turn), Math.sqrt(1 - z * z) * Math.sin(turn), z].map((x) => x * radius);
  };
  test.each([
    ['a Plummer sphere', drawn(50_000, plummer)],
    ['true duplicates beside a far point', drawn(500, (item) => [item ? 1 : 1e9, 2, 3])],
    ['two far clusters', drawn(500, (item) => [(item % 2) * 1e9 + random(), random(), random()])],
    ['a far point that merges nothing', latticeWith([[1e6, 0, 0]], { side: 10 }).items],
  ])('%s: the frame holds every item', (_, items) => {
    expect(balance(items, { parts: 8 })).toEqual(balance({ ...items, bounds: extentOf(items) }, { parts: 8 }));
  });

  test('a dense clump does not make strays of the items around it', () => {
    const items = drawn(3000, (item) => seeds(3).map(() => random() * (item % 5 < 3 ? 1e-3 : 1)));
    const withStray = { ...items, positions: Float64Array.of(...items.positions, FILL, 0, 0) };
    expect(balance(withStray, { parts: 8 }).plan.frame).toEqual(balance(items, { parts: 8 }).plan.frame);
  });

  // The sample of 256 seldom has two items of one cell here.
  test.each([
    [2, 1024, 6e9],
    [2, 1024, 1e10],
    [3, 128, 6e6],
  ])('in %iD, a lattice of side %i is not cut worse for a stray at %d', (dimensions, side, far) => {
    const count = side ** dimensions;
    const positions = new Float32Array(dimensions * (count + 1)).fill(far);
    for (let at = 0; at < dimensions * count; at++) {
      positions[at] = Math.floor(at / dimensions / side ** (at % dimensions)) % side;
    }
    const items = { positions, dimensions };
    const { plan, metrics } = balance(items, { parts: 1001 });
    expect(metrics.tied).toBe(0);
    const bounds = { min: Array(dimensions).fill(0), max: Array(dimensions).fill(far) };
    const previous = balance({ ...items, bounds }, { parts: 2 });
    expect(rebalance(items, { previous }).plan.frame).toEqual(plan.frame);
  });

  test('a sixth of the items, spread around a clump that has cells enough, are no strays', () => {
    const items = drawn(6000, (item) => seeds(3).map(() => (item % 6 ? 2 ** 20 + 8 * random() : 2 ** 21 * random())));
    expect(balance(items, { parts: 8 })).toEqual(balance({ ...items, bounds: extentOf(items) }, { parts: 8 }));
  });

  test('it is that of the oracle, and a rebalance then changes nothing', () => {
    let clamped = 0;
    for (const seed of seeds(100)) {
      const items = randomStrays(seed);
      const previous = balance(items, { parts: 3, strategy: seed % 2 ? 'boxes' : 'optimal' });
      expect(previous.plan.frame, `seed ${seed}`).toEqual(oracleFrame(items));
      const { reframed, moves, outside } = rebalance(items, { previous, tolerance: 2 });
      expect([reframed, moves.item.length], `seed ${seed}`).toEqual([false, 0]);
      if (outside > 0) clamped++;
    }
    expect(clamped).toBeGreaterThan(30);
  });

  test.each(['optimal', 'boxes'])('%s: places, boxes and ghosts are right for strays too', (strategy) => {
    const strays = [
      [1e9, 2, 2],
      [1e9 + 1, 2, 3],
      [1e9, 3, 4],
      [-FILL, 1, 1],
      [-FILL, 2, 1],
      [-FILL, 3, 1],
    ];
    const { items } = latticeWith(strays, { side: 6 });
    const result = balance(items, { parts: 111, strategy });
    const { plan, owners } = result;
    // Strays on one spot of a face are a tie, which only `together` keeps whole.
    const whole = balance(items, { parts: 111, strategy, ties: 'together' });
    expect(locate(whole.plan, items.positions)).toEqual(whole.owners);
    const misplaced = locate(plan, items.positions).filter((owner, item) => owner !== owners[item]);
    expect(misplaced).toHaveLength(result.metrics.tied);
    const points = seeds(owners.length).map((item) => [...items.positions.subarray(3 * item, 3 * item + 3)]);
    const [locator, ghosts] = [createLocator(plan), findGhosts(items, result, { radius: 1.5 })];
    points.forEach((point, item) => {
      const part = owners[item];
      expect([...locator.inBox({ min: point, max: point })]).toContain(part);
      const isNear = (other) =>
        owners[other] !== part && Math.hypot(...point.map((x, axis) => x - points[other][axis])) <= 1.5;
      const listed = [...ghosts.items.subarray(ghosts.starts[part], ghosts.starts[part + 1])];
      expect(listed).toEqual(expect.arrayContaining(seeds(owners.length).filter(isNear)));
    });
  });
});

describe.each(['optimal', 'boxes'])('rebalancing a plan of %s', (strategy) => {
  const options = { parts: 16, strategy };
  const { items, bounds, edgeCut } = latticeWith([[1e9, 5, 5]], { side: 24 });
  const fresh = balance(items, options);
  const coarse = balance({ ...items, bounds: extentOf(items) }, options);
  const moved = (change) => ({ ...items, positions: items.positions.map(change) });
  const expectRenewed = (now, previous) => {
    const result = rebalance(now, { previous });
    expect([result.reframed, result.limitedBy]).toEqual([true, null]);
    expect(edgeCut(result.owners)).toBeLessThan(1.5 * edgeCut(fresh.owners));
    const again = rebalance(now, { previous: result });
    expect([again.reframed, again.moves.item.length]).toEqual([false, 0]);
    return result;
  };

  test('a frame that a stray made coarse is renewed', () => {
    expect(expectRenewed(items, coarse).plan.frame).toEqual(fresh.plan.frame);
  });

  test.each([1e-9, 2 ** -17])('so is that of a cloud that shrank to %d', (factor) => {
    expectRenewed(
      moved((value) => (value < 1e9 ? value : 0) * factor),
      fresh,
    );
  });

  test('unless that moves more than maxMoved, or the bounds hold it', () => {
    const capped = rebalance(items, { previous: coarse, maxMoved: 0.1 });
    expect([capped.reframed, capped.moves.share]).toEqual([false, 0]);
    expect(rebalance({ ...items, bounds: extentOf(items) }, { previous: coarse }).reframed).toBe(false);
  });

  test('a tenth of the items that stray later keep the frame', () => {
    const result = rebalance(
      moved((value, at) => (at % 30 ? value : 1e9 * at)),
      { previous: fresh },
    );
    expect([result.reframed, result.plan.frame]).toEqual([false, fresh.plan.frame]);
  });

  test('a stray does not coarsen the frame that the bulk has outgrown', () => {
    const { plan } = expectRenewed(
      moved((value) => 3 * value),
      fresh,
    );
    expect(plan.frame.exponent).toBeLessThanOrEqual(fresh.plan.frame.exponent + 6);
  });

  test('along a periodic axis no item is a stray', () => {
    const periodic = { bounds: { min: bounds.min, max: [1e9, 24, 24] }, periodic: [false, true, true] };
    const unwrapped = moved((value, at) => (at % 3 === 1 ? value + 24e9 * (at % 5) : value));
    const { plan } = expectRenewed(unwrapped, balance({ ...items, ...periodic }, options));
    expect(plan.frame).toMatchObject(fresh.plan.frame);
  });
});

test('a group agrees, however the items are spread', async () => {
  for (const seed of seeds(30)) {
    const [options, more] = Object.values(METHODS)[seed % 5];
    const items = { ...randomStrays(seed), ...more };
    const count = items.positions.length / items.dimensions;
    const shards = shardsOf(items, seed % 2 ? [2, 1, 0, count - 3] : [0, count >> 1, count - (count >> 1)]);
    const inGroup = async (call, given) =>
      joinResults(await onRanks(shards.length, (group) => call(group, shards[group.rank], given)));
    const { owners, plan } = balance(items, { parts: 3, ...options });
    expect(await inGroup(shardedBalance, { parts: 3, ...options })).toMatchObject({ owners, plan });
    const previous = { plan: balance({ ...items, bounds: extentOf(items) }, { parts: 3, ...options }).plan };
    const plans = await onRanks(
      shards.length,
      async (group) => (await shardedRebalance(group, shards[group.rank], { previous })).plan,
    );
    expect(plans.at(-1)).toEqual(rebalance(items, { previous }).plan);
  }
});

describeGpu('a GPU agrees', () => {
  const opening = hasGpu ? createBalancer({ backend: 'gpu', device }) : undefined;
  afterAll(async () => (await opening).destroy());

  test('in a recording', async () => {
    for (const seed of seeds(60)) {
      const [items, options] = [randomStrays(seed), { parts: 5, strategy: 'shamrock', order: true }];
      checkRecorded(balance(items, options), await balanceRecorded(device, items, options));
    }
  });

  test('in a recording of more items than the sample can stand for', async () => {
    const options = { parts: 5, strategy: 'shamrock', order: true };
    const exponents = [];
    for (const far of [2e9, 4e9, 8e9]) {
      const { items } = latticeWith([[far, far]], { side: 370, dimensions: 2 });
      const wanted = balance(items, options);
      expect(wanted.plan.frame).toEqual(oracleFrame(items));
      checkRecorded(wanted, await balanceRecorded(device, items, options));
      exponents.push(wanted.plan.frame.exponent);
    }
    expect([exponents[0], exponents[2]]).toEqual([0, -22]);
  });

  test.each(Object.keys(METHODS))('on arrays and in buffers: %s', async (method) => {
    const balancer = await opening;
    const options = { parts: 5, ...METHODS[method][0] };
    const items = { ...latticeWith(many(20), { side: 14 }).items, ...METHODS[method][1] };
    const wanted = balance(items, options);
    expect((await balancer.balance(items, options)).owners).toEqual(wanted.owners);
    await checkResidentBalance(balancer, device, items, options, wanted);
    const previous = balance({ ...items, bounds: extentOf(items) }, options);
    await checkResidentRebalance(balancer, device, items, { previous }, rebalance(items, { previous }));
  });
});
