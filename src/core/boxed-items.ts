// What the CPU, a GPU and a group of ranks each provide to the `boxes` strategy: the items, dealt out among boxes.
//
// Each box has an axis. An item's *key* is its cell with that axis first (see src/space/box-keys.ts), and is under 2^63.
// A box's items are in the order of their keys, and then of their indices. They need never be sorted. Every answer is
// exact, and the tallies and outlines of shards merge into those of the whole.

import type { HostOrDevice } from './columns.js';
import type { LoadSummary } from './loads.js';
import type { Awaitable, Task } from './task.js';

/** A place in a box's order. The items with a lesser key are before it, and those with this key and a lesser index. */
export interface Pivot {
  key: bigint;
  item: number;
}

/** Evenly spaced *marks* in a box's order: at the keys `first`, `first + 2^shift` and so on. */
export interface Ruler {
  box: number;
  /** Unless there is a `tie`, a multiple of 2^shift. */
  first: bigint;
  shift: number;
  /** With this, the marks are indices among the items that have this key. They may be negative. */
  tie?: bigint;
}

/** A box's keys from `low` to `high`, both included. */
export interface KeySpan {
  box: number;
  low: bigint;
  high: bigint;
}

/** Some items' number and integer load. */
export interface Tally {
  count: number;
  load: bigint;
}

/** Asks for the item that takes a box's load or count past the goal, which is under that of the whole. */
export interface Selection {
  box: number;
  by: keyof Tally;
  goal: bigint;
  /** All the box's items, and the first and last layers of cells that they can be in. */
  whole: Tally;
  layers: [number, number];
  /** The layers between which the item probably lies. A wrong guess costs only time. */
  bracket?: [number, number];
  /** Likewise, the low bits of its key, which place it within its layer. */
  inLayer?: [bigint, bigint];
}

/** A box in which a selection may follow, before its goal is known. */
export type Prospect = Pick<Selection, 'box' | 'whole' | 'layers' | 'bracket'>;

/** Some items with one key: the box's items before them, and those up to their end. */
interface Stretch {
  before: Tally;
  through: Tally;
}

export interface Selected {
  key: bigint;
  /** The nearest other keys in the box. */
  previousKey: bigint | undefined;
  nextKey: bigint | undefined;
  /** All the items with the key. */
  tie: Stretch;
  /** The item alone, or its tie if ties are not to be split, with indices between which no other of the tie lies. */
  item: Stretch & { firstItem: number; lastItem: number };
}

/**
 * Four numbers for each span: 1 more than the greatest key before it, the complement of its least key, 1 more than its
 * greatest, and the complement of the least key after it. So each is a maximum, and 0 if there is no such item.
 */
export type Outlines = BigUint64Array;

/** In the answers of `tally` and `outline`: for one mark, and for one span. */
export const TALLY_BYTES = 16;
export const OUTLINE_BYTES = 32;

/** A question names each box at most once, and only `select` may name none. Its answer is valid until the next. */
export interface BoxedItems extends LoadSummary {
  readonly count: number;
  /** How many low bits of a key tell apart the cells of one layer. */
  readonly layerBits: number;
  /** Whether each question costs a group a round, so that hints are worth working out. */
  readonly isSharded?: boolean;
  /**
   * Replaces each box that has a pivot with two: one of the items before it, and then one of the others.
   * @param axes for each of the boxes that result
   */
  divide(pivots: (Pivot | undefined)[], axes: number[]): Awaitable<void>;
  /**
   * For each ruler and each of at most 1,024 marks on it, the count and then the load of the box's items before the mark.
   * @param prospects a hint, with which a group begins those selections in the same round
   */
  tally(rulers: Ruler[], marks: number, prospects?: Prospect[]): Awaitable<BigUint64Array>;
  outline(spans: KeySpan[]): Awaitable<Outlines>;
  /** Finds one item in each of some boxes. Where the items are out of reach, src/backend/select.ts does it by tallies. */
  select(selections: Selection[], splitsTies: boolean): Task<Selected[]>;
  /** For this process's items in input order, the value of each one's box. Only another `assign` may follow. */
  assign(values: Int32Array): Awaitable<HostOrDevice<Int32Array>>;
}
