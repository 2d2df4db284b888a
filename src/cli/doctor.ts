import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import { formatNumber } from '../core/format-number.js';
import { MAX_ITEMS, MAX_LINE_LENGTH, MAX_PARTS } from '../core/limits.js';
import { createBalancer } from '../entries/index.node.js';
import { listAdapters } from '../node/dawn.js';
import { detectMpi } from '../node/mpi-library.js';
import { LEAST_FIRST_CALL_ITEMS } from '../runtime/auto.js';
import { alignColumns, type Lines } from './report.js';

const mebibytes = (bytes: number): string => `${formatNumber(Math.floor(bytes / 2 ** 20))} MiB`;

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const balancer = await createBalancer();
  const { adapter, reason, threads } = balancer.info;
  balancer.destroy();
  const limits = { items: MAX_ITEMS, parts: MAX_PARTS, lineLength: MAX_LINE_LENGTH };
  const cores = availableParallelism();
  const adapters = adapter ? await listAdapters() : [];
  const mpi = await detectMpi();
  if (json) {
    console.log(
      JSON.stringify({ node: process.versions.node, cores, threads, adapter, adapters, reason, mpi, limits }),
    );
    return;
  }
  const lines: Lines = [
    ['node', `${process.versions.node} on ${process.platform} ${process.arch}`],
    ['cpu', `${cores} cores, of which a call uses up to ${threads}`],
    ['adapter', adapter ? `${adapter.name} (${adapter.software ? 'software' : 'hardware'})` : String(reason)],
  ];
  if (adapter) {
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    lines.push(
      ['', `largest buffer ${mebibytes(maxBufferSize)}, largest binding ${mebibytes(maxStorageBufferBindingSize)}`],
      [
        '',
        reason
          ? `--backend auto does not use it: ${reason}`
          : `--backend auto tries it from ${formatNumber(LEAST_FIRST_CALL_ITEMS)} items`,
      ],
    );
    if (adapter.software)
      lines.push(['', "--backend gpu does; for speed, install your GPU's Vulkan, Metal or Direct3D 12 driver"]);
  }
  if (adapters.length > 1) lines.push(['', `CURVECUT_ADAPTERS chooses among: ${adapters.join('; ')}`]);
  lines.push(['mpi', mpi.problem ?? mpi.libraries.map(({ file, version }) => `${version} (${file})`).join(', ')]);
  const [items, parts, lineLength] = Object.values(limits).map(formatNumber);
  lines.push(['limits', `${items} items, ${parts} parts, ${lineLength} characters a line`]);
  console.log(alignColumns(lines));
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('show the adapter, limits and MPI that were found, and how to get what is missing')
    .option('--json', 'print them as JSON')
    .action(doctor);
}
