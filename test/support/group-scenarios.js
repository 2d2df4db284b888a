// What each rank does in the tests that use real threads and real processes. It runs the built package.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { balance, rebalance } from 'curvecut';
import {
  arrayChunks,
  createDirectory,
  joinGroup,
  migrate,
  partRanksOf,
  shardedBalance,
  shardedRebalance,
} from 'curvecut/group';

const add = (left, right) => left + right;
const addArrays = (left, right) => left.map((value, index) => value + right[index]);
const failureOf = (call) =>
  call.then(
    () => assert.fail('no error'),
    ({ code, rank, message }) => ({ code, rank, message }),
  );

const COUNT = 20_000;
const PARTS = 12;
const scatter = (index) => (Math.imul(index ^ (index >>> 3), 0x9e3779b1) >>> 8) / 2 ** 24;
// One item in five is on a spot that all ranks share.
const positions = Float64Array.from({ length: 3 * COUNT }, (_, at) =>
  Math.floor(at / 3) % 5 ? scatter(at) ** 3 : 0.25,
);
const loads = Float64Array.from({ length: COUNT }, (_, item) => (item % 7) * 0.3);

/** Each gives what the rank reports; `die` ends the rank at once. */
export const scenarios = {
  async everything(transport) {
    const group = await joinGroup(transport);
    const { rank, size } = group;
    const ramp = (factor) => Float64Array.from({ length: 300_000 }, (_, index) => index * factor);
    const converter = arrayChunks(10_000);
    assert.deepEqual(await group.allReduce(ramp(rank + 1), addArrays, { converter }), ramp((size * (size + 1)) / 2));
    assert.deepEqual(await group.broadcast(ramp(rank + 1), { root: size - 1 }), ramp(size));
    assert.equal(await group.reduce(2n ** 70n, add), rank === 0 ? BigInt(size) << 70n : undefined);

    // Uneven shards, of which the second of three or more is empty.
    const edge = (at) => (size > 2 && at === 1 ? edge(2) : Math.floor(COUNT * (at / size) ** 2));
    const [first, end] = [edge(rank), edge(rank + 1)];
    const shard = {
      positions: positions.subarray(3 * first, 3 * end),
      dimensions: 3,
      loads: loads.subarray(first, end),
    };
    let [whole, result] = [];
    for (const strategy of ['sweep', 'round-robin', 'shamrock', 'optimal']) {
      whole = balance({ positions, dimensions: 3, loads }, { parts: PARTS, strategy });
      result = await shardedBalance(group, shard, { parts: PARTS, strategy });
      assert.deepEqual(result, { ...whole, owners: whole.owners.slice(first, end) });
    }

    const grown = (items) => ({ ...items, positions: items.positions.map((value) => 3 * value) });
    const next = rebalance(grown({ positions, dimensions: 3, loads }), { previous: whole, parts: PARTS + 1 });
    const own = await shardedRebalance(group, grown(shard), { previous: result, parts: PARTS + 1 });
    const plan = { ...own.plan, parts: own.plan.parts.map(({ id, share }) => ({ id, share })) };
    assert.deepEqual([own.owners, plan, own.reframed], [next.owners.slice(first, end), next.plan, true]);
    assert.deepEqual(partRanksOf(group, own).subarray(0, PARTS), partRanksOf(group, result));

    const allIds = Uint32Array.from(loads.keys());
    const { columns, owners } = await migrate(group, result, {
      ids: allIds.subarray(first, end),
      positions: shard.positions,
    });
    assert.deepEqual(
      columns.ids,
      allIds.filter((id) => Math.floor((whole.owners[id] * size) / PARTS) === rank),
    );
    assert(columns.ids.every((id, item) => columns.positions[3 * item + 2] === positions[3 * id + 2]));
    const directory = createDirectory(group);
    await directory.update(columns.ids, owners);
    assert.deepEqual(await directory.lookup(allIds), whole.owners);

    const bad = await failureOf(
      shardedBalance(group, { keys: BigUint64Array.of(1n), loads: [rank === size - 1 ? -1 : 1] }, { parts: 2 }),
    );
    assert.match(bad.message, new RegExp(`^rank ${size - 1}: loads\\[0\\]`));
    return { size: await group.allReduce(1, add) };
  },

  async death(transport, die) {
    const group = await joinGroup(transport, { fanOut: 1 });
    let combined = 0;
    const combine = async (left, right) => {
      if (group.rank === 1 && ++combined === 20) await die();
      return addArrays(left, right);
    };
    return failureOf(group.allReduce(new Float64Array(1e6), combine, { converter: arrayChunks(10_000) }));
  },

  async silence(transport) {
    (await joinGroup(transport, { name: 'start' })).close();
    const group = await joinGroup(transport, { fanOut: 1, timeout: 3000, waitForMembers: false });
    if (group.rank === 2) await sleep(1e6);
    return failureOf(group.allReduce(1, add));
  },

  async exitInCall(transport) {
    const group = await joinGroup(transport);
    const sum = group.allReduce(1, add);
    if (group.rank === 1) process.exit(0);
    return sum.catch(() => ({}));
  },

  async exitBetweenCalls(transport) {
    const group = await joinGroup(transport);
    if (group.rank === 1) process.exit(0);
    return { sum: await group.allReduce(1, add) };
  },

  async exitAtTheEnd(transport) {
    const group = await joinGroup(transport);
    await group.allReduce(1, add);
    if (group.rank === 1) process.exit(0);
    return sleep(500, {});
  },

  /** Rank 1 keeps the others waiting before it joins, before a call and before it closes. */
  async checkpoint(transport) {
    // Each tick of a group's timer counts as 500 ms of silence, so at this rate a pause is some minutes long.
    const { setInterval } = globalThis;
    globalThis.setInterval = (tick) =>
      setInterval(() => {
        for (let count = 0; count < 100; count++) tick();
      }, 10);
    const pause = () => transport.rank === 1 && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    pause();
    const group = await joinGroup(transport);
    pause();
    const sum = await group.allReduce(1, add);
    pause();
    return { sum };
  },

  async neverJoins(transport) {
    return transport.rank === 1 ? sleep(1200, {}) : failureOf(joinGroup(transport));
  },

  async straggler(transport) {
    const group = await joinGroup(transport);
    const sum = await group.allReduce(1, add);
    // The ranks come to the end of MPI a moment apart, since this one's event loop is slow.
    const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    if (group.rank === 0) setInterval(stall, 1).unref();
    return { sum };
  },

  async departure(transport) {
    const group = await joinGroup(transport);
    return group.rank === 1 ? {} : failureOf(group.allReduce(1, add));
  },
};
