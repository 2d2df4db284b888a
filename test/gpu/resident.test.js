import { afterAll, expect, test } from 'vitest';
import { bufferOf, contentsOf } from '../../bench/gpu/buffers.ts';
import { Meter } from '../../bench/gpu/meter.ts';
import { checkSame } from '../../bench/support/timing.ts';
import { balance, createBalancer, rebalance } from '../../src/entries/index.node.ts';
import { describeGpu, device, hasGpu } from '../support/gpu.js';
import { filled, KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES } from './inputs.js';
import { checkResidentBalance, checkResidentRebalance, residentOf, wordsOf } from './resident.js';

const balancer = hasGpu ? await createBalancer({ device }) : undefined;
afterAll(() => balancer?.destroy());

const COUNT = 3000;
const cloud = (shape, dimensions, loads = 'fractional f32', count = COUNT) => ({
  ...POSITION_SHAPES[shape](count, dimensions),
  loads: LOAD_SHAPES[loads](count),
});
const flat = cloud('f32 around zero', 2);
const box = { min: [-0.4, -0.4], max: [0.3, 0.4] };
const periodic = { ...flat, bounds: box, periodic: [true, false] };
const keyed = { keys: KEY_SHAPES['five values'](COUNT), loads: LOAD_SHAPES['u64 that nearly overflow'](COUNT) };
const twoCosts = {
  ...flat,
  secondLoads: filled(Uint32Array, COUNT, (random, item) => random() * (flat.positions[2 * item] > 0 ? 90 : 9)),
};
const none = { positions: new Float32Array(0), dimensions: 3 };
const shares = ['a', 'b', 'c', 'd'].map((id, index) => ({ id, share: index + 1, group: String(index % 2) }));
const moved = (items, change) => ({ ...items, positions: items.positions.map(change) });
const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

describeGpu('resident items get the results of the CPU', () => {
  test.each([
    ['optimal with loads', cloud('f64 slab', 3, 'f64 of all sizes'), { parts: 37 }],
    ['a tolerance', cloud('f64 slab', 3, 'u32 with zeros'), { parts: 9, tolerance: 1.2 }],
    ['shares and groups, with the order', flat, { parts: shares, order: true }],
    ['bounds', cloud('outside their bounds', 3, 'u32 with zeros'), { parts: 9, strategy: 'shamrock' }],
    ['a periodic box', periodic, { parts: 9 }],
    ['tied keys', keyed, { parts: 11, strategy: 'sweep' }],
    [
      'boxes, with the order',
      cloud('f64 slab', 3, 'u64 that nearly overflow'),
      { parts: 12, strategy: 'boxes', order: true },
    ],
    ['periodic boxes with shares', periodic, { parts: shares, strategy: 'boxes' }],
    ['ties together', keyed, { parts: 4, ties: 'together' }],
    ['a second cost', twoCosts, { parts: 6 }],
    ['the count as a second cost', { ...flat, secondLoads: 'count' }, { parts: 6, secondTolerance: 1.01 }],
    ['no load', cloud('zeros of both signs', 2, 'all zero'), { parts: 5 }],
    ['no items', none, { parts: 3 }],
    ['boxes of no items, with the order', none, { parts: 3, strategy: 'boxes', order: true }],
  ])('balance: %s', (_, items, options) =>
    checkResidentBalance(balancer, device, items, options, balance(items, options)),
  );

  const heavier = {
    ...flat,
    loads: flat.loads.map((load, item) => (flat.positions[2 * item] > 0.2 ? 3 * load : load)),
  };
  const someNew = (owners) => owners.map((owner, item) => (item % 9 ? owner : -1));
  const scrambled = (owners) => filled(Int32Array, owners.length, (random) => random() * 40);
  test.each([
    ['nothing to do', flat, flat, {}],
    ['a hot spot, with new items', flat, heavier, { owners: someNew }],
    ['by the plan alone, capped', flat, heavier, { owners: () => undefined, maxMoved: 0.02 }],
    ['a second cost', flat, twoCosts, {}],
    ['boxes, with the order', flat, heavier, { strategy: 'boxes', order: true }],
    [
      'boxes, by the plan alone, with a part fewer',
      flat,
      flat,
      { strategy: 'boxes', owners: () => undefined, parts: 39 },
    ],
    ['parts that leave', keyed, keyed, { parts: 31 }],
    ['more pairs than are likely', flat, flat, { owners: scrambled }],
    ['a new frame', flat, moved(flat, (value) => value * 2 + 0.6), { order: true }],
    ['a new frame, by the plan alone', flat, moved(flat, (value) => value * 3), { owners: () => undefined, parts: 38 }],
    ['a periodic box', periodic, moved(periodic, (value) => value + 0.3), {}],
    ['no items', none, none, {}],
  ])('rebalance: %s', (name, before, items, { owners = (same) => same, strategy, ...rest }) => {
    const first = balance(before, { parts: 40, strategy });
    const options = { ...rest, previous: { plan: first.plan, owners: owners(first.owners) } };
    const wanted = rebalance(items, options);
    if (name.startsWith('a new frame')) expect(wanted.reframed).toBe(true);
    return checkResidentRebalance(balancer, device, items, options, wanted);
  });

  test('columns may be fields of one struct, and the order may stay on the device', async () => {
    // After 12 bytes: struct { position: vec2f, load: f32, owner: i32, spare: f32 }
    const structs = new Float32Array(3 + 5 * COUNT).fill(7);
    for (let item = 0; item < COUNT; item++)
      structs.set([...flat.positions.subarray(2 * item, 2 * item + 2), flat.loads[item]], 3 + 5 * item);
    const buffer = bufferOf(device, structs);
    const field = (offset) => ({ buffer, offset: 12 + offset, stride: 20 });
    const order = { buffer: bufferOf(device, 4 * COUNT) };
    const columns = {
      count: COUNT,
      dimensions: 2,
      positions: field(0),
      loads: { ...field(8), format: 'f32' },
      owners: field(12),
      order,
    };
    const { plan } = await balancer.balance(columns, { parts: 6 });
    const result = await balancer.rebalance(columns, { previous: { plan, owners: field(12) }, parts: 7 });
    const wanted = rebalance(flat, { previous: balance(flat, { parts: 6 }), parts: 7, order: true });
    const expected = new Int32Array(structs.buffer);
    for (let item = 0; item < COUNT; item++) expected[6 + 5 * item] = wanted.owners[item];
    expect(await contentsOf(device, buffer, Int32Array)).toEqual(expected);
    expect(await contentsOf(device, order.buffer, Uint32Array)).toEqual(wanted.order);
    expect([result.order, result.moves.share]).toEqual([undefined, wanted.moves.share]);
  });

  test('optimal waits three times, and nothing the size of the items crosses the bus', async () => {
    const items = cloud('f32 around zero', 3, 'fractional f32', 100_000);
    const resident = residentOf(device, items);
    const { readBacks, bytesUp, bytesDown, result } = await new Meter(device).read(() =>
      balancer.balance(resident, { parts: 8 }),
    );
    expect(result.plan).toEqual(balance(items, { parts: 8 }).plan);
    expect(readBacks).toBe(3);
    expect(bytesUp).toBeLessThan(10_000);
    expect(bytesDown).toBeLessThan(2.5 * resident.count);
  });
});

