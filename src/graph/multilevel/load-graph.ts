// Copies a graph into the workspace, with its loads as integers that the kernels can sum.
import { bitLength, decompose, powerOfTwoFactors } from '../../core/exact.js';
import { copyOf } from '../../core/rows.js';
import { inSlices, type Task } from '../../core/task.js';
import type { Loads } from '../../core/types.js';
import { WORD } from '../../core/words.js';
import { checkEdges } from '../check-graph.js';
import type { CheckedGraph } from '../types.js';
import { NO_PART } from './kernels.js';
import type { GraphWorkspace } from './workspace.js';

/** Loads total under this power of two, so that doubles hold their sums and `Levels` gives exact caps. */
const LOAD_BITS = 47;
/** With 1 more for each edge end that is rounded up, the edge loads still total under 2^31. */
const EDGE_LOAD_TOTAL = 2 ** 30;

/** Undefined if every load is 0, since the items are then to be counted. */
export function* toWholeLoads(loads: Loads): Task<{ loads: Float64Array; isExact: boolean } | undefined> {
  const whole = new Float64Array(loads.length);
  let [largest, total, isExact] = [0, 0, true];
  yield* inSlices(loads.length, (first, end) => {
    for (let item = first; item < end; item++) {
      const load = Number(loads[item]);
      whole[item] = load;
      total += load;
      if (load > largest) largest = load;
      isExact &&= Number.isInteger(load);
    }
  });
  if (largest === 0) return undefined;
  if (isExact && total < 2 ** LOAD_BITS) return { loads: whole, isExact };
  const { significand, exponent } = decompose(total < Infinity ? total : largest);
  const bits = bitLength(significand) + exponent + (total < Infinity ? 0 : bitLength(BigInt(loads.length)));
  const [factor, secondFactor] = powerOfTwoFactors(LOAD_BITS - bits);
  // A bigint's low bits may be lost already.
  isExact = typeof loads[0] !== 'bigint';
  yield* inSlices(loads.length, (first, end) => {
    for (let item = first; item < end; item++) {
      const scaled = whole[item] * factor * secondFactor;
      whole[item] = Math.ceil(scaled);
      isExact &&= whole[item] === scaled;
    }
  });
  return { loads: whole, isExact };
}

/**
 * Scales the edge loads in place, unless they fit as they are, and gives whether they do. An edge of load 0 still joins
 * its ends, so it gets 1, and the others as much more as there is room for.
 */
function* fitEdgeLoads(edgeLoads: Uint32Array): Task<boolean> {
  let [total, hasZero] = [0, false];
  yield* inSlices(edgeLoads.length, (first, end) => {
    for (let at = first; at < end; at++) {
      total += edgeLoads[at];
      hasZero ||= edgeLoads[at] === 0;
    }
  });
  if (!hasZero && total <= EDGE_LOAD_TOTAL) return true;
  const scale = Math.min(1024, EDGE_LOAD_TOTAL / total);
  yield* inSlices(edgeLoads.length, (first, end) => {
    for (let at = first; at < end; at++) edgeLoads[at] = Math.ceil(edgeLoads[at] * scale) || 1;
  });
  return false;
}

export interface Columns {
  loads: Float64Array | undefined;
  pins: Int32Array | undefined;
  homes: Int32Array | undefined;
}

export interface LoadedGraph {
  /** For each of the caller's items, its number in the workspace. */
  numbers: Int32Array;
  /** Whether the kernels' edge cut is the caller's. */
  hasExactEdges: boolean;
}

const copy = (values: Uint32Array, target: Uint32Array): Task<void> =>
  inSlices(values.length, (first, end) => target.set(values.subarray(first, end), first), 2 ** 20);

/** Makes it the current level, with no owners yet. Its edges are checked here, where that is quickest. */
export function* loadGraph(
  space: GraphWorkspace,
  graph: CheckedGraph,
  columns: Columns,
  isChecked = false,
): Task<LoadedGraph> {
  const { kernels } = space;
  const { count, starts, neighbours, edgeLoads } = graph;
  const { loads, pins, homes } = columns;
  const ends = neighbours.length;
  const bottom = kernels.stackTop();
  // Heavy items may come to be pinned.
  const hasPins = Boolean(pins || loads);
  yield;
  kernels.layOutGraph(count, ends, edgeLoads ? 8 : 4, Boolean(loads), hasPins, Boolean(homes));
  yield;
  const top = kernels.stackTop();
  const [startsAt, neighboursAt, edgeLoadsAt, numbersAt] = space.view(Uint32Array, kernels.layOutIntake(ends), 4);
  yield* copy(starts, space.view(Uint32Array, startsAt, count + 1));
  yield* copy(neighbours, space.view(Uint32Array, neighboursAt, ends));
  if (edgeLoads) yield* copy(edgeLoads, space.view(Uint32Array, edgeLoadsAt, ends));
  yield* space.overItems('screenEdges');
  if (!isChecked && !kernels.areEdgesClean()) {
    kernels.freeFrom(bottom);
    return yield* loadGraph(space, yield* checkEdges(graph), columns, true);
  }
  const hasExactEdges = !edgeLoads || (yield* fitEdgeLoads(space.view(Uint32Array, edgeLoadsAt, ends)));
  kernels.beginNumbering();
  while (kernels.numberItems()) yield;
  const numbers = yield* copyOf(space.view(Int32Array, numbersAt));
  kernels.freeFrom(top);

  if (hasPins) space.view(Uint16Array, kernels.pinsAt()).fill(NO_PART);
  if (pins) yield* scatter(pins, numbers, space.view(Uint16Array, kernels.pinsAt()));
  if (homes) yield* scatter(homes, numbers, space.view(Uint16Array, kernels.homesAt()));
  if (loads) {
    const halves = space.view(Uint32Array, kernels.loadsAt(), 2 * count);
    yield* inSlices(count, (first, end) => {
      for (let item = first; item < end; item++) {
        halves[2 * numbers[item]] = loads[item];
        halves[2 * numbers[item] + 1] = loads[item] / WORD;
      }
    });
  }
  return { numbers, hasExactEdges };
}

/** Puts each item's part at its number, where -1 becomes `NO_PART`. */
export function scatter(parts: Int32Array, numbers: Int32Array, target: Uint16Array): Task<void> {
  return inSlices(parts.length, (first, end) => {
    for (let item = first; item < end; item++) target[numbers[item]] = parts[item];
  });
}

/** Each item's value, from its number. */
export function* gather(values: Uint16Array | Int32Array, numbers: Int32Array): Task<Int32Array> {
  const gathered = new Int32Array(numbers.length);
  yield* inSlices(numbers.length, (first, end) => {
    for (let item = first; item < end; item++) gathered[item] = values[numbers[item]];
  });
  return gathered;
}
