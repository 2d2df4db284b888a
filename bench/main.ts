// npm run bench -- [SUITE...] [--max-items N] [--only ROW]
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import type { Suite } from './support/suite.js';

const available = readdirSync(new URL('suites', import.meta.url))
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.replace(/\.ts$/, ''));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'max-items': { type: 'string' }, only: { type: 'string' } },
});
const maxItems = values['max-items'] === undefined ? undefined : Number(values['max-items']);
if (positionals.some((name) => !available.includes(name)) || !((maxItems ?? 1) >= 1)) {
  console.error(`usage: npm run bench -- [${available.join(' ')}] [--max-items N] [--only ROW]`);
  process.exit(2);
}

// All ranks run on this machine, so Open MPI keeps to shared memory and the loopback interface.
Object.assign(process.env, { OMPI_MCA_pml: 'ob1', OMPI_MCA_btl: 'self,vader', OMPI_MCA_oob_tcp_if_include: 'lo' });

if (positionals.length === 1) {
  console.log(`\n## ${positionals[0]} (${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version})`);
  const suite: Suite = (await import(`./suites/${positionals[0]}.ts`)).default;
  await suite({ maxItems, only: values.only });
} else {
  // Each suite gets its own process, so that none inherits another's heap or compiled code.
  for (const name of positionals.length > 0 ? positionals : available) {
    const flags = Object.entries(values).map(([flag, value]) => `--${flag}=${value}`);
    const { status } = spawnSync(process.execPath, [...process.execArgv, process.argv[1], name, ...flags], {
      stdio: 'inherit',
    });
    if (status !== 0) process.exitCode = 1;
  }
}
