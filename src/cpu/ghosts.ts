// Drives wasm/ghosts.ts.
import { findBadValue } from '../core/check-items.js';
import { powerOfTwoFactors } from '../core/exact.js';
import { BOX_WORDS, type Candidates, type GhostInput, type GhostKernels } from '../core/ghost-kernels.js';
import { borrowWorkspace, returnWorkspace } from './pool.js';
import type { Workspace } from './workspace.js';

/** The exports of wasm/ghosts.ts. */
interface Exports {
  placePoints(...values: number[]): 0 | 1;
  clearBoxes(boxes: number, count: number): void;
  measureClumps(points: number, clumps: number, length: number, boxes: number): void;
  splitClumps(...values: number[]): void;
  matchPoints(...values: number[]): number;
}

const POINT_BYTES = 16;
/** Pairs are copied out about this many at a time. */
const PIECE_PAIRS = 2 ** 15;

const toVectors = (bytes: number): number => Math.ceil(bytes / 16) * 16;

class CpuGhosts implements GhostKernels {
  private readonly workspace: Workspace = borrowWorkspace();
  private readonly kernels = this.workspace.kernels as unknown as Exports;
  private points = 0;
  private clumps = 0;
  /** The numbers of the clumps last measured. */
  private newest = { first: 0, end: 0 };
  private candidates!: Candidates;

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
    const [splitsAt, boxes] = this.reserve(splits.byteLength, count * BOX_WORDS * 4);
    this.workspace.i32.set(splits, splitsAt / 4);
    kernels.clearBoxes(boxes, count);
    kernels.splitClumps(this.points, this.clumps, this.input.items.count, splitsAt, newest.first, boxes, newest.end);
    return this.takeBoxes(boxes, count);
  }

  useCandidates(candidates: Candidates): void {
    this.candidates = candidates;
  }

  countCopies(): number {
    let total = 0;
    this.match((pairs) => {
      total += pairs.length / 2;
    });
    return total;
  }

  listCopies(): Uint32Array[] {
    const pieces: Uint32Array[] = [];
    this.match((pairs) => pieces.push(pairs.slice()));
    return pieces;
  }

  release(): void {
    returnWorkspace(this.workspace);
  }

  /** The addresses of areas of these sizes, after the points and their clumps. Earlier areas are given up. */
  private reserve(...sizes: number[]): number[] {
    const { count } = this.input.items;
    const areas = [count * POINT_BYTES, count * 4, ...sizes].map(toVectors);
    let address = toVectors(this.workspace.reserveQueries(areas.reduce((sum, bytes) => sum + bytes, 16)));
    const [points, clumps, ...others] = areas.map((bytes) => {
      address += bytes;
      return address - bytes;
    });
    [this.points, this.clumps] = [points, clumps];
    return others;
  }

  private takeBoxes(address: number, count: number): Int32Array {
    this.newest = { first: this.newest.end, end: this.newest.end + count };
    return this.workspace.i32.slice(address / 4, address / 4 + count * BOX_WORDS);
  }

  private match(take: (pairs: Uint32Array) => void): void {
    const { workspace, kernels } = this;
    const { count } = this.input.items;
    const { spans, lists, zones, mostTargets } = this.candidates;
    const tables = [spans, lists, zones];
    // The last item may add all its targets to a piece that is nearly full, and write one pair more.
    const [output, ...tablesAt] = this.reserve((PIECE_PAIRS + mostTargets + 2) * 8, ...tables.map((t) => t.byteLength));
    for (const [index, table] of tables.entries()) workspace.i32.set(table, tablesAt[index] / 4);
    for (let item = 0; item < count; ) {
      item = kernels.matchPoints(this.points, this.clumps, item, count, ...tablesAt, output, output + PIECE_PAIRS * 8);
      const pairs = output / 4 + 2;
      take(workspace.u32.subarray(pairs, pairs + 2 * workspace.u32[output / 4]));
    }
  }
}

export const openGhostsOnCpu = (input: GhostInput): GhostKernels => new CpuGhosts(input);
