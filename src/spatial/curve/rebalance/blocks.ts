// A *block* is a run of items that packing moves whole. Only the ranges of a few *opened* parts are cut up: into single
// items near each end, runs that double in length from there, and even slices of the load. Any other range is one block.
import type { CurveView } from '../../../core/backend.js';
import type { Ranges } from '../../../core/ranges.js';
import { isPauseDue, type Task } from '../../../core/task.js';
import { END_ITEMS, SLICES } from '../../rebalancing/tuning.js';
import { itemsCovering, prefixesAt } from '../../view/look-ups.js';
import { type Start, toLayout } from './layout.js';

/** A range this short is seen item by item. */
const SHORT = 2 * (END_ITEMS + SLICES);

export interface Blocks extends Ranges {
  sizes: Float64Array;
  /** For each opened part, its blocks that have any load, in curve order. */
  weightyOf: Map<number, number[]>;
}

/** The loads at which the long opened ranges are sliced. */
function sliceOffsets({ bounds, prefixes, owners }: Ranges, opened: Set<number>): number[] {
  const offsets: number[] = [];
  for (let range = 0; range < owners.length; range++) {
    if (!opened.has(owners[range]) || bounds[range + 1] - bounds[range] <= SHORT) continue;
    const [from, to] = [prefixes[range], prefixes[range + 1]];
    for (let slice = 1; slice < SLICES; slice++) {
      const offset = Number(from + ((to - from) * BigInt(slice)) / BigInt(SLICES));
      if (offset > from && offset < to) offsets.push(offset);
    }
  }
  return offsets;
}

/** Every block's start, and the end of the last, in rising order. */
function* blockBounds(
  { bounds, owners }: Ranges,
  opened: Set<number>,
  sliced: { curveIndex: number }[],
): Task<Float64Array> {
  const found = [0];
  const add = (curveIndex: number): void => {
    if (curveIndex > found[found.length - 1]) found.push(curveIndex);
  };
  let next = 0;
  const reach = (curveIndex: number): void => {
    for (; next < sliced.length && sliced[next].curveIndex < curveIndex; next++) {
      add(sliced[next].curveIndex);
      add(sliced[next].curveIndex + 1);
    }
    add(curveIndex);
  };
  for (let range = 0; range < owners.length; range++) {
    if (isPauseDue(range)) yield;
    const [first, end] = [bounds[range], bounds[range + 1]];
    const deepest = opened.has(owners[range]) ? (end - first) / 2 : 0;
    const depths: number[] = [];
    for (let depth = 1; depth <= deepest; depth += end - first <= SHORT || depth < END_ITEMS ? 1 : depth) {
      depths.push(depth);
    }
    for (const depth of depths) reach(first + depth);
    for (const depth of depths.reverse()) reach(end - depth);
    reach(end);
  }
  return new Float64Array(found);
}

function* toBlocks(layout: Ranges, opened: Set<number>, bounds: Float64Array, prefixes: BigUint64Array): Task<Blocks> {
  const owners = new Int32Array(bounds.length - 1);
  const sizes = new Float64Array(owners.length);
  const weightyOf = new Map<number, number[]>(Array.from(opened, (part) => [part, []]));
  for (let range = 0, block = 0; range < layout.owners.length; range++) {
    if (isPauseDue(range)) yield;
    const weighty = weightyOf.get(layout.owners[range]);
    for (; bounds[block] < layout.bounds[range + 1]; block++) {
      owners[block] = layout.owners[range];
      sizes[block] = Number(prefixes[block + 1] - prefixes[block]);
      if (sizes[block] > 0) weighty?.push(block);
    }
  }
  return { bounds, prefixes, owners, sizes, weightyOf };
}

export function* cutIntoBlocks(view: CurveView, layout: Ranges, parts: number[]): Task<Blocks> {
  const opened = new Set(parts);
  yield;
  const bounds = yield* blockBounds(layout, opened, yield* itemsCovering(view, sliceOffsets(layout, opened)));
  return yield* toBlocks(layout, opened, bounds, yield* prefixesAt(view, bounds));
}

/** The layout in which the blocks have these owners. */
export function joinBlocks(view: CurveView, { bounds, prefixes }: Blocks, owners: Int32Array): Ranges {
  const starts: Start[] = [];
  for (let block = 0; block < owners.length; block++) {
    if (block > 0 && owners[block] === owners[block - 1]) continue;
    starts.push({ curveIndex: bounds[block], prefix: prefixes[block], owner: owners[block] });
  }
  return toLayout(starts, view);
}