describeGpu('a refused call on resident items', () => {
  const spoiled = (values, index, value) => Object.assign(values.slice(), { [index]: value });
  const errorOf = (call) =>
    Promise.resolve()
      .then(call)
      .catch(({ code, message }) => ({ code, message }));
  const previous = balance(flat, { parts: 4 });

  test.each([
    ['INVALID_POSITION', { ...flat, positions: spoiled(flat.positions, 4001, Number.NaN) }, { parts: 4 }],
    ['INVALID_LOAD', { ...flat, loads: spoiled(flat.loads, 77, -2.5) }, { parts: 4 }],
    ['INVALID_LOAD', { ...keyed, loads: spoiled(keyed.loads, 0, 2n ** 64n - 1n) }, { parts: 4 }],
    ['INVALID_LOAD', { ...flat, loads: spoiled(flat.loads, 0, 1 / 0) }, { previous }],
    ['INVALID_OWNERS', flat, { previous: { ...previous, owners: spoiled(previous.owners, 2999, 4) } }],
    ['INVALID_OWNERS', flat, { previous: { ...previous, owners: spoiled(previous.owners, 0, -2) } }],
    ['INVALID_LOAD', { ...flat, secondLoads: spoiled(flat.loads, 5, -1) }, { parts: 4 }],
    ['INVALID_OPTION', flat, { parts: 2, shares: [3, 1] }],
    ['INVALID_ITEMS', { ...flat, loads: undefined, weights: [] }, { parts: 2 }],
  ])("has the CPU's %s, and leaves the owners alone", async (code, items, options) => {
    const resident = { ...residentOf(device, items), owners: wordsOf(device, new Int32Array(COUNT).fill(9)) };
    const onDevice = options.previous && {
      previous: { plan: previous.plan, owners: wordsOf(device, options.previous.owners) },
    };
    const error = await errorOf(() =>
      onDevice ? balancer.rebalance(resident, onDevice) : balancer.balance(resident, options),
    );
    expect(error).toEqual(await errorOf(() => (onDevice ? rebalance : balance)(items, options)));
    expect(error.code).toBe(code);
    expect(new Set(await contentsOf(device, resident.owners.buffer, Int32Array))).toEqual(new Set([9]));
  });

  test('names what is wrong with the columns, or with the balancer', async () => {
    const good = residentOf(device, flat);
    for (const [change, code, text] of [
      [{ count: COUNT + 1 }, 'INVALID_OPTION', 'positions.buffer.size'],
      [{ count: { buffer: good.owners.buffer } }, 'INVALID_ITEMS', 'count must be a whole number'],
      [{ positions: good.positions.buffer }, 'INVALID_OPTION', 'positions.buffer must be a GPUBuffer'],
      [{ loads: flat.loads }, 'INVALID_OPTION', 'loads.buffer must be a GPUBuffer'],
      [{ owners: undefined }, 'INVALID_OPTION', 'owners.buffer'],
      [{ positions: flat.positions, loads: flat.loads }, 'INVALID_ITEMS', 'items.owners is a GPUBuffer'],
      [{ positions: { ...good.positions, strides: 16 } }, 'INVALID_OPTION', 'did you mean stride?'],
      [{ owners: { ...good.owners, format: 'f32' } }, 'INVALID_OPTION', 'owners.format is not an option'],
      [{ order: { ...good.owners, stride: 8 } }, 'INVALID_OPTION', 'order.stride is not an option'],
      [{ stride: 16 }, 'INVALID_ITEMS', 'items.stride is not read'],
      [{ partLoads: good.owners }, 'INVALID_ITEMS', 'items.partLoads is not read'],
    ]) {
      await expect(balancer.balance({ ...good, ...change }, { parts: 2 })).rejects.toMatchObject(failure(code, text));
    }
    await expect(balancer.rebalance(good, { previous })).rejects.toMatchObject(
      failure('INVALID_OPTION', 'previous.owners.buffer'),
    );
    await expect(balancer.balance(good, { parts: 2, moves: {} })).rejects.toMatchObject(
      failure('INVALID_OPTION', 'options.moves is not an option'),
    );
    const misspelt = { previous: { plan: previous.plan }, moves: { items: good.owners } };
    await expect(balancer.rebalance(good, misspelt)).rejects.toMatchObject(
      failure('INVALID_OPTION', 'did you mean item?'),
    );
    const needsDevice = failure('INVALID_ITEMS', 'createBalancer({ device })');
    const onCpu = await createBalancer({ backend: 'cpu', device });
    await expect(onCpu.balance(good, { parts: 2 })).rejects.toMatchObject(needsDevice);
    expect(await errorOf(() => balance(good, { parts: 2 }))).toEqual(needsDevice);
    onCpu.destroy();
  });
});

