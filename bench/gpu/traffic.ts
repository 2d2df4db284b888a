import { MERGE_PASSES } from '../../src/gpu/layouts.js';
import type { Reading } from './meter.js';

/** Bytes an item of the input. */
export interface Widths {
  /** 0 with keys. */
  position: number;
  load: number;
}

/** A pass of either sort reads and writes keys and items. Each of the radix sort's eight first reads the keys to count them. */
const sortBytes = (dispatches: number): number =>
  dispatches === 1 + MERGE_PASSES ? dispatches * (12 + 12) : 8 * (8 + 12 + 12);

/**
 * Bytes an item that the passes read from and write to device memory, if each array is moved once a dispatch and the
 * small tables stay in cache. It is worked out from the passes that ran and the lengths of their lists.
 */
export function bytesMoved({ passes }: Reading, count: number, { position, load }: Widths): number {
  const perItemAndEntry: Record<string, [number, number]> = {
    survey: [position + load, 0],
    keys: [position + 8, 0],
    summary: [8 + load, 0],
    sample: [0, 8 + 12],
    buckets: [8 + load + 4, 4 * 12],
    list: [0, 8 + 12],
    compact: [4 + 2 / 8, 8 + 12],
    scan: [0, 4 + load + 4 + 4 * 12],
    loads: [0, 4 + load + 8],
    assign: [8 + 4, 0],
  };
  const bytes = passes.map(({ label, dispatches, listLength }) => {
    if (label.startsWith('sort')) return sortBytes(dispatches) * listLength;
    const [perItem, perEntry] = perItemAndEntry[label] ?? [0, 0];
    return perItem * count + perEntry * listLength;
  });
  return bytes.reduce((sum, value) => sum + value, 0) / count;
}
