// A group's step on buffers, held to the same step on arrays. It needs no test runner, so that other implementations of
// WebGPU can run it.
import { deepStrictEqual, ok } from 'node:assert/strict';
import { balance } from 'curvecut';
import { createGhostExchange, joinGroup, linkPorts, migrate, portTransport } from 'curvecut/group';
import { bufferOf, contentsOf } from '../../bench/gpu/buffers.ts';
import { checkSame } from '../../bench/support/timing.ts';
import { filled } from './inputs.js';

const FORMATS = {
  Uint32Array: 'u32',
  Int32Array: 'i32',
  Float32Array: 'f32',
  BigUint64Array: 'u64',
  Float64Array: 'f64',
};

/** Bits that decide how a sum rounds, overflows or underflows, as the high words of doubles or as whole floats. */
const EDGES = [
  0, 1, 0x7fffff, 0x800000, 0x100000, 0x3f800000, 0x3f800001, 0x33800000, 0x3ff00000, 0x3ca00000, 0x7f7fffff,
  0x7fefffff, 0x7f800000, 0x7ff00000,
];

/** Floats of every size, of which many are alike enough to cancel. */
function hardValues(Type, length, salt) {
  const words = filled(Uint32Array, salt + (length * Type.BYTES_PER_ELEMENT) / 4, (random) => {
    const [kind, bits] = [random(), Math.floor(2 ** 32 * random())];
    if (kind < 0.25) return EDGES[bits % EDGES.length] | (bits & 0x80000000);
    return kind < 0.35 ? bits : kind < 0.5 ? bits & 0x801fffff : (bits & 0x81ffffff) | 0x3e000000;
  });
  return new Type(words.slice(salt).buffer);
}

/** Words, with one pattern for every NaN, since the hardware chooses among them. */
const bitsOf = (values) => new Uint32Array(values.map((value) => (Number.isNaN(value) ? Number.NaN : value)).buffer);

function joined(first, second) {
  const all = new first.constructor(first.length + second.length);
  all.set(first);
  all.set(second, first.length);
  return all;
}

/** Runs `use(group)` for each rank in this thread. */
export async function onRanks(size, use) {
  const transports = linkPorts(size).map(portTransport);
  try {
    return await Promise.all(transports.map(async (transport) => use(await joinGroup(transport))));
  } finally {
    for (const transport of transports) transport.close();
  }
}

/**
 * Each rank's items, of which some are dropped and some lie outside the periodic box, whose side is no float32.
 * @param sizes of the shards
 */
export function stepScene({
  sizes,
  dimensions = 3,
  Positions = Float32Array,
  periodic = true,
  strategy = 'optimal',
  radius,
}) {
  const total = sizes.reduce((sum, size) => sum + size);
  const space = { dimensions, periodic, bounds: { min: Array(dimensions).fill(0), max: Array(dimensions).fill(1.1) } };
  const positions = filled(Positions, dimensions * total, (random) => 1.2 * random() - 0.05);
  const { plan, owners } = balance({ ...space, positions }, { parts: 2 * sizes.length - 1, strategy });
  const whole = {
    positions,
    ids: BigUint64Array.from(owners, (_, id) => BigInt(id) << 30n),
    radii: filled(Float32Array, total, (random) => 0.2 * random()),
  };
  const kept = owners.map((owner, id) => (id % 7 === 3 ? -1 : owner));
  let first = 0;
  const shards = sizes.map((size) => {
    const slice = (values) => values.slice((first * values.length) / total, ((first + size) * values.length) / total);
    const shard = {
      owners: slice(kept),
      columns: Object.fromEntries(Object.entries(whole).map(([name, values]) => [name, slice(values)])),
    };
    first += size;
    return shard;
  });
  return { space, plan, shards, radius, room: 3 * total + 4000, widths: { positions: dimensions, ids: 1, radii: 1 } };
}

const SUMS = {
  floats: [Float32Array, 3],
  doubles: [Float64Array, 2],
  integers: [Int32Array, 1],
  longs: [BigUint64Array, 1],
};
const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value, name)]));
const sumsFor = (count, rank) => mapValues(SUMS, ([Type, width]) => hardValues(Type, width * count, rank));
const patternOf = ({ count, sources, shifts, neighbours }) => ({ count, sources, shifts, neighbours });

