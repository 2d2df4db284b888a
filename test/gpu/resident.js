// Calls on resident items, held to the CPU's results. It needs no test runner, since the archive for GPU machines uses it.
import { deepStrictEqual } from 'node:assert/strict';
import { bufferOf, contentsOf, submitted } from '../../bench/gpu/buffers.ts';
import { checkSame } from '../../bench/support/timing.ts';

const FORMATS = { Uint32Array: 'u32', BigUint64Array: 'u64', Float32Array: 'f32', Float64Array: 'f64' };

export function columnOf(device, values) {
  if (typeof values !== 'object') return values;
  const typed = Array.isArray(values) ? Float64Array.from(values) : values;
  return { buffer: bufferOf(device, typed), format: FORMATS[typed.constructor.name] };
}

/** A column of owners or a count, which has no format. */
export const wordsOf = (device, values) => ({ buffer: bufferOf(device, values) });

/** The items of `balance` in buffers. */
export function residentOf(device, { positions, keys, loads, secondLoads, ...rest }) {
  const count = keys?.length ?? positions.length / rest.dimensions;
  const columns = Object.entries({ positions, keys, loads, secondLoads })
    .filter(([, values]) => values !== undefined)
    .map(([name, values]) => [name, columnOf(device, values)]);
  return { ...rest, ...Object.fromEntries(columns), count, owners: { buffer: bufferOf(device, 4 * count) } };
}

export function destroyBuffers(...holders) {
  for (const value of holders.flatMap(Object.values)) value?.buffer?.destroy();
}

const plain = ({ owners, moves, backend, backendReason, ...rest }) => rest;

export async function checkResidentBalance(balancer, device, items, options, wanted) {
  const resident = residentOf(device, items);
  const result = await balancer.balance(resident, options);
  deepStrictEqual([result.backend, 'owners' in result], ['gpu', false]);
  checkSame('owners', await contentsOf(device, resident.owners.buffer, Int32Array), wanted.owners);
  deepStrictEqual(plain(result), plain(wanted));
  destroyBuffers(resident);
}

function pairsOf({ from, to }) {
  const counts = new Map();
  for (let move = 0; move < from.length; move++) {
    const pair = from[move] * 2 ** 21 + to[move];
    counts.set(pair, (counts.get(pair) ?? 0) + 1);
  }
  const pairs = [...counts.keys()].sort((a, b) => a - b);
  return {
    from: Int32Array.from(pairs, (pair) => pair / 2 ** 21),
    to: Int32Array.from(pairs, (pair) => pair % 2 ** 21),
    count: Uint32Array.from(pairs, (pair) => counts.get(pair)),
  };
}

/** Previous owners, if there are any, are in the very column that receives the new ones. */
export async function checkResidentRebalance(balancer, device, items, options, wanted) {
  const resident = residentOf(device, items);
  const { plan, owners } = options.previous;
  if (owners?.length) device.queue.writeBuffer(resident.owners.buffer, 0, Int32Array.from(owners));
  const moves = Object.fromEntries(
    ['item', 'from', 'to'].map((name) => [name, { buffer: bufferOf(device, 4 * resident.count) }]),
  );
  const result = await balancer.rebalance(resident, {
    ...options,
    previous: { plan, owners: owners && resident.owners },
    moves,
  });
  checkSame('owners', await contentsOf(device, resident.owners.buffer, Int32Array), wanted.owners);
  deepStrictEqual(plain(result), plain(wanted));
  const { item, share, itemShare } = wanted.moves;
  deepStrictEqual(result.moves, { count: item.length, share, itemShare, pairs: pairsOf(wanted.moves) });
  for (const [name, { buffer }] of Object.entries(moves)) {
    checkSame(
      `moves.${name}`,
      (await contentsOf(device, buffer, Int32Array)).subarray(0, item.length),
      wanted.moves[name],
    );
  }
  destroyBuffers(resident, moves);
}

/** The owners that a `prepareLocate` gives the items. `counter` is a buffer that holds their count. */
export async function locateRecorded(device, prepared, { positions, keys, dimensions }, counter) {
  const resident = residentOf(device, { positions, keys, dimensions });
  await submitted(device, (encoder) => prepared.record(encoder, { ...resident, count: counter ?? resident.count }));
  const owners = await contentsOf(device, resident.owners.buffer, Int32Array);
  destroyBuffers(resident);
  return owners;
}
