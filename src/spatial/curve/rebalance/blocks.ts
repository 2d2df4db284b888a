// A *block* is a run of items that packing moves whole. Only the ranges of a few parts are cut up: into single items near
// each end, runs that double in length from there, and even slices of the load. Any other range is one block.

import type { Ranges } from '../../../core/ranges.js';
import { each, isPauseDue, type Task } from '../../../core/task.js';
import type { CurveView } from '../../../core/view.js';
import { forEachCovering, prefixesAt } from '../../view/look-ups.js';

/** Packing sees this many single items at each end of a range, and this many slices. More packs tighter, slower. */
const END_ITEMS = 24;
export const PACKING_SLICES = 48;
/** A range this short is seen item by item. */
const SHORT = 2 * (END_ITEMS + PACKING_SLICES);

export interface Blocks extends Ranges {
  sizes: Float64Array;
  /** For each part that was cut up, its blocks that have any load, in curve order. */
  lists: Map<number, number[]>;
}

/** @param slices 1 cuts a range up only from its ends, which takes far fewer look-ups */
export function* cutIntoBlocks(
  view: CurveView,
  layout: Ranges,
  parts: number[],
  slices = PACKING_SLICES,
): Task<Blocks> {
  const lists = new Map<number, number[]>();
  yield* each(parts, (part) => lists.set(part, []));
  const bounds = yield* blockBounds(view, layout, slices, (range) => lists.has(layout.owners[range]));
  const prefixes = yield* prefixesAt(view, bounds);
  const owners = new Int32Array(bounds.length - 1);
  const sizes = new Float64Array(owners.length);
  for (let range = 0, block = 0; range < layout.owners.length; range++) {
    if (isPauseDue(range)) yield;
    const list = lists.get(layout.owners[range]);
    for (; bounds[block] < layout.bounds[range + 1]; block++) {
      owners[block] = layout.owners[range];
      sizes[block] = Number(prefixes[block + 1] - prefixes[block]);
      if (sizes[block] > 0) list?.push(block);
    }
  }
  return { bounds, prefixes, owners, sizes, lists };
}

/** Every block's start, and the end of the last, in rising order. */
function* blockBounds(
  view: CurveView,
  { bounds, prefixes }: Ranges,
  slices: number,
  isCut: (range: number) => boolean,
): Task<Float64Array> {
  // An item that lies between two slices is a block of its own.
  const offsets: number[] = [];
  for (let range = 0; range < bounds.length - 1; range++) {
    if (isPauseDue(range)) yield;
    if (!isCut(range) || bounds[range + 1] - bounds[range] <= SHORT) continue;
    const [from, to] = [prefixes[range], prefixes[range + 1]];
    for (let slice = 1; slice < slices; slice++) {
      const offset = Number(from + ((to - from) * BigInt(slice)) / BigInt(slices));
      if (offset > from && offset < to) offsets.push(offset);
    }
  }
  const sliceEnds: number[] = [];
  yield* forEachCovering(view, offsets, ({ curveIndex }) => sliceEnds.push(curveIndex, curveIndex + 1));

  // Merge those bounds with the ones near the ends of the ranges.
  const found = [0];
  let next = 0;
  const add = (bound: number): void => {
    for (; sliceEnds[next] < bound; next++) if (sliceEnds[next] > found[found.length - 1]) found.push(sliceEnds[next]);
    if (bound > found[found.length - 1]) found.push(bound);
  };
  for (let range = 0; range < bounds.length - 1; range++) {
    if (isPauseDue(range)) yield;
    const [first, end] = [bounds[range], bounds[range + 1]];
    const deepest = isCut(range) ? (end - first) / 2 : 0;
    const depths: number[] = [];
    for (let depth = 1; depth <= deepest; depth += end - first <= SHORT || depth < END_ITEMS ? 1 : depth) {
      depths.push(depth);
    }
    for (const depth of depths) add(first + depth);
    for (const depth of depths.reverse()) add(end - depth);
    add(end);
  }
  return new Float64Array(found);
}

/** One attempt at handing blocks around: who has which, and what that leaves each part. */
export class Packing {
  readonly owners: Int32Array;
  readonly sizes: Float64Array;
  readonly loads: Float64Array;
  /** This attempt's own copies of the lists that it has used. */
  private readonly lists = new Map<number, number[]>();

  /** @param budget the load that may still move */
  constructor(
    private readonly blocks: Blocks,
    loads: Float64Array,
    private readonly caps: Float64Array,
    public budget: number,
  ) {
    this.owners = blocks.owners.slice();
    this.sizes = blocks.sizes;
    this.loads = loads.slice();
  }

  /** Negative for a part that is over its cap. */
  roomOf(part: number): number {
    return this.caps[part] - this.loads[part];
  }

  /** A part's blocks that have any load, in curve order; none if it was not cut up. The list changes as blocks move. */
  blocksOf(part: number): number[] {
    const list = this.lists.get(part) ?? this.blocks.lists.get(part)?.slice();
    if (list) this.lists.set(part, list);
    return list ?? [];
  }

  fits(block: number, to: number | undefined): to is number {
    return to !== undefined && this.sizes[block] <= Math.min(this.roomOf(to), this.budget);
  }

  move(block: number, to: number): void {
    const [from, size] = [this.owners[block], this.sizes[block]];
    this.owners[block] = to;
    this.budget -= size;
    this.loads[from] -= size;
    this.loads[to] += size;
    if (size === 0) return;
    const [given, taken] = [this.blocksOf(from), this.blocksOf(to)];
    given.splice(given.indexOf(block), 1);
    taken.splice(taken.findLastIndex((other) => other < block) + 1, 0, block);
  }

  /**
   * Hands `to` consecutive blocks of one owner, for as long as they fit and are `wanted`. Blocks that weigh nothing
   * go along only on the way to one that has load.
   * @param step 1 to go along the curve from `first`, and -1 to go against it
   */
  handRun(first: number, step: number, to: number, wanted: (block: number) => boolean): void {
    const from = this.owners[first];
    let unmoved = first;
    for (let block = first; this.owners[block] === from && this.fits(block, to) && wanted(block); block += step) {
      if (this.sizes[block] === 0) continue;
      for (; unmoved !== block + step; unmoved += step) this.move(unmoved, to);
    }
  }
}
