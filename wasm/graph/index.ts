// The graph kernels that TypeScript calls; src/graph/multilevel/kernels.ts gives their types.
import { current, moveItem, parts } from './level';

export { adoptedCount, adoptOrphans, beginAdoption, queueOrphans } from './adopt';
export { beginBisections, bisect, describeBisection } from './bisect';
export {
  dropLevel,
  edgeCut,
  keepOwners,
  layOutBoundary,
  projectOwners,
  restoreOwners,
  surveyBoundary,
  totalCost,
  volume,
} from './boundary';
export {
  beginClusters,
  beginContraction,
  chooseNeighbours,
  closeGap,
  contractClusters,
  endContraction,
  formClusters,
  layOutCoarsening,
} from './coarsen';
export {
  beginDraining,
  beginDrainRound,
  beginFilling,
  drainPart,
  fillEmptyPart,
  findRoomBeside,
  spreadHeights,
} from './drain';
export { areEdgesClean, beginNumbering, layOutIntake, numberItems, screenEdges } from './intake';
export { layOutJet, listMoves, listShedding, makeMoves, shed } from './jet';
export { adoptOwners, excess, layOutGraph, layOutParts } from './level';
export { CHUNK_ITEMS, freeFrom, stackTop } from './memory';
export {
  beginPieces,
  chooseKeptPieces,
  chooseMainPieces,
  countPieces,
  joinComponents,
  joinPieces,
  releaseStrays,
} from './pieces';

export function itemCount(): i32 {
  return current().count;
}

export function finerCount(): i32 {
  return current().finer.count;
}

export function loadOf(item: i32): f64 {
  return <f64>current().loadOf(item);
}

export function setMoveCost(cost: f64): void {
  parts.moveCost = <i64>cost;
}

export function setLimits(part: i32, floor: f64, cap: f64): void {
  parts.floors[part] = <i64>floor;
  parts.caps[part] = <i64>cap;
}

export function loadOfPart(part: i32): f64 {
  return <f64>parts.loads[part];
}

export function sizeOfPart(part: i32): i32 {
  return parts.sizes[part];
}

export function move(item: i32, part: i32): void {
  moveItem(current(), item, part);
}

// The addresses of the current level's columns.

export function startsAt(): usize {
  return current().starts.addressOf(0);
}

export function edgesAt(): usize {
  return current().edges;
}

export function loadsAt(): usize {
  return current().loads.addressOf(0);
}

export function pinsAt(): usize {
  return current().pins.addressOf(0);
}

export function homesAt(): usize {
  return current().homes.addressOf(0);
}

export function ownersAt(): usize {
  return current().owners.addressOf(0);
}

export function roomIn(part: i32): f64 {
  return <f64>parts.roomIn(part);
}

export function clustersAt(): usize {
  return current().clusterOf.addressOf(0);
}

export function edgeBytes(): usize {
  return current().stride;
}

/** Lowers the item's load to at most `most`, and gives it. */
export function limitLoad(item: i32, most: f64): f64 {
  const level = current();
  if (level.loads.exists()) level.loads[item] = min(level.loads[item], <i64>most);
  return loadOf(item);
}
