// --mpi: each rank reads and writes its own files, and rank 0 speaks for all.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Option } from 'commander';
import { CurvecutError, describe } from '../core/errors.js';
import type { Group } from '../entries/group.node.js';
import type { Balancer, Items, Result } from '../entries/index.js';
import { type Dataset, explainResult } from '../entries/io.js';
import { GroupError } from '../group/errors.js';
import { Member } from '../group/group.js';
import { checkAgreement } from '../group/session.js';
import { foldName } from '../io/choose-columns.js';
import { checkOutputs } from './check-outputs.js';
import { inGroup } from './mpi-group.js';
import type { NodeFlags } from './nodes-options.js';
import type { BackendFlags, InputFlags, OutputFlags } from './options.js';
import { type Outputs, stageOutputs } from './outputs.js';
import { printReport, resultSection, type Section, Stopwatch } from './report.js';
import { openBalancer } from './run.js';

type Flags = InputFlags & OutputFlags & NodeFlags & BackendFlags;

export interface RankJob<R extends Result> {
  /** What the report calls the computing step. */
  name: string;
  /** A file that no output but the plan may replace. */
  previousPlan?: string;
  read(path: string, signal: AbortSignal): Promise<Dataset>;
  itemsOf(data: Dataset): Items;
  compute(group: Group, items: Items, balancer: Balancer): Promise<R>;
  /** What the report has beyond the result's own section. Every rank calls it. */
  describe?(group: Group, result: R): Promise<Section>;
}

/** {rank}, or {rank:5} for five digits. */
const RANK_FIELD = /\{rank(?::(\d\d?))?\}/g;

const isPerRank = (path: string | undefined): boolean => path?.match(RANK_FIELD) != null;

function pathOn<Path extends string | undefined>(rank: number, path: Path): Path {
  return path?.replace(RANK_FIELD, (_, digits = '0') => String(rank).padStart(Number(digits), '0')) as Path;
}

/** This rank's outputs, checked. One plan serves all, so rank 0 writes it unless each is to have a copy. */
function outputsOn({ rank, size }: Group, pattern: string, flags: Flags, previousPlan: string | undefined): Flags {
  const named = { 'the input': pattern, '--out': flags.out, '--split': flags.split, '--plot': flags.plot };
  for (const [name, path] of Object.entries(named)) {
    if (size === 1 || path === undefined || isPerRank(path)) continue;
    const problem = `${name} (${path}) would be the same file on all ${size} ranks`;
    throw new CurvecutError('INVALID_OPTION', `${problem}; put {rank} in its name, as in 'shard-{rank}.csv'`);
  }
  const [out, split, plot, plan] = [flags.out, flags.split, flags.plot, flags.plan].map((path) => pathOn(rank, path));
  const targets = new Set([out, split, plot, plan].flatMap((path) => (path ? resolve(path) : [])));
  const inputs = Array.from({ length: size }, (_, other) => pathOn(other, pattern));
  const endangered = inputs.filter((input) => targets.has(resolve(input)));
  checkOutputs(inputs[rank], { ...flags, out, split, plot, plan }, [...endangered, flags.nodes]);
  if (previousPlan) checkOutputs(inputs[rank], { ...flags, out, split, plot, plan: undefined }, [previousPlan]);
  return { ...flags, out, split, plot, plan: rank === 0 || isPerRank(flags.plan) ? plan : undefined };
}

/** Each rank chooses columns from its own file. If only the first piece of a file has the header, they may differ. */
async function checkSameColumns(group: Group, { used, rows }: Dataset, flags: Flags): Promise<void> {
  const chosen = (['x', 'y', 'z', 'load'] as const).flatMap((role) => {
    const name = used[role];
    const isGuess = flags[role] === undefined && name !== undefined && rows > 0;
    return isGuess ? [[`the column for ${role}`, describe(foldName(name))]] : [];
  });
  try {
    await Member.of(group).session('columns', undefined, (step) => checkAgreement(step, Object.fromEntries(chosen)));
  } catch (error) {
    if (!(error instanceof GroupError && error.code === 'GROUP_MISMATCH')) throw error;
    const advice = 'give every shard the same header, or choose the columns by number, as in --x 1 --y 2';
    throw new GroupError(error.code, `${error.message}; ${advice}`, error.rank);
  }
}

/** What the ranks add to the report. */
interface Tally {
  rows: number;
  skipped: number;
  notices: string[];
  warnings: string[];
  partFiles: Outputs['partFiles'];
}

