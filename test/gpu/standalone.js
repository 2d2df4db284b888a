// What `npm run bench:pack` runs on a GPU machine: the CPU = GPU checks, and then the benchmark.
import { parseArgs } from 'node:util';
import benchmark from '../../bench/suites/gpu.ts';
import { loadDawn } from '../../src/node/dawn.ts';
import { runChecks } from './checks.js';

const { values } = parseArgs({ options: { 'max-items': { type: 'string' } } });
const maxItems = values['max-items'] === undefined ? undefined : Number(values['max-items']);
if (!((maxItems ?? 1) >= 1)) {
  console.error('usage: run [--max-items N]');
  process.exit(2);
}

const allPassed = await runChecks(loadDawn(), maxItems).catch((error) => console.error(error.message));
if (!allPassed) process.exit(1);

console.log('\n## Benchmark');
await benchmark({ maxItems });
