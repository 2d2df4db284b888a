// Draws the sample. It is taken by item index, so it is the same on every backend and however the items are sharded.

import { spreadIndices } from '../../core/sample.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame } from '../../core/types.js';
import type { LoadedItems, Sample } from '../../core/view.js';
import { pointCellFinder } from '../../space/cells.js';
import { type BoxSample, sortSample } from './sample.js';
import { measureSpacings } from './spacing.js';
import { TUNING } from './tuning.js';

/** Divides the loads by the largest, so that their sums and squares stay finite. False if they are all equal. */
function scaleLoads(loads: Float64Array): boolean {
  let [least, largest] = [Infinity, 0];
  for (let at = 0; at < loads.length; at++) {
    least = Math.min(least, loads[at]);
    largest = Math.max(largest, loads[at]);
  }
  for (let at = 0; least < largest && at < loads.length; at++) loads[at] /= largest;
  return least < largest;
}

/** Whether a few items have most of the load: Kish's effective sample size is a small part of the real one. */
function isHeavyTailed(loads: Float64Array): boolean {
  let [sum, squares] = [0, 0];
  for (let at = 0; at < loads.length; at++) {
    sum += loads[at];
    squares += loads[at] * loads[at];
  }
  return sum * sum * TUNING.heavyTailFactor < squares * loads.length;
}

/**
 * About `size` of a larger sample's items, followed by all its heavy ones. Those among the first lose their load, so that
 * it counts once, and the others stand for the light items that were left out.
 */
function thinOut({ positions, loads }: Sample, size: number, dimensions: number): Sample {
  let total = 0;
  for (let at = 0; at < loads.length; at++) total += loads[at];
  // At most `size` items can be heavier than this.
  const heavy = total / size;
  const spread = spreadIndices(loads.length, size);
  const heavyItems: number[] = [];
  for (let item = 0; item < loads.length; item++) if (loads[item] > heavy) heavyItems.push(item);
  const count = size + heavyItems.length;
  const kept = { positions: new Float64Array(count * dimensions), loads: new Float64Array(count) };
  for (let at = 0; at < count; at++) {
    const item = at < size ? spread[at] : heavyItems[at - size];
    if (at >= size) kept.loads[at] = loads[item];
    else if (loads[item] <= heavy) kept.loads[at] = (loads[item] * loads.length) / size;
    for (let axis = 0; axis < dimensions; axis++) {
      kept.positions[at * dimensions + axis] = positions[item * dimensions + axis];
    }
  }
  return kept;
}

function cellsOf(frame: Frame, positions: Float64Array): Int32Array {
  const { dimensions } = frame;
  const cellOf = pointCellFinder(frame);
  const point = new Float64Array(3);
  const cells = new Int32Array((positions.length / dimensions) * 3);
  for (let from = 0, to = 0; from < positions.length; from += dimensions, to += 3) {
    for (let axis = 0; axis < dimensions; axis++) {
      point[axis] = positions[from + axis];
      cells[to + axis] = cellOf(axis, point);
    }
  }
  return cells;
}

export function* drawSample(loaded: LoadedItems, frame: Frame, partCount: number): Task<BoxSample> {
  const { count } = loaded.survey;
  const { dimensions } = frame;
  const most = Math.min(count, TUNING.mostSampled);
  const size = Math.min(
    most,
    Math.floor(TUNING.leastSampled[dimensions] * Math.max(1, partCount / TUNING.partsSampled)),
  );
  let sample = yield* wait(loaded.sample(spreadIndices(count, size)));
  let searched = size;
  const isWeighted = scaleLoads(sample.loads);
  if (isWeighted && size < most && isHeavyTailed(sample.loads)) {
    searched = Math.min(most, size * TUNING.heavyTailFactor);
    const larger = yield* wait(loaded.sample(spreadIndices(count, searched)));
    scaleLoads(larger.loads);
    sample = thinOut(larger, size, dimensions);
  }
  const cells = cellsOf(frame, sample.positions);
  // Heavy items that were added are not spread as the items are, so they keep a spacing of 0, and cut no edges.
  const spacings = new Float32Array(sample.loads.length);
  spacings.set(measureSpacings(cells.subarray(0, 3 * size)));
  yield;
  const loads = isWeighted ? sample.loads : undefined;
  return sortSample({ cells, loads, spacings, coverage: size / count, heavyCoverage: searched / count }, dimensions);
}
