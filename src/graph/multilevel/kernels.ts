// The types of the kernels in wasm/graph, where each is described. Addresses come back signed.

type Flag = 0 | 1;

/** Kernels that do one task of a pass: a chunk of items, a part or a bisection. */
export type PassName =
  | 'screenEdges'
  | 'chooseNeighbours'
  | 'formClusters'
  | 'closeGap'
  | 'contractClusters'
  | 'projectOwners'
  | 'surveyBoundary'
  | 'restoreOwners'
  | 'listMoves'
  | 'listShedding'
  | 'bisect'
  | 'joinPieces'
  | 'joinComponents'
  | 'releaseStrays'
  | 'queueOrphans'
  | 'findRoomBeside'
  | 'spreadHeights'
  | 'drainPart';

type ColumnName = 'starts' | 'edges' | 'loads' | 'pins' | 'homes' | 'owners' | 'clusters';

export interface GraphKernels
  extends Record<PassName, (task: number, slot: number, thread: number) => void>,
    Record<`${ColumnName}At`, () => number> {
  CHUNK_ITEMS: WebAssembly.Global;
  stackTop(): number;
  freeFrom(address: number): void;
  layOutParts(count: number, threads: number): void;
  layOutGraph(
    count: number,
    ends: number,
    stride: number,
    hasLoads: boolean,
    hasPins: boolean,
    hasHomes: boolean,
  ): void;
  itemCount(): number;
  finerCount(): number;
  loadOf(item: number): number;
  loadOfPart(part: number): number;
  sizeOfPart(part: number): number;
  roomIn(part: number): number;
  edgeBytes(): number;
  limitLoad(item: number, most: number): number;
  setLimits(part: number, floor: number, cap: number): void;
  setMoveCost(cost: number): void;
  adoptOwners(): void;
  move(item: number, part: number): void;
  excess(): number;

  layOutIntake(ends: number): number;
  areEdgesClean(): Flag;
  beginNumbering(): void;
  numberItems(): Flag;

  layOutCoarsening(): void;
  beginClusters(seed: number, maxSize: number, maxLoad: number, keepsOwners: boolean, joinsStrangers: boolean): number;
  beginContraction(): number;
  endContraction(): void;
  dropLevel(): void;

  layOutBoundary(daring: number): void;
  edgeCut(): number;
  volume(): number;
  totalCost(): number;
  keepOwners(): void;
  layOutJet(): void;
  makeMoves(): number;
  shed(): void;

  beginBisections(count: number, tries: number, seed: number): number;
  describeBisection(task: number, old: number, fresh: number, share: number): void;

  beginPieces(): void;
  countPieces(): number;
  chooseKeptPieces(shortBorder: number): void;
  chooseMainPieces(): number;
  beginAdoption(): void;
  adoptOrphans(): Flag;
  adoptedCount(): number;

  beginDraining(way: number): void;
  beginDrainRound(): number;
  beginFilling(way: number): void;
  fillEmptyPart(part: number): number;
}

/** What the build for shared memory adds. */
export interface QueueKernels extends GraphKernels {
  publishPass(kernel: number, tasks: number): void;
  claimTask(): number;
  finishTask(slot: number): void;
  awaitPass(maySleep: boolean): Flag;
  endShift(): number;
}

/** The owner of an item that has none, and the pin of a free one. */
export const NO_PART = 0xffff;
/** The kernels' costs are edge loads times this. */
export const EDGE_COST = 256;
