// Single items that the device has found by load, each with the key and run of itself and of the item after it.
import { lastAtMost } from '../core/search.js';
import type { CoveringItem, KeyRuns } from '../core/view.js';
import { firstOver, wordsOf } from '../core/words.js';

/** In curve order. `runs` has two entries an item. */
export interface FoundItems {
  curveIndices: Float64Array;
  starts: BigUint64Array;
  ends: BigUint64Array;
  runs: KeyRuns;
}

export const emptyRuns = (length: number): KeyRuns => ({
  keys: new BigUint64Array(length),
  runStarts: new Float64Array(length),
  runEnds: new Float64Array(length),
});

export class KnownItems {
  private readonly batches: (FoundItems & { endWords: Uint32Array })[] = [];

  keep(found: FoundItems): void {
    this.batches.push({ ...found, endWords: wordsOf(found.ends) });
  }

  covering(offset: bigint): CoveringItem | undefined {
    for (const { curveIndices, starts, ends, endWords } of this.batches) {
      const at = firstOver(endWords, offset, 0, ends.length);
      if (at < ends.length && starts[at] <= offset)
        return { curveIndex: curveIndices[at], start: starts[at], end: ends[at] };
    }
    return undefined;
  }

  prefixAt(curveIndex: number): bigint | undefined {
    for (const { curveIndices, starts, ends } of this.batches) {
      const at = lastAtMost(curveIndices, curveIndex);
      if (curveIndices[at] === curveIndex) return starts[at];
      if (curveIndices[at] + 1 === curveIndex) return ends[at];
    }
    return undefined;
  }

  /** Undefined unless one batch has all of these rising curve indices. */
  keysAt(wanted: Float64Array): KeyRuns | undefined {
    for (const { curveIndices, runs } of this.batches) {
      const answer = emptyRuns(wanted.length);
      let index = 0;
      for (let at = 0; index < wanted.length; index++) {
        while (at + 1 < curveIndices.length && curveIndices[at + 1] <= wanted[index]) at++;
        const past = wanted[index] - curveIndices[at];
        if (past > 1) break;
        answer.keys[index] = runs.keys[2 * at + past];
        answer.runStarts[index] = runs.runStarts[2 * at + past];
        answer.runEnds[index] = runs.runEnds[2 * at + past];
      }
      if (index === wanted.length) return answer;
    }
    return undefined;
  }
}
