// Finds one item in each of many boxes, by its place in the box's order and without sorting: a radix selection. Each
// tally narrows the span of keys that holds the item, until no other key is in it.
import type {
  BoxedItems,
  KeySpan,
  Outlines,
  Prospect,
  Ruler,
  Selected,
  Selection,
  Tally,
} from '../core/boxed-items.js';
import { itemsChanged } from '../core/errors.js';
import { bitLength } from '../core/exact.js';
import { each, isPauseDue, mapped, type Task, wait } from '../core/task.js';

const KEY_BITS = 64;
const MOST_MARKS = 1024;
/** So many marks part a few items nearly always. */
const MARKS_FOR_FEW = 64;
const NONE: Tally = { count: 0, load: 0n };

/** A span that holds the item which takes the load or the count of a box's items past a goal. */
export interface Search extends KeySpan {
  by: keyof Tally;
  goal: bigint;
  /** The box's items before the span, and those up to its end. */
  before: Tally;
  through: Tally;
}

/** A first tally of some boxes, which was made before their goals were known. */
export interface HeadStart {
  rulers: Ruler[];
  marks: number;
  tallies: BigUint64Array;
}

/** What a selection asks of the items. */
interface Tallied extends Pick<BoxedItems, 'count' | 'layerBits' | 'tally' | 'outline'> {
  /** About how many marks one question should have in all. */
  readonly markBudget: number;
  /** Where a question costs a wait: narrows the searches in place, as several tallies would, and outlines them. */
  narrow?(searches: Search[]): Promise<Outlines>;
  /** Where a question costs a round: as `narrow`, for spans that tallies have brought down to a few items. */
  listing?: { mostItems: number; narrow(searches: Search[]): Promise<Outlines> };
  headStart?: HeadStart;
}

/** With a `tie`, its span is one of indices among the items with that key. */
type OpenSearch = Search & { tie?: bigint; bracket?: [bigint, bigint] } & Pick<Selection, 'inLayer'>;
type KeySearch = OpenSearch & Pick<Selected, 'previousKey' | 'nextKey'>;

const countIn = ({ before, through }: Search): number => through.count - before.count;
const isOpen = (search: Search): boolean => countIn(search) > 1 && search.low < search.high;

/** A power of two. More marks take fewer tallies, and more time and bytes in each. */
function marksFor(searches: Search[], budget: number): number {
  const meanCount = searches.reduce((sum, search) => sum + countIn(search), 0) / searches.length;
  const affordable = Math.max(budget / searches.length, Math.min(meanCount / 8, 16), 4);
  return 1 << (31 - Math.clz32(Math.min(affordable, Math.max(MARKS_FOR_FEW, 4 * meanCount), MOST_MARKS)));
}

/** The finest ruler that divides all of a search's span, or of its bracket. */
function rulerFor(search: OpenSearch, marks: number, leastShift: number): Ruler {
  const low = search.bracket?.[0] ?? search.low;
  const high = search.bracket?.[1] ?? search.high;
  const shift = Math.max(leastShift, bitLength(high - low) - (31 - Math.clz32(marks)));
  const bits = BigInt(shift);
  return { box: search.box, first: ((low >> bits) + 1n) << bits, shift, tie: search.tie };
}

/** Once a search is down to one layer, brackets it within that. A narrow box has its keys in a small part of each layer. */
function bracketInLayer(search: OpenSearch, layerBits: number): void {
  const { low, high, inLayer } = search;
  if (!inLayer) return;
  const layer = low - BigInt.asUintN(layerBits, low);
  if (bitLength(high - layer) > layerBits) return;
  const [first, last] = [layer + inLayer[0], layer + inLayer[1]];
  if (first < high && low < last) search.bracket = [first > low ? first : low, last < high ? last : high];
  search.inLayer = undefined;
}

/** A search of all of a box. */
function searchOf({ box, by, goal, whole, layers, bracket, inLayer }: Selection, layerBits: number): KeySearch {
  const bits = BigInt(layerBits);
  const keysOf = ([first, last]: [number, number]): [bigint, bigint] => [
    BigInt(first) << bits,
    (BigInt(last + 1) << bits) - 1n,
  ];
  const [low, high] = keysOf(layers);
  return {
    box,
    by,
    goal,
    low,
    high,
    before: NONE,
    through: whole,
    bracket: bracket && keysOf(bracket),
    inLayer,
    previousKey: undefined,
    nextKey: undefined,
  };
}

/** The first tally of selections in these boxes, which is the same whatever their goals. */
export function planHeadStart(prospects: Prospect[], layerBits: number, budget: number): Omit<HeadStart, 'tallies'> {
  const searches = prospects.map((prospect) => searchOf({ ...prospect, by: 'count', goal: 0n }, layerBits));
  const marks = marksFor(searches, budget);
  return { marks, rulers: searches.map((search) => rulerFor(search, marks, layerBits)) };
}

