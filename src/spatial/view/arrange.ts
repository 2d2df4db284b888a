import type { Backend, LoadHints } from '../../backend/backend.js';
import type { CheckedItems, CurveView, LoadedItems, Survey } from '../../core/backend.js';
import { isArrayOf } from '../../core/check-items.js';
import { DeviceColumn } from '../../core/columns.js';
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

/** The items with their second loads for loads. */
export function bySecondLoads<Items extends CheckedItems>(items: Items): Items {
  const loads = items.secondLoads === 'count' ? undefined : items.secondLoads;
  return { ...items, loads, secondLoads: undefined, loadsName: 'secondLoads' };
}

/** Runs `use` on the loaded items, and releases them however it ends. */
export function* withLoaded<T>(
  backend: Backend,
  items: CheckedItems,
  use: (loaded: LoadedItems) => Task<T>,
  hints?: LoadHints,
): Task<T> {
  const loading = backend.load(items, hints);
  let loaded = loading instanceof Promise ? undefined : loading;
  try {
    loaded = yield* wait(loading);
    const first = loaded;
    if (items.secondLoads === undefined || items.secondLoads === 'count') return yield* use(first);
    const useBoth = (second: LoadedItems): Task<T> => {
      first.second = second;
      return use(first);
    };
    return yield* withLoaded(backend, bySecondLoads(items), useBoth, hints);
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

/** Loads of 64 bits are never rounded. */
export const hasExactLoads = ({ loads }: CheckedItems): boolean =>
  loads instanceof DeviceColumn ? loads.format === 'u64' : isArrayOf(loads, 'BigUint64Array');

export function loadScaleOf(items: CheckedItems, survey: Survey): number | null {
  return chooseLoadScale(survey, hasExactLoads(items), items.loadsName);
}

export function* arrange(
  loaded: LoadedItems,
  items: CheckedItems,
  frame = freshFrame(items, loaded.survey),
): Task<Arranged> {
  const loadScale = loadScaleOf(items, loaded.survey);
  const view = shortcutEqualLoads(yield* wait(loaded.arrange(frame, loadScale)));
  const arranged: Arranged = { view, weighed: countWeightless(view), frame, loadScale };
  if (loaded.second) arranged.second = yield* arrange(loaded.second, bySecondLoads(items), frame);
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
