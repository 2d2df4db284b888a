// A balancer's calls on Plummer points with lognormal loads that are in GPU buffers.
import type { BalanceOptions, Balancer, Items, Plan, ResidentItems } from 'curvecut';
import { lognormalLoads, plummer } from '../support/inputs.js';
import { checkSame } from '../support/timing.js';
import { bufferOf, contentsOf, submitted } from './buffers.js';
import type { Rig } from './rig.js';

export const RESIDENT_ITEMS = 2_000_000;

export interface ResidentCall {
  call: 'balance' | 'rebalance';
  options: Pick<BalanceOptions, 'strategy'> & { parts: number; tolerance?: number };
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
