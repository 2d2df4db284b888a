// With a clock that races, every place where a call can pause is one where it does. So turns can be counted, not timed.
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { sortValues } from '../../src/core/rows.ts';
import { runSync, sorted } from '../../src/core/task.ts';
import { Workspace } from '../../src/cpu/workspace.ts';
import { balance, createBalancer, findGhosts, locate, rebalance } from '../../src/entries/index.node.ts';
import { uniformItems } from '../support/ghosts.js';

const items = uniformItems(40_000);
const loads = items.positions.filter((_, at) => at % 3 === 0).map((x) => 1 + x);
const [curve, boxes] = ['optimal', 'boxes'].map((strategy) => balance(items, { parts: 5, strategy }));
const CALLS = {
  balance: (on, more) => on.balance({ ...items, loads }, { parts: 5, order: true, ...more }),
  boxes: (on, more) => on.balance({ ...items, loads }, { parts: 5, strategy: 'boxes', ...more }),
  'two costs': (on, more) => on.balance({ ...items, loads, secondLoads: 'count' }, { parts: 3, ...more }),
  rebalance: (on, more) => on.rebalance({ ...items, loads }, { previous: curve, ...more }),
  'rebalance of boxes': (on, more) => on.rebalance({ ...items, loads }, { previous: boxes, ...more }),
  locate: (on, more) => on.locate(curve.plan, items.positions, more),
  ghosts: (on, more) => on.findGhosts(items, curve, { radius: 0.02, ...more }),
};

/** Told of each turn of the event loop that a call allows. */
let onTurn;

beforeEach(() => {
  let now = Date.now();
  onTurn = () => {};
  for (const clock of [Date, performance]) vi.spyOn(clock, 'now').mockImplementation(() => (now += 30));
  vi.spyOn(globalThis, 'setTimeout').mockImplementation((resume) => {
    onTurn();
    return setImmediate(resume);
  });
});

afterEach(() => vi.restoreAllMocks());

async function openBalancer() {
  const balancer = await createBalancer({ backend: 'cpu', threads: 1 });
  onTestFinished(() => balancer.destroy());
  return balancer;
}

