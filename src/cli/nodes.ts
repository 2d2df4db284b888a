import type { Command } from 'commander';
import { noNodeFits } from '../cluster/rank-nodes.js';
import { amountOf, componentsOf } from '../cluster/resource.js';
import { addRankingOptions, type NodeFlags, type RankedFile, rankNodeFile } from './nodes-options.js';
import { alignColumns } from './report.js';
import { nameOf } from './streams.js';

const EXAMPLES = `
Examples:
  curvecut nodes nodes.json --demand memory=2048,vcores=1
  curvecut nodes yarn.json --partition gpu --comparators UNALLOCATED_MEMORY:DESC --max-nodes 8
  kubectl get nodes,pods -A -o json | curvecut nodes - --demand memory=8Gi,cpu=2,nvidia.com/gpu=1 --tolerate nvidia.com/gpu`;

function tablesOf(
  file: string,
  { format, demand, ranked, excluded }: RankedFile,
  { partPer }: NodeFlags,
): string[][][] {
  const names = componentsOf([demand]);
  const containers = ranked.reduce((sum, { share }) => sum + share, 0);
  const summary = [
    ['input', `${nameOf(file)} (${format})`],
    ['demand', names.map((name) => `${name}=${demand[name]}`).join(',')],
    ['nodes', `${ranked.length} in use, ${excluded.length} left out`],
  ];
  const ranking = [
    [
      'rank',
      'node',
      partPer === undefined ? 'share' : 'parts',
      'of all',
      ...names.map((name) => `free ${name === 'memory' ? 'MB' : name}`),
    ],
    ...ranked.map(({ id, share, available }, index) =>
      [
        index + 1,
        id,
        share,
        `${((100 * share) / containers).toFixed(1)}%`,
        ...names.map((name) => amountOf(available, name)),
      ].map(String),
    ),
  ];
  const leftOut = [['left out', 'why'], ...excluded.map(({ id, detail }) => [id, detail])];
  return [summary, ranking, leftOut].filter((rows) => rows.length > 1);
}

async function showNodes(file: string, flags: NodeFlags & { json?: boolean }): Promise<void> {
  const report = await rankNodeFile(file, flags);
  const { format, nodes, demand, ranked, excluded } = report;
  if (flags.json) console.log(JSON.stringify({ format, demand, ranked, excluded }));
  else console.log(tablesOf(file, report, flags).map(alignColumns).join('\n\n'));
  if (ranked.length === 0) throw noNodeFits(nodes, excluded);
}

export function addNodesCommand(program: Command): void {
  const command = program
    .command('nodes')
    .summary("rank a cluster's nodes and show their shares")
    .description("Rank a cluster's nodes, and show each one's share and who was left out.")
    .argument(
      '<file>',
      "JSON: a list of { id, total }, YARN's /ws/v1/cluster/nodes, or kubectl get nodes,pods -A -o json",
    )
    .addHelpText('after', EXAMPLES)
    .action(showNodes);
  addRankingOptions(command).option('--json', 'print the report as JSON');
}
