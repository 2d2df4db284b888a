import type { Command } from 'commander';
import { formatNumber } from '../core/format-number.js';
import { type Assignment, partsOf } from '../io/owners.js';
import { checkOutputs } from './check-outputs.js';
import { readInput } from './input.js';
import {
  addBackendOptions,
  addInputOptions,
  addOutputOptions,
  type BackendFlags,
  type InputFlags,
  type OutputFlags,
} from './options.js';
import type { Section } from './report.js';
import { runJob } from './run.js';
import { checkDimensions, readPlan } from './saved-plan.js';

const LISTED_PARTS = 32;

const EXAMPLES = `
Examples:
  curvecut locate new.csv --plan plan.json --out owned.csv
  echo 2.35,48.86 | curvecut locate - --plan plan.json`;

function countsSection(assignment: Assignment): Section {
  const [{ owners }, parts] = [assignment, partsOf(assignment)];
  const counts = parts.map(() => 0);
  for (const owner of owners) counts[owner]++;
  const occupied = parts.flatMap(({ id }, part) => (counts[part] ? [[id, formatNumber(counts[part])]] : []));
  return {
    json: { parts: parts.length, partItems: counts },
    lines: [['parts', `${formatNumber(occupied.length)} of ${formatNumber(parts.length)} own an item`]],
    table: occupied.length > 0 && occupied.length <= LISTED_PARTS ? [['part', 'items'], ...occupied] : undefined,
  };
}

async function locateFile(
  files: string[],
  { plan: planFile, ...flags }: InputFlags & OutputFlags & BackendFlags & { plan: string },
): Promise<void> {
  checkOutputs(files, flags, [planFile]);
  const plan = await readPlan(planFile);
  await runJob(
    {
      name: 'locate',
      async read() {
        // A place has an owner whatever its load, so a bad load is no reason to refuse it.
        const data = await readInput(files, { load: false, secondLoad: false, ...flags, reading: plan.reading });
        checkDimensions(data, plan);
        return data;
      },
      compute: async (balancer, { items }) => ({ owners: await balancer.locate(plan, items.positions), plan }),
      describe: (assignment) => [countsSection(assignment)],
    },
    flags,
  );
}

export function addLocateCommand(program: Command): void {
  const command = program
    .command('locate')
    .description("find the owner of each of a file's rows in a saved plan")
    .argument('<files...>', 'the places, in any format that balance reads')
    .requiredOption('--plan <file>', 'the plan that balance or rebalance saved')
    .addHelpText('after', EXAMPLES)
    .action(locateFile);
  addOutputOptions(addInputOptions(addBackendOptions(command)));
}