/** The bytes of a result's columns, which are quick to compare. */
const columnsOf = (result) =>
  [result, result.owners, result.order, result.moves?.item, result.items]
    .filter(ArrayBuffer.isView)
    .map(({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength).toString('base64'));

test.each(Object.keys(CALLS))('%s can pause after each chunk of items, and gives the same result', async (name) => {
  const expected = columnsOf(CALLS[name]({ balance, rebalance, locate, findGhosts }));
  const copyIn = vi.spyOn(Workspace.prototype, 'copyIn');
  const chunksATurn = [];
  onTurn = () => {
    chunksATurn.push(new Set(copyIn.mock.calls.map(([, chunk]) => chunk)).size);
    copyIn.mockClear();
  };
  expect(columnsOf(await CALLS[name](await openBalancer()))).toEqual(expected);
  expect(chunksATurn.filter(Boolean).length).toBeGreaterThan(2);
  // Boxes take their sample in at once, and it has a limit of its own.
  if (!name.includes('boxes')) expect(Math.max(...chunksATurn)).toBe(1);
});

test.each(Object.keys(CALLS))(
  '%s stops within a pass when its signal fires, and the next call is sound',
  async (name) => {
    const balancer = await openBalancer();
    const controller = new AbortController();
    const copyIn = vi.spyOn(Workspace.prototype, 'copyIn');
    onTurn = () => copyIn.mock.calls.length > 0 && controller.abort();
    await expect(CALLS[name](balancer, { signal: controller.signal })).rejects.toMatchObject({ code: 'ABORTED' });
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
    expect(copyIn.mock.calls.filter(([, chunk]) => chunk > 0)).toEqual([]);
    expect(columnsOf(await balancer.balance(items, { parts: 5 }))).toEqual(columnsOf(curve));
  },
);

test('sets and pins are read a slice at a time', async () => {
  const count = 2 ** 16 + 9;
  let [reads, most] = [0, 0];
  const counted = (values) =>
    new Proxy(values, {
      get(_, key) {
        if (/^\d/.test(String(key))) most = Math.max(most, ++reads);
        return values[key];
      },
    });
  onTurn = () => (reads = 0);
  const { positions } = uniformItems(count);
  const sets = Array.from({ length: count }, (_, item) => item >> 1);
  const pins = sets.map((set) => (set % 100 === 0 ? 1 : -1));
  const given = { positions, dimensions: 3, sets: counted(sets), pins: counted(pins) };
  const result = await (await openBalancer()).balance(given, { parts: 3 });
  expect(most).toBe(2 ** 16);
  expect(columnsOf(result)).toEqual(columnsOf(balance({ ...given, sets, pins }, { parts: 3 })));
});

test('a sort with pauses is stable', () => {
  const list = Array.from({ length: 40_001 }, (_, index) => (index * 7919) % 40_009);
  const compare = (a, b) => (a % 100) - (b % 100);
  expect(runSync(sorted(list, compare)).join()).toBe(list.toSorted(compare).join());
});

test('a sort of values with pauses gives what `sort` does', () => {
  for (const Type of [Float64Array, Int32Array, BigUint64Array]) {
    const values = Type.from({ length: 140_001 }, (_, at) =>
      (Type === BigUint64Array ? BigInt : Number)((at * 7919) % 50_021),
    );
    expect(columnsOf(runSync(sortValues(values.slice())))).toEqual(columnsOf(values.sort()));
  }
});

/** The most that calls of a function add up to between two turns. */
function mostInATurn(object, name, weigh) {
  const [original, seen] = [object[name], { now: 0, most: 0 }];
  object[name] = function (...values) {
    seen.now += weigh(this);
    seen.most = Math.max(seen.most, seen.now);
    return original.apply(this, values);
  };
  onTestFinished(() => {
    object[name] = original;
  });
  onTurn = () => (seen.now = 0);
  return seen;
}

test.each([
  ['one large set', () => 0],
  ['a few thousand sets', (item) => item >> 6],
])('the members of %s are sorted a slice at a time', async (_, setOf) => {
  const many = uniformItems(150_000);
  const sets = Int32Array.from({ length: 150_000 }, (_, item) => setOf(item));
  const sorts = mostInATurn(Float64Array.prototype, 'sort', ({ length }) => length);
  await (await openBalancer()).balance({ ...many, sets }, { parts: 3 });
  expect(sorts.most).toBeGreaterThan(0);
  expect(sorts.most).toBeLessThanOrEqual(2 ** 16);
});

test('longitudes and latitudes are put on the sphere a slice at a time', async () => {
  const previous = balance({ positions: [1, 0, 0, 0, 1, 0, 0, 0, 1], dimensions: 3, sphere: true }, { parts: 2 });
  const positions = Float64Array.from({ length: 2 ** 17 + 18 }, (_, at) => (at % 177) - 88);
  const [pairs, balancer] = [{ positions, dimensions: 2 }, await openBalancer()];
  const sines = mostInATurn(Math, 'sin', () => 1);
  const owners = await balancer.locate(previous.plan, positions);
  await balancer.rebalance(pairs, { previous: { plan: previous.plan } });
  expect(sines.most).toBe(4 * 2 ** 16);
  expect(owners.subarray(-9)).toEqual(locate(previous.plan, positions.slice(-18)));
});

test('a rebalance lists and matches very many parts a slice at a time', async () => {
  const many = uniformItems(60_000);
  const previous = balance(many, { parts: 20_000 });
  const options = { previous, parts: previous.parts.slice(100), tolerance: 1.5 };
  const entries = mostInATurn(Map.prototype, 'set', () => 1);
  const result = await (await openBalancer()).rebalance(many, options);
  expect(entries.most).toBeLessThan(5000);
  expect(columnsOf(result)).toEqual(columnsOf(rebalance(many, options)));
});
