// Where the CPU backend's time goes on one thread, and how much of it more threads cannot share.
import { balance } from 'curvecut';
import { instrumentKernels, STAGES, stageTimes } from '../support/kernel-times.js';
import { type Cell, percent, printTable } from '../support/report.js';
import type { Suite } from '../support/suite.js';
import { checkSame, median, runsFor, timeWarm } from '../support/timing.js';
import { workloads } from '../support/workloads.js';

const suite: Suite = async ({ maxItems = 1e6 }) => {
  instrumentKernels();
  const rows: Record<string, Cell>[] = [];
  for (const { name, count, items, options } of workloads(maxItems)) {
    const wanted = balance(items, { ...options, order: true }).owners;
    const { runs, warmUps } = runsFor(count);
    const samples: number[][] = [];
    const timeStages = () => {
      stageTimes.clear();
      const result = balance(items, options);
      samples.push(STAGES.map((stage) => stageTimes.get(stage.name) ?? 0));
      return result;
    };
    const whole = await timeWarm(timeStages, ({ owners }) => checkSame('owners', owners, wanted), { runs, warmUps });
    const times = STAGES.map((_, stage) => median(samples.slice(warmUps).map((sample) => sample[stage])));
    const shared = times.reduce((sum, time, stage) => (STAGES[stage].isShared ? sum + time : sum), 0);
    rows.push({
      input: name,
      items: count,
      ...Object.fromEntries(STAGES.map((stage, index) => [stage.name, times[index]])),
      'copies and cuts': times.reduce((rest, time) => rest - time, whole),
      'whole call': whole,
      'serial share': percent(1 - shared / whole),
    });
  }
  printTable('Milliseconds a stage', rows);
};

export default suite;
