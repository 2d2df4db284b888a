// The checks on sets and pins, and the members of each set, for any method.
import { firstEqualRows } from '../core/distinct-rows.js';
import { CurvecutError, expected } from '../core/errors.js';
import { copyOf } from '../core/rows.js';
import { columnOf, inSlices, type Task } from '../core/task.js';
import type { SetsAndPins } from '../core/types.js';

function* checkColumn(
  name: string,
  values: ArrayLike<number>,
  count: number,
  most: number,
  expectation: string,
): Task<void> {
  if (!Array.isArray(values) && !ArrayBuffer.isView(values)) {
    throw expected('INVALID_ITEMS', name, 'an Int32Array or an array of whole numbers', values);
  }
  if (values.length !== count) {
    throw expected('INVALID_ITEMS', `${name}.length`, `the number of items (${count})`, values.length);
  }
  yield* inSlices(count, (first, end) => {
    for (let item = first; item < end; item++) {
      const value = values[item];
      if (!(Number.isInteger(value) && value >= -1 && value <= most)) {
        throw expected('INVALID_ITEMS', `${name}[${item}]`, expectation, value);
      }
    }
  });
}

/** Checks types, lengths and values. It is `listSets` that finds a set pinned to two parts. */
export function* checkSetsAndPins({ sets, pins }: SetsAndPins, count: number, partCount: number): Task<void> {
  if (sets !== undefined) {
    yield* checkColumn('sets', sets, count, Number.MAX_SAFE_INTEGER, 'a whole number from 0 up, or -1 for no set');
  }
  if (pins !== undefined) {
    yield* checkColumn(
      'pins',
      pins,
      count,
      partCount - 1,
      `a part index from 0 to ${partCount - 1}, or -1 for a free item`,
    );
  }
}

/** The items whose value is not -1. */
export function* itemsWithValues(values: ArrayLike<number>): Task<Uint32Array> {
  const items = new Uint32Array(values.length);
  let size = 0;
  yield* inSlices(values.length, (first, end) => {
    for (let item = first; item < end; item++) if (values[item] >= 0) items[size++] = item;
  });
  return items.subarray(0, size);
}

/** The sets that some items are in, as doubles whose bits are equal just when the sets are. */
export function* setNumbersOf(sets: ArrayLike<number>, items: Uint32Array): Task<Float64Array> {
  const numbers = new Float64Array(items.length);
  yield* inSlices(items.length, (first, end) => {
    // Adding 0 turns -0 into 0.
    for (let at = first; at < end; at++) numbers[at] = sets[items[at]] + 0;
  });
  return numbers;
}

/** Sets are counted from 0 in the order of their first members. */
export interface SetList {
  /** Set s has the items `members[starts[s]]` up to `members[starts[s + 1]]`, in rising order. */
  starts: Uint32Array;
  members: Uint32Array;
  /** For each set, the part to which some member is pinned, or -1. */
  pins: Int32Array;
}

/** For checked columns. It throws if a set is pinned to two parts. */
export function* listSets(sets: ArrayLike<number>, pins?: ArrayLike<number>): Task<SetList> {
  const items = yield* itemsWithValues(sets);
  const numbers = yield* setNumbersOf(sets, items);
  const setOf = yield* firstEqualRows(new Uint32Array(numbers.buffer), 2);
  let count = 0;
  yield* inSlices(items.length, (first, end) => {
    for (let at = first; at < end; at++) setOf[at] = setOf[at] === at ? count++ : setOf[setOf[at]];
  });

  const starts = new Uint32Array(count + 1);
  yield* inSlices(items.length, (first, end) => {
    for (let at = first; at < end; at++) starts[setOf[at] + 1]++;
  });
  for (let set = 0; set < count; set++) starts[set + 1] += starts[set];
  const list = { starts, members: new Uint32Array(items.length), pins: yield* columnOf(count, () => -1) };
  const next = yield* copyOf(starts);
  yield* inSlices(items.length, (first, end) => {
    for (let at = first; at < end; at++) {
      const [set, pin] = [setOf[at], pins?.[items[at]] ?? -1];
      list.members[next[set]++] = items[at];
      if (pin < 0 || pin === list.pins[set]) continue;
      if (list.pins[set] >= 0) {
        const problem = `set ${numbers[at]} is pinned to two parts, ${list.pins[set]} and ${pin}`;
        throw new CurvecutError('INVALID_ITEMS', `${problem}, but the items of a set share an owner`);
      }
      list.pins[set] = pin;
    }
  });
  return list;
}
