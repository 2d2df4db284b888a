// Where every item has one load, a prefix is a product, and no backend or rank need be asked for it.
import type { CoveringItem, FoundKeys, ItemView, PrefixRequest, Tie, TieLookUps } from '../../core/view.js';

/** The load of every item, if they all have the same. */
export const equalLoadOf = ({ lightest, heaviest }: Pick<ItemView, 'lightest' | 'heaviest'>): bigint | undefined =>
  lightest === heaviest ? heaviest : undefined;

/** Another view's items in its order, as if each had `load`. */
class EqualLoadsView implements ItemView {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly fetchBudget: number;
  readonly ties: TieLookUps = {
    fetch: (request) => this.inner.ties.fetch({ loads: [], curveIndices: this.curveIndicesOf(request) }),
    covering: (offset) => this.tieAt(Number(offset / this.load)),
    at: (curveIndex) => this.tieAt(curveIndex),
  };

  constructor(
    private readonly inner: ItemView,
    private readonly load: bigint,
  ) {
    this.count = inner.count;
    this.fetchBudget = inner.fetchBudget;
    this.total = this.prefixAt(inner.count);
    this.lightest = this.heaviest = this.lastLoad = inner.count > 0 ? load : 0n;
  }

  /** Every look-up is always at hand. */
  fetchPrefixes(): void {}

  prefixAt(curveIndex: number): bigint {
    return BigInt(curveIndex) * this.load;
  }

  itemCovering(offset: bigint): CoveringItem {
    const curveIndex = offset / this.load;
    const start = curveIndex * this.load;
    return { curveIndex: Number(curveIndex), start, end: start + this.load };
  }

  findKeys(keys: BigUint64Array, withEnds?: boolean): ReturnType<ItemView['findKeys']> {
    const weigh = (found: FoundKeys): FoundKeys => ({
      ...found,
      prefixes: keys.map((_, at) => this.prefixAt(found.runStarts[at])),
    });
    const found = this.inner.findKeys(keys, withEnds);
    return found instanceof Promise ? found.then(weigh) : weigh(found);
  }

  keysAt: ItemView['keysAt'] = (curveIndices, owners) => this.inner.keysAt(curveIndices, owners);
  assign: ItemView['assign'] = (starts, owners) => this.inner.assign(starts, owners);
  order: ItemView['order'] = (firstBy) => this.inner.order(firstBy);

  /** Closed intervals that hold all the items of a request, with one more on each side for the rounding of loads. */
  private curveIndicesOf({ loads, curveIndices }: PrefixRequest): number[] {
    const load = Number(this.load);
    const covering = Array.from(load > 0 ? loads : [], (edge, at) => Math.floor(edge / load) + (at % 2 ? 1 : -1));
    return covering.concat(Array.from(curveIndices));
  }

  private tieAt(curveIndex: number): Tie | undefined {
    const tie = this.inner.ties.at(curveIndex);
    return tie && { start: tie.start, end: tie.end, from: this.prefixAt(tie.start), to: this.prefixAt(tie.end) };
  }
}

/** The same answers as the view's, without asking it about loads that are all equal. */
export function shortcutEqualLoads(view: ItemView): ItemView {
  const load = equalLoadOf(view);
  return load === undefined || view instanceof EqualLoadsView ? view : new EqualLoadsView(view, load);
}

/** The same items with a load of 1 each. */
export function countItems(view: ItemView): ItemView {
  return new EqualLoadsView(view, 1n);
}

/** The view that is balanced: items that all weigh nothing count as 1 each. */
export function countWeightless(view: ItemView): ItemView {
  return view.total === 0n ? countItems(view) : view;
}
