import { type Balancer, createBalancer } from 'curvecut';
import { openDevice } from '../../src/gpu/device.js';
import { loadDawn } from '../../src/node/dawn.js';
import { figure, type Row } from '../support/report.js';
import { Meter, type Reading, timeIn } from './meter.js';

export interface Rig {
  gpu: GPU;
  device: GPUDevice;
  meter: Meter;
  /** Every GPU result is held to this one's. */
  cpu: Balancer;
  software: boolean;
  /** The size of the largest input. */
  maxItems: number;
  /** Ends each table's title. */
  caption: string;
}

/** Runs `work` on the machine's adapter, or says why there is none. */
export async function withRig(maxItems: number | undefined, work: (rig: Rig) => Promise<void>): Promise<void> {
  const gpu = await loadDawn();
  const { device, adapter, reason } = await openDevice(gpu, { allowSoftware: true });
  if (!gpu || !device) return console.log(`\nMissing: ${reason}`);
  const { name, software } = adapter;
  const cpu = await createBalancer({ backend: 'cpu' });
  try {
    await work({
      gpu,
      device,
      meter: new Meter(device),
      cpu,
      software,
      maxItems: maxItems ?? (software ? 1e6 : 2 ** 24),
      caption: software ? `SOFTWARE ADAPTER, no guide to a real GPU: ${name}` : `On ${name}`,
    });
  } finally {
    cpu.destroy();
    device.destroy();
  }
}

export const runsFor = ({ software }: Rig, count: number): { runs: number; warmUps: number } =>
  software ? { runs: count > 1e5 ? 1 : 3, warmUps: 1 } : { runs: count >= 1e6 ? 5 : 15, warmUps: 3 };

/** The device's milliseconds in all, and in the passes of each label. */
export function stageCells(reading: Reading): Row {
  const labels = [...new Set(reading.passes.map(({ label }) => label))];
  const all = timeIn(reading);
  const stages = labels.map((label) => `${label} ${figure(timeIn(reading, [label]) ?? 0)}`);
  return { 'device ms': all, 'by stage': all === undefined ? undefined : stages.join(', ') };
}

export function bytesHeld({ meter }: Rig): number {
  return meter.curvecutBuffers.reduce((sum, { size }) => sum + size, 0);
}
