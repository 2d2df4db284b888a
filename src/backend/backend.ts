// Everything that reads single items is a backend's to do, so that the methods need not know where the items are.

import type { HostOrDevice, Owners } from '../core/columns.js';
import type { Awaitable } from '../core/task.js';
import type { Box, Frame, PlanPart } from '../core/types.js';
import type { CheckedItems, HostItems, LoadedItems } from '../core/view.js';
import type { MovePasses } from '../partition/moves.js';
import type { OwnerTable } from '../space/plan.js';
import type { GhostInput, GhostKernels } from './ghost-kernels.js';
import type { Ranks } from './ranks.js';

export interface LoadHints {
  /** The frame in which the items are likely to be put on the curve next. A GPU does so in the wait for the survey. */
  curveFrame?: Frame | 'fresh';
  /** Those that `countOutside` is likely to be asked about. A GPU counts in the same wait, for `LoadedItems.outside`. */
  boxes?: Box[];
  /** A sample of so many, at `spreadIndices`, and `openBoxes` are likely next. A GPU spares both their waits. */
  sampleSize?: number;
  /** About how many cuts or planes there will be. The order of the curve is likely to be needed only around those. */
  cutCount?: number;
  /** Those are a fresh cut by `optimal`. A GPU looks up where they are likeliest in the wait for the survey. */
  optimal?: { parts: readonly PlanPart[]; tolerance: number };
}

/** What `balance` runs on: the CPU, a GPU or a group of ranks. */
export interface Loader {
  readonly name: 'cpu' | 'gpu';
  /** Takes the items in. A non-finite position or a bad load throws what `findBadValue` returns. */
  load(items: CheckedItems, hints?: LoadHints): Awaitable<LoadedItems>;
  /** In a group. */
  readonly ranks?: Ranks;
  /** In a group: the same, for other items, of which this rank has so many. */
  withCount?(count: number): Promise<Loader>;
}

/** What `rebalance` runs on. */
export interface Backend extends Loader {
  passes(items: CheckedItems): ItemPasses;
}

/** The passes of `rebalance` over the items in input order. Counts and sums are those of all processes. */
export interface ItemPasses extends MovePasses {
  /** For each box, how many items have a coordinate under its min, or at or over its max. */
  countOutside(boxes: Box[]): Awaitable<Float64Array>;
  /**
   * For each mark from 1 up, its item's previous part plus 1; 0 if the item is new.
   * @param marked from a view's `assign`; 0 for an item with no mark
   */
  ownersOfMarked(marked: HostOrDevice<Int32Array>, before: Owners, markCount: number): Awaitable<Float64Array>;
}

/** The CPU or a GPU, which also do what involves no other process. */
export interface LocalBackend extends Backend {
  /** A position that is not finite throws what `findBadValue` returns. */
  locate(items: HostItems, table: OwnerTable): Awaitable<Int32Array>;
  openGhosts(input: GhostInput): GhostKernels;
}
