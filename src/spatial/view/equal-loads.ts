// Where every item has one load, a prefix is a product, and no backend or rank need be asked for it.
import type { CoveringItem, CurveView, FoundKeys, Outline, OutlineRequest } from '../../core/backend.js';
import { mergeIntervals } from '../../core/intervals.js';

/** The load of every item, if they all have the same. */
export const equalLoadOf = ({ lightest, heaviest }: Pick<CurveView, 'lightest' | 'heaviest'>): bigint | undefined =>
  lightest === heaviest ? heaviest : undefined;

/** Another view's items in its order, as if each had `load`. */
class EqualLoadsView implements CurveView {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly outlineBudget: number;

  constructor(
    private readonly inner: CurveView,
    private readonly load: bigint,
  ) {
    this.count = inner.count;
    this.outlineBudget = inner.outlineBudget;
    this.total = this.prefixAt(inner.count);
    this.lightest = this.heaviest = this.lastLoad = inner.count > 0 ? load : 0n;
  }

  get inPlace(): CurveView['inPlace'] {
    return this;
  }

  /** Every look-up is always at hand. */
  request(): void {}

  prefixAt(curveIndex: number): bigint {
    return BigInt(curveIndex) * this.load;
  }

  itemCovering(offset: bigint): CoveringItem {
    const curveIndex = offset / this.load;
    const start = curveIndex * this.load;
    return { curveIndex: Number(curveIndex), start, end: start + this.load };
  }

  outline(request: OutlineRequest): Outline {
    const { count } = this;
    const load = Number(this.load);
    const intervals = [0, 0, count, count];
    const add = (from: number, to: number): number =>
      intervals.push(Math.max(Math.ceil(from), 0), Math.min(Math.floor(to), count));
    for (let at = 0; at < request.curveIndices.length; at += 2) {
      add(request.curveIndices[at], request.curveIndices[at + 1]);
    }
    for (let at = 0; load > 0 && at < request.loads.length; at += 2) {
      // Two more on each side cover the items that the ends fall in, and rounding.
      add(request.loads[at] / load - 2, request.loads[at + 1] / load + 2);
    }
    const merged = mergeIntervals(intervals);
    const known = new Float64Array(merged.reduce((size, edge, at) => (at % 2 ? size + edge + 1 : size - edge), 0));
    for (let at = 0, size = 0; at < merged.length; at += 2) {
      for (let curveIndex = merged[at]; curveIndex <= merged[at + 1]; curveIndex++) known[size++] = curveIndex;
    }
    return { curveIndices: known, prefixes: this.prefixesAt(known) };
  }

  findKeys(keys: BigUint64Array): ReturnType<CurveView['findKeys']> {
    const weigh = (found: FoundKeys): FoundKeys => ({ ...found, prefixes: this.prefixesAt(found.runStarts) });
    const found = this.inner.findKeys(keys);
    return found instanceof Promise ? found.then(weigh) : weigh(found);
  }

  keysAt: CurveView['keysAt'] = (curveIndices) => this.inner.keysAt(curveIndices);
  assign: CurveView['assign'] = (starts, owners) => this.inner.assign(starts, owners);
  rekey: CurveView['rekey'] = (starts, formulas) => this.inner.rekey(starts, formulas);
  order: CurveView['order'] = () => this.inner.order();

  private prefixesAt(curveIndices: Float64Array): BigUint64Array {
    const prefixes = new BigUint64Array(curveIndices.length);
    for (let at = 0; at < prefixes.length; at++) prefixes[at] = this.prefixAt(curveIndices[at]);
    return prefixes;
  }
}

/** The same answers as the view's, without asking it about loads that are all equal. */
export function shortcutEqualLoads(view: CurveView): CurveView {
  const load = equalLoadOf(view);
  return load === undefined || view instanceof EqualLoadsView ? view : new EqualLoadsView(view, load);
}

/** The same items with a load of 1 each. */
export function countItems(view: CurveView): CurveView {
  return new EqualLoadsView(view, 1n);
}

/** The view that is balanced: items that all weigh nothing count as 1 each. */
export function countWeightless(view: CurveView): CurveView {
  return view.total === 0n ? countItems(view) : view;
}
