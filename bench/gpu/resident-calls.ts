// Calls on Plummer points with lognormal loads that are in GPU buffers.
import { deepStrictEqual } from 'node:assert';
import {
  type BalanceOptions,
  type Balancer,
  createBalancer,
  type Items,
  type Plan,
  type ResidentItems,
} from 'curvecut';
import { type LocateOptions, prepareLocate } from 'curvecut/gpu';
import { lognormalLoads, plummer } from '../support/inputs.js';
import { figure, startTable } from '../support/report.js';
import { checkSame, timeWarm } from '../support/timing.js';
import { bufferOf, contentsOf, submitted } from './buffers.js';
import { timeOnDevice } from './meter.js';
import { type Rig, runsFor, stageCells } from './rig.js';

export const RESIDENT_ITEMS = 2_000_000;

export interface ResidentCall {
  call: 'balance' | 'rebalance';
  options: Pick<BalanceOptions, 'strategy' | 'tolerance'> & { parts: number };
}

export const RESIDENT_CALLS = {
  tolerance: { call: 'balance', options: { strategy: 'optimal', parts: 256, tolerance: 1.01 } },
  exact: { call: 'balance', options: { strategy: 'optimal', parts: 256 } },
  'exact-4096': { call: 'balance', options: { strategy: 'optimal', parts: 4096, tolerance: 1 } },
  boxes: { call: 'balance', options: { strategy: 'boxes', parts: 256 } },
  rebalance: { call: 'rebalance', options: { strategy: 'optimal', parts: 256, tolerance: 1.01 } },
} satisfies Record<string, ResidentCall>;

/** The same items on the host and on the device. */
export function makeInput(device: GPUDevice, count: number) {
  const items = {
    positions: new Float32Array(plummer(count).positions),
    dimensions: 3 as const,
    loads: lognormalLoads(count),
  };
  const [positions, loads, owners] = [items.positions, items.loads, 4 * count].map((contents) => ({
    buffer: bufferOf(device, contents),
  }));
  const resident: ResidentItems = { count, dimensions: 3, positions, loads: { ...loads, format: 'f64' }, owners };
  return {
    items,
    resident,
    /** Runs `work`, which must leave these owners on the device. */
    async checked<T>(wanted: Int32Array, work: () => Promise<T>): Promise<T> {
      await submitted(device, (encoder) => encoder.clearBuffer(owners.buffer));
      const result = await work();
      checkSame('owners', await contentsOf(device, owners.buffer, Int32Array), wanted);
      return result;
    },
    free: () => [positions, loads, owners].map(({ buffer }) => buffer.destroy()),
  };
}

export type Input = ReturnType<typeof makeInput>;

/** The call on the arrays and on the buffers. */
export async function prepareCall({ cpu }: Rig, { items, resident }: Input, { call, options }: ResidentCall) {
  const { tolerance, ...cutting } = options;
  // The previous plan is for equal loads, so the real ones give `rebalance` an excess to move.
  const previous = call === 'rebalance' && { plan: (await cpu.balance({ ...items, loads: undefined }, cutting)).plan };
  const run = (balancer: Balancer, given: Items): Promise<{ plan: Plan; owners: Int32Array }> =>
    previous ? balancer.rebalance(given, { previous, tolerance }) : balancer.balance(given, options);
  return {
    onArrays: (balancer: Balancer) => run(balancer, items),
    onBuffers: (balancer: Balancer): Promise<{ plan: Plan }> => run(balancer, resident as unknown as Items),
  };
}

export async function benchResident(rig: Rig): Promise<void> {
  const { device, meter, cpu } = rig;
  const count = Math.min(rig.maxItems, RESIDENT_ITEMS);
  const input = makeInput(device, count);
  const what = `${figure(count)} resident Plummer points with lognormal loads`;
  const print = startTable(`Whole calls on ${what}, and a recording that applies a plan to them. ${rig.caption}`);
  const gpu = await createBalancer({ backend: 'gpu', device });
  for (const [name, call] of Object.entries(RESIDENT_CALLS)) {
    const { onArrays, onBuffers } = await prepareCall(rig, input, call);
    const wanted = await onArrays(cpu);
    const checkPlan = ({ plan }: { plan: Plan }): void => deepStrictEqual(plan, wanted.plan);
    // A call resolves once the owners' writes are queued.
    const whole = () => onBuffers(gpu).finally(() => device.queue.onSubmittedWorkDone());
    const milliseconds = await timeWarm(whole, checkPlan, runsFor(rig, count));
    const reading = await input.checked(wanted.owners, () => meter.read(whole));
    print({
      call: name,
      'whole ms': milliseconds,
      'CPU ms': await timeWarm(() => onArrays(cpu), checkPlan, { runs: 5, warmUps: 2 }),
      waits: reading.readBacks,
      dispatches: reading.dispatches,
      ...stageCells(reading),
    });
  }
  gpu.destroy();

  const { items, resident } = input;
  const places = { count, dimensions: items.dimensions, positions: resident.positions, owners: resident.owners };
  for (const strategy of ['optimal', 'boxes'] as const) {
    const { plan } = await cpu.balance(items, { parts: 256, strategy });
    const wanted = await cpu.locate(plan, items.positions);
    const prepared = await prepareLocate(device, { maxCount: count, plan });
    const record = (encoder: GPUCommandEncoder): void => prepared.record(encoder, places as LocateOptions);
    const milliseconds = await input.checked(wanted, () => timeOnDevice(device, record, runsFor(rig, count)));
    const reading = await meter.read(() => submitted(device, record));
    prepared.destroy();
    const check = (owners: Int32Array): void => checkSame('owners', owners, wanted);
    print({
      call: `locate, ${strategy}`,
      'whole ms': milliseconds,
      'CPU ms': await timeWarm(() => cpu.locate(plan, items.positions), check, { runs: 5, warmUps: 2 }),
      waits: reading.readBacks,
      dispatches: reading.dispatches,
      ...stageCells(reading),
    });
  }
  input.free();
}
