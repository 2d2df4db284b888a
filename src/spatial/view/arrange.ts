import type { Loader, LoadHints } from '../../backend/backend.js';
import { isArrayOf } from '../../core/check-items.js';
import { DeviceColumn } from '../../core/columns.js';
import { chooseLoadScale } from '../../core/loads.js';
import { type Task, wait } from '../../core/task.js';
import type { Box, Frame, Ties } from '../../core/types.js';
import type { CheckedItems, ItemView, LoadedItems, Space, Survey } from '../../core/view.js';
import { frameAround } from '../../space/frame.js';
import { boxOfImages, withPeriodic } from '../../space/periodic.js';
import { findReach } from '../../space/strays.js';
import { countItems, countWeightless, shortcutEqualLoads } from './equal-loads.js';
import { type TiedView, tiedView } from './ties.js';

/** One cost of the items on the curve. */
export interface Weights {
  view: ItemView;
  /** The view to balance by: the same, unless the items all weigh nothing and so count as 1 each. */
  weighed: ItemView;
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
  backend: Loader,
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

/** What a fresh frame is laid around. */
export interface Bulk {
  /** The bounds, or else the box around all items but the strays; null with neither. It holds a whole periodic box. */
  box: Box | null;
  frame: Frame;
  /** Set if there may be strays: they are the items outside it. */
  reach?: Box;
}

export function* findBulk(loaded: LoadedItems, { dimensions, bounds, periodic }: Space): Task<Bulk> {
  const around = (places: Box | null): Bulk => {
    const box = places && boxOfImages({ periodic }, places);
    return { box, frame: withPeriodic(frameAround(box, dimensions), periodic) };
  };
  const whole = around(bounds ?? loaded.survey.extent);
  const reach = bounds ? undefined : findReach(loaded.survey, whole.frame);
  return reach ? { ...around(yield* wait(loaded.extentWithin(reach))), reach } : whole;
}

/** The frame that a fresh balance uses. */
export function* freshFrame(loaded: LoadedItems, items: CheckedItems): Task<Frame | null> {
  return items.positions ? (yield* findBulk(loaded, items)).frame : null;
}

/** Loads of 64 bits are never rounded. */
export const hasExactLoads = ({ loads }: CheckedItems): boolean =>
  loads instanceof DeviceColumn ? loads.format === 'u64' : isArrayOf(loads, 'BigUint64Array');

export function loadScaleOf(items: CheckedItems, survey: Survey): number | null {
  return chooseLoadScale(survey, hasExactLoads(items), items.loadsName);
}

/** @param given the frame, if not a fresh one */
export function* arrange(loaded: LoadedItems, items: CheckedItems, given?: Frame | null): Task<Arranged> {
  const frame = given ?? (yield* freshFrame(loaded, items));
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
