import type { Command } from 'commander';
import { describe, expected } from '../core/errors.js';
import { formatNumber, formatPercent } from '../core/format-number.js';
import { shardedRebalance } from '../entries/group.js';
import type { Plan, RebalanceOptions, RebalanceResult, Ties } from '../entries/index.js';
import { type Dataset, readOwners } from '../entries/io.js';
import { checkOutputs } from './check-outputs.js';
import { type InputPaths, readInput } from './input.js';
import { mpiOption, runOnRanks } from './mpi.js';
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
import { tiesOption } from './ties-option.js';

interface RebalanceFlags extends InputFlags, OutputFlags, PartFlags, NodeFlags, BackendFlags {
  previous: string;
  previousColumn?: string;
  tolerance?: number;
  target?: number;
  ties?: Ties;
  maxMoved?: number;
  mpi?: boolean;
}

const LIMITS = { 'heavy-items': 'heavy items keep', 'max-moved': '--max-moved keeps' };

const EXAMPLES = `
An owner column in the file says where each row is now, and a blank there marks a new row.
Without one, moves are counted against the plan.

Examples:
  curvecut balance step1.csv --parts 16 --plan plan.json --out owned.csv
  curvecut rebalance owned.csv --previous plan.json --plan plan.json --out next.csv
  curvecut rebalance owned.csv --previous plan.json --parts 17 --tolerance 1.01
  curvecut rebalance owned.csv --previous plan.json --max-moved 2% --json
  mpiexec -n 4 curvecut rebalance 'owned-{rank}.csv' --mpi --previous plan.json --out 'next-{rank}.csv'`;

function parseShare(text: string): number {
  return parseNumber(text.replace(/%$/, ''), 'a share such as 0.02 or 2%') / (text.endsWith('%') ? 100 : 1);
}

/** How many items take each route, which is `from * parts + to`. */
type RouteCounts = Map<number, number>;

function countRoutes({ moves, plan }: RebalanceResult): RouteCounts {
  const counts: RouteCounts = new Map();
  for (const [at, from] of moves.from.entries()) {
    const route = from * plan.parts.length + moves.to[at];
    counts.set(route, (counts.get(route) ?? 0) + 1);
  }
  return counts;
}

function addRouteCounts(left: RouteCounts, right: RouteCounts): RouteCounts {
  for (const [route, items] of right) left.set(route, (left.get(route) ?? 0) + items);
  return left;
}

function movesSection(
  result: RebalanceResult,
  counts: RouteCounts,
  previous: Plan,
  column: string | undefined,
): Section {
  const { moves, limitedBy, reframed, outside, plan, secondPartLoads } = result;
  const count = [...counts.values()].reduce((sum, items) => sum + items, 0);
  const transfers = [...counts]
    .sort(([a], [b]) => a - b)
    .map(([route, items]) => ({
      from: previous.parts[Math.floor(route / plan.parts.length)]?.id,
      to: plan.parts[route % plan.parts.length].id,
      items,
    }));
  const basis = column === undefined ? 'the previous plan' : `column ${describe(column)}`;
  const shares = `${formatPercent(moves.itemShare)} of the items, ${formatPercent(moves.share)} of the load`;
  const lines: Lines = [['moved', `${formatNumber(count)} (${shares}), counted against ${basis}`]];
  const excess = secondPartLoads ? 'an imbalance over its tolerance' : 'the imbalance over the tolerance';
  if (limitedBy) lines.push(['', `${LIMITS[limitedBy]} ${excess}`]);
  if (outside > 0)
    lines.push([
      'frame',
      `${formatNumber(outside)} items lay outside it${reframed ? ', so the plan has a new one' : ''}`,
    ]);
  return {
    json: {
      moves: { count, share: moves.share, itemShare: moves.itemShare, transfers },
      reframed,
      outside,
    },
    lines,
  };
}

