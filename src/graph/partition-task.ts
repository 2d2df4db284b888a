// The whole of `partitionGraph`: the checks, the cut, and the result with its metrics and moves.
import type { LocalBackend } from '../backend/backend.js';
import { checkItems } from '../core/check-items.js';
import { checkOwnersTask } from '../core/check-owners.js';
import { CurvecutError, expected } from '../core/errors.js';
import { isRecord } from '../core/fields.js';
import { checkLimit } from '../core/limits.js';
import { checkParts } from '../core/parts.js';
import { columnOf, type Task, wait } from '../core/task.js';
import type { Partition, Parts, PlanPart } from '../core/types.js';
import { matchParts } from '../partition/match-parts.js';
import { hostMovePasses } from '../partition/moves.js';
import { checkTolerance } from '../partition/options.js';
import type { Moves } from '../partition/rebalance-types.js';
import { checkSetsAndPins, listSets, type SetList } from '../partition/sets.js';
import { balanceTask } from '../spatial/balance-task.js';
import { checkSomeIdSurvives } from '../spatial/rebalancing/options.js';
import { checkEdges, checkGraphArrays } from './check-graph.js';
import { type GraphMetrics, measureGraph } from './evaluate.js';
import { EFFORTS } from './multilevel/job.js';
import { NO_PART } from './multilevel/kernels.js';
import { type Cut, cutGraph } from './multilevel/multilevel.js';
import type { GraphWorkspace } from './multilevel/workspace.js';
import type { CheckedGraph, Graph } from './types.js';

/** How to cut a graph. */
export interface GraphOptions {
  /** At most 65,535. With `previous` they are matched with its parts by id, and are the same ones by default. */
  parts?: Parts;
  /** The imbalance to accept, at least 1. Default 1.03. */
  tolerance?: number;
  /** Owners to start from, which may be any tool's. They index its `parts`, and -1 marks a new item. */
  previous?: { owners: ArrayLike<number>; parts?: Parts };
  /** 'best' cuts a few percent fewer edges than the default 'fast', and takes several times as long. */
  effort?: 'fast' | 'best';
}

/** The owners of a graph's items, and how good they are. */
export interface GraphPartition extends Partition {
  metrics: GraphMetrics;
  /** Why the imbalance is over the tolerance: items or sets that are too heavy, or too much pinned to a part; else null. */
  limitedBy: 'heavy-items' | 'pins' | null;
  /** With `previous`: the items whose part id changed. */
  moves?: Moves;
}

const GRAPH_TOLERANCE = 1.03;

interface Previous {
  before: ArrayLike<number>;
  successors: Int32Array;
}

function* checkPrevious(
  { previous, parts: given }: GraphOptions,
  count: number,
): Task<{ parts: PlanPart[]; previous?: Previous }> {
  if (previous === undefined) return { parts: checkParts(given as Parts) };
  if (!isRecord(previous)) throw expected('INVALID_OPTION', 'previous', 'a result or { owners, parts }', previous);
  if (previous.parts === undefined && given === undefined) {
    throw new CurvecutError('INVALID_PARTS', 'previous.owners need previous.parts, or parts if those are the same');
  }
  const before = checkParts((previous.parts ?? given) as Parts);
  const parts = given === undefined ? before : checkParts(given);
  if (typeof given === 'number') checkSomeIdSurvives(before, given, 'list the ids, as in parts: previous.parts');
  yield* checkOwnersTask('previous.owners', previous.owners, count, before.length, true);
  return { parts, previous: { before: previous.owners, successors: (yield* matchParts(before, parts)).successors } };
}

/** Each item's pin, which a set's members take from any one of them. */
function spreadPins({ pins }: CheckedGraph, sets: SetList | undefined): Int32Array | undefined {
  const spread = pins && new Int32Array(pins);
  if (!spread || !sets) return spread;
  for (const [set, pin] of sets.pins.entries()) {
    for (let at = sets.starts[set]; at < sets.starts[set + 1]; at++) spread[sets.members[at]] = pin;
  }
  return spread;
}

/** Each item's previous part among the new ones, or -1 if it had none or that has departed. */
const findHomes = ({ before, successors }: Previous): Task<Int32Array> =>
  columnOf(before.length, (item) => (before[item] < 0 ? -1 : successors[before[item]]));

function* cutBoxes(backend: LocalBackend, graph: CheckedGraph, parts: PlanPart[]): Task<Int32Array | undefined> {
  const { positions, dimensions, loads } = graph;
  if (!positions || !dimensions) return undefined;
  return (yield* balanceTask(backend, checkItems({ positions, dimensions, loads }), { parts, strategy: 'boxes' }))
    .owners;
}

function* listMoves(
  { count, loads }: CheckedGraph,
  { owners, parts, partLoads }: Partition,
  previous: Previous,
): Task<Moves> {
  const change = { ...previous, after: owners, partCount: parts.length };
  const lists = (yield* wait(hostMovePasses(count, loads).listMoves(change))) as Omit<Moves, 'share' | 'itemShare'>;
  const total = partLoads.reduce((sum, load) => sum + load);
  const itemShare = lists.item.length / count || 0;
  const moved = loads && lists.item.reduce((sum, item) => sum + Number(loads[item]), 0);
  return { ...lists, share: moved !== undefined && total > 0 ? Math.min(1, moved / total) : itemShare, itemShare };
}

/** @param openWorkspace gives the workspace for a graph of so many items */
export function* partitionTask(
  backend: LocalBackend,
  openWorkspace: (count: number) => GraphWorkspace,
  given: Graph,
  options: GraphOptions,
): Task<GraphPartition> {
  const { tolerance = GRAPH_TOLERANCE, effort = 'fast' } = options;
  checkTolerance('tolerance', tolerance);
  if (!Object.hasOwn(EFFORTS, effort)) throw expected('INVALID_OPTION', 'effort', 'fast or best', effort);
  const graph = yield* checkGraphArrays(given);
  const { parts, previous } = yield* checkPrevious(options, graph.count);
  checkLimit('parts of a graph', parts.length, NO_PART);
  yield* checkSetsAndPins(graph, graph.count, parts.length);
  const sets = graph.sets && (yield* listSets(graph.sets, graph.pins));

  let cut: Cut | undefined;
  if (graph.count > 0 && parts.length > 1) {
    const homes = previous && (yield* findHomes(previous));
    const rival = homes ? undefined : yield* cutBoxes(backend, graph, parts);
    const problem = {
      graph,
      parts,
      tolerance,
      effort: EFFORTS[effort],
      sets,
      pins: spreadPins(graph, sets),
      homes,
      rival,
    };
    cut = yield* cutGraph(openWorkspace(graph.count), problem);
  } else {
    yield* checkEdges(graph);
  }
  const owners = cut?.owners ?? new Int32Array(graph.count);
  const partition = { owners, parts, ...(yield* measureGraph(graph, owners, parts, cut?.edges)) };
  const limitedBy = partition.metrics.imbalance <= tolerance ? null : cut?.isPinnedOver ? 'pins' : 'heavy-items';
  return { ...partition, limitedBy, ...(previous && { moves: yield* listMoves(graph, partition, previous) }) };
}
