// Single items that the device has found by load, each with the key and run of itself and of the item after it.
// They are searched as they were read, since to decode them would cost more than all the look-ups do.
import { firstWhere } from '../core/search.js';
import type { CoveringItem, KeyRuns } from '../core/view.js';
import { FOUND_ITEM } from './layouts.js';

/** Where a field of a found item starts, in words. */
const wordOf = (item: number, field: number): number => item * (FOUND_ITEM.bytes / 4) + field;

/** Found items in curve order, of which the first is the first of the curve. */
interface Batch {
  words: Uint32Array;
  wide: BigUint64Array;
  length: number;
  /** Questions mostly come in the order of the items, so the one after the last answer is tried first. */
  likely: number;
}

export const emptyRuns = (length: number): KeyRuns => ({
  keys: new BigUint64Array(length),
  runStarts: new Float64Array(length),
  runEnds: new Float64Array(length),
});

export class KnownItems {
  /** The latest comes first. */
  private readonly batches: Batch[] = [];

  keep(bytes: ArrayBuffer, length: number): void {
    const words = new Uint32Array(bytes, 0, wordOf(length, 0));
    this.batches.unshift({ words, wide: new BigUint64Array(bytes, 0, words.length / 2), length, likely: 0 });
  }

  covering(offset: bigint): CoveringItem | undefined {
    for (let index = 0; index < this.batches.length; index++) {
      const batch = this.batches[index];
      const found = itemAt(batch, batch.likely, offset) ?? itemAt(batch, firstEndingAfter(batch, offset), offset);
      if (found) return found;
    }
    return undefined;
  }

  /** Whether the first item and those at all these offsets are known. */
  covers(offsets: BigUint64Array): boolean {
    for (let at = 0; at < offsets.length; at++) if (!this.covering(offsets[at])) return false;
    return this.batches.length > 0;
  }

  /** `covering` with no search, for the item that comes after the last answer. */
  coveringInTurn(offset: bigint): CoveringItem | undefined {
    return this.batches.length > 0 ? itemAt(this.batches[0], this.batches[0].likely, offset) : undefined;
  }

  prefixAt(curveIndex: number): bigint | undefined {
    const batch = this.batchWith(curveIndex);
    if (!batch) return undefined;
    const at = wordOf(batch.likely - 1, 0);
    return batch.wide[
      (at + (batch.words[at + FOUND_ITEM.at.curveIndex] === curveIndex ? FOUND_ITEM.at.start : FOUND_ITEM.at.end)) / 2
    ];
  }

  /** Undefined unless all of these curve indices are known. */
  keysAt(curveIndices: Float64Array): KeyRuns | undefined {
    const runs = emptyRuns(curveIndices.length);
    for (let index = 0; index < curveIndices.length; index++) {
      const batch = this.batchWith(curveIndices[index]);
      if (!batch) return undefined;
      const { words } = batch;
      const at = wordOf(batch.likely - 1, 0);
      const next = curveIndices[index] - words[at + FOUND_ITEM.at.curveIndex];
      runs.keys[index] = batch.wide[(at + FOUND_ITEM.at.key) / 2 + next];
      runs.runStarts[index] = words[at + FOUND_ITEM.at.run + 2 * next];
      runs.runEnds[index] = words[at + FOUND_ITEM.at.run + 2 * next + 1];
    }
    return runs;
  }

  /** Writes the key and the index of the item at a curve index under count, and says whether it is known. */
  copyCut(curveIndex: number, keys: BigUint64Array, items: Uint32Array, cut: number): boolean {
    const batch = this.batchWith(curveIndex);
    if (!batch) return false;
    const at = wordOf(batch.likely - 1, 0);
    const next = curveIndex - batch.words[at + FOUND_ITEM.at.curveIndex];
    keys[cut] = batch.wide[(at + FOUND_ITEM.at.key) / 2 + next];
    items[cut] = batch.words[at + FOUND_ITEM.at.item + next];
    return true;
  }

  /** A batch that has the item at this curve index or the one before it, which is then just before its `likely`. */
  private batchWith(curveIndex: number): Batch | undefined {
    for (let index = 0; index < this.batches.length; index++) {
      const batch = this.batches[index];
      if (isBeside(batch, batch.likely, curveIndex) || isBeside(batch, lastUpTo(batch, curveIndex), curveIndex))
        return batch;
    }
    return undefined;
  }
}

function itemAt(batch: Batch, item: number, offset: bigint): CoveringItem | undefined {
  if (item === batch.length) return undefined;
  const start = batch.wide[wordOf(item, FOUND_ITEM.at.start) / 2];
  const end = batch.wide[wordOf(item, FOUND_ITEM.at.end) / 2];
  if (offset < start || offset >= end) return undefined;
  batch.likely = item + 1;
  return { curveIndex: batch.words[wordOf(item, FOUND_ITEM.at.curveIndex)], start, end };
}

function isBeside(batch: Batch, item: number, curveIndex: number): boolean {
  if (item === batch.length) return false;
  const past = curveIndex - batch.words[wordOf(item, FOUND_ITEM.at.curveIndex)];
  if (past !== 0 && past !== 1) return false;
  batch.likely = item + 1;
  return true;
}

const firstEndingAfter = ({ wide, length }: Batch, offset: bigint): number =>
  firstWhere(0, length, (item) => wide[wordOf(item, FOUND_ITEM.at.end) / 2] > offset);

const lastUpTo = ({ words, length }: Batch, curveIndex: number): number =>
  firstWhere(1, length, (item) => words[wordOf(item, FOUND_ITEM.at.curveIndex)] > curveIndex) - 1;
