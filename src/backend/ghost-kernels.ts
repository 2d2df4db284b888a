// What the CPU and a GPU each provide for finding ghosts. src/ghosts/ghosts-task.ts explains the method.
// Every length here is in lattice units, and every step is in integers, so both give the same answers.

import type { DeviceColumn, HostOrDevice } from '../core/columns.js';
import type { Awaitable } from '../core/task.js';
import type { Positions } from '../core/types.js';
import type { DeviceItems, HostItems } from '../core/view.js';
import type { Lattice } from '../space/lattice.js';

/** A box is its low corner, a word, its high corner and another word. Corners have three numbers; in 2D z is 0. */
export const BOX_WORDS = 8;
export const HIGH = 4;
// The two other words: of a measured clump, and of a zone.
export const ITEM_COUNT = 3;
export const TAG = 3;
export const RADIUS = 7;
/** A measured clump is a box and two more words: the sums of its items' grades and of their squares, modulo 2^32. */
export const MEASURED_WORDS = 10;
export const GRADE_SUMS = 8;

/** About 8 log2(radius). */
export function gradeOf(radius: number): number {
  const shift = 28 - Math.clz32(radius | 8);
  return 8 * shift + (radius >> shift);
}

/**
 * A split sends the item at (x, y, z) to clump `base + Σ (coordinate >> shift) * stride`, modulo 2^32. Its words are
 * three shifts, the base and three strides, and a 1. A clump that is not split has all zeros.
 */
export const SPLIT_WORDS = 8;
export const IS_SPLIT = 7;

export interface GhostInput {
  items: HostItems & { positions: Positions };
  /** Each item starts in the clump that has its owner's number. */
  owners: ArrayLike<number>;
  /** Undefined with one radius for all, which the zones then carry. */
  radii: Int32Array | undefined;
  lattice: Lattice;
}

/** For items on a GPU, which checks the values of their owners and radii too. */
export interface DeviceGhostInput {
  /** Their loads are the column of radii, if there is one. */
  items: DeviceItems;
  owners: DeviceColumn;
  /** An array is in lattice units, and a column as the caller gave it. */
  radii: HostOrDevice<Int32Array> | undefined;
  lattice: Lattice;
  mostRadius: number;
  /** For each part, 1 if an item may be in it. */
  isHeld: Uint32Array;
  refuseOwner(item: number, owner: number): never;
  refuseRadius(item: number, radius: number): never;
}

/**
 * The zones that each clump's items are tested against, in coordinates of the clump's own that fit 16 bits, so that
 * one vector holds several zones. An item is at `(coordinate - corner) >> shift`, with radius `(radius >> shift) + 1`.
 */
export interface Candidates {
  /** For each clump: its low corner, a 0, its shift, its first block, how many blocks it has, and a word to spare. */
  scopes: Int32Array;
  /** Four rows a block, with two numbers for each zone: low x and y; high x and y; low z and radius; high z and 0. */
  blocks: Int16Array;
  /** For each zone of each block. Among one clump's, those of a destination are together. */
  destinations: Int32Array;
}

export const SCOPE_WORDS = 8;
export const FIRST_BLOCK = 5;
export const BLOCK_COUNT = 6;
export const BLOCK_ZONES = 8;
export const BLOCK_WORDS = 4 * BLOCK_ZONES;

/**
 * An item is copied once to each destination that has a candidate zone within the larger of its radius and the zone's.
 * Calls come in the order below, and the last two with the same candidates.
 */
export interface GhostKernels {
  /** Measures the first clumps, one a part. A position that is not finite throws what `findBadValue` returns. */
  measureParts(partCount: number): Awaitable<Int32Array>;
  /** Takes a split for each clump from some one up to the last, and measures the `count` clumps that follow those. */
  split(splits: Int32Array, count: number): Awaitable<Int32Array>;
  countCopies(candidates: Candidates): Awaitable<number>;
  /** Pairs of (item, destination), by item and then in the order of its zones, in pieces of any length. */
  listCopies(candidates: Candidates): Awaitable<Uint32Array[]>;
  /** Never throws. */
  release(): void;
}
