import type { Command } from 'commander';
import { describe, expected } from '../core/errors.js';
import { formatNumber, formatPercent } from '../core/format-number.js';
import type { RebalanceResult } from '../entries/index.js';
import { readOwners } from '../entries/io.js';
import { checkOutputs } from './check-outputs.js';
import { readInput } from './input.js';
import { addNodeOptions, type NodeFlags, partsFromNodeFlags } from './nodes-options.js';
import {
  addBackendOptions,
  addInputOptions,
  addPartOptions,
  addResultOptions,
  type BackendFlags,
  type InputFlags,
  type OutputFlags,
  type PartFlags,
  parseNumber,
} from './options.js';
import { type Lines, resultSection, type Section } from './report.js';
import { runJob } from './run.js';
import { checkDimensions, readPlan } from './saved-plan.js';

interface RebalanceFlags extends InputFlags, OutputFlags, PartFlags, NodeFlags, BackendFlags {
  previous: string;
  previousColumn?: string;
  tolerance?: number;
  maxMoved?: number;
}

const LIMITS = {
  'heavy-items': 'heavy items keep the imbalance over the tolerance',
  'max-moved': '--max-moved keeps the imbalance over the tolerance',
};

const EXAMPLES = `
An owner column in the file says where each row is now, and a blank there marks a new row.
Without one, moves are counted against the plan.

Examples:
  curvecut balance step1.csv --parts 16 --plan plan.json --out owned.csv
  curvecut rebalance owned.csv --previous plan.json --plan plan.json --out next.csv
  curvecut rebalance owned.csv --previous plan.json --parts 17 --tolerance 1.01
  curvecut rebalance owned.csv --previous plan.json --max-moved 2% --json`;

function parseShare(text: string): number {
  return parseNumber(text.replace(/%$/, ''), 'a share such as 0.02 or 2%') / (text.endsWith('%') ? 100 : 1);
}

function movesSection(result: RebalanceResult, previousIds: string[], column: string | undefined): Section {
  const { moves, limitedBy, reframed, outside, plan } = result;
  const counts = new Map<number, number>();
  for (const [at, from] of moves.from.entries()) {
    const route = from * plan.parts.length + moves.to[at];
    counts.set(route, (counts.get(route) ?? 0) + 1);
  }
  const transfers = [...counts]
    .sort(([a], [b]) => a - b)
    .map(([route, items]) => ({
      from: previousIds[Math.floor(route / plan.parts.length)],
      to: plan.parts[route % plan.parts.length].id,
      items,
    }));
  const basis = column === undefined ? 'the previous plan' : `column ${describe(column)}`;
  const shares = `${formatPercent(moves.itemShare)} of the items, ${formatPercent(moves.share)} of the load`;
  const lines: Lines = [['moved', `${formatNumber(moves.item.length)} (${shares}), counted against ${basis}`]];
  if (limitedBy) lines.push(['', LIMITS[limitedBy]]);
  if (outside > 0)
    lines.push([
      'frame',
      `${formatNumber(outside)} items lay outside it${reframed ? ', so the plan has a new one' : ''}`,
    ]);
  return {
    json: {
      moves: { count: moves.item.length, share: moves.share, itemShare: moves.itemShare, transfers },
      limitedBy,
      reframed,
      outside,
    },
    lines,
  };
}

async function rebalanceFile(files: string[], flags: RebalanceFlags): Promise<void> {
  const { tolerance, maxMoved, split, out, ownerColumn = 'owner', previousColumn = ownerColumn } = flags;
  const isReplacing = previousColumn === ownerColumn;
  // Saving the new plan over the old one is how a series of steps goes on.
  checkOutputs(files, flags, [flags.nodes]);
  checkOutputs(files, { ...flags, plan: undefined }, [flags.previous]);
  const parts = (await partsFromNodeFlags(flags)) ?? flags.shares ?? flags.parts;
  const plan = await readPlan(flags.previous);
  let owners: Int32Array | undefined;
  await runJob(
    {
      name: 'rebalance',
      async read() {
        const data = await readInput(files, { ...flags, reading: plan.reading });
        checkDimensions(data, plan);
        owners = await readOwners(data, plan, previousColumn);
        if (!owners && flags.previousColumn !== undefined) {
          throw expected('INVALID_OPTION', '--previous-column', `a column of ${data.name}`, previousColumn);
        }
        return data;
      },
      compute: (balancer, { items }) =>
        balancer.rebalance(items, {
          previous: { plan, owners },
          parts,
          tolerance,
          maxMoved,
          order: split !== undefined,
        }),
      describe: (result, data) => [
        resultSection(result, data),
        {
          ...movesSection(
            result,
            plan.parts.map(({ id }) => id),
            owners && previousColumn,
          ),
          notices:
            owners && isReplacing && (out ?? split)
              ? [`the new owners replace those in column ${describe(ownerColumn)}`]
              : [],
        },
      ],
    },
    { ...flags, overwriteOwner: isReplacing || flags.overwriteOwner },
  );
}

export function addRebalanceCommand(program: Command): void {
  const command = program
    .command('rebalance')
    .summary('balance again from a saved plan, moving only the excess')
    .description(
      'Balance again from a saved plan, moving only the excess. The parts stay the same unless others are given.',
    )
    .argument('<files...>', 'the items as they are now, in any format that balance reads')
    .requiredOption('--previous <file>', 'the plan that --plan saved')
    .option('--previous-column <name>', 'the column of previous owners, to keep it beside the new one')
    .option('--tolerance <ratio>', 'the imbalance to accept (default: 1.05)', (text) => parseNumber(text))
    .option('--max-moved <share>', 'the most load to move, such as 0.02 or 2%', parseShare)
    .addHelpText('after', EXAMPLES)
    .action(rebalanceFile);
  addResultOptions(addInputOptions(addNodeOptions(addBackendOptions(addPartOptions(command)))));
}
