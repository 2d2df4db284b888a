import type { CoveringItem, CurveView, Outline, OutlineRequest, PrefixLookUps } from '../../core/backend.js';
import { lastAtMost } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import { wordsOf } from '../../core/words.js';

const target = new BigUint64Array(1);
const targetWords = wordsOf(target);

class OutlineLookUps implements PrefixLookUps {
  private readonly words: Uint32Array;

  constructor(private readonly outline: Outline) {
    this.words = wordsOf(outline.prefixes);
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    const { words } = this;
    const { curveIndices, prefixes } = this.outline;
    target[0] = offset;
    const low = targetWords[0];
    const high = targetWords[1];
    let point = 0;
    for (let size = curveIndices.length; size > 1; ) {
      const half = size >>> 1;
      const at = 2 * (point + half);
      if (words[at + 1] < high || (words[at + 1] === high && words[at] <= low)) point += half;
      size -= half;
    }
    if (curveIndices[point + 1] !== curveIndices[point] + 1) return undefined;
    return { curveIndex: curveIndices[point], start: prefixes[point], end: prefixes[point + 1] };
  }

  prefixAt(curveIndex: number): bigint | undefined {
    const { curveIndices, prefixes } = this.outline;
    const point = lastAtMost(curveIndices, curveIndex);
    return curveIndices[point] === curveIndex || prefixes[point] === prefixes[point + 1] ? prefixes[point] : undefined;
  }
}

/**
 * Exact look-ups in what was last fetched from a view. One that this cannot answer gives undefined, so no answer
 * depends on how much a backend chose to deliver.
 */
export class PrefixIndex implements PrefixLookUps {
  readonly count: number;
  readonly total: bigint;
  private readonly inPlace: CurveView['inPlace'];
  private known: PrefixLookUps;

  constructor(readonly view: CurveView) {
    this.count = view.count;
    this.total = view.total;
    this.inPlace = view.inPlace;
    this.known =
      this.inPlace ??
      new OutlineLookUps({ curveIndices: Float64Array.of(0, this.count), prefixes: BigUint64Array.of(0n, this.total) });
  }

  *fetch(request: OutlineRequest): Task<void> {
    if (this.inPlace) yield this.inPlace.request(request);
    else this.known = new OutlineLookUps(yield* wait(this.view.outline(request)));
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    return this.known.itemCovering(offset);
  }

  prefixAt(curveIndex: number): bigint | undefined {
    return this.known.prefixAt(curveIndex);
  }
}
