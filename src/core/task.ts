import { throwIfAborted } from './errors.js';

/** A value, or a promise of one. */
export type Awaitable<T> = T | Promise<T>;

/** Work that is written once, and runs synchronously on the CPU and asynchronously on a GPU or a group. */
export type Task<T> = Generator<unknown, T, unknown>;

/** A task's `await`: `const runs = yield* wait(view.keysAt(curveIndices))`. */
export function* wait<T>(value: Awaitable<T>): Task<T> {
  return (yield value) as T;
}

const STEPS_A_PAUSE = 4096;

/** A loop over parts does `if (isPauseDue(step)) yield`, so that an abort can reach it. */
export const isPauseDue = (step: number): boolean => step % STEPS_A_PAUSE === STEPS_A_PAUSE - 1;

/** A loop over items with pauses: `work` gets the indices from `first` up to `end`, and keeps its own loop plain and quick. */
export function* inSlices(count: number, work: (first: number, end: number) => void, length = 2 ** 16): Task<void> {
  for (let first = 0; first < count; first += length) {
    work(first, Math.min(first + length, count));
    yield;
  }
}

/** `forEach` with pauses, for a list with an entry for each part. A hole counts as undefined. */
export function each<T>(list: ArrayLike<T>, visit: (entry: T, index: number) => void): Task<void> {
  const visitSome = (first: number, end: number): void => {
    for (let index = first; index < end; index++) visit(list[index], index);
  };
  return inSlices(list.length, visitSome, STEPS_A_PAUSE);
}

/** `map` in the same way. */
export function* mapped<T, U>(list: ArrayLike<T>, change: (entry: T, index: number) => U): Task<U[]> {
  const results: U[] = [];
  yield* each(list, (entry, index) => results.push(change(entry, index)));
  return results;
}

/** `filter` in the same way. */
export function* filtered<T>(list: ArrayLike<T>, passes: (entry: T, index: number) => boolean): Task<T[]> {
  const results: T[] = [];
  yield* each(list, (entry, index) => passes(entry, index) && results.push(entry));
  return results;
}

/** The indices under `count` that pass a test. */
export function* indicesWhere(count: number, passes: (index: number) => boolean): Task<number[]> {
  const indices: number[] = [];
  yield* inSlices(count, (first, end) => {
    for (let index = first; index < end; index++) if (passes(index)) indices.push(index);
  });
  return indices;
}

/** Gives a typed array its values, with pauses. */
export function* filled<T extends Int32Array | Float64Array>(column: T, valueAt: (index: number) => number): Task<T> {
  yield* inSlices(column.length, (first, end) => {
    for (let index = first; index < end; index++) column[index] = valueAt(index);
  });
  return column;
}

/** A new column of 32-bit integers. */
export const columnOf = (count: number, valueAt: (item: number) => number): Task<Int32Array> =>
  filled(new Int32Array(count), valueAt);

/** `toSorted` with pauses. */
export function* sorted<T>(list: readonly T[], compare: (a: T, b: T) => number): Task<T[]> {
  if (list.length <= 4 * STEPS_A_PAUSE) return list.toSorted(compare);
  const lower = yield* sorted(list.slice(0, list.length >> 1), compare);
  yield;
  const upper = yield* sorted(list.slice(list.length >> 1), compare);
  let [inLower, inUpper] = [0, 0];
  const isLowerNext = (): boolean =>
    inUpper === upper.length || (inLower < lower.length && !(compare(lower[inLower], upper[inUpper]) > 0));
  return yield* mapped(list, () => (isLowerNext() ? lower[inLower++] : upper[inUpper++]));
}

/** Only for tasks that never wait on a promise. */
export function runSync<T>(task: Task<T>): T {
  let step = task.next();
  while (!step.done) step = task.next(step.value);
  return step.value;
}

/** For a view's method that asks another view: it gives a promise only if the task waits on one. */
export function runEagerly<T>(task: Task<T>, value?: unknown): Awaitable<T> {
  let step = task.next(value);
  while (!step.done && !(step.value instanceof Promise)) step = task.next(step.value);
  return step.done ? step.value : (step.value as Promise<unknown>).then((awaited) => runEagerly(task, awaited));
}

/** Long work lets the event loop turn this often, at its next `yield`, so that an abort can reach it. */
const BUSY_MS = 25;
/** One clock for all tasks, since a backend runs its passes as tasks of their own. */
let busySince = 0;
const isTurnDue = (): boolean => Date.now() - busySince > BUSY_MS;

/** Lets the event loop turn. */
export const nextTurn = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

async function finish<T>(task: Task<T>, first: IteratorResult<unknown, T>, signal?: AbortSignal): Promise<T> {
  let step = first;
  while (!step.done) {
    let value = step.value;
    try {
      if (value instanceof Promise) value = await value;
      if (isTurnDue()) {
        await nextTurn();
        busySince = Date.now();
      }
      throwIfAborted(signal);
    } catch (error) {
      step = task.throw(error);
      continue;
    }
    step = task.next(value);
  }
  return step.value;
}

export async function runAsync<T>(task: Task<T>, signal?: AbortSignal): Promise<T> {
  busySince = Date.now();
  return finish(task, task.next(), signal);
}

/** How a backend runs the tasks that answer its questions: `runSync` in a synchronous call, and otherwise `pausing`. */
export type Run = <T>(task: Task<T>) => Awaitable<T>;

/** For tasks that only pause. It gives a promise only if the event loop is due a turn before the task ends. */
export function pausing(signal?: AbortSignal): Run {
  return (task) => {
    let step = task.next();
    while (!step.done && !isTurnDue()) step = task.next(step.value);
    return step.done ? step.value : finish(task, step, signal);
  };
}

/** For asynchronous code that is no task itself. */
export const withPauses: Run = /* @__PURE__ */ pausing();

/** Lets the event loop turn if that is due. */
export const turnIfDue = (): Awaitable<void> => withPauses(wait(undefined));
