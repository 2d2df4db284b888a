// A program's first calls under `auto`, which include compiling the shaders and every lost trial, beside the same calls
// under `cpu`. A software adapter is passed off as a card, and so stands for the worst one: it always loses, and its
// threads take the CPU's cores.
import { type BalancerOptions, createBalancer, type Items } from 'curvecut';
import { openDevice } from '../../src/gpu/device.js';
import { lognormalLoads, plummer } from '../support/inputs.js';
import { startTable } from '../support/report.js';
import { checkSame } from '../support/timing.js';
import type { Rig } from './rig.js';

const CALLS = 100;

/** The milliseconds of all the calls, and how many of them ended on the GPU. */
async function timeCalls(options: BalancerOptions, items: Items, parts: number, wanted: Int32Array) {
  const balancer = await createBalancer(options);
  let [milliseconds, onGpu] = [0, 0];
  for (let call = 0; call < CALLS; call++) {
    const start = performance.now();
    const { owners, backend } = await balancer.balance(items, { parts });
    milliseconds += performance.now() - start;
    onGpu += Number(backend === 'gpu');
    checkSame('owners', owners, wanted);
  }
  balancer.destroy();
  return { milliseconds, onGpu };
}

export async function benchAuto(rig: Rig): Promise<void> {
  const print = startTable(`A balancer's first ${CALLS} calls on Plummer points with lognormal loads. ${rig.caption}`);
  for (const count of [Math.min(rig.maxItems, 1e6), ...(rig.maxItems >= 1e7 ? [1e7] : [])]) {
    const items: Items = { ...plummer(count), loads: lognormalLoads(count) };
    for (const parts of [256, 4096]) {
      // A new device, on which nothing is compiled yet.
      const { device, reason } = await openDevice(rig.gpu, { allowSoftware: true });
      if (!device) throw new Error(reason);
      Object.defineProperty(device, 'adapterInfo', { value: { description: 'a card' } });
      const { owners } = await rig.cpu.balance(items, { parts });
      const cpu = await timeCalls({ backend: 'cpu' }, items, parts, owners);
      const auto = await timeCalls({ backend: 'auto', device }, items, parts, owners);
      await device.queue.onSubmittedWorkDone();
      device.destroy();
      print({
        items: count,
        parts,
        'auto ms': auto.milliseconds,
        'cpu ms': cpu.milliseconds,
        ratio: auto.milliseconds / cpu.milliseconds,
        'calls on the GPU': auto.onGpu,
      });
    }
  }
}
