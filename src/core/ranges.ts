// Stretches of the curve by curve index, and what follows from them: part totals, ties and a plan's key ranges.

import { temporary } from './slab.js';
import { isPauseDue, type Task } from './task.js';
import type { PlanRange } from './types.js';
import type { KeyRuns } from './view.js';

/** Range i holds the curve indices [bounds[i], bounds[i + 1]), so `bounds` and `prefixes` have one more entry. */
export interface Ranges {
  bounds: Float64Array;
  prefixes: BigUint64Array;
  owners: Int32Array;
}

/** One range a part, in order. */
export type Cuts = Omit<Ranges, 'owners'>;

export function emptyCuts(partCount: number): Cuts {
  return { bounds: temporary(Float64Array, partCount + 1), prefixes: temporary(BigUint64Array, partCount + 1) };
}

/** Where `optimal` starts a part among equal items and shares. Its twin in aim.wgsl says why. */
export function evenStart(part: number, count: number, parts: number): number {
  if (count < parts) return Math.min(part, count);
  const twiceLonger = 2 * (count % parts);
  const lead = Math.min(part, Math.abs(twiceLonger - parts));
  return part * Math.floor(count / parts) + (twiceLonger > parts ? lead : 0) + ((part - lead) >> 1);
}

export interface PartTotals {
  loads: BigUint64Array;
  counts: Float64Array;
}

export function tallyRanges({ bounds, prefixes, owners }: Ranges, partCount: number): PartTotals {
  const loads = temporary(BigUint64Array, partCount);
  const counts = temporary(Float64Array, partCount);
  for (let range = 0; range < owners.length; range++) {
    loads[owners[range]] += prefixes[range + 1] - prefixes[range];
    counts[owners[range]] += bounds[range + 1] - bounds[range];
  }
  return { loads, counts };
}

/** The starts and owners of the ranges that hold an item. */
export interface OccupiedRanges {
  starts: Float64Array;
  owners: Int32Array;
}

export function occupiedRanges({ bounds, owners }: Pick<Ranges, 'bounds' | 'owners'>): OccupiedRanges {
  const kept = { starts: temporary(Float64Array, owners.length), owners: temporary(Int32Array, owners.length) };
  let size = 0;
  for (let range = 0; range < owners.length; range++) {
    if (bounds[range] === bounds[range + 1]) continue;
    kept.starts[size] = bounds[range];
    kept.owners[size++] = owners[range];
  }
  return { starts: kept.starts.subarray(0, size), owners: kept.owners.subarray(0, size) };
}

/** @param runs the view's `keysAt(starts)` */
export function countTied({ starts, owners }: OccupiedRanges, runs: Omit<KeyRuns, 'keys'>): number {
  let tied = 0;
  let countedUpTo = 0;
  for (let range = 1; range < starts.length; range++) {
    const start = starts[range];
    if (start === runs.runStarts[range] || start < countedUpTo || owners[range] === owners[range - 1]) continue;
    countedUpTo = runs.runEnds[range];
    tied += countedUpTo - start;
  }
  return tied;
}

/** Each range starts at its first item, so that a gap belongs to the range before it. */
export function* toPlanRanges({ starts, owners }: OccupiedRanges, runs: KeyRuns): Task<PlanRange[]> {
  const ranges: PlanRange[] = new Array(starts.length || 1);
  ranges[0] = { key: '0', ordinal: 0, owner: owners[0] ?? 0 };
  for (let range = 1; range < starts.length; range++) {
    if (isPauseDue(range)) yield;
    const ordinal = starts[range] - runs.runStarts[range];
    ranges[range] = { key: `${runs.keys[range]}`, ordinal, owner: owners[range] };
  }
  return ranges;
}