describeGpu('a resident call that is ended at any of its waits', () => {
  /** Runs `end` some microtasks after the submission with this number, or with none, within it. */
  function afterSubmission(number, microtasks, end) {
    const { queue } = device;
    const { submit } = queue;
    const spy = { submissions: 0, restore: () => delete queue.submit };
    const later = (left) => (left === 0 ? end() : queueMicrotask(() => later(left - 1)));
    queue.submit = (commands) => {
      submit.call(queue, commands);
      if (++spy.submissions === number) later(microtasks);
    };
    return spy;
  }

  const previous = balance(flat, { parts: 4 });
  const wanted = {
    balance: balance(flat, { parts: 5, order: true }),
    rebalance: rebalance(flat, { previous, parts: 5, order: true }),
  };

  test.each([
    ['balance', 'ABORTED'],
    ['rebalance', 'ABORTED'],
    ['balance', 'DESTROYED'],
    ['rebalance', 'DESTROYED'],
  ])('%s either rejects with %s and writes nothing, or resolves and writes all', async (name, code) => {
    const untouched = new Int32Array(COUNT).fill(-7);
    const outcomes = new Set();
    for (let number = 1, submissions = 1; number <= submissions; number++) {
      for (const microtasks of [0, 3, 30]) {
        const own = await createBalancer({ device });
        const [order, item, from, to] = [0, 1, 2, 3].map(() => wordsOf(device, untouched));
        const items = { ...residentOf(device, flat), owners: wordsOf(device, previous.owners), order };
        const controller = new AbortController();
        const options = { parts: 5, order: true, signal: controller.signal };
        if (name === 'rebalance') {
          Object.assign(options, {
            previous: { plan: previous.plan, owners: items.owners },
            moves: { item, from, to },
          });
        }
        const spy = afterSubmission(number, microtasks, () =>
          code === 'ABORTED' ? controller.abort() : own.destroy(),
        );
        const outcome = await own[name](items, options).then(
          () => 'resolved',
          (error) => error.code,
        );
        // A later call waits for its turn, so by its end the abandoned work has stopped.
        await own.balance(residentOf(device, flat), { parts: 1 }).catch(() => device.queue.onSubmittedWorkDone());
        spy.restore();
        own.destroy();
        outcomes.add(outcome);
        if (outcome !== 'resolved') submissions = number + 1;
        const { owners, moves, ...result } = wanted[name];
        const written = [owners, result.order, moves?.item, moves?.from, moves?.to];
        for (const [index, { buffer }] of [items.owners, order, item, from, to].entries()) {
          const expected = (index === 0 ? previous.owners : untouched).slice();
          if (outcome === 'resolved') expected.set(written[index] ?? []);
          checkSame(
            `output ${index} after submission ${number}`,
            await contentsOf(device, buffer, Int32Array),
            expected,
          );
        }
      }
    }
    expect(outcomes).toEqual(new Set([code, 'resolved']));
  });
});
