import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runAsync } from '../../src/core/task.js';
import { Member } from '../../src/group/messaging/group.js';
import { shardedBackend } from '../../src/group/view/sharded-backend.js';
import { ShardedView } from '../../src/group/view/sharded-view.js';
import { balanceTask } from '../../src/spatial/balance-task.js';
import { runs } from '../support/arbitraries.js';
import { onRanks } from '../support/group.js';
import { expectLookUps, expectTies } from '../support/look-ups.js';
import { oracleView } from '../support/oracle-backend.js';
import { shardsOf } from '../support/shards.js';

const inSession = (size, use, options) =>
  onRanks(size, (group) => Member.of(group).session('a test', undefined, use), options);
const rising = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

const keyShapes = [
  fc.bigUint64Array,
  (length) => fc.bigUint64Array({ ...length, max: 2n }),
  (length) => fc.bigUint64Array({ ...length, max: 300n }),
  (length) => fc.bigUint64Array({ ...length, min: 2n ** 64n - 40n }),
  (length) =>
    fc
      .array(fc.constantFrom(0n, 2n ** 40n, 2n ** 40n + 1n, 2n ** 64n - 1n), length)
      .map((keys) => BigUint64Array.from(keys)),
];
const loadShapes = [fc.constant(0n), fc.constant(3n), fc.bigInt(0n, 9n), fc.constantFrom(0n, 0n, 0n, 1n, 2n ** 55n)];

const cases = fc.array(fc.oneof(fc.constant(0), fc.nat(70)), { minLength: 1, maxLength: 5 }).chain((sizes) => {
  const count = sizes.reduce((a, b) => a + b);
  const length = { minLength: count, maxLength: count };
  return fc.record({
    sizes: fc.constant(sizes),
    fanOut: fc.integer({ min: 1, max: 3 }),
    keys: fc.oneof(...keyShapes.map((shape) => shape(length))),
    loads: fc.oneof(...loadShapes.map((load) => fc.array(load, length))).map((loads) => BigUint64Array.from(loads)),
    questions: fc.shuffledSubarray(['intervals', 'points', 'ties', 'keysAt', 'findKeys', 'assign']),
    places: fc.array(fc.nat(count), { maxLength: 4 }).map((places) => Float64Array.from(places.sort(rising))),
    width: fc.constantFrom(0, 0.5, 3, 1000),
  });
});

test('answers every question as one view of the joined shards does, whatever was asked before', async () => {
  const property = fc.asyncProperty(cases, async ({ sizes, fanOut, keys, loads, questions, places, width }) => {
    const whole = oracleView({ keys, loads });
    const shards = shardsOf({ keys, loads }, sizes);
    const everyPrefix = whole.prefixes;
    const items = places.filter((place) => place < whole.count);
    const starts = Float64Array.of(0, ...places);
    const rangeOwners = Int32Array.from(starts.keys());
    const askedKeys = BigUint64Array.of(0n, ...whole.keysAt(items).keys, 7n, 2n ** 64n - 1n).sort();
    const around = (centres) => centres.flatMap((centre) => [centre - width, centre + width]);
    const request = {
      loads: around([...places.slice(0, 2)].map((place) => Number(everyPrefix[place]))),
      curveIndices: around([...places.slice(2)].reverse()),
    };
    const ask = {
      intervals: (view) => expectLookUps(view, everyPrefix, request),
      ties: (view) => expectTies(view, whole, request),
      async points(view) {
        const twice = (values) => [...values].flatMap((value) => [Number(value), Number(value)]);
        await expectLookUps(view, everyPrefix, {
          loads: twice([...items].map((item) => everyPrefix[item])),
          curveIndices: [],
        });
        await expectLookUps(view, everyPrefix, { loads: [], curveIndices: twice(places) });
      },
      keysAt: async (view) => expect(await view.keysAt(items)).toEqual(whole.keysAt(items)),
      findKeys: async (view) => expect(await view.findKeys(askedKeys)).toEqual(whole.findKeys(askedKeys)),
      async assign(view, rank) {
        const first = sizes.slice(0, rank).reduce((a, b) => a + b, 0);
        const owners = whole.assign(starts, rangeOwners).slice(first, first + sizes[rank]);
        expect(await view.assign(starts, rangeOwners)).toEqual(owners);
      },
    };
    const use = async (session) => {
      const view = await ShardedView.over(session, oracleView(shards[session.rank]));
      for (const field of ['count', 'total', 'lightest', 'heaviest', 'lastLoad'])
        expect(view[field]).toBe(whole[field]);
      for (const question of questions) await ask[question](view, session.rank);
    };
    await inSession(sizes.length, use, { fanOut });
  });
  await fc.assert(property, runs(400));
});

