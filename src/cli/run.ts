// The steps that balance, rebalance and locate share.

import { type Balancer, createBalancer } from '../entries/index.node.js';
import type { Assignment, Dataset } from '../entries/io.js';
import { LEAST_FIRST_CALL_ITEMS, tooFewForOneCall } from '../runtime/auto.js';
import type { BackendFlags, OutputFlags } from './options.js';
import { stageOutputs } from './outputs.js';
import { printReport, type Section, Stopwatch } from './report.js';

export interface Job<R extends Assignment> {
  /** What the report calls the computing step. */
  name: string;
  read(): Promise<Dataset>;
  compute(balancer: Balancer, data: Dataset): Promise<R>;
  describe(result: R, data: Dataset, balancer: Balancer): Promise<Section[]> | Section[];
}

/** `reason` says why it is not the balancer that was asked for. */
export async function openBalancer(
  data: Dataset,
  flags: BackendFlags,
): Promise<{ balancer: Balancer; reason?: string }> {
  // Looking for a GPU takes time and makes drivers print warnings, which is wasted if `auto` would not use one.
  const isSmall = flags.backend === 'auto' && data.rows < LEAST_FIRST_CALL_ITEMS;
  const balancer = await createBalancer({ backend: isSmall ? 'cpu' : flags.backend, threads: flags.threads });
  return { balancer, reason: isSmall ? tooFewForOneCall() : undefined };
}

export async function runJob<R extends Assignment>(job: Job<R>, flags: OutputFlags & BackendFlags): Promise<void> {
  const stopwatch = new Stopwatch();
  const data = await stopwatch.time('read', job.read);
  const { balancer, reason } = await openBalancer(data, flags);
  let result: R;
  let sections: Section[];
  try {
    result = await stopwatch.time(job.name, () => job.compute(balancer, data));
    if (reason) Object.assign(result, { backendReason: reason });
    sections = await job.describe(result, data, balancer);
  } finally {
    balancer.destroy();
  }
  const outputs = await stopwatch.time('write', () => stageOutputs(data, result, flags));
  await outputs.staging.commit(async (putInPlace) => {
    await putInPlace();
    printReport({ data, outputs, milliseconds: stopwatch.milliseconds, sections }, flags);
    // A report that cannot be written ends the process, which takes the outputs back only until this returns.
    await new Promise((resolve) => process.stdout.write('', () => setImmediate(resolve)));
  });
}
