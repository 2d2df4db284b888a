// The figures from which the thresholds in src/runtime/auto.ts are set: where a warm call on arrays starts to beat the
// CPU, by items and by items a part, and how many items it takes to win back what a first call spends on compiling.
import { createBalancer } from 'curvecut';
import { lognormalLoads, plummer } from '../support/inputs.js';
import { figure, startTable } from '../support/report.js';
import { checkSame, timeWarm } from '../support/timing.js';
import { type Rig, runsFor } from './rig.js';

const PARTS = 256;
/** Those nearest to the present threshold come first. */
const COUNTS = [250_000, 1_000_000, 60_000, 125_000, 500_000, 4_000_000];
const ITEMS_A_PART = [128, 32, 8];

export async function benchThresholds(rig: Rig): Promise<void> {
  const { cpu, device, maxItems } = rig;
  const [positions, loads] = [new Float32Array(plummer(maxItems).positions), lognormalLoads(maxItems)];
  const gpu = await createBalancer({ backend: 'gpu', device });
  const what = `Plummer points with lognormal loads in arrays, beside ${cpu.info.threads} CPU threads`;
  const print = startTable(`For auto's thresholds: ${what}. ${rig.caption}`);

  async function measure(count: number, parts: number) {
    const items = {
      positions: positions.subarray(0, 3 * count),
      dimensions: 3 as const,
      loads: loads.subarray(0, count),
    };
    const wanted = await cpu.balance(items, { parts });
    const check = ({ owners }: { owners: Int32Array }): void => checkSame('owners', owners, wanted.owners);
    const first = await timeWarm(() => gpu.balance(items, { parts }), check, { runs: 1, warmUps: 0 });
    const warm = await timeWarm(() => gpu.balance(items, { parts }), check, runsFor(rig, count));
    const onCpu = await timeWarm(() => cpu.balance(items, { parts }), check, runsFor(rig, count));
    print({ items: count, parts, 'first GPU ms': first, 'GPU ms': warm, 'CPU ms': onCpu, 'GPU / CPU': warm / onCpu });
    return { first, warm, onCpu };
  }

  // The largest comes first, so that its first call compiles what a first call of that size would.
  const { first, warm, onCpu } = await measure(maxItems, PARTS);
  for (const count of COUNTS) if (count < maxItems) await measure(count, PARTS);
  const count = Math.min(maxItems, 1e6);
  for (const itemsAPart of ITEMS_A_PART) await measure(count, Math.ceil(count / itemsAPart));
  gpu.destroy();
  const evenAt = warm < onCpu ? `${figure(((first - warm) / (onCpu - warm)) * maxItems)} items` : 'no size';
  console.log(`\nThe top row's first call compiles the shaders. At its rates, a first call breaks even at ${evenAt}.`);
}
