import type { Balancer } from 'curvecut';
import type { Cell } from '../support/report.js';
import { type Meter, type Reading, timeIn } from './meter.js';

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
