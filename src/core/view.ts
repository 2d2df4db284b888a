// What the CPU, a GPU and a group of ranks each provide, so that every strategy is written once.
//
// A *curve index* is a place in curve order (by key, equal keys in input order), from 0 to count. The *prefix* at a
// curve index is the sum of the integer loads before it. Curve indices are doubles, since a group's may pass 2^32.
import type { BoxedItems } from './boxed-items.js';
import { DeviceColumn, type HostOrDevice } from './columns.js';
import type { Awaitable } from './task.js';
import type { Box, Dimensions, Frame, Loads, PeriodicBox, Positions, SetsAndPins } from './types.js';

/** What positions come with. */
export interface Space {
  dimensions: Dimensions;
  bounds: Box | undefined;
  periodic?: PeriodicBox;
  sphere?: true;
}

type ItemsOf<PositionColumn, KeyColumn, LoadColumn> = {
  count: number;
  loads: LoadColumn | undefined;
  /** No backend reads these. They are loaded as the `loads` of a second set of items, with this `loadsName`. */
  secondLoads?: LoadColumn | 'count';
  loadsName?: 'secondLoads';
} & ((Space & { positions: PositionColumn; keys?: undefined }) | { keys: KeyColumn; positions?: undefined });

export type HostItems = ItemsOf<Positions, BigUint64Array, Loads> & SetsAndPins;
export type DeviceItems = ItemsOf<DeviceColumn, DeviceColumn, DeviceColumn>;
/** Items whose types and lengths are checked; their values are the backend's to check. */
export type CheckedItems = HostItems | DeviceItems;

export const isOnDevice = (items: CheckedItems): items is DeviceItems =>
  (items.positions ?? items.keys) instanceof DeviceColumn;

/** What one pass over the items finds. The surveys of shards merge into the survey of the whole. */
export interface Survey {
  count: number;
  /** The box around the positions; null with keys or no items. */
  extent: Box | null;
  /** The positions of the items at `surveyedIndices`; empty with keys. */
  sample: Float64Array;
  /** The largest load, rounded to the nearest double; 0 with no items. */
  largestLoad: number;
  /** The exact sum if every load is a whole number and the sum is under 2^64; otherwise null. */
  wholeTotal: bigint | null;
}

/** Some items' values as the caller gave them. Absent loads are 1. */
export interface Sample {
  positions: Float64Array;
  loads: Float64Array;
}

export interface LoadedItems {
  readonly survey: Survey;
  /** How many items lie outside each of the hinted boxes, if the backend has counted them. */
  readonly outside?: Float64Array;
  /** With a column of second loads: the same places, loaded again with those. */
  second?: LoadedItems;
  /**
   * Puts the items on the curve. It may be called again with another frame, which ends the earlier view.
   * @param frame null for keyed items
   * @param loadScale null keeps whole loads as they are; s gives round-half-even(load * 2^s), at least 1 if positive
   */
  arrange(frame: Frame | null, loadScale: number | null): Awaitable<ItemView>;
  /** Puts positioned items into one box with that axis. This and `arrange` each end what either gave before. */
  openBoxes(frame: Frame, loadScale: number | null, axis: number): Awaitable<BoxedItems>;
  /** @param items rising indices, among the items of all processes */
  sample(items: Float64Array): Awaitable<Sample>;
  /** The box around the positions in another, which lacks its upper faces; null if there are none. It is a pass. */
  extentWithin(box: Box): Awaitable<Box | null>;
  /** Ends the view and frees the backend for the next call. Never throws. */
  release(): void;
}

/** Closed intervals, as flat [from, to, from, to, ...], in any order. They may overlap or reach past the ends. */
export interface PrefixRequest {
  /** For `itemCovering`: an interval holds the offsets whose nearest doubles lie in it. */
  loads: ArrayLike<number>;
  /** For `prefixAt`. */
  curveIndices: ArrayLike<number>;
}

/** An item of positive load: its curve index, and the prefixes before and after it. */
export interface CoveringItem {
  curveIndex: number;
  start: bigint;
  end: bigint;
}