/** Moves a search's ends in to the marks on each side of its item. Its tallies start at `at`. */
function closeIn(
  search: OpenSearch,
  { first, shift }: Ruler,
  marks: number,
  tallies: BigUint64Array,
  at: number,
): void {
  const column = search.by === 'count' ? at : at + 1;
  let next = 0;
  for (let end = marks; next < end; ) {
    const middle = (next + end) >> 1;
    if (tallies[column + 2 * middle] > search.goal) end = middle;
    else next = middle + 1;
  }
  const tallyAt = (mark: number): Tally => ({
    count: Number(tallies[at + 2 * mark]),
    load: tallies[at + 2 * mark + 1],
  });
  const step = 1n << BigInt(shift);
  const end = first + BigInt(next) * step;
  if (next > 0 && end - step > search.low) {
    search.low = end - step;
    search.before = tallyAt(next - 1);
  }
  if (next < marks && end <= search.high) {
    search.high = end - 1n;
    search.through = tallyAt(next);
  }
  search.bracket = undefined;
}

/**
 * Tallies until each span holds `few` items at most, or until a tally leaves every span as full as it was, as ties do.
 * @param leastShift for the first tally
 */
function* narrow(items: Tallied, searches: OpenSearch[], leastShift = 0, few = 1): Task<void> {
  const isFull = (search: Search): boolean => countIn(search) > few && isOpen(search);
  let open = searches.filter(isFull);
  for (let isGaining = true; isGaining && open.length > 0; open = open.filter(isFull), leastShift = 0) {
    const marks = marksFor(open, items.markBudget);
    yield* each(open, (search) => bracketInLayer(search, items.layerBits));
    const rulers = yield* mapped(open, (search) => rulerFor(search, marks, leastShift));
    const tallies = yield* wait(items.tally(rulers, marks));
    isGaining = false;
    for (let at = 0; at < open.length; at++) {
      if (isPauseDue(at)) yield;
      const count = countIn(open[at]);
      closeIn(open[at], rulers[at], marks, tallies, 2 * marks * at);
      isGaining ||= countIn(open[at]) < count;
    }
  }
}

/** Narrows each search to one key, and notes the keys beside that. */
function* findKeys(items: Tallied, searches: KeySearch[]): Task<void> {
  const { listing, headStart } = items;
  if (headStart) {
    const { rulers, marks, tallies } = headStart;
    const rulerOfBox = new Map(rulers.map(({ box }, at) => [box, at]));
    yield* each(searches, (search) => {
      const at = rulerOfBox.get(search.box);
      if (at !== undefined) closeIn(search, rulers[at], marks, tallies, 2 * marks * at);
    });
  }
  for (let open = searches, round = 0; open.length > 0; round++) {
    // The first marks lie between layers, which a backend can count without forming keys.
    if (!items.narrow) yield* narrow(items, open, round === 0 && !headStart ? items.layerBits : 0, listing?.mostItems);
    const outlines = yield* wait(items.narrow?.(open) ?? listing?.narrow(open) ?? items.outline(open));
    for (let at = 0; at < open.length; at++) {
      if (isPauseDue(at)) yield;
      const search = open[at];
      const [previous, next] = [outlines[4 * at], outlines[4 * at + 3]];
      search.low = BigInt.asUintN(64, ~outlines[4 * at + 1]);
      search.high = outlines[4 * at + 2] - 1n;
      // A GPU reads the caller's buffers in every pass. Unless they change, a round takes a bit off each span at least.
      if (search.low > search.high || round > KEY_BITS) throw itemsChanged();
      search.previousKey = previous > 0n ? previous - 1n : undefined;
      search.nextKey = next > 0n ? BigInt.asUintN(64, ~next) : undefined;
    }
    open = open.filter(isOpen);
  }
}

export function* selectByTallies(items: Tallied, selections: Selection[], splitsTies: boolean): Task<Selected[]> {
  const byKey = yield* mapped(selections, (selection) => searchOf(selection, items.layerBits));
  yield* findKeys(items, byKey);

  const lastItem = BigInt(items.count - 1);
  const byIndex = yield* mapped(
    byKey,
    ({ box, by, goal, low, before, through }): OpenSearch => ({
      box,
      by,
      goal,
      low: 0n,
      high: lastItem,
      before,
      through,
      tie: low,
    }),
  );
  while (splitsTies && byIndex.some(isOpen)) yield* narrow(items, byIndex);

  return yield* mapped(byKey, ({ low: key, previousKey, nextKey, before, through }, at) => {
    const found = byIndex[at];
    const item = {
      before: found.before,
      through: found.through,
      firstItem: Number(found.low),
      lastItem: Number(found.high),
    };
    return { key, previousKey, nextKey, tie: { before, through }, item };
  });
}