async function stepInArrays(group, { space, plan, shards, radius }) {
  const shard = shards[group.rank];
  const { count, sources, owners, columns } = await migrate(group, { plan, owners: shard.owners }, shard.columns);
  const items = { ...space, positions: columns.positions };
  const exchange = await createGhostExchange(group, items, { plan, owners }, { radius: radius ?? columns.radii });
  const ghosts = await exchange.forward(columns);
  const sums = sumsFor(count + exchange.count, group.rank);
  const [totals, gathered] = [
    [0, count],
    [count, count + exchange.count],
  ].map(([from, to]) => mapValues(sums, (values, name) => values.subarray(from * SUMS[name][1], to * SUMS[name][1])));
  await exchange.reverse(gathered, totals);
  const rows = { owners, ...mapValues(columns, (values, name) => joined(values, ghosts[name])), ...sums };
  return { count, sources, ghosts: patternOf(exchange), rows };
}

async function stepInBuffers(group, { space, plan, shards, radius, room, widths }, device, balancer) {
  const shard = shards[group.rank];
  const upload = (values, width) => {
    const buffer = bufferOf(device, 8 + room * width * values.BYTES_PER_ELEMENT);
    if (values.length > 0) device.queue.writeBuffer(buffer, 8, values);
    return { buffer, offset: 8, format: FORMATS[values.constructor.name], width };
  };
  const columns = mapValues(shard.columns, (values, name) => upload(values, widths[name]));
  const owners = { buffer: upload(shard.owners, 1).buffer, offset: 8 };
  const { count, sources } = await migrate(group, { plan, owners, count: shard.owners.length }, columns, { balancer });
  const { positions, radii } = mapValues(columns, ({ width: _, ...column }) => column);
  const items = { ...space, count, positions };
  const exchange = await createGhostExchange(group, items, { plan, owners }, { radius: radius ?? radii, balancer });
  await exchange.forward(columns);
  const values = sumsFor(count + exchange.count, group.rank);
  const sums = mapValues(values, (each, name) => upload(each, SUMS[name][1]));
  await exchange.reverse(sums);

  const rows = {};
  for (const [name, { buffer, width }] of Object.entries({ owners, ...columns, ...sums })) {
    const Type = { owners: shard.owners, ...shard.columns, ...values }[name].constructor;
    const length = width ? width * (count + exchange.count) : count;
    rows[name] = (await contentsOf(device, buffer, Type)).subarray(8 / Type.BYTES_PER_ELEMENT).slice(0, length);
    buffer.destroy();
  }
  return { count, sources, ghosts: patternOf(exchange), rows };
}

/** @param inArrays the ranks that keep their items in arrays */
export async function checkStep({ device, balancer }, scene, inArrays = []) {
  const size = scene.shards.length;
  const wanted = await onRanks(size, (group) => stepInArrays(group, scene));
  ok(wanted.some(({ ghosts }) => ghosts.count > 0));
  const got = await onRanks(size, (group) =>
    inArrays.includes(group.rank) ? stepInArrays(group, scene) : stepInBuffers(group, scene, device, balancer),
  );
  for (const [rank, { rows, ...counts }] of wanted.entries()) {
    deepStrictEqual({ ...got[rank], rows: null }, { ...counts, rows: null });
    for (const name in rows) checkSame(`${name} on rank ${rank}`, bitsOf(got[rank].rows[name]), bitsOf(rows[name]));
  }
}

export function* groupChecks(count) {
  const sizes = [(5 * count) / 6, 0, count / 6];
  const radius = 1.5 / Math.cbrt(count);
  for (const [name, settings, inArrays] of [
    ['three ranks', { sizes, radius }],
    ['beside a rank with arrays, in doubles', { sizes, radius, Positions: Float64Array, strategy: 'boxes' }, [2]],
    ['a radius each, on a cylinder', { sizes: [300, 200, 100], dimensions: 2, periodic: [false, true] }, [0]],
    ['an open box', { sizes, radius, periodic: false }, [1]],
    ['one rank, with images several periods away', { sizes: [40], radius: 2.3, dimensions: 2 }],
    ['more destinations than a byte can number', { sizes: [6, 6], radius: 3.1 }],
  ]) {
    yield [name, (subject) => checkStep(subject, stepScene(settings), inArrays)];
  }
}
