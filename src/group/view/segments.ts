// What the ranks have learnt of the whole curve: a tree of *segments*, opened only where a question points.
// Every rank holds the same tree, apart from the fields called local.

import { bitLength } from '../../core/exact.js';
import { firstWhere } from '../../core/search.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { CoveringItem } from '../../core/view.js';
import { firstOver } from '../../core/words.js';
import type { ListedItems, ListedTies } from './listing.js';

/** Items from `start` to `end` of the whole curve, which are this rank's from `localStart` to `localEnd`. */
interface SharedInterval {
  start: number;
  end: number;
  localStart: number;
  localEnd: number;
}

/** All the items that have one key. They are in rank order, so this rank's are contiguous. */
export interface KeyRun extends SharedInterval {
  /** How many of them the lower ranks hold; found when first needed. */
  localOffset?: number;
}

/** Never empty. At most one of `children` and `listing` is set, and with neither it is still closed. */
export interface Segment extends SharedInterval {
  /** No key of its items is outside these. */
  lowKey: bigint;
  highKey: bigint;
  startPrefix: bigint;
  endPrefix: bigint;
  /** The prefixes as doubles, which every fetch compares. */
  startLoad: number;
  endLoad: number;
  /** Set if lowKey = highKey. The segment may be only a piece of the run. */
  run: KeyRun | undefined;
  /** It took most of its parent's items, so its keys may lie in a small part of its range. */
  isCrowded: boolean;
  children: Segment[] | undefined;
  listing: ListedItems | undefined;
  /** They do not open it: a question about single items may still do that. */
  ties: ListedTies | undefined;
}

/** A boundary inside a segment, as all ranks' counts give it. */
export interface Boundary {
  /** No later item has a lower key. */
  key: bigint;
  curveIndex: number;
  localCurveIndex: number;
  prefix: bigint;
}

export function segmentBetween(from: Boundary, to: Omit<Boundary, 'key'>, highKey: bigint, parent?: Segment): Segment {
  const { curveIndex: start, localCurveIndex: localStart } = from;
  const { curveIndex: end, localCurveIndex: localEnd } = to;
  return {
    start,
    end,
    localStart,
    localEnd,
    lowKey: from.key,
    highKey,
    startPrefix: from.prefix,
    endPrefix: to.prefix,
    startLoad: Number(from.prefix),
    endLoad: Number(to.prefix),
    run: parent?.run ?? (from.key === highKey ? { start, end, localStart, localEnd } : undefined),
    isCrowded: parent !== undefined && 2 * (end - start) > parent.end - parent.start,
    children: undefined,
    listing: undefined,
    ties: undefined,
  };
}

/** Splits a segment at rising boundaries. `lowKey` and `highKey` are what is now known of its keys. */
export function* splitSegment(segment: Segment, boundaries: Boundary[], lowKey: bigint, highKey: bigint): Task<void> {
  const last = {
    key: highKey + 1n,
    curveIndex: segment.end,
    localCurveIndex: segment.localEnd,
    prefix: segment.endPrefix,
  };
  let from: Boundary = {
    key: lowKey,
    curveIndex: segment.start,
    localCurveIndex: segment.localStart,
    prefix: segment.startPrefix,
  };
  segment.children = [];
  for (const to of [...boundaries, last]) {
    if (to.curveIndex > from.curveIndex) {
      if (isPauseDue(segment.children.length)) yield;
      segment.children.push(segmentBetween(from, to, segment.run || to.key > highKey ? highKey : to.key - 1n, segment));
    }
    from = to.key < lowKey ? { ...to, key: lowKey } : to;
  }
}

/** Keys that cut a segment's range into about `pieces` (at least 2) on multiples of a power of two; at least one. */
export function keyProbes({ lowKey, highKey }: Segment, pieces: number): bigint[] {
  const shift = BigInt(Math.max(0, bitLength(highKey - lowKey) - Math.ceil(Math.log2(pieces))));
  const probes: bigint[] = [];
  for (let key = ((lowKey >> shift) + 1n) << shift; key <= highKey; key += 1n << shift) probes.push(key);
  return probes;
}

/** Curve indices that cut a segment into about `pieces`, for a run, whose keys cannot tell its items apart. */
export function curveIndexProbes({ start, end }: Segment, pieces: number): number[] {
  const step = Math.ceil((end - start) / pieces);
  return Array.from({ length: Math.ceil((end - start) / step) - 1 }, (_, probe) => start + (probe + 1) * step);
}

/** How many of this rank's items come before a curve index in a run whose `localOffset` is known. */
export function localCurveIndexInRun({ start, localStart, localEnd, localOffset }: KeyRun, curveIndex: number): number {
  return Math.min(localStart + Math.max(0, curveIndex - start - (localOffset as number)), localEnd);
}

/** The smallest known segment that holds the item at a curve index. */
export function leafAt(root: Segment, curveIndex: number): Segment {
  let segment = root;
  for (let { children } = segment; children; children = segment.children) {
    const siblings = children;
    segment = siblings[firstWhere(0, siblings.length, (index) => siblings[index].end > curveIndex)];
  }
  return segment;
}

/** The item with start <= offset < end, if the ranks have learnt of it. */
export function knownItemCovering(root: Segment, offset: bigint): CoveringItem | undefined {
  let segment = root;
  for (let { children } = segment; children; children = segment.children) {
    const siblings = children;
    segment = siblings[firstWhere(0, siblings.length, (index) => siblings[index].endPrefix > offset)];
  }
  const { start, end, startPrefix, endPrefix, listing } = segment;
  if (!listing) return end - start === 1 ? { curveIndex: start, start: startPrefix, end: endPrefix } : undefined;
  const { first, ends, endWords } = listing;
  const at = firstOver(endWords, offset, first, first + end - start);
  return { curveIndex: start + at - first, start: at > first ? ends[at - 1] : startPrefix, end: ends[at] };
}

/** The prefix at a curve index, if the ranks have learnt it. */
export function knownPrefixAt(root: Segment, curveIndex: number): bigint | undefined {
  if (curveIndex === root.end) return root.endPrefix;
  const { start, startPrefix, endPrefix, listing } = leafAt(root, curveIndex);
  if (curveIndex === start || startPrefix === endPrefix) return startPrefix;
  return listing?.ends[listing.first + curveIndex - start - 1];
}
