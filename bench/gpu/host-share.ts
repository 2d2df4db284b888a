// What a call would cost with an infinitely fast card: the host's time, its waits and the bytes over the bus. Unlike
// device times, these hold on any adapter.
import { deepStrictEqual } from 'node:assert';
import { type BalanceOptions, type Balancer, createBalancer, type Plan, type ResidentItems } from 'curvecut';
import { prepareLocate } from 'curvecut/gpu';
import { lognormalLoads, plummer } from '../support/inputs.js';
import { against, type Cell, printTable } from '../support/report.js';
import { checkSame, median, timeWarm } from '../support/timing.js';
import { bufferOf, contentsOf, submitted } from './buffers.js';
import { InstantDevice } from './instant-device.js';
import { timeIn } from './meter.js';
import { type Rig, runsFor } from './rig.js';

const ITEMS = 2_000_000;
/** For both backends. */
const [WARM_UPS, RUNS] = [6, 9];

interface Case {
  call: 'balance' | 'rebalance';
  strategy: BalanceOptions['strategy'];
  parts: number;
  isResident: boolean;
  /** At 2M items: the host's time over that of one CPU thread, and the megabytes read back. */
  most?: { ratio: number; megabytes: number };
}

const CASES: Case[] = [
  { call: 'balance', strategy: 'optimal', parts: 256, isResident: true, most: { ratio: 1 / 10, megabytes: 2 } },
  { call: 'balance', strategy: 'optimal', parts: 4096, isResident: true, most: { ratio: 1 / 3, megabytes: 16 } },
  { call: 'balance', strategy: 'optimal', parts: 256, isResident: false },
  { call: 'balance', strategy: 'boxes', parts: 256, isResident: true },
  { call: 'rebalance', strategy: 'optimal', parts: 256, isResident: true },
];

/** Plummer points with lognormal loads, on the host and on the device. */
function makeInput(device: GPUDevice, count: number) {
  const items = {
    positions: new Float32Array(plummer(count).positions),
    dimensions: 3 as const,
    loads: lognormalLoads(count),
  };
  const [positions, loads, owners] = [items.positions, items.loads, 4 * count].map((contents) => ({
    buffer: bufferOf(device, contents),
  }));
  const resident: ResidentItems = { count, dimensions: 3, positions, loads: { ...loads, format: 'f64' }, owners };
  return { items, resident, free: () => [positions, loads, owners].map(({ buffer }) => buffer.destroy()) };
}

type Input = ReturnType<typeof makeInput>;

async function measureCase(
  rig: Rig,
  oneThread: Balancer,
  { items, resident }: Input,
  { call, strategy, parts, isResident, most }: Case,
): Promise<Record<string, Cell>> {
  const { device, meter } = rig;
  const instant = new InstantDevice(device);
  const gpu = await createBalancer({ backend: 'gpu', device });
  const options = { parts, strategy };
  // The previous plan is for equal loads, so the real ones give `rebalance` an excess to move.
  const previous = { plan: (await rig.cpu.balance({ ...items, loads: undefined }, options)).plan };
  const run = <T extends typeof items>(balancer: Balancer, given: T) =>
    call === 'balance' ? balancer.balance(given, options) : balancer.rebalance(given, { previous, tolerance: 1.01 });
  const onGpu = () => run(gpu, (isResident ? resident : items) as typeof items);
  const wanted = (await run(oneThread, items)).owners;
  const cpu = await timeWarm(
    () => run(oneThread, items),
    ({ owners }) => checkSame('owners', owners, wanted),
    { runs: RUNS, warmUps: WARM_UPS },
  );

  await submitted(device, (encoder) => encoder.clearBuffer(resident.owners.buffer));
  const reading = await meter.read(onGpu);
  checkSame(
    'owners',
    isResident ? await contentsOf(device, resident.owners.buffer, Int32Array) : reading.result.owners,
    wanted,
  );
  const checkPlan = ({ plan }: { plan: Plan }): void => deepStrictEqual(plan, reading.result.plan);
  const whole = await timeWarm(onGpu, checkPlan, { runs: runsFor(rig, resident.count).runs, warmUps: 0 });
  const hostTimes = await instant.time(onGpu, WARM_UPS + RUNS, checkPlan);
  instant.restore();
  gpu.destroy();
  const host = median(hostTimes.slice(WARM_UPS));
  const limits = resident.count === ITEMS ? most : undefined;
  return {
    call: `${call}, ${strategy}`,
    items: isResident ? 'resident' : 'arrays',
    parts,
    'host ms': host,
    'one CPU thread ms': cpu,
    ratio: limits ? against(host / cpu, 'at most', limits.ratio) : host / cpu,
    waits: limits ? against(reading.readBacks, 'at most', 3) : reading.readBacks,
    'MB up': reading.bytesUp / 1e6,
    'MB down': limits ? against(reading.bytesDown / 1e6, 'at most', limits.megabytes) : reading.bytesDown / 1e6,
    'device ms': timeIn(reading),
    'whole call ms': whole,
  };
}

async function measureLocate(
  { device, meter, cpu }: Rig,
  { items, resident }: Input,
  plan: Plan,
): Promise<Record<string, Cell>> {
  const prepared = await prepareLocate(device, { maxCount: resident.count, plan });
  const recording = {
    count: resident.count,
    dimensions: items.dimensions,
    positions: resident.positions as { buffer: GPUBuffer },
    owners: resident.owners,
  };
  const apply = () => submitted(device, (encoder) => prepared.record(encoder, recording));
  await apply();
  await submitted(device, (encoder) => encoder.clearBuffer(resident.owners.buffer));
  const reading = await meter.read(apply);
  checkSame(
    'located owners',
    await contentsOf(device, resident.owners.buffer, Int32Array),
    await cpu.locate(plan, items.positions),
  );
  prepared.destroy();
  return {
    plan: plan.tree ? 'boxes' : 'curve',
    dispatches: reading.dispatches,
    waits: reading.readBacks,
    'device ms': timeIn(reading),
  };
}

export async function benchHostShare(rig: Rig, maxItems = ITEMS): Promise<void> {
  const count = Math.min(ITEMS, maxItems);
  const input = makeInput(rig.device, count);
  const oneThread = await createBalancer({ backend: 'cpu', threads: 1 });
  const what = `${count.toLocaleString('en-US')} Plummer points with lognormal loads`;
  const rows: Record<string, Cell>[] = [];
  for (const each of CASES) rows.push(await measureCase(rig, oneThread, input, each));
  printTable(`The host's share of a call on ${what}: its time apart from waiting. ${rig.caption}`, rows);

  const applied: Record<string, Cell>[] = [];
  for (const strategy of ['optimal', 'boxes'] as const) {
    applied.push(await measureLocate(rig, input, (await rig.cpu.balance(input.items, { parts: 256, strategy })).plan));
  }
  printTable(`Applying a plan of 256 parts to the same points. ${rig.caption}`, applied);
  oneThread.destroy();
  input.free();
}
