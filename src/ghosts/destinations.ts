// A *destination* is a part, and how many periods are added to an item that is copied there.
import { CurvecutError } from '../core/errors.js';
import { MAX_GHOST_SHIFT } from '../core/limits.js';
import { inSlices, type Task } from '../core/task.js';
import type { Ghosts } from './types.js';
import { WordList } from './word-list.js';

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

  /** `dimensions` numbers for each. */
  unpackShifts(): Float64Array<ArrayBuffer> {
    const { dimensions, shifts } = this;
    const unpacked = new Float64Array(shifts.length * dimensions);
    return unpacked.map((_, at) => shiftOn(shifts.words[Math.floor(at / dimensions)], at % dimensions));
  }

  /** Sorts the kernels' pairs of (item, destination) by part, keeping their order within each. */
  *toGhosts(pieces: Uint32Array[]): Task<Ghosts> {
    const { partCount, dimensions } = this;
    const [parts, shifts] = [this.parts.words, this.shifts.words];
    const starts = new Uint32Array(partCount + 1);
    for (const pairs of pieces) {
      yield* inSlices(pairs.length / 2, (first, end) => countByPart(pairs, first, end, parts, starts));
    }
    for (let part = 0; part < partCount; part++) starts[part + 1] += starts[part];
    const total = starts[partCount];
    const ghosts = { starts, items: new Uint32Array(total), shifts: new Int8Array(total * dimensions) };
    const placing = { parts, shifts, next: starts.slice(), ghosts, dimensions };
    for (const pairs of pieces) {
      yield* inSlices(pairs.length / 2, (first, end) => placeByPart(pairs, first, end, placing));
    }
    return ghosts;
  }
}

function countByPart(pairs: Uint32Array, first: number, end: number, parts: Int32Array, starts: Uint32Array): void {
  for (let pair = first; pair < end; pair++) starts[parts[pairs[2 * pair + 1]] + 1]++;
}

interface Placing {
  /** By destination. */
  parts: Int32Array;
  shifts: Int32Array;
  /** Where each part's next ghost goes. */
  next: Uint32Array;
  ghosts: Ghosts;
  dimensions: number;
}

function placeByPart(pairs: Uint32Array, first: number, end: number, placing: Placing): void {
  const { parts, shifts, next, ghosts, dimensions } = placing;
  for (let pair = first; pair < end; pair++) {
    const destination = pairs[2 * pair + 1];
    const ghost = next[parts[destination]]++;
    ghosts.items[ghost] = pairs[2 * pair];
    if (shifts[destination] === 0) continue;
    for (let axis = 0; axis < dimensions; axis++) {
      const shift = shiftOn(shifts[destination], axis);
      if (Math.abs(shift) > MAX_GHOST_SHIFT) refuseShift(pairs[2 * pair], axis);
      ghosts.shifts[ghost * dimensions + axis] = shift;
    }
  }
}

function refuseShift(item: number, axis: number): never {
  const problem = `item ${item} has a ghost over ${MAX_GHOST_SHIFT} periods away on ${'xyz'[axis]}`;
  throw new CurvecutError('LIMIT_EXCEEDED', `${problem}; wrap the positions, or use a smaller radius`);
}
