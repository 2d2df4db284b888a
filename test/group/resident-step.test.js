import { balance, createBalancer, findGhosts, locate } from 'curvecut';
import { prepareLocate } from 'curvecut/gpu';
import { createGhostExchange, joinGroup, migrate, shardedBalance } from 'curvecut/group';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { bufferOf, contentsOf, submitted } from '../../bench/gpu/buffers.ts';
import { Meter } from '../../bench/gpu/meter.ts';
import { groupChecks, onRanks } from '../gpu/group-checks.js';
import { filled } from '../gpu/inputs.js';
import { columnOf, residentOf, wordsOf } from '../gpu/resident.js';
import { describeGpu, device, newDevice } from '../support/gpu.js';
import { settleOnTransports, valuesOf } from '../support/group.js';

const SQUARE = { dimensions: 2, periodic: true, bounds: { min: [0, 0], max: [1, 1] } };
const PARTS = { parts: [{ id: '0' }, { id: '1' }] };
const wordsIn = async ({ buffer }) => [...(await contentsOf(device, buffer, Int32Array))];
const words = (...values) => wordsOf(device, Int32Array.from(values));
const failureOf = (call) => call.then(() => undefined).catch((error) => error);

describeGpu('on buffers', () => {
  let balancer;
  beforeAll(async () => {
    balancer = await createBalancer({ device });
  });
  afterAll(() => balancer.destroy());

  test.each([...groupChecks(6000)])('a step gives what arrays give: %s', (_, check) => check({ device, balancer }));

  test('findGhosts gives what arrays give, and names a bad value', async () => {
    const items = { ...SQUARE, positions: filled(Float32Array, 1000, (random) => random()) };
    const { plan, owners } = balance(items, { parts: 5 });
    const radii = filled(Float64Array, 500, (random) => 0.1 * random()).with(3, 0);
    const find = (radius, given = {}) =>
      balancer.findGhosts(
        residentOf(device, { ...items, ...given }),
        { plan, owners: wordsOf(device, given.owners ?? owners) },
        { radius },
      );
    expect(await find(0.05)).toEqual(findGhosts(items, { plan, owners }, { radius: 0.05 }));
    for (const radius of [radii, columnOf(device, radii)]) {
      expect(await find(radius)).toEqual(findGhosts(items, { plan, owners }, { radius: radii }));
    }
    for (const [radius, given] of [
      [radii.with(7, -1), {}],
      [radii.with(7, Number.NaN), {}],
      [radii.with(7, 121), {}],
      [radii, { owners: owners.with(9, -1) }],
      [radii, { owners: owners.with(9, 5) }],
      [radii, { positions: items.positions.with(5, Infinity) }],
    ]) {
      const onArrays = async () =>
        findGhosts({ ...items, positions: given.positions ?? items.positions }, { plan, owners, ...given }, { radius });
      const { code, message } = await failureOf(onArrays());
      await expect(find(columnOf(device, radius), given)).rejects.toMatchObject({ code, message });
    }
  });

  test('migrate moves structs that hold their owners, behind a count that it reads and rewrites', async () => {
    // A header of four words, and then structs of (id, owner).
    const held = [
      [3, 0, 0, 0, 10, 1, 11, -1, 12, 0, 7, 7],
      [2, 0, 0, 0, 20, 1, 21, 0, 7, 7, 7, 7],
    ];
    const outcomes = await onRanks(2, async (group) => {
      const { buffer } = words(...held[group.rank]);
      const placed = { ...PARTS, owners: { buffer, offset: 20, stride: 8 }, count: { buffer } };
      const { count } = await migrate(group, placed, { all: { buffer, offset: 16, stride: 8 } }, { balancer });
      return (await wordsIn({ buffer })).slice(0, 4 + 2 * count);
    });
    expect(outcomes).toEqual([
      [2, 0, 0, 0, 12, 0, 21, 0],
      [2, 0, 0, 0, 10, 1, 20, 1],
    ]);
  });

  test.each([
    [
      'a short buffer',
      ({ a }) => ({ columns: { a, b: { ...words(5, 5, 5), stride: 4 } } }),
      'rank 1: columns.b needs room for 4 items (16 bytes), and has room for 3',
    ],
    ['maxCount', () => ({ options: { maxCount: 3 } }), 'needs room for 4 items'],
    ['the next column', ({ a }) => ({ columns: { a, b: { ...a, offset: 12 } } }), 'columns.a needs room for 4 items'],
    ['a count in a buffer', () => ({ placed: { count: words(9) } }), 'needs room for 9 items'],
    [
      'a bad owner',
      () => ({ placed: { owners: words(1, 2, -2, 0) } }),
      'owners[1] must be a part index from 0 to 1, or -1 to drop the item, got 2',
    ],
    [
      'a field with no width',
      ({ a }) => ({ columns: { a, b: { ...a, offset: 4, stride: 8 } } }),
      'columns.b needs a format and a width',
    ],
    [
      'a field without its stride',
      ({ a }) => ({ columns: { a: { ...a, stride: 8 }, b: { buffer: a.buffer, format: 'u32', width: 1 } } }),
      'columns.a and columns.b overlap, but are no fields of one struct',
    ],
    [
      'a field that runs into the next struct',
      ({ a }) => ({ columns: { a: { ...a, stride: 8 }, b: { ...a, offset: 4, stride: 8, format: 'u32', width: 2 } } }),
      'offsets 0 and 4, and strides 8 and 8',
    ],
    [
      'an array among buffers',
      ({ a }) => ({ columns: { a, b: new Uint32Array(2) } }),
      'columns.b.buffer must be a GPUBuffer',
    ],
    [
      'another layout',
      ({ a }) => ({ columns: { a, b: { ...words(5, 5), format: 'f32', width: 1 } } }),
      'rank 1 has Float32Array',
    ],
  ])(
    '%s on one rank fails migrate on both, changes nothing, and leaves the group usable',
    async (_, spoil, message) => {
      await onRanks(2, async (group) => {
        const [a, b] = [0, 10].map((first) => ({
          ...words(first + group.rank, first + 2, 0, 0, 0, 0, 0, 0),
          stride: 4,
        }));
        const placed = { ...PARTS, count: 2, owners: words(1, 1, 0, 0) };
        const before = await Promise.all([a, b, placed.owners].map(wordsIn));
        const bad = group.rank === 1 ? spoil({ a }) : {};
        const call = migrate(group, { ...placed, ...bad.placed }, bad.columns ?? { a, b }, {
          balancer,
          ...bad.options,
        });
        await expect(call).rejects.toThrow(message);
        expect(await Promise.all([a, b, placed.owners].map(wordsIn))).toEqual(before);
        expect((await migrate(group, placed, { a, b }, { balancer })).count).toBe(4 * group.rank);
      });
    },
  );

  test('no rank gives its items away to one that has none, and a buffer that cannot take them', () =>
    onRanks(2, async (group) => {
      const ids = { ...words(1, 2), stride: 4 };
      if (group.rank === 1) ids.buffer.destroy();
      const placed = { ...PARTS, count: 2 - 2 * group.rank, owners: words(1, 0) };
      await expect(migrate(group, placed, { ids }, { balancer })).rejects.toMatchObject({ code: 'GPU_FAILED' });
      if (group.rank === 0) expect(await wordsIn(ids)).toEqual([1, 2]);
    }));

  test('a rank whose last write fails tells the others', () =>
    onRanks(2, async (group) => {
      const items = { ...SQUARE, positions: Float32Array.of(0.1, 0.1) };
      if (group.rank === 0) {
        const calls = shardedBalance(group, items, { parts: 2 }).then(() => group.allReduce(1, Math.max));
        return expect(calls).rejects.toThrow('rank 1: the GPU failed');
      }
      const resident = residentOf(device, items);
      resident.owners.buffer.destroy();
      await expect(shardedBalance(group, resident, { parts: 2, balancer })).rejects.toThrow('the GPU failed');
    }));

  test('an aborted migrate changes nothing, and a destroyed balancer is named', async () => {
    const own = await createBalancer({ device });
    const ids = { ...words(1, 2), stride: 4 };
    const move = (group, signal) =>
      migrate(group, { ...PARTS, count: 2, owners: words(-1, 0) }, { ids }, { balancer: own, signal });
    await onRanks(1, async (group) => {
      const controller = new AbortController();
      const call = move(group, controller.signal);
      // By then it waits for the device.
      setImmediate(() => controller.abort());
      await expect(call).rejects.toMatchObject({ code: 'ABORTED' });
    });
    await onRanks(1, (group) =>
      migrate(group, { ...PARTS, count: 2, owners: words(0, 0) }, { ids }, { balancer: own }),
    );
    expect(await wordsIn(ids)).toEqual([1, 2]);
    own.destroy();
    await onRanks(1, (group) => expect(move(group)).rejects.toMatchObject({ code: 'DESTROYED' }));
  });

  /**
   * Each rank gives the next an item. In the last step, which goes up a chain of three ranks and down again, one link is
   * slow, and a rank aborts while the message is on it. Any timer that is set meanwhile runs out first.
   */
  async function abortAtTheEnd(slowFrom, slowTo, aborting) {
    const controller = new AbortController();
    const outcomes = await settleOnTransports(3, async (transport) => {
      let link;
      const send = (to, message) => {
        const isLast = [message[2].data, message[2].data?.[0]].some((value) => value?.step === 'the end');
        if (isLast && transport.rank === slowFrom && to === slowTo) link = abortSlowly();
        if (link && to === slowTo) link.then(() => transport.send(to, message));
        else transport.send(to, message);
      };
      const group = await joinGroup({ ...transport, send }, { fanOut: 1 });
      const ids = { ...words(group.rank), stride: 4 };
      const placed = { parts: [0, 1, 2].map((id) => ({ id: `${id}` })), count: 1, owners: words((group.rank + 1) % 3) };
      const signal = group.rank === aborting ? controller.signal : undefined;
      const error = await failureOf(migrate(group, placed, { ids }, { balancer, signal }));
      const next = await failureOf(group.allReduce(1, Math.max));
      await link;
      return [error?.code, ...(await wordsIn(ids)), next?.code];
    });
    async function abortSlowly() {
      await new Promise(setImmediate);
      vi.useFakeTimers({ toFake: ['setTimeout'] });
      controller.abort();
      vi.runAllTimers();
      vi.useRealTimers();
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return valuesOf(outcomes);
  }

  test.each([
    [2, 1],
    [1, 0],
    [0, 1],
    [1, 2],
  ])('an abort while the last step of migrate goes from rank %i to %i changes all ranks or none', async (from, to) => {
    const none = [0, 1, 2].map((id) => ['ABORTED', id, 'ABORTED']);
    const all = [2, 0, 1].map((id) => [undefined, id, 'ABORTED']);
    // A rank that has its answer has left the call, and its abort cannot overtake its own message.
    for (const aborting of from < to ? [to, 2] : [0, 1, 2].filter((rank) => rank !== from || to !== 0)) {
      expect(await abortAtTheEnd(from, to, aborting)).toEqual(from < to ? all : none);
    }
  });

  test('the owners of a recording that failed are refused, and drop no item', async () => {
    const { plan } = balance({ ...SQUARE, positions: [0, 0] }, { parts: 1 });
    const locator = await prepareLocate(device, { maxCount: 2, plan });
    onTestFinished(() => locator.destroy());
    const { positions, owners } = residentOf(device, {
      dimensions: 2,
      positions: Float32Array.of(0, 0, Number.NaN, 0),
    });
    await onRanks(1, async (group) => {
      const record = () =>
        submitted(device, (encoder) => locator.record(encoder, { count: 2, dimensions: 2, positions, owners }));
      const move = () =>
        migrate(group, { plan, owners, count: 2 }, { positions: { ...positions, width: 2 } }, { balancer });
      await record();
      await expect(move()).rejects.toMatchObject({
        code: 'INVALID_OWNERS',
        message: expect.stringContaining('item 1 with INVALID_POSITION'),
      });
      device.queue.writeBuffer(positions.buffer, 8, Float32Array.of(0));
      await record();
      device.queue.writeBuffer(owners.buffer, 0, Int32Array.of(-1, -1));
      expect((await move()).count).toBe(0);
    });
  });

  /** One struct of (id, x, y, mass), whose only ghost is its image at x + 1. */
  async function oneParticle(group, options) {
    const { plan } = balance({ ...SQUARE, positions: [0, 0] }, { parts: 1 });
    const [first, second] = [0, 1].map(() => ({
      buffer: bufferOf(device, Float32Array.of(7, 0.0625, 0.5, 9, 0, 0, 0, 0)),
      stride: 16,
    }));
    const items = { ...SQUARE, count: 1, positions: { ...first, offset: 4 } };
    const exchange = await createGhostExchange(
      group,
      items,
      { plan, owners: words(0) },
      { radius: 0.1, balancer, ...options },
    );
    const ghostIn = async ({ buffer }) => [...(await contentsOf(device, buffer, Float32Array))].slice(4);
    return { exchange, first, second, ghostIn };
  }

  test('forward shifts the positions within a struct, and those named so in another buffer', () =>
    onRanks(1, async (group) => {
      const { exchange, first, second, ghostIn } = await oneParticle(group);
      await exchange.forward({ first });
      await exchange.forward({ second, positions: { ...second, offset: 4, format: 'f32', width: 2 } });
      expect([await ghostIn(first), await ghostIn(second)]).toEqual(Array(2).fill([7, 1.0625, 0.5, 9]));
    }));

  test.each([
    [({ exchange, second }) => exchange.forward({ second }), 'pass its positions as the column named positions'],
    [
      ({ exchange, first }) => exchange.forward({ x: { ...first, format: 'f32', width: 2 } }),
      "all of an item's coordinates",
    ],
    [({ exchange }) => exchange.forward({ short: { ...words(1), stride: 4 } }), 'room for 2 items and ghosts'],
    [
      ({ exchange, first }) => exchange.forward({ positions: { buffer: first.buffer, format: 'f32', width: 2 } }),
      "columns.positions and the exchange's positions overlap",
    ],
    [({ exchange, first }) => exchange.reverse({ first }), 'needs a format and a width, to be summed'],
    [(_, group) => oneParticle(group, { maxCount: 1 }), 'room for 2 items and ghosts'],
  ])('bad use %# of an exchange is refused', (use, message) =>
    onRanks(1, async (group) => expect(use(await oneParticle(group), group)).rejects.toThrow(message)),
  );

  test('an exchange outlives a migrate that leaves its items, and is refused after one that moves them', () =>
    onRanks(1, async (group) => {
      const { exchange, first, second } = await oneParticle(group);
      const move = (structs, ...owners) =>
        migrate(group, { ...PARTS, count: 2, owners: words(...owners) }, { structs }, { balancer });
      await move(first, 0, 0);
      await move(second, -1, 0);
      await exchange.forward({ first });
      await move(first, -1, 0);
      await expect(exchange.forward({ first })).rejects.toThrow('call createGhostExchange again');
    }));

  test("an exchange's list is freed by a migrate that moves its items, or else with the balancer", () =>
    onRanks(1, async (group) => {
      const meter = new Meter(device);
      const lists = () => meter.curvecutBuffers.filter(({ label }) => label === 'curvecut routes').length;
      const own = await createBalancer({ device });
      const { first } = await oneParticle(group, { balancer: own });
      await oneParticle(group, { balancer: own });
      expect(lists()).toBe(2);
      await migrate(group, { ...PARTS, count: 2, owners: words(-1, 0) }, { first }, { balancer: own });
      expect(lists()).toBe(1);
      own.destroy();
      expect(meter.curvecutBuffers).toEqual([]);
    }));

  test('a ghost that is too many periods away is refused, and its item named', () =>
    onRanks(1, async (group) => {
      const items = { ...SQUARE, periodic: [true, false], positions: Float32Array.of(25, 0.5, 50, 0.5) };
      const placed = { plan: balance(items, { parts: 1 }).plan, owners: words(0, 0) };
      const call = createGhostExchange(group, residentOf(device, items), placed, { radius: 100, balancer });
      await expect(call).rejects.toThrow('item 1 has a ghost over 127 periods away on x');
    }));

  test('an item that is not on the rank of its part is refused', () =>
    onRanks(2, async (group) => {
      const items = { ...SQUARE, positions: Float32Array.of(0.1, 0.1, 0.9, 0.9) };
      const placed = { plan: balance(items, { parts: 2 }).plan, owners: words(0, 0) };
      const call = createGhostExchange(group, residentOf(device, items), placed, { radius: 0.1, balancer });
      await expect(call).rejects.toThrow('rank 1: item 0 is in part 0, which rank 0 holds');
    }));
});

describeGpu('the bus', () => {
  const [STRUCT_BYTES, CONSTANT] = [16, 16_384];

  /** Rank 0's traffic in each call of a step, with the bytes of the rows that it sends and gets. */
  async function meterStep(count, size, { spacings = 1.2, strategy = 'optimal', scatter } = {}) {
    const own = await newDevice();
    const meter = new Meter(own);
    const [metered, other] = await Promise.all([own, device].map((each) => createBalancer({ device: each })));
    onTestFinished(() => [metered, other, own].map((each) => each.destroy()));
    const cube = { dimensions: 3, periodic: true, bounds: { min: [0, 0, 0], max: [1, 1, 1] } };
    const before = filled(Float32Array, 3 * count, (random) => random());
    const { plan, owners: ranks } = balance({ ...cube, positions: before }, { parts: size, strategy });
    const moved = before.map((value) => (value + 0.005) % 1);
    const next = locate(plan, moved);
    const leavers = ranks.filter((rank, item) => (rank === 0) !== (next[item] === 0)).length;
    const usual = spacings / Math.cbrt(count);
    const radiusOf = (x) => usual * (1 + scatter * Math.sin(1e5 * x));
    const radii = (structs, count, width) =>
      Float32Array.from({ length: count }, (_, at) => radiusOf(structs[width * at]));
    const { starts, items: copied } = findGhosts(
      { ...cube, positions: moved },
      { plan, owners: next },
      { radius: scatter ? radii(moved, count, 3) : usual },
    );
    const ghosts = copied.filter((item, at) => (next[item] === 0) !== at < starts[1]).length;

    const readings = {};
    await onRanks(size, async (group) => {
      const [on, balancer] = group.rank === 0 ? [own, metered] : [device, other];
      const read = async (name, call) => {
        if (group.rank > 0) return call();
        readings[name] = await meter.read(call);
        return readings[name].result;
      };
      const mine = [...ranks.keys()].filter((item) => ranks[item] === group.rank);
      const structs = new Float32Array((2 * count * STRUCT_BYTES) / 4);
      for (const [at, item] of mine.entries())
        structs.set(moved.subarray(3 * item, 3 * item + 3), (at * STRUCT_BYTES) / 4);
      const particles = { buffer: bufferOf(on, structs), stride: STRUCT_BYTES };
      const owners = { buffer: bufferOf(on, 4 * count) };
      const locator = await prepareLocate(on, { maxCount: count, plan });
      const places = { count: mine.length, dimensions: 3, positions: particles, owners };
      await read('locate', () => submitted(on, (encoder) => locator.record(encoder, places)));
      const held = await read('migrate', () =>
        migrate(group, { plan, owners, count: mine.length }, { particles }, { balancer }),
      );
      const items = { ...cube, count: held.count, positions: particles };
      const radius = scatter
        ? columnOf(on, radii(await contentsOf(on, particles.buffer, Float32Array), held.count, STRUCT_BYTES / 4))
        : usual;
      const exchange = await read('setUp', () =>
        createGhostExchange(group, items, { plan, owners }, { radius, balancer }),
      );
      await read('forward', () => exchange.forward({ particles }));
      await read('reverse', () => exchange.reverse({ forces: { ...particles, offset: 12, format: 'f32', width: 1 } }));
      await read('again', () => exchange.forward({ particles }));
      locator.destroy();
    });
    const bytes = (...names) => names.reduce((sum, name) => sum + readings[name].bytesUp + readings[name].bytesDown, 0);
    return { readings, bytes, leavers, ghosts };
  }

  test.each([
    [6000, {}],
    [60_000, {}],
    [6000, { scatter: 0.2 }],
    [60_000, { scatter: 0.2 }],
  ])('carries little more than the leavers and ghosts of %i items on 3 ranks, with %j', async (count, settings) => {
    const { readings, bytes, leavers, ghosts } = await meterStep(count, 3, settings);
    const rows = (leavers + ghosts) * STRUCT_BYTES;
    expect(bytes('migrate', 'forward')).toBeGreaterThan(rows);
    expect(bytes('locate', 'migrate', 'setUp', 'forward')).toBeLessThan(1.2 * rows + CONSTANT);
    expect(bytes('reverse')).toBeLessThan(ghosts * 4 + 4096);
    expect(bytes('migrate')).toBeLessThan(leavers * (STRUCT_BYTES + 4) + 4096);
    expect(bytes('again')).toBeLessThan(ghosts * STRUCT_BYTES + 4096);
    expect([readings.forward.readBacks, readings.reverse.readBacks]).toEqual([1, 1]);
  });

  test.each(['optimal', 'boxes'])(
    'and no more for 40 times the items where few are ghosts, under %s',
    async (strategy) => {
      for (const count of [4000, 160_000]) {
        const { bytes, ghosts } = await meterStep(count, 3, { spacings: 0.15, strategy });
        expect(ghosts).toBeLessThan(count / 10);
        expect(bytes('setUp')).toBeLessThan(ghosts + 2 * CONSTANT);
      }
    },
  );

  test("carries none of a rank's images of its own items", async () => {
    const { readings, bytes } = await meterStep(6000, 1);
    expect(readings.setUp.result.count).toBeGreaterThan(1000);
    expect([readings.forward.bytesDown, readings.reverse.bytesDown]).toEqual([0, 0]);
    expect(bytes('reverse', 'again')).toBeLessThan(4096);
  });
});