function tallyOf(data: Dataset, result: Result, outputs: Outputs): Tally {
  return {
    rows: data.rows,
    skipped: data.skippedRows.length,
    notices: [...data.notices, ...outputs.notices].map((notice) => `${data.name}: ${notice}`),
    warnings: explainResult(data, result).warnings.map(
      (text) => `${data.name}: ${text}, widened to hold the other shards`,
    ),
    partFiles: outputs.partFiles,
  };
}

function addTallies(left: Tally, right: Tally): Tally {
  return {
    rows: left.rows + right.rows,
    skipped: left.skipped + right.skipped,
    notices: [...left.notices, ...right.notices],
    warnings: [...left.warnings, ...right.warnings],
    partFiles: left.partFiles?.concat(right.partFiles ?? []),
  };
}

function report(
  group: Group,
  pattern: string,
  flags: Flags,
  run: { data: Dataset; result: Result; section?: Section; tally: Tally; stopwatch: Stopwatch },
): void {
  const { size } = group;
  const { rows, skipped, notices, warnings, partFiles } = run.tally;
  const next = pathOn(size, pattern);
  if (isPerRank(pattern) && existsSync(next)) warnings.push(`${next} was not read, since there are only ${size} ranks`);
  printReport(
    {
      data: { ...run.data, name: pattern, rows, skippedRows: new Array(skipped), notices },
      outputs: {
        files: [flags.out, flags.split, flags.plan, flags.plot].filter((path) => path !== undefined),
        partFiles,
        notices: [],
      },
      milliseconds: run.stopwatch.milliseconds,
      sections: [
        { json: { ranks: size }, lines: [['ranks', String(size)]], warnings },
        resultSection(run.result),
        ...(run.section ? [run.section] : []),
      ],
    },
    flags,
  );
}

async function runShard<R extends Result>(
  group: Group,
  pattern: string,
  flags: Flags,
  job: RankJob<R>,
  signal: AbortSignal,
): Promise<void> {
  // Work done as a call on the group shows the others that this rank is alive, and a failure reaches them at once.
  const together = <T>(step: string, work: () => Promise<T>): Promise<T> =>
    Member.of(group).channel.call(step, undefined, work);
  const barrier = () => group.allReduce(true, () => true);
  const stopwatch = new Stopwatch();
  const ownFlags = await together('checking', async () => outputsOn(group, pattern, flags, job.previousPlan));
  const data = await together('reading', () =>
    stopwatch.time('read', () => job.read(pathOn(group.rank, pattern), signal)),
  );
  await checkSameColumns(group, data, flags);
  const { items, balancer, reason } = await together('preparing', async () => ({
    items: job.itemsOf(data),
    // The launcher has shared the cores out already.
    ...(await openBalancer(data, { ...flags, threads: flags.threads ?? 1 })),
  }));
  const result = await stopwatch
    .time(job.name, () => job.compute(group, items, balancer))
    .finally(() => balancer.destroy());
  result.backendReason = reason ?? result.backendReason;
  const section = await job.describe?.(group, result);

  const outputs = await stopwatch.time('write', () => together('writing', () => stageOutputs(data, result, ownFlags)));
  await outputs.staging.commit(async (putInPlace) => {
    // No output appears until every rank has written all of its own, and none stays unless all could be renamed.
    await barrier();
    await together('renaming', putInPlace);
    await barrier();
  });
  const tally = await group.allReduce(tallyOf(data, result, outputs), addTallies);
  if (group.rank === 0) report(group, pattern, flags, { data, result, section, tally, stopwatch });
}

/** @param prepare gives the job; what it refuses is reported once */
export function runOnRanks<R extends Result>(
  files: string[],
  flags: Flags,
  prepare: () => Promise<RankJob<R>>,
): Promise<void> {
  const checkAndPrepare = async (): Promise<RankJob<R>> => {
    if (files.length === 0) throw new CurvecutError('INVALID_OPTION', "--mpi needs files, such as 'shard-{rank}.csv'");
    if (files.length > 1) {
      throw new CurvecutError(
        'INVALID_OPTION',
        "--mpi takes one name, such as 'shard-{rank}.csv', or a folder for each rank",
      );
    }
    return prepare();
  };
  return inGroup(checkAndPrepare, (group, job, signal) => runShard(group, files[0], flags, job, signal));
}

export function mpiOption(): Option {
  return new Option('--mpi', "under mpiexec: one file a rank, with {rank} in the files' names");
}
