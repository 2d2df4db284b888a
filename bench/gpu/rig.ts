import { type Balancer, createBalancer } from 'curvecut';
import { openDevice } from '../../src/gpu/device.js';
import { loadDawn } from '../../src/node/dawn.js';
import { sizesUpTo } from '../support/inputs.js';
import type { Cell } from '../support/report.js';
import { Meter, type Reading, timeIn } from './meter.js';

export interface Rig {
  gpu: GPU;
  device: GPUDevice;
  meter: Meter;
  /** Every GPU result is held to this one's. */
  cpu: Balancer;
  software: boolean;
  sizes: number[];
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
      sizes: sizesUpTo(maxItems ?? (software ? 1e6 : 1e7)),
      caption: software ? `SOFTWARE ADAPTER, no guide to a real GPU: ${name}` : `On ${name}`,
    });
  } finally {
    cpu.destroy();
    device.destroy();
  }
}

export const runsFor = ({ software }: Rig, count: number): { runs: number; warmUps: number } =>
  software ? { runs: count > 1e5 ? 1 : 3, warmUps: 1 } : { runs: 15, warmUps: 5 };

const STAGES = {
  survey: ['survey', 'conclude survey'],
  keys: ['keys', 'summary'],
  sample: ['sample', 'sort sample'],
  buckets: ['buckets'],
  list: ['list', 'compact'],
  sort: ['sort'],
  scan: ['scan', 'loads'],
  cuts: ['aim', 'cuts', 'look up'],
  assign: ['assign'],
};

export function stageCells(reading: Reading): Record<string, Cell> {
  const cells = Object.entries(STAGES).map(([stage, labels]) => [stage, timeIn(reading, labels)]);
  return { ...Object.fromEntries(cells), all: timeIn(reading) };
}

export function bytesHeld({ meter }: Rig): number {
  return meter.curvecutBuffers.reduce((sum, { size }) => sum + size, 0);
}
