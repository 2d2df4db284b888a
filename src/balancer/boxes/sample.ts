// The sample on which axes and splits are chosen. It is taken by item index, so it is the same on every backend and
// however the items are sharded. It shapes the tree, while the planes are placed on all the items.
import type { LoadedItems, Sample } from '../../core/backend.js';
import { firstWhere } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame } from '../../core/types.js';
import { wholeGrid } from '../../space/box-tree.js';
import { cellFinder } from '../../space/cells.js';
import { isAbovePlane, type Plane } from '../../space/planes.js';
import { measureSpacings } from './spacing.js';
import { TUNING } from './tuning.js';

/** What is known of each sampled item. */
interface SampledItems {
  /** Three numbers an item. */
  cells: Int32Array;
  /** Relative to the largest; undefined if they are all equal. */
  loads: Float64Array | undefined;
  spacings: Float32Array;
  /** The share of all items that were sampled. */
  coverage: number;
}

const DIGIT_BITS = 11;

/** One stable pass of a radix sort of the items by their cell on an axis. */
function sortByDigit(cells: Int32Array, axis: number, shift: number, items: Uint32Array): Uint32Array {
  const mask = (1 << DIGIT_BITS) - 1;
  const starts = new Int32Array(mask + 2);
  const sorted = new Uint32Array(items.length);
  for (let at = axis; at < cells.length; at += 3) starts[((cells[at] >> shift) & mask) + 1]++;
  for (let digit = 1; digit <= mask; digit++) starts[digit] += starts[digit - 1];
  for (let at = 0; at < items.length; at++) sorted[starts[(cells[3 * items[at] + axis] >> shift) & mask]++] = items[at];
  return sorted;
}

/** @param lastCell no item's cell is greater */
function sortAlong(cells: Int32Array, axis: number, lastCell: number): Uint32Array {
  let items: Uint32Array = new Uint32Array(cells.length / 3);
  for (let item = 0; item < items.length; item++) items[item] = item;
  for (let shift = 0; shift < 32 - Math.clz32(lastCell); shift += DIGIT_BITS)
    items = sortByDigit(cells, axis, shift, items);
  return items;
}

function mark(list: Uint32Array, from: number, to: number, marks: Uint8Array, value: number): void {
  for (let at = from; at < to; at++) marks[list[at]] = value;
}

/** Puts a stretch's lower items before its upper ones, keeping their order, and returns where the upper ones start. */
function lowerFirst(list: Uint32Array, from: number, to: number, isUpper: Uint8Array, spare: Uint32Array): number {
  let middle = from;
  // Writing each item to both sides, and keeping it on one, avoids a branch that cannot be predicted.
  for (let at = from; at < to; at++) {
    const item = list[at];
    spare[at - middle] = item;
    list[middle] = item;
    middle += 1 - isUpper[item];
  }
  for (let at = middle; at < to; at++) list[at] = spare[at - middle];
  return middle;
}

/** The sampled items of one box: the stretch from `from` to `to` of a list for each axis, sorted along that axis. */
export class BoxSample {
  constructor(
    readonly items: SampledItems,
    readonly sorted: Uint32Array[],
    readonly from: number,
    readonly to: number,
    private readonly scratch = { isUpper: new Uint8Array(items.spacings.length), upper: new Uint32Array(to - from) },
  ) {}

  get count(): number {
    return this.to - this.from;
  }

  /** 0 if the loads are all equal. */
  load(): number {
    const { loads } = this.items;
    let total = 0;
    for (let at = this.from, list = this.sorted[0]; loads && at < this.to; at++) total += loads[list[at]];
    return total;
  }

  /** One that can be parted without spoiling this one. */
  copy(): BoxSample {
    const lists = this.sorted.map((list) => list.slice(this.from, this.to));
    return new BoxSample(this.items, lists, 0, this.count, this.scratch);
  }

