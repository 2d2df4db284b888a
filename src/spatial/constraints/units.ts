// Sets and pins, as steps before and after a cut. The cut is given only *units*: each set as one item at its centre, and
// the items in no set, less all that are pinned. A set's unit takes the place of its first member in the input order.
//
// The members of a set may be on any ranks. They are shuffled to one, which sees them in the order of the joined shards,
// so the units do not depend on how the items are spread.
import type { Loader } from '../../backend/backend.js';
import { ONE_RANK } from '../../backend/ranks.js';
import { copyOf, pickRows, putRows, sortValues, toDoubles } from '../../core/rows.js';
import { columnOf, inSlices, isPauseDue, type Task, wait } from '../../core/task.js';
import type { HostItems } from '../../core/view.js';
import type { WordArray } from '../../core/words.js';
import { itemsWithValues, listSets, setNumbersOf } from '../../partition/sets.js';
import { periodicAxes } from '../../space/periodic.js';
import { meanCoordinate } from './centre.js';

const MEMBERS_A_PAUSE = 2 ** 14;

function* addUp(loads: BigUint64Array): Task<void> {
  for (let at = 1; at < loads.length; at++) {
    if (isPauseDue(at)) yield;
    loads[0] += loads[at];
  }
}

function* toMedian(keys: BigUint64Array): Task<void> {
  keys[0] = (yield* sortValues(keys))[keys.length >> 1];
}

export interface Units {
  items: HostItems;
  /** For each unit, its item or its set's first. */
  sources: Uint32Array;
  /** For each item, the part to which it or its set is pinned, or -1. */
  pins: Int32Array;
  /** The heaviest of this process's units. */
  heaviest: bigint;
  /** From a value for each unit to one for each item, or -1 for an item that is pinned. */
  spread(values: Int32Array): Task<Int32Array>;
  /** From a value for each item to one for each unit. `choose` picks a set's from its members', and may reorder them. */
  reduce(values: ArrayLike<number>, choose: (values: Int32Array) => Task<number>): Task<Int32Array>;
}

/** @param items with checked values, and loads in BigUint64Arrays */
export function* toUnits(backend: Loader, items: HostItems): Task<Units> {
  const { count, sets = [], secondLoads } = items;
  const members = yield* itemsWithValues(sets);
  const numbers = yield* setNumbersOf(sets, members);
  const shuffle = yield* wait((backend.ranks ?? ONE_RANK).shuffle(new Uint32Array(numbers.buffer), 2));
  const pins = yield* columnOf(count, (item) => items.pins?.[item] ?? -1);
  const gather = <Column extends WordArray>(column: Column, width?: number) => wait(shuffle.gather(column, width));
  const list = yield* listSets(yield* gather(numbers), yield* gather(yield* pickRows(pins, members)));

  /** Has `change` rewrite the rows of each set's members, in a column that it then gives back. */
  function* bySet<Column extends WordArray>(
    column: Column,
    change: (rows: Column, set: number) => Task<void> | Column,
    width = 1,
  ): Task<Column> {
    const gathered = yield* gather(yield* pickRows(column, members, width), width);
    const rows = yield* pickRows(gathered, list.members, width);
    const { starts } = list;
    for (let set = 0, paused = 0; set < list.pins.length; set++) {
      const work = change(rows.subarray(starts[set] * width, starts[set + 1] * width) as Column, set);
      if ('next' in work) yield* work;
      if (starts[set + 1] - paused < MEMBERS_A_PAUSE) continue;
      paused = starts[set + 1];
      yield;
    }
    const changed = yield* wait(shuffle.scatter(yield* putRows(gathered, list.members, rows, width), width));
    return yield* putRows(column, members, changed, width);
  }

  // 1. Find the units. Here -2 marks a free member that is not its set's first.
  const marks = yield* bySet(pins, (rows, set) => rows.fill(list.pins[set]).fill(rows[0] < 0 ? -2 : rows[0], 1));
  const sources = yield* itemsWithValues(yield* columnOf(count, (item) => (marks[item] === -1 ? 0 : -1)));

  // 2. Give them their loads and places, in the row of each set's first member.
  function* sums(loads: BigUint64Array): Task<BigUint64Array> {
    return yield* pickRows(yield* bySet(yield* copyOf(loads), addUp), sources);
  }
  const loads = yield* sums(items.loads as BigUint64Array);
  const units = {
    count: sources.length,
    loads,
    secondLoads: secondLoads && (yield* sums(secondLoads as BigUint64Array)),
  };
  let unitItems: HostItems;
  if (items.positions) {
    const { dimensions, bounds, periodic, sphere } = items;
    const periods = periodicAxes({ periodic, min: new Array(dimensions).fill(0) });
    const scratch = new Float64Array(list.members.length);
    const toCentre = function* (rows: Float64Array): Task<void> {
      const values = scratch.subarray(0, rows.length / dimensions);
      if (values.length === 1) return;
      for (let axis = 0; axis < dimensions; axis++) {
        for (let at = 0; at < values.length; at++) {
          if (isPauseDue(at)) yield;
          values[at] = rows[at * dimensions + axis];
        }
        rows[axis] = yield* meanCoordinate(values, periods[axis]);
      }
      const radius = sphere && Math.sqrt(rows[0] * rows[0] + rows[1] * rows[1] + rows[2] * rows[2]);
      for (let axis = 0; radius && axis < 3; axis++) rows[axis] /= radius;
    };
    const centres = yield* bySet(yield* toDoubles(items.positions), toCentre, dimensions);
    const positions = yield* pickRows(centres, sources, dimensions);
    unitItems = { ...units, positions, dimensions, bounds, periodic, sphere };
  } else {
    const medians = yield* bySet(yield* copyOf(items.keys), toMedian);
    unitItems = { ...units, keys: yield* pickRows(medians, sources) };
  }

  let heaviest = 0n;
  yield* inSlices(loads.length, (first, end) => {
    for (let unit = first; unit < end; unit++) if (loads[unit] > heaviest) heaviest = loads[unit];
  });
  return {
    items: unitItems,
    sources,
    pins: yield* columnOf(count, (item) => Math.max(marks[item], -1)),
    heaviest,
    *spread(values) {
      return yield* bySet(yield* putRows(yield* columnOf(count, () => -1), sources, values), (rows) =>
        rows.fill(rows[0]),
      );
    },
    *reduce(values, choose) {
      function* toChosen(rows: Int32Array): Task<void> {
        rows[0] = yield* choose(rows);
      }
      return yield* pickRows(yield* bySet(yield* columnOf(count, (item) => values[item]), toChosen), sources);
    },
  };
}
