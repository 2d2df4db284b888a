import type { Backend, CheckedItems, CurveView, LoadedItems, Survey } from '../core/backend.js';
import { isArrayOf } from '../core/check-items.js';
import { countWeightless, shortcutEqualLoads } from '../core/equal-loads.js';
import { chooseLoadScale } from '../core/loads.js';
import { type Task, wait } from '../core/task.js';
import type { Frame, Ties } from '../core/types.js';
import { frameAround } from '../space/frame.js';
import { withPeriodic } from '../space/periodic.js';
import { type TiedView, tiedView } from './ties.js';

/** Items on the curve, with what it takes to report them in the caller's terms. */
export interface Arranged {
  view: CurveView;
  /** The view to balance by: the same, unless the items all weigh nothing and so count as 1 each. */
  weighed: CurveView;
  /** Under `ties: 'together'`, the weighed view with each tie as one item. */
  tied?: TiedView;
  frame: Frame | null;
  loadScale: number | null;
}

/** Runs `use` on the loaded items, and releases them however it ends. */
export function* withLoaded<T>(backend: Backend, items: CheckedItems, use: (loaded: LoadedItems) => Task<T>): Task<T> {
  const loading = backend.load(items);
  let loaded = loading instanceof Promise ? undefined : loading;
  try {
    loaded = yield* wait(loading);
    return yield* use(loaded);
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
  return chooseLoadScale(survey, isArrayOf(items.loads, 'BigUint64Array'));
}

export function* arrange(
  loaded: LoadedItems,
  items: CheckedItems,
  frame = freshFrame(items, loaded.survey),
): Task<Arranged> {
  const loadScale = loadScaleOf(items, loaded.survey);
  const view = shortcutEqualLoads(yield* wait(loaded.arrange(frame, loadScale)));
  return { view, weighed: countWeightless(view), frame, loadScale };
}

export function* withTies(arranged: Arranged, ties: Ties, partCount: number): Task<Arranged> {
  return ties === 'together' ? { ...arranged, tied: yield* tiedView(arranged.weighed, partCount) } : arranged;
}