  /** The samples of a plane's two sides. They take this one's place. */
  part(plane: Plane): [BoxSample, BoxSample] {
    const { items, sorted, from, to, scratch } = this;
    const { axis } = plane;
    const along = sorted[axis];
    const layerStart = firstWhere(from, to, (at) => items.cells[3 * along[at] + axis] >= plane.cell[axis]);
    const layerEnd = firstWhere(layerStart, to, (at) => items.cells[3 * along[at] + axis] > plane.cell[axis]);
    mark(along, from, layerStart, scratch.isUpper, 0);
    mark(along, layerEnd, to, scratch.isUpper, 1);
    for (let at = layerStart; at < layerEnd; at++) {
      scratch.isUpper[along[at]] = Number(isAbovePlane(plane, items.cells, 3 * along[at]));
    }
    const middle = lowerFirst(along, layerStart, layerEnd, scratch.isUpper, scratch.upper);
    for (const list of sorted) if (list !== along) lowerFirst(list, from, to, scratch.isUpper, scratch.upper);
    return [new BoxSample(items, sorted, from, middle, scratch), new BoxSample(items, sorted, middle, to, scratch)];
  }
}

/** One item from each of `size` even stretches of the input. The jitter keeps it from following a period there. */
function spreadIndices(count: number, size: number): Float64Array {
  const indices = new Float64Array(size);
  for (let at = 0, first = 0; at < size; at++) {
    const end = at + 1 === size ? count : Math.floor((at + 1) * (count / size));
    let hash = Math.imul(at ^ (at >>> 15), 0x2c1b3c6d);
    hash = Math.imul(hash ^ (hash >>> 12), 0x297a2d39);
    indices[at] = first + ((hash >>> 4) % (end - first));
    first = end;
  }
  return indices;
}

function scaleLoads(loads: Float64Array): void {
  let largest = 0;
  for (let at = 0; at < loads.length; at++) largest = Math.max(largest, loads[at]);
  for (let at = 0; at < loads.length; at++) loads[at] = largest > 0 ? loads[at] / largest : 1;
}

/** How many equal loads would tell as much about where the load lies as these do (Kish's effective sample size). */
function effectiveSize(loads: Float64Array): number {
  let [sum, squares] = [0, 0];
  for (let at = 0; at < loads.length; at++) {
    sum += loads[at];
    squares += loads[at] * loads[at];
  }
  return (sum * sum) / squares;
}

function cellsOf(frame: Frame, positions: Float64Array): Int32Array {
  const { dimensions } = frame;
  const cellOf = cellFinder(frame);
  const cells = new Int32Array((positions.length / dimensions) * 3);
  for (let from = 0, to = 0; from < positions.length; from += dimensions, to += 3) {
    for (let axis = 0; axis < dimensions; axis++) cells[to + axis] = cellOf(axis, positions[from + axis]);
  }
  return cells;
}

export function* drawSample(loaded: LoadedItems, frame: Frame, partCount: number): Task<BoxSample> {
  const { count } = loaded.survey;
  function* draw(size: number): Task<Sample> {
    const sample = yield* wait(loaded.sample(spreadIndices(count, Math.min(size, count, TUNING.mostSampled))));
    scaleLoads(sample.loads);
    return sample;
  }
  const size = Math.max(TUNING.leastSampled, TUNING.sampledAPart * partCount);
  let sample = yield* draw(size);
  const isHeavyTailed = effectiveSize(sample.loads) * TUNING.heavyTailFactor < size;
  if (isHeavyTailed && size < count) sample = yield* draw(size * TUNING.heavyTailFactor);

  const { loads } = sample;
  const cells = cellsOf(frame, sample.positions);
  const items = {
    cells,
    loads: loads.every((load) => load === 1) ? undefined : loads,
    spacings: measureSpacings(cells),
    coverage: loads.length / count,
  };
  yield;
  const sorted = Array.from({ length: frame.dimensions }, (_, axis) =>
    sortAlong(cells, axis, wholeGrid(frame.dimensions).high[axis]),
  );
  return new BoxSample(items, sorted, 0, loads.length);
}
