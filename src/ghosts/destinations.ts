// A *destination* is a part, and how many periods are added to an item that is copied there.
import { CurvecutError } from '../core/errors.js';
import { MAX_GHOST_SHIFT } from '../core/limits.js';
import { columnOf, inSlices, type Task } from '../core/task.js';
import { holdingWorkspace } from '../cpu/pool.js';
import { queryKernelsOf } from '../cpu/query-kernels.js';
import type { Workspace } from '../cpu/workspace.js';
import type { Ghosts } from './types.js';
import { WordList } from './word-list.js';

const SLAB_PAIRS = 2 ** 16;
/** So that the slabs' tallies take little time beside their pairs. */
const LEAST_PAIRS_A_TALLY = 4;

/** Three shifts as digits of 10 bits, so that packed shifts sort and subtract as the shifts do. */
export const packShift = (x: number, y: number, z: number): number => (x << 20) + (y << 10) + z;
const HALF_DIGITS = /* @__PURE__ */ packShift(512, 512, 512);
export const shiftOn = (packed: number, axis: number): number =>
  (((packed + HALF_DIGITS) >> (20 - 10 * axis)) & 1023) - 512;

/** Numbers destinations in the order in which they are added. */
export class Destinations {
  readonly parts = new WordList();
  /** Packed. */
  readonly shifts = new WordList();

  /** @param partCount every part is under it */
  constructor(
    private readonly partCount: number,
    private readonly dimensions: number,
  ) {}

  add(part: number, shift: number): number {
    this.parts.push(part);
    this.shifts.push(shift);
    return this.parts.length - 1;
  }

  /** For each, what its shifts add to each coordinate. */
  lengthsOf(periods: number[]): Float64Array<ArrayBuffer> {
    const { dimensions, shifts } = this;
    return new Float64Array(shifts.length * dimensions).map(
      (_, at) => shiftOn(shifts.words[Math.floor(at / dimensions)], at % dimensions) * periods[at % dimensions],
    );
  }

  /** Whether any has a shift that a ghost's 8 bits cannot hold. */
  get haveLongShift(): boolean {
    return this.shifts.view().some((packed) => longAxisOf(packed) >= 0);
  }

  /** Sorts the kernels' pairs of (item, destination) by part, keeping their order within each. It empties `pieces`. */
  *toGhosts(pieces: Uint32Array[], workspace?: Workspace): Task<Ghosts> {
    if (!workspace) return yield* holdingWorkspace((borrowed) => this.toGhosts(pieces, borrowed));
    const { partCount, dimensions } = this;
    if (this.haveLongShift) for (const pairs of pieces) yield* this.refuseLongShifts(pairs);
    const count = pieces.reduce((sum, pairs) => sum + pairs.length / 2, 0);
    const slabPairs = Math.max(SLAB_PAIRS, LEAST_PAIRS_A_TALLY * partCount);
    const tasks = Math.max(1, Math.ceil(count / slabPairs));
    const areas = workspace.place(
      8 * count,
      yield* this.encode(),
      4 * tasks * partCount,
      4 * count,
      dimensions * count,
    );
    const [pairsAt, , tallies, itemsAt, shiftsAt] = areas;
    let end = pairsAt / 4;
    for (const pairs of pieces.splice(0)) {
      yield* copyInSlices(pairs, workspace.u32.subarray(end));
      end += pairs.length;
    }
    const kernels = queryKernelsOf(workspace);
    kernels.describeCopies(count, slabPairs, partCount, dimensions, ...areas);
    yield* workspace.share('countSlab', { tasks });
    kernels.scanSlabs(tasks);
    const starts = new Uint32Array(partCount + 1).fill(count, partCount);
    starts.set(workspace.u32.subarray(tallies / 4, tallies / 4 + partCount));
    yield* workspace.share('placeSlab', { tasks });
    const [items, shifts] = [new Uint32Array(count), new Int8Array(dimensions * count)];
    yield* copyInSlices(new Uint32Array(workspace.u32.buffer, itemsAt, items.length), items);
    yield* copyInSlices(new Int8Array(workspace.u32.buffer, shiftsAt, shifts.length), shifts);
    return { starts, items, shifts };
  }

  /** As wasm/ghost-sort.ts reads them. */
  private encode(): Task<Int32Array> {
    const byteOn = (destination: number, axis: number): number =>
      (shiftOn(this.shifts.words[destination], axis) & 255) << (8 * axis);
    return columnOf(2 * this.parts.length, (word) =>
      word % 2 ? byteOn(word >> 1, 0) | byteOn(word >> 1, 1) | byteOn(word >> 1, 2) : this.parts.words[word >> 1],
    );
  }

  private refuseLongShifts(pairs: Uint32Array): Task<void> {
    return inSlices(pairs.length, (first, end) => {
      for (let at = first; at < end; at += 2) {
        const axis = longAxisOf(this.shifts.words[pairs[at + 1]]);
        if (axis < 0) continue;
        const problem = `item ${pairs[at]} has a ghost over ${MAX_GHOST_SHIFT} periods away on ${'xyz'[axis]}`;
        throw new CurvecutError('LIMIT_EXCEEDED', `${problem}; wrap the positions, or use a smaller radius`);
      }
    });
  }
}

function longAxisOf(packed: number): number {
  for (let axis = 0; axis < 3; axis++) if (Math.abs(shiftOn(packed, axis)) > MAX_GHOST_SHIFT) return axis;
  return -1;
}

const copyInSlices = <Values extends Uint32Array | Int8Array>(from: Values, to: Values): Task<void> =>
  inSlices(from.length, (first, end) => to.set(from.subarray(first, end), first), 2 ** 22);
