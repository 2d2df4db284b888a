// Drives wasm/ghosts.ts.

import {
  BLOCK_ZONES,
  BOX_WORDS,
  type Candidates,
  type GhostInput,
  type GhostKernels,
  SCOPE_WORDS,
  SPLIT_WORDS,
} from '../backend/ghost-kernels.js';
import { findBadValue } from '../core/check-items.js';
import { powerOfTwoFactors } from '../core/exact.js';
import { borrowWorkspace, returnWorkspace } from './pool.js';
import type { Workspace } from './workspace.js';

const POINT_BYTES = 16;
/** Items are tested against about this many blocks at a time, so that the pairs stay in cache. */
const BATCH_BLOCKS = 2 ** 13;

class CpuGhosts implements GhostKernels {
  private readonly workspace: Workspace = borrowWorkspace();
  private readonly kernels = this.workspace.kernels;
  private points = 0;
  private clumps = 0;
  /** The numbers of the clumps last measured. */
  private newest = { first: 0, end: 0 };

  constructor(private readonly input: GhostInput) {}

  measureParts(partCount: number): Int32Array {
    const { workspace, kernels } = this;
    const { items, owners, radii, lattice } = this.input;
    const { count, positions, dimensions } = items;
    workspace.layOut(0, false);
    const [boxes, coordinates, stagedRadii] = this.reserve(
      partCount * BOX_WORDS * 4,
      workspace.chunkItems * dimensions * 8,
      workspace.chunkItems * 4,
    );
    const [first, second] = powerOfTwoFactors(-lattice.exponent);
    workspace.i32.set(owners, this.clumps / 4);
    kernels.clearBoxes(boxes, partCount);
    workspace.forEachChunk(count, (from, length) => {
      const points = this.points + from * POINT_BYTES;
      workspace.stageDoubles(positions, from * dimensions, length * dimensions, coordinates);
      if (radii) workspace.i32.set(radii.subarray(from, from + length), stagedRadii / 4);
      const sources = [coordinates, radii ? stagedRadii : 0];
      if (!kernels.placePoints(...sources, points, length, dimensions, first * second, ...lattice.origins)) {
        throw findBadValue(items);
      }
      kernels.measureClumps(points, this.clumps + from * 4, length, boxes);
    });
    return this.takeBoxes(boxes, partCount);
  }

  split(splits: Int32Array, count: number): Int32Array {
    const { kernels, newest } = this;
    const [blank, splitsAt, boxes] = this.reserve(SPLIT_WORDS * 4, splits, count * BOX_WORDS * 4);
    this.workspace.i32.fill(0, blank / 4, splitsAt / 4);
    kernels.clearBoxes(boxes, count);
    kernels.splitClumps(this.points, this.clumps, this.input.items.count, splitsAt, newest.first, boxes, newest.end);
    return this.takeBoxes(boxes, count);
  }

  countCopies(candidates: Candidates): number {
    let total = 0;
    this.match(candidates, (pairs) => {
      total += pairs.length / 2;
    });
    return total;
  }

  listCopies(candidates: Candidates): Uint32Array[] {
    const pieces: Uint32Array[] = [];
    this.match(candidates, (pairs) => pieces.push(pairs.slice()));
    return pieces;
  }

  release(): void {
    returnWorkspace(this.workspace);
  }

  /** `Workspace.place`, after the points and their clumps. Earlier areas are given up. */
  private reserve(...areas: (ArrayBufferView | number)[]): number[] {
    const { count } = this.input.items;
    const [points, clumps, ...others] = this.workspace.place(count * POINT_BYTES, count * 4, ...areas);
    [this.points, this.clumps] = [points, clumps];
    return others;
  }

  private takeBoxes(address: number, count: number): Int32Array {
    this.newest = { first: this.newest.end, end: this.newest.end + count };
    return this.workspace.i32.slice(address / 4, address / 4 + count * BOX_WORDS);
  }

  private match({ scopes, blocks, destinations }: Candidates, take: (pairs: Uint32Array) => void): void {
    const { workspace, kernels } = this;
    const { count } = this.input.items;
    // The last item of a batch may bring the most blocks of any clump, and the kernels write a little past their ends.
    let mostBlocks = 0;
    for (let at = 6; at < scopes.length; at += SCOPE_WORDS) mostBlocks = Math.max(mostBlocks, scopes[at]);
    const room = BATCH_BLOCKS + mostBlocks + 8;
    const areas = this.reserve(scopes, blocks, destinations, room * 8, room, room * BLOCK_ZONES * 8);
    const [scopesAt, blocksAt, destinationsAt, batch, answers, copies] = areas;
    const pairs = batch + 8;
    for (let item = 0; item < count; ) {
      item = kernels.listBlocks(this.clumps, item, count, scopesAt, pairs, pairs + BATCH_BLOCKS * 8);
      const pairCount = workspace.u32[batch / 4];
      kernels.testBlocks(this.points, this.clumps, scopesAt, blocksAt, pairs, pairCount, answers);
      const copyCount = kernels.listCopies(pairs, pairCount, answers, destinationsAt, copies);
      take(workspace.u32.subarray(copies / 4, copies / 4 + 2 * copyCount));
    }
  }
}

export const openGhostsOnCpu = (input: GhostInput): GhostKernels => new CpuGhosts(input);