/** A shard too large to exist: item i has the key keyAt(i), which never falls, and the loads go 1, 2, 3, 1, 2, 3. */
function formulaBackend(count, keyAt) {
  const prefixAt = (curveIndex) => BigInt(6 * Math.floor(curveIndex / 3) + [0, 1, 3][curveIndex % 3]);
  const firstWhere = (holds) => {
    let [low, high] = [0, count];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      [low, high] = holds(middle) ? [low, middle] : [middle + 1, high];
    }
    return low;
  };
  const findKeys = (keys) => {
    const runStarts = Float64Array.from(keys, (key) => firstWhere((item) => keyAt(item) >= key));
    const runEnds = Float64Array.from(keys, (key) => firstWhere((item) => keyAt(item) > key));
    return { runStarts, runEnds, prefixes: BigUint64Array.from(runStarts, prefixAt) };
  };
  const view = {
    count,
    total: prefixAt(count),
    lightest: 1n,
    heaviest: 3n,
    lastLoad: prefixAt(count) - prefixAt(count - 1),
    findKeys,
    keysAt(curveIndices) {
      const keys = BigUint64Array.from(curveIndices, keyAt);
      return { keys, ...findKeys(keys) };
    },
    fetchPrefixes() {},
    prefixAt,
    // In place of billions of owners, where each part starts among them.
    assign: (starts) => [...starts],
  };
  const survey = { count, extent: null, sample: new Float64Array(), largestLoad: 3, wholeTotal: view.total };
  return { name: 'cpu', load: () => ({ survey, arrange: () => view, release() {} }) };
}

const SHARD = 6e9;
const QUARTER = SHARD / 4;

test.each([
  [
    'interleaved keys',
    (rank) => (item) => BigInt(3 * item + rank) << 20n,
    () => [0, QUARTER, 2 * QUARTER, 3 * QUARTER],
    (cut) => ({ key: String(BigInt(cut) << 20n), ordinal: 0 }),
  ],
  [
    'one key',
    () => () => 5n,
    (rank) => [0, 1, 2, 3].map((part) => Math.max(0, Math.min(3 * QUARTER * part - rank * SHARD, SHARD))),
    (cut) => ({ key: cut === 0 ? '0' : '5', ordinal: cut }),
  ],
])('cuts 18 billion items with %s into exact quarters', async (_, keyAtOn, localStartsOn, rangeAt) => {
  const results = await inSession(3, (session) => {
    const backend = shardedBackend(
      session,
      formulaBackend(SHARD, keyAtOn(session.rank)),
      new Float64Array(3).fill(SHARD),
    );
    return runAsync(balanceTask(backend, { count: SHARD, keys: new BigUint64Array() }, { parts: 4 }));
  });
  results.forEach(({ owners, partLoads, plan }, rank) => {
    expect(owners).toEqual(localStartsOn(rank));
    expect([...partLoads]).toEqual(Array(4).fill(6 * QUARTER));
    expect(plan.ranges).toEqual([0, 1, 2, 3].map((owner) => ({ ...rangeAt(3 * QUARTER * owner), owner })));
  });
});
