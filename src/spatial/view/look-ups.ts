// The exact questions that strategies ask about loads and ties, in batches.
import { assert } from '../../core/errors.js';
import { firstWhere } from '../../core/search.js';
import { type Awaitable, isPauseDue, type Task } from '../../core/task.js';
import type { CoveringItem, CurveView, Tie } from '../../core/view.js';
import { fromDouble, toDouble } from '../../core/words.js';

/** Looks up single points, in as few fetches as the view's budget allows. `read` says whether it found its point. */
function* lookUp(
  view: CurveView,
  kind: 'loads' | 'curveIndices',
  points: ArrayLike<number>,
  read: (at: number) => boolean,
  fetch: CurveView['fetchPrefixes'] = (request) => view.fetchPrefixes(request),
): Task<void> {
  function* readFrom(at: number): Task<number> {
    for (; at < points.length && read(at); at++) if (isPauseDue(at)) yield;
    return at;
  }
  for (let at = yield* readFrom(0); at < points.length; ) {
    const end = Math.min(points.length, at + Math.ceil(view.fetchBudget / 2));
    yield fetch({
      loads: [],
      curveIndices: [],
      [kind]: toIntervals(points, at, end, kind === 'curveIndices'),
    });
    at = yield* readFrom(at);
    assert(at >= end, 'a view knows what it has fetched');
  }
}

/** A closed interval for each point, or if they are `joined`, for each run of consecutive ones. */
function toIntervals(points: ArrayLike<number>, first: number, end: number, joined: boolean): Float64Array {
  const intervals = new Float64Array(2 * (end - first));
  let size = 0;
  for (let at = first; at < end; at++) {
    if (joined && at > first && points[at] === points[at - 1] + 1) size--;
    else intervals[size++] = points[at];
    intervals[size++] = points[at];
  }
  return intervals.subarray(0, size);
}

export function* prefixesAt(view: CurveView, curveIndices: ArrayLike<number>): Task<BigUint64Array> {
  const prefixes = new BigUint64Array(curveIndices.length);
  yield* lookUp(view, 'curveIndices', curveIndices, (at) => {
    const prefix = view.prefixAt(curveIndices[at]);
    if (prefix !== undefined) prefixes[at] = prefix;
    return prefix !== undefined;
  });
  return prefixes;
}

/** An offset that rounding took up to the total load stands for the last item that has any. */
function offsetIn({ total }: CurveView, offset: number): bigint {
  const whole = offset < 2 ** 64 ? fromDouble(offset) : total;
  return whole < total ? whole : total - 1n;
}

/** @param offsets whole numbers */
export function forEachCovering(
  view: CurveView,
  offsets: ArrayLike<number>,
  visit: (item: CoveringItem, at: number) => void,
): Task<void> {
  return lookUp(view, 'loads', offsets, (at) => {
    const item = view.itemCovering(offsetIn(view, offsets[at]));
    if (item) visit(item, at);
    return item !== undefined;
  });
}

export function* itemsCovering(view: CurveView, offsets: ArrayLike<number>): Task<CoveringItem[]> {
  const items: CoveringItem[] = [];
  yield* forEachCovering(view, offsets, (item) => items.push(item));
  return items;
}

function* lookUpTies(
  view: CurveView,
  kind: 'loads' | 'curveIndices',
  points: ArrayLike<number>,
  find: (point: number) => Tie | undefined,
): Task<Tie[]> {
  const ties: Tie[] = [];
  const read = (at: number): boolean => {
    const tie = find(points[at]);
    if (tie && tie.start !== ties.at(-1)?.start) ties.push(tie);
    return tie !== undefined;
  };
  yield* lookUp(view, kind, points, read, (request) => view.ties.fetch(request));
  return ties;
}

/** The ties that hold the items at some rising curve indices, each once. */
export const tiesAt = (view: CurveView, curveIndices: ArrayLike<number>): Task<Tie[]> =>
  lookUpTies(view, 'curveIndices', curveIndices, (curveIndex) => view.ties.at(curveIndex));

/** The same for the items of `itemsCovering`. */
export const tiesCovering = (view: CurveView, offsets: ArrayLike<number>): Task<Tie[]> =>
  lookUpTies(view, 'loads', offsets, (offset) => view.ties.covering(offsetIn(view, offset)));

/**
 * `fetchItems` on any view.
 * @param reach where the view has none, the load to fetch after each offset too, in the hope of covering the next item
 */
export function fetchItems(view: CurveView, offsets: BigUint64Array, reach = 0): Awaitable<void> {
  if (view.fetchItems) return view.fetchItems(offsets);
  const loads = new Float64Array(2 * offsets.length);
  for (let at = 0; at < offsets.length; at++) {
    loads[2 * at] = toDouble(offsets[at]);
    loads[2 * at + 1] = loads[2 * at] + reach;
  }
  return view.fetchPrefixes({ loads, curveIndices: [] });
}

/**
 * Comes before `itemsCovering` for a caller that will ask for the keys of those items or the next, which then costs no wait.
 * @param others offsets of more items whose keys it will ask for
 */
export function* fetchWithKeys(
  view: CurveView,
  offsets: ArrayLike<number>,
  others: BigUint64Array = new BigUint64Array(),
): Task<void> {
  const wanted = new BigUint64Array(offsets.length + others.length);
  let isKnown = true;
  for (let at = 0; at < offsets.length; at++) {
    wanted[at] = offsetIn(view, offsets[at]);
    isKnown &&= view.itemCovering(wanted[at]) !== undefined;
  }
  wanted.set(others, offsets.length);
  wanted.sort();
  const underTotal = firstWhere(0, wanted.length, (at) => wanted[at] >= view.total);
  if (!isKnown) yield fetchItems(view, wanted.subarray(0, underTotal));
}
