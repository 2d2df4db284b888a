// The owners of a graph's items, by the multilevel method. All its input but the edges must have been checked.
import { curveOrderOf, sumOf } from '../../core/parts.js';
import { inSlices, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { Levels } from '../../partition/levels.js';
import type { SetList } from '../../partition/sets.js';
import type { EdgeMetrics } from '../evaluate.js';
import type { CheckedGraph } from '../types.js';
import { contractSets, project } from './coarsen.js';
import { cycle, isBetter, outcomeOf, takeOwners } from './cycle.js';
import { improveLevel, openLevel } from './improve.js';
import type { Effort, Job } from './job.js';
import { EDGE_COST, NO_PART } from './kernels.js';
import { gather, type LoadedGraph, loadGraph, scatter, toWholeLoads } from './load-graph.js';
import { packHeavyItems } from './pack.js';
import { relocateParts } from './relocate.js';
import { adoptOrphans, mergeStrays } from './repair.js';
import type { GraphWorkspace } from './workspace.js';

export interface Problem {
  graph: CheckedGraph;
  parts: PlanPart[];
  tolerance: number;
  effort: Effort;
  sets?: SetList;
  /** All the members of a set have one pin. */
  pins?: Int32Array;
  /** The owners to start from, with -1 for an item that has none. */
  homes?: Int32Array;
  /** Other owners to try, if there are no homes. */
  rival?: Int32Array;
}

/** More than the rounding of the loads can add to an imbalance. */
const ROUNDING = 2 ** -20;
/** The items on a fresh cut's coarsest level. */
const COARSEST = 200;
/** The level that is cut several times has so many items in all, or so many a part if that is more. */
const REPEATED = 4000;
const REPEATED_A_PART = 120;
/** The items a part on the coarsest level, when the cut starts from some owners. */
const COARSEST_A_PART = 30;
/** Moving a hundredth of the items from their homes costs as much as so many hundredths of the edge cut. */
const MOVE_WEIGHT = 1;
/** Rival owners are refined if they cut fewer than so many times the edges. */
const NEAR_RIVAL = 1.1;

interface Limits {
  levels: Levels;
  level: number;
  pinnedLoads: Float64Array;
  /** The parts that have pinned items, and those that can hold any item, in the order of their groups. */
  pinned: Set<number>;
  usable: number[];
}

/** Loads the graph, with its sets contracted, and works out what each part may hold. */
function* prepare(space: GraphWorkspace, problem: Problem): Task<[Job, Limits, LoadedGraph]> {
  const { kernels } = space;
  const { graph, parts, sets, pins, homes, effort } = problem;
  let whole = graph.loads && (yield* toWholeLoads(graph.loads));
  if (sets) whole ??= { loads: new Float64Array(graph.count).fill(1), isExact: true };
  kernels.layOutParts(parts.length, space.threads);
  const loaded = yield* loadGraph(space, graph, { loads: whole?.loads, pins, homes });
  kernels.layOutCoarsening();
  if (sets) yield* contractSets(space, sets, loaded.numbers);
  const finestCount = kernels.itemCount();

  const levels = new Levels(parts, whole ? sumOf(whole.loads) : graph.count);
  const level = yield* levels.attainable(
    Math.max(1, problem.tolerance * (whole?.isExact === false ? 1 - ROUNDING : 1)),
  );
  const caps = levels.capsAt(level);
  const largestCap = caps.reduce((most, cap) => Math.max(most, cap));
  const [pinnedLoads, pinned] = [new Float64Array(parts.length), new Set<number>()];
  let [totalLoad, lightest] = [finestCount, 1];
  if (kernels.pinsAt() !== 0) {
    const itemPins = space.view(Uint16Array, kernels.pinsAt());
    [totalLoad, lightest] = [0, Infinity];
    yield* inSlices(finestCount, (first, end) => {
      for (let item = first; item < end; item++) {
        // An item that fits nowhere counts as filling the largest part, so that the others stay within the tolerance.
        const load = kernels.limitLoad(item, largestCap);
        totalLoad += load;
        lightest = Math.min(lightest, load);
        if (itemPins[item] === NO_PART) continue;
        pinnedLoads[itemPins[item]] += load;
        pinned.add(itemPins[item]);
      }
    });
  }
  for (const part of pinned) caps[part] = Math.max(caps[part], pinnedLoads[part]);
  const usable = [...(yield* curveOrderOf(parts))].filter((part) => caps[part] >= lightest || pinned.has(part));
  const targets = levels.targets.map((target, part) => Math.max(target, pinnedLoads[part]));
  const job = {
    space,
    kernels,
    effort,
    size: graph.count,
    finestCount,
    totalLoad,
    targets,
    caps,
    undivided: [],
    hasStrays: false,
    seed: 0,
  };
  return [job, { levels, level, pinnedLoads, pinned, usable }, loaded];
}

function* mapOwners({ space, kernels }: Job, change: (owner: number, item: number) => number): Task<void> {
  const { owners } = space;
  yield* inSlices(owners.length, (first, end) => {
    for (let item = first; item < end; item++) owners[item] = change(owners[item], item);
  });
  kernels.adoptOwners();
}

/** Gives the finest level these owners, but for its pinned items. */
function* startFrom(job: Job, owners: Uint16Array): Task<void> {
  const { space, kernels } = job;
  if (kernels.pinsAt() === 0) return takeOwners(job, owners);
  const pins = space.view(Uint16Array, kernels.pinsAt());
  yield* mapOwners(job, (_, item) => (pins[item] === NO_PART ? owners[item] : pins[item]));
}

function* cutAfresh(job: Job, { usable }: Limits, cutToBeat = Infinity): Task<boolean> {
  job.space.owners.fill(usable[0]);
  job.kernels.adoptOwners();
  job.undivided = usable.length > 1 ? [usable] : [];
  return yield* cycle(job, {
    cutToBeat,
    coarsest: COARSEST,
    keepsOwners: false,
    repeated: Math.min(Math.max(REPEATED, REPEATED_A_PART * usable.length), job.finestCount / 4),
  });
}

function* cutFromHomes(job: Job, { usable, pinned }: Limits): Task<void> {
  const { space, kernels } = job;
  yield* startFrom(job, space.view<Uint16Array>(Uint16Array, kernels.homesAt()));
  const top = kernels.stackTop();
  openLevel(job);
  yield* adoptOrphans(job);
  // What is left lies in components that have no owner at all.
  yield* mapOwners(job, (owner) => (owner === NO_PART ? usable[0] : owner));
  yield* mergeStrays(job);
  yield* space.overItems('surveyBoundary');
  kernels.setMoveCost(Math.max(1, (MOVE_WEIGHT * EDGE_COST * kernels.edgeCut()) / job.size));
  kernels.freeFrom(top);
  kernels.adoptOwners();
  const onCoarsest = () => relocateParts(job, usable, pinned);
  yield* cycle(job, { coarsest: COARSEST_A_PART * usable.length, keepsOwners: true, onCoarsest });
}

/** Keeps the present owners unless the step makes better ones. */
function* tryToBetter(job: Job, top: number, step: () => Task<unknown>): Task<void> {
  const before = outcomeOf(job);
  job.kernels.freeFrom(top);
  yield* step();
  if (isBetter(outcomeOf(job), before)) return;
  takeOwners(job, before.owners);
  yield* job.space.overItems('surveyBoundary');
}

/** The edge cut of some owners, for which the finest level is left open. */
function* measureRival(job: Job, owners: Uint16Array): Task<number> {
  yield* startFrom(job, owners);
  openLevel(job);
  yield* job.space.overItems('surveyBoundary');
  return job.kernels.edgeCut();
}

/** Cuts afresh, and refines the rival owners too if they come near. */
function* cutBesideRival(job: Job, limits: Limits, rival: Uint16Array): Task<void> {
  const top = job.kernels.stackTop();
  const rivalCut = yield* job.space.scoped(measureRival(job, rival));
  function* refineRival(): Task<void> {
    yield* measureRival(job, rival);
    yield* improveLevel(job);
  }
  // Owners that ignore sets and pins may be far from balanced.
  if (!(yield* cutAfresh(job, limits, job.kernels.excess() === 0 ? rivalCut : Infinity))) yield* refineRival();
  else if (rivalCut < NEAR_RIVAL * job.kernels.edgeCut()) yield* tryToBetter(job, top, refineRival);
}

function* measureBorders({ space, kernels }: Job): Task<EdgeMetrics> {
  yield* space.overItems('surveyBoundary');
  kernels.beginPieces();
  yield* space.overItems('joinPieces');
  return { edgeCut: kernels.edgeCut(), volume: kernels.volume(), pieces: kernels.countPieces() };
}

export interface Cut {
  owners: Int32Array;
  /** Whether the pinned items alone are over the tolerance. */
  isPinnedOver: boolean;
  /** Left out if the kernels had rounded edge loads. */
  edges?: EdgeMetrics;
}

export function* cutGraph(space: GraphWorkspace, problem: Problem): Task<Cut> {
  const { kernels } = space;
  const { graph, sets, homes, rival } = problem;
  const [job, limits, { numbers, hasExactEdges }] = yield* prepare(space, problem);
  const top = kernels.stackTop();

  // 1. Cut the graph.
  if (homes) {
    yield* cutFromHomes(job, limits);
  } else if (rival) {
    const owners = new Uint16Array(job.finestCount);
    const places = sets ? yield* gather(space.view(Int32Array, kernels.clustersAt(), graph.count), numbers) : numbers;
    yield* scatter(rival, places, owners);
    yield* cutBesideRival(job, limits, owners);
  } else {
    yield* cutAfresh(job, limits);
  }

  // 2. Go down and up again, with other clusters.
  for (let pass = 0; pass < job.effort.cycles; pass++) {
    kernels.adoptOwners();
    const settings = { coarsest: COARSEST_A_PART * problem.parts.length, keepsOwners: true };
    yield* tryToBetter(job, top, () => cycle(job, settings));
  }

  // 3. If some part is still over its cap, heavy items are in the way.
  const { levels, pinnedLoads, level } = limits;
  if (kernels.excess() > 0 && kernels.pinsAt() !== 0) yield* packHeavyItems(job, levels, pinnedLoads, level);

  // 4. Give the caller's items their owners.
  if (sets) {
    yield* project(space);
    openLevel(job);
  }
  return {
    owners: yield* gather(space.owners, numbers),
    isPinnedOver: levels.imbalanceOf(pinnedLoads) > problem.tolerance,
    edges: hasExactEdges ? yield* measureBorders(job) : undefined,
  };
}
