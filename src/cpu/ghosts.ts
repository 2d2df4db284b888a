// Drives wasm/ghosts.ts.

import {
  BLOCK_COUNT,
  type Candidates,
  type GhostInput,
  type GhostKernels,
  MEASURED_WORDS,
  SCOPE_WORDS,
  SPLIT_WORDS,
} from '../backend/ghost-kernels.js';
import { findBadValue } from '../core/check-items.js';
import { powerOfTwoFactors } from '../core/exact.js';
import type { Awaitable, Task } from '../core/task.js';
import type { Kernels, TaskName } from './kernels.js';
import { PointStager } from './points.js';
import { borrowWorkspace, returnWorkspace } from './pool.js';
import { queryKernelsOf } from './query-kernels.js';
import type { PassInput, Workspace } from './workspace.js';

const POINT_BYTES = 16;
/** Each thread measures into boxes of its own. With fewer items a box, merging those costs what the threads save. */
const LEAST_ITEMS_A_BOX = 2;
/** Each slot needs a batch, whose room grows with the most blocks of any clump. Past this many, one thread does the work. */
const MOST_SHARED_BLOCKS = 4096;

export class CpuGhosts implements GhostKernels {
  private readonly kernels: Kernels;
  private clumps = 0;
  private clumpCount = 0;

  constructor(
    private readonly input: GhostInput,
    readonly workspace: Workspace,
    readonly release: () => void,
  ) {
    this.kernels = queryKernelsOf(workspace);
  }

  measureParts(partCount: number): Awaitable<Int32Array> {
    return this.workspace.run(this.placeItems(partCount));
  }

  private *placeItems(partCount: number): Task<Int32Array> {
    const { workspace, kernels } = this;
    const { items, owners, radii, lattice } = this.input;
    workspace.layOut(0, false);
    const [boxes, radiiAt] = this.reserve(this.bytesOfBoxes(partCount), radii?.byteLength ?? 0);
    const inputs: PassInput[] = [
      new PointStager(workspace, items.positions, items.dimensions).input,
      { values: owners, perItem: 1, type: 'i32', at: this.clumps, stays: true },
    ];
    if (radii) inputs.push({ values: radii, perItem: 1, type: 'i32', at: radiiAt, stays: true });
    const [first, second] = powerOfTwoFactors(-lattice.exponent);
    kernels.describeLattice(radii ? radiiAt : 0, first * second, ...lattice.origins);
    const measured = yield* this.measure('measureClumps', boxes, partCount, inputs);
    if (!kernels.werePointsFinite()) throw findBadValue(items);
    return measured;
  }

  split(splits: Int32Array, count: number): Awaitable<Int32Array> {
    const [blank, splitsAt, boxes] = this.reserve(SPLIT_WORDS * 4, splits, this.bytesOfBoxes(count));
    this.workspace.i32.fill(0, blank / 4, splitsAt / 4);
    this.kernels.describeSplits(splitsAt, this.clumpCount - splits.length / SPLIT_WORDS, this.clumpCount);
    return this.workspace.run(this.measure('splitClumps', boxes, count));
  }

  countCopies(candidates: Candidates): Awaitable<number> {
    return this.workspace.run(this.count(candidates));
  }

  private *count(candidates: Candidates): Task<number> {
    let total = 0;
    yield* this.match(candidates, (pairs) => {
      total += pairs.length / 2;
    });
    return total;
  }

  listCopies(candidates: Candidates): Awaitable<Uint32Array[]> {
    return this.workspace.run(this.list(candidates));
  }

  private *list(candidates: Candidates): Task<Uint32Array[]> {
    const pieces: Uint32Array[] = [];
    yield* this.match(candidates, (pairs) => pieces.push(pairs.slice()));
    return pieces;
  }

  /** `Workspace.place`, after the points and their clumps. Earlier areas are given up. */
  private reserve(...areas: (ArrayBufferView | number)[]): number[] {
    const { count } = this.input.items;
    const [points, clumps, ...others] = this.workspace.place(count * POINT_BYTES, count * 4, ...areas);
    this.kernels.describeGhostItems(count, points, clumps);
    this.clumps = clumps;
    return others;
  }

  private threadsFor(boxCount: number): number {
    const { threads } = this.workspace;
    return threads * boxCount * LEAST_ITEMS_A_BOX <= this.input.items.count ? threads : 1;
  }

  private bytesOfBoxes(count: number): number {
    return this.threadsFor(count) * count * MEASURED_WORDS * 4;
  }

  /** Runs a pass that finds the boxes of the next `count` clumps. */
  private *measure(task: TaskName, boxes: number, count: number, inputs?: PassInput[]): Task<Int32Array> {
    const { workspace, kernels } = this;
    const threads = this.threadsFor(count);
    const tasks = Math.ceil(this.input.items.count / workspace.chunkItems);
    kernels.clearBoxes(boxes, count, threads);
    yield* workspace.share(task, { inputs, tasks, alone: threads === 1 });
    kernels.mergeBoxes();
    this.clumpCount += count;
    return workspace.i32.slice(boxes / 4, boxes / 4 + count * MEASURED_WORDS);
  }

  private *match({ scopes, blocks, destinations }: Candidates, takeCopies: (pairs: Uint32Array) => void): Task<void> {
    const { workspace, kernels } = this;
    let mostBlocks = 0;
    for (let at = BLOCK_COUNT; at < scopes.length; at += SCOPE_WORDS) mostBlocks = Math.max(mostBlocks, scopes[at]);
    const alone = mostBlocks > MOST_SHARED_BLOCKS;
    const batchesBytes = (alone ? 1 : workspace.slots) * kernels.batchBytes(mostBlocks);
    const [scopesAt, blocksAt, destinationsAt, batches] = this.reserve(scopes, blocks, destinations, batchesBytes);
    kernels.describeCandidates(scopesAt, blocksAt, destinationsAt, batches, mostBlocks);
    const take = (_task: number, slot: number): void => {
      const first = kernels.copiesIn(slot) >>> 2;
      do takeCopies(workspace.u32.subarray(first, first + 2 * kernels.countCopiesIn(slot)));
      while (kernels.matchNextBatch(slot));
    };
    const tasks = Math.ceil(this.input.items.count / kernels.MATCHED_ITEMS.value);
    yield* workspace.share('matchItems', { tasks, take, alone });
  }
}

/** By default on the calling thread alone, and with no pause. */
export function openGhostsOnCpu(
  input: GhostInput,
  workspace = borrowWorkspace(),
  giveBack = returnWorkspace,
): GhostKernels {
  return new CpuGhosts(input, workspace, () => giveBack(workspace));
}
