import type { Backend, CheckedItems, CurveView, LoadedItems, Survey } from '../../core/backend.js';
import { isArrayOf } from '../../core/check-items.js';
import { chooseLoadScale } from '../../core/loads.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame, Ties } from '../../core/types.js';
import { frameAround } from '../../space/frame.js';
import { withPeriodic } from '../../space/periodic.js';
import { countItems, countWeightless, shortcutEqualLoads } from './equal-loads.js';
import { type TiedView, tiedView } from './ties.js';

/** One cost of the items on the curve. */
export interface Weights {
  view: CurveView;
  /** The view to balance by: the same, unless the items all weigh nothing and so count as 1 each. */
  weighed: CurveView;
  /** Under `ties: 'together'`, the weighed view with each tie as one item. */
  tied?: TiedView;
  loadScale: number | null;
}

/** Items on the curve, with what it takes to report them in the caller's terms. */
export interface Arranged extends Weights {
  frame: Frame | null;
  /** The same items in the same order, by their second loads. */
  second?: Weights;
}

/** For loaded items with an array of second loads: the same places, loaded again with those. */
const seconds = new WeakMap<LoadedItems, { loaded: LoadedItems; items: CheckedItems }>();

/** The items with their second loads for loads. */
export function bySecondLoads({ secondLoads, ...items }: CheckedItems): CheckedItems {
  return { ...items, loads: secondLoads === 'count' ? undefined : secondLoads, loadsName: 'secondLoads' };
}

/** Runs `use` on the loaded items, and releases them however it ends. */
export function* withLoaded<T>(backend: Backend, items: CheckedItems, use: (loaded: LoadedItems) => Task<T>): Task<T> {
  const loading = backend.load(items);
  let loaded = loading instanceof Promise ? undefined : loading;
  try {
    loaded = yield* wait(loading);
    const first = loaded;
    if (items.secondLoads === undefined || items.secondLoads === 'count') return yield* use(first);
    const secondItems = bySecondLoads(items);
    return yield* withLoaded(backend, secondItems, (second) => {
      seconds.set(first, { loaded: second, items: secondItems });
      return use(first);
    });
  } finally {
    // An abort can come in place of the loaded items. A failure to load is already on its way to the caller.
    if (loaded) loaded.release();
    else (loading as Promise<LoadedItems>).then((late) => late.release()).catch(() => {});
  }
}

/** The frame that a fresh balance uses. */
export function freshFrame(items: CheckedItems, survey: Survey): Frame | null {
  if (!items.positions) return null;
  return withPeriodic(frameAround(items.bounds ?? survey.extent, items.dimensions), items.periodic);
}

export function loadScaleOf(items: CheckedItems, survey: Survey): number | null {
  return chooseLoadScale(survey, isArrayOf(items.loads, 'BigUint64Array'), items.loadsName);
}

export function* arrange(
  loaded: LoadedItems,
  items: CheckedItems,
  frame = freshFrame(items, loaded.survey),
): Task<Arranged> {
  const loadScale = loadScaleOf(items, loaded.survey);
  const view = shortcutEqualLoads(yield* wait(loaded.arrange(frame, loadScale)));
  const arranged: Arranged = { view, weighed: countWeightless(view), frame, loadScale };
  const second = seconds.get(loaded);
  if (second) arranged.second = yield* arrange(second.loaded, second.items, frame);
  if (items.secondLoads === 'count') {
    const counted = countItems(view);
    arranged.second = { view: counted, weighed: counted, loadScale: null };
  }
  return arranged;
}

export function* withTies(arranged: Arranged, ties: Ties, partCount: number): Task<Arranged> {
  if (ties === 'split') return arranged;
  const { weighed, second } = arranged;
  const tied = { ...arranged, tied: yield* tiedView(weighed, partCount) };
  if (second && second.view.total > 0n) tied.second = { ...second, tied: yield* tiedView(second.view, partCount) };
  return tied;
}