function ownerColumnsOf({ ownerColumn = 'owner', previousColumn = ownerColumn }: RebalanceFlags) {
  return { ownerColumn, previousColumn, isReplacing: previousColumn === ownerColumn };
}

/** The steps that are the same in one process and on each of many ranks. */
async function prepareSteps(flags: RebalanceFlags) {
  const { tolerance, target, ties, maxMoved, split, out } = flags;
  const { ownerColumn, previousColumn, isReplacing } = ownerColumnsOf(flags);
  const parts = (await partsFromNodeFlags(flags)) ?? flags.shares ?? flags.parts;
  const plan = await readPlan(flags.previous);
  let owners: Int32Array | undefined;
  let secondTolerance: number | undefined;
  return {
    async read(paths: InputPaths, signal?: AbortSignal): Promise<Dataset> {
      const data = await readInput(paths, { ...flags, reading: plan.reading }, signal);
      checkDimensions(data, plan);
      ({ secondTolerance } = data.reading);
      owners = await readOwners(data, plan, previousColumn);
      if (!owners && flags.previousColumn !== undefined) {
        throw expected('INVALID_OPTION', '--previous-column', `a column of ${data.name}`, previousColumn);
      }
      return data;
    },
    options: (): RebalanceOptions => ({
      previous: { plan, owners },
      parts,
      tolerance,
      secondTolerance,
      target,
      ties,
      maxMoved,
      order: split !== undefined,
    }),
    hasOwners: (): boolean => owners !== undefined,
    describe: (result: RebalanceResult, counts: RouteCounts, hadOwners: boolean): Section => ({
      ...movesSection(result, counts, plan, hadOwners ? previousColumn : undefined),
      notices:
        hadOwners && isReplacing && (out ?? split)
          ? [`the new owners replace those in column ${describe(ownerColumn)}`]
          : [],
    }),
  };
}

function rebalanceOnRanks(files: string[], flags: RebalanceFlags): Promise<void> {
  return runOnRanks<RebalanceResult>(files, flags, async () => {
    const steps = await prepareSteps(flags);
    return {
      name: 'rebalance',
      previousPlan: flags.previous,
      read: steps.read,
      itemsOf: ({ items }) => items,
      compute: (group, items, balancer) => shardedRebalance(group, items, { ...steps.options(), balancer }),
      async describe(group, result) {
        const counts = await group.allReduce(countRoutes(result), addRouteCounts);
        // A shard with no rows need not have the column, and has no say.
        const hasOwners = steps.hasOwners() && result.owners.length > 0;
        return steps.describe(result, counts, await group.allReduce(hasOwners, (left, right) => left || right));
      },
    };
  });
}

async function rebalanceFile(files: string[], given: RebalanceFlags): Promise<void> {
  const flags = { ...given, overwriteOwner: ownerColumnsOf(given).isReplacing || given.overwriteOwner };
  if (flags.mpi) return rebalanceOnRanks(files, flags);
  // Saving the new plan over the old one is how a series of steps goes on.
  checkOutputs(files, flags, [flags.nodes]);
  checkOutputs(files, { ...flags, plan: undefined }, [flags.previous]);
  const steps = await prepareSteps(flags);
  await runJob(
    {
      name: 'rebalance',
      read: () => steps.read(files),
      compute: (balancer, { items }) => balancer.rebalance(items, steps.options()),
      describe: (result, data) => [
        resultSection(result, data),
        steps.describe(result, countRoutes(result), steps.hasOwners()),
      ],
    },
    flags,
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
    .option(
      '--target <ratio>',
      'the imbalance to restore once the tolerance is passed (default: the tolerance)',
      (text) => parseNumber(text),
    )
    .addOption(tiesOption('as in the plan'))
    .option('--max-moved <share>', 'the most load to move, such as 0.02 or 2%', parseShare)
    .addOption(mpiOption())
    .addHelpText('after', EXAMPLES)
    .action(rebalanceFile);
  addResultOptions(addInputOptions(addNodeOptions(addBackendOptions(addPartOptions(command)))));
}
