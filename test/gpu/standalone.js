// What the archive of `npm run bench:pack` runs on a GPU machine: the benchmark's tables and the CPU = GPU checks, the most
// important first. Each step is a process of its own, so that one that hangs or crashes costs only its share of the time.
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import benchmark from '../../bench/suites/gpu.ts';
import { printTable } from '../../bench/support/report.ts';
import { openDevice } from '../../src/gpu/device.ts';
import { loadDawn } from '../../src/node/dawn.ts';
import { QUICK_ITEMS, runChecks } from './checks.js';

/** The share of the time by which each step must end. What one does not use goes to the next. */
const STEPS = {
  cub: 0.3,
  thresholds: 0.55,
  checks: 0.8,
  resident: 0.9,
  'large-checks': 1,
  arrays: 1,
  sort: 1,
  auto: 1,
};
/** The others only use up what time is left. */
const MAIN_STEPS = ['cub', 'thresholds', 'checks'];

function readOptions() {
  const text = { type: 'string' };
  const { values } = parseArgs({ options: { seconds: text, only: text, 'max-items': text, step: text } });
  const [seconds, maxItems] = [values.seconds ?? 300, values['max-items']].map((value) => value && Number(value));
  const isKnown = values.only === undefined || Object.hasOwn(STEPS, values.only);
  if (isKnown && seconds > 0 && (maxItems ?? 1) >= 1) return { ...values, seconds, maxItems };
  console.error(`usage: run [--seconds N] [--only ${Object.keys(STEPS).join('|')}] [--max-items N]`);
  process.exit(2);
}

async function runStep(step, maxItems) {
  if (step === 'checks') return runChecks(loadDawn(), Math.min(maxItems ?? QUICK_ITEMS, QUICK_ITEMS));
  if (step === 'large-checks') return runChecks(loadDawn(), maxItems, QUICK_ITEMS + 1);
  const { device, reason } = await openDevice(loadDawn(), { allowSoftware: true });
  if (!device) console.error(reason);
  device?.destroy();
  if (device) await benchmark({ maxItems, only: step });
  return device !== undefined;
}

/** @param deadline in milliseconds since this process began */
function superviseStep(step, deadline) {
  const start = performance.now();
  const timeout = Math.floor(deadline - start);
  if (timeout <= 0) return { step, outcome: 'not started', seconds: 0 };
  const command = [...process.argv.slice(1), `--step=${step}`];
  const { status, error } = spawnSync(process.execPath, command, { stdio: 'inherit', timeout, killSignal: 'SIGKILL' });
  const outcome = status === 0 ? 'done' : error?.code === 'ETIMEDOUT' ? 'out of time' : 'FAILED';
  return { step, outcome, seconds: (performance.now() - start) / 1000 };
}

const { seconds, only, maxItems, step } = readOptions();
if (step) process.exit((await runStep(step, maxItems)) ? 0 : 1);

// A second is kept for stopping the last step and for the summary.
const budget = 1000 * (seconds - 1);
const steps = Object.entries(only ? { [only]: 1 } : STEPS).map(([name, share]) => superviseStep(name, share * budget));
printTable('Steps. One that ran out of time has shown only the rows above; --only gives it all the time.', steps);
const isAmiss = ({ step, outcome }) => outcome === 'FAILED' || (outcome !== 'done' && MAIN_STEPS.includes(step));
process.exit(steps.some(isAmiss) ? 1 : 0);
