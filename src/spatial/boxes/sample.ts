// The sample on which axes and splits are chosen. It shapes the tree, while the planes are placed on all the items.
import { firstWhere } from '../../core/search.js';
import type { Dimensions } from '../../core/types.js';
import { wholeGrid } from '../../space/box-tree.js';
import { isAbovePlane, type Plane } from '../../space/planes.js';

/** What is known of each sampled item. */
export interface SampledItems {
  /** Three numbers an item. */
  cells: Int32Array;
  /** In any unit; undefined if they are all equal. */
  loads: Float64Array | undefined;
  spacings: Float32Array;
  /** The share of all items that were sampled, and that of the heavy ones. */
  coverage: number;
  heavyCoverage: number;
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
  private total: number | undefined;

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
    if (this.total !== undefined) return this.total;
    const { loads } = this.items;
    let total = 0;
    for (let at = this.from, list = this.sorted[0]; loads && at < this.to; at++) total += loads[list[at]];
    this.total = total;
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

export function sortSample(items: SampledItems, dimensions: Dimensions): BoxSample {
  const { high } = wholeGrid(dimensions);
  const sorted = Array.from({ length: dimensions }, (_, axis) => sortAlong(items.cells, axis, high[axis]));
  return new BoxSample(items, sorted, 0, items.spacings.length);
}