/** All the items that share a key: their curve indices [start, end), and the prefixes there. */
export interface Tie {
  start: number;
  end: number;
  from: bigint;
  to: bigint;
}

/** As `fetchPrefixes`, `itemCovering` and `prefixAt`, for the whole tie of each item. */
export interface TieLookUps {
  fetch(request: PrefixRequest): Awaitable<void>;
  covering(offset: bigint): Tie | undefined;
  /** @param curveIndex under count */
  at(curveIndex: number): Tie | undefined;
}

/** For each curve index asked: the item's key, and the curve indices [runStart, runEnd) of all items with that key. */
export interface KeyRuns {
  keys: BigUint64Array;
  runStarts: Float64Array;
  runEnds: Float64Array;
  /** What `assign` would give, if the view has done that too. */
  owners?: HostOrDevice<Int32Array>;
}

/** For each key asked: the curve indices [runStart, runEnd) of the items that have it, and the prefix at runStart. */
export interface FoundKeys {
  runStarts: Float64Array;
  runEnds: Float64Array;
  prefixes: BigUint64Array;
}

/**
 * The items in curve order. A backend may sort lazily, so ask for little, in few batches. Answers may share a buffer.
 *
 * Prefixes are fetched, which may wait, and then looked up, which never does. A look-up is exact, or undefined if the
 * view does not know. What was fetched stays known until the view ends, and a view may know more than was asked.
 */
export interface CurveView {
  readonly count: number;
  readonly total: bigint;
  /** The least and greatest integer load, and that of the last item on the curve; 0 with no items. */
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  /** About the mean load of the item at a random offset, if the view knows it. It only guides the search for cuts. */
  readonly typicalLoad?: number;
  /** About how many items one fetch should cover at most; Infinity where all items are in one process. */
  readonly fetchBudget: number;
  readonly ties: TieLookUps;
  fetchPrefixes(request: PrefixRequest): Awaitable<void>;
  /**
   * Fetches only the items that cover some offsets, where that is cheaper than `fetchPrefixes`. The prefixes at their
   * ends are then known too, and `keysAt` does not wait for them, the items after them or the first.
   * @param offsets non-decreasing, each under total
   */
  fetchItems?(offsets: BigUint64Array): Awaitable<void>;
  /** The item with start <= offset < end, for 0 <= offset < total. */
  itemCovering(offset: bigint): CoveringItem | undefined;
  /** @param curveIndex from 0 to count, which two are always known */
  prefixAt(curveIndex: number): bigint | undefined;
  /** Rough prefixes, with no fetch. They may choose what to fetch, but must decide no owner. */
  estimatePrefixes?(curveIndices: ArrayLike<number>): Float64Array;
  /**
   * @param curveIndices non-decreasing, each under count
   * @param rangeOwners those of ranges that start there and are to be assigned next, which a GPU does in the same wait
   */
  keysAt(curveIndices: Float64Array, rangeOwners?: Int32Array): Awaitable<KeyRuns>;
  /**
   * The keys and loads of some items, where that is quicker than `keysAt` and a look-up for each.
   * @param intervals curve indices as flat [start, end, start, end, ...], rising, each without its end
   */
  listItems?(intervals: number[]): Awaitable<{ keys: BigUint64Array; loads: BigUint64Array }>;
}

/** A view whose items are the caller's own, and not groups of them, so that it can also place keys and give columns. */
export interface ItemView extends CurveView {
  /**
   * @param keys non-decreasing
   * @param withEnds false lets `runEnds` be empty, which spares sorting for multiples of a large power of two
   */
  findKeys(keys: BigUint64Array, withEnds?: boolean): Awaitable<FoundKeys>;
  /**
   * This process's owners in input order: an item gets the owner of the last range that starts at or before it.
   * @param starts non-decreasing curve indices up to count, the first 0
   */
  assign(starts: Float64Array, owners: Int32Array): Awaitable<HostOrDevice<Int32Array>>;
  /**
   * This process's item indices in curve order.
   * @param firstBy from `assign`, each under 2^24: the items are listed by these first, which ends this view
   */
  order(firstBy?: HostOrDevice<Int32Array>): Awaitable<HostOrDevice<Uint32Array>>;
}
