// The CPU = GPU checks with no test runner, for the archive for GPU machines and for other implementations of WebGPU.
import { deepStrictEqual } from 'node:assert';
import { createBalancer } from 'curvecut';
import { prepareLocate } from 'curvecut/gpu';
import { checkSame } from '../../bench/support/timing.ts';
import { openDevice } from '../../src/gpu/device.ts';
import vectors from '../vectors/shamrock-balance.json';
import { combinationChecks } from './combinations.js';
import { filled, KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES } from './inputs.js';
import { balanceRecorded, checkRecorded } from './recording.js';
import { columnOf, locateRecorded } from './resident.js';

const PLACES = [
  ...Object.entries(KEY_SHAPES).map(([name, make]) => [name, (count) => ({ keys: make(count) })]),
  ...Object.entries(POSITION_SHAPES).map(([name, make]) => [name, (count, turn) => make(count, 2 + (turn % 2))]),
];
const LOADS = Object.entries(LOAD_SHAPES);
const STRATEGIES = ['optimal', 'shamrock', 'sweep', 'boxes', 'round-robin', 'shamrock', 'optimal'];

/** A call on arrays, its plan applied in a recording and, where a recording can do the same, a recorded balance. */
async function checkCall({ cpu, balancer, device }, items, options) {
  const wanted = await cpu.balance(items, options);
  const { owners, order = [], plan, metrics } = await balancer.balance(items, options);
  checkSame('owners', owners, wanted.owners);
  checkSame('order', order, wanted.order ?? []);
  deepStrictEqual({ plan, metrics }, { plan: wanted.plan, metrics: wanted.metrics });

  const prepared = await prepareLocate(device, { maxCount: owners.length, plan });
  const counter = columnOf(device, Uint32Array.of(owners.length));
  const located = await locateRecorded(device, prepared, items, counter);
  for (const each of [prepared, counter.buffer]) each.destroy();
  checkSame('located owners', located, await cpu.locate(plan, items.positions ?? items.keys));

  if (options.strategy === 'boxes' || (options.strategy === 'optimal' && items.loads)) return;
  checkRecorded(wanted, await balanceRecorded(device, items, options));
}

async function checkGhosts({ cpu, balancer }, items, strategy, radius) {
  const ownership = await cpu.balance(items, { parts: 9, strategy });
  const wanted = await cpu.findGhosts(items, ownership, { radius });
  const ghosts = await balancer.findGhosts(items, ownership, { radius });
  for (const [name, list] of Object.entries(wanted)) checkSame(`ghosts.${name}`, ghosts[name], list);
}

function* ghostChecks(count) {
  const positions = filled(Float32Array, 3 * count, (random) => random());
  const items = { positions, dimensions: 3, bounds: { min: [0, 0, 0], max: [1, 1, 1] }, periodic: [true, false, true] };
  const radii = { 'one radius': 0.07, 'a radius each': filled(Float64Array, count, (random) => 0.1 * random()) };
  for (const strategy of ['optimal', 'boxes']) {
    for (const [name, radius] of Object.entries(radii)) {
      yield [
        `ghosts of ${count} items, ${strategy}, ${name}`,
        (subject) => checkGhosts(subject, items, strategy, radius),
      ];
    }
  }
}

/** Pairs of a name and a check. Every shape of places comes at every size, with the loads and strategies in turn. */
function* checksUpTo(maxItems) {
  for (const { name, keys, loads, worldSize } of vectors.cases) {
    const items = { keys: BigUint64Array.from(keys, BigInt), loads: BigUint64Array.from(loads, BigInt) };
    yield [`Shamrock's ${name}`, (subject) => checkCall(subject, items, { parts: worldSize, strategy: 'shamrock' })];
  }
  const sizesAmong = (sizes) => sizes.filter((size) => size <= maxItems);
  let turn = 0;
  for (const count of sizesAmong([1, 2049, 65_537, 2 ** 22 + 1])) {
    for (const [placeName, makePlaces] of PLACES) {
      const [loadName, makeLoads] = LOADS[++turn % LOADS.length];
      const items = { ...makePlaces(count, turn), loads: makeLoads(count) };
      const inTurn = STRATEGIES[turn % STRATEGIES.length];
      const options = { parts: 97, strategy: items.keys && inTurn === 'boxes' ? 'sweep' : inTurn, order: turn % 5 < 1 };
      const name = `${count} items, ${placeName}, loads ${loadName}, ${JSON.stringify(options)}`;
      yield [name, (subject) => checkCall(subject, items, options)];
    }
  }
  for (const count of sizesAmong([900, 200_000])) {
    yield* combinationChecks(count);
    yield* ghostChecks(count);
  }
}

/**
 * Runs each check on a device with the adapter's features and limits. Subgroups change the shaders, so an adapter that
 * has them also runs each check on a device with no features. Gives whether all passed.
 * @param maxItems by default 100,000 on a software adapter, and otherwise no limit
 */
export async function runChecks(gpu, maxItems) {
  const { device: full, adapter, reason } = await openDevice(gpu, { allowSoftware: true });
  if (!full) throw new Error(reason);
  const devices = [full];
  if (full.features.has('subgroups')) {
    const again = await (await gpu).requestAdapter({ powerPreference: 'high-performance' });
    devices.push(await again.requestDevice());
  }
  const cpu = await createBalancer({ backend: 'cpu' });
  console.log(`## CPU = GPU on ${adapter.name}\n`);
  let allPassed = true;
  for (const device of devices) {
    const balancer = await createBalancer({ backend: 'gpu', device });
    let [passed, failed] = [0, 0];
    for (const [name, check] of checksUpTo(maxItems ?? (adapter.software ? 1e5 : Number.POSITIVE_INFINITY))) {
      try {
        await check({ cpu, balancer, device });
        passed++;
      } catch (error) {
        failed++;
        console.log(`FAILED ${name}: ${error}`);
      }
    }
    console.log(
      `${device.features.has('subgroups') ? 'With' : 'Without'} subgroups: ${passed} passed, ${failed} failed`,
    );
    allPassed &&= failed === 0;
    balancer.destroy();
    device.destroy();
  }
  cpu.destroy();
  return allPassed;
}
