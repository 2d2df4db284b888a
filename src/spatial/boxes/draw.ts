// Draws the sample. It is taken by item index, so it is the same on every backend and however the items are sharded.

import { spreadIndices } from '../../core/sample.js';
import { type Task, wait } from '../../core/task.js';
import type { Dimensions, Frame } from '../../core/types.js';
import type { LoadedItems, Sample } from '../../core/view.js';
import { useFrame } from '../../cpu/points.js';
import { withWorkspace } from '../../cpu/pool.js';
import type { SampledItems } from './sample.js';
import * as TUNING from './tuning.js';

/** Divides the loads by the largest, so that their sums and squares stay finite. False if they are all equal. */
function scaleLoads(loads: Float64Array): boolean {
  let least = Infinity;
  let largest = 0;
  for (let at = 0; at < loads.length; at++) {
    if (loads[at] < least) least = loads[at];
    if (loads[at] > largest) largest = loads[at];
  }
  for (let at = 0; least < largest && at < loads.length; at++) loads[at] /= largest;
  return least < largest;
}

/** Whether a few items have most of the load: Kish's effective sample size is a small part of the real one. */
function isHeavyTailed(loads: Float64Array): boolean {
  let sum = 0;
  let squares = 0;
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
    const item = at < size ? spread[at] | 0 : heavyItems[at - size];
    if (at >= size) kept.loads[at] = loads[item];
    else if (loads[item] <= heavy) kept.loads[at] = (loads[item] * loads.length) / size;
    for (let axis = 0; axis < dimensions; axis++) {
      kept.positions[at * dimensions + axis] = positions[item * dimensions + axis];
    }
  }
  return kept;
}

/** @param spread how many come first that are spread as the items are. The heavy ones after them cut no edges. */
function measure(frame: Frame, positions: Float64Array, spread: number): Pick<SampledItems, 'cells' | 'spacings'> {
  const count = positions.length / frame.dimensions;
  return withWorkspace((workspace) => {
    const { kernels, stage } = workspace;
    const [cells, spacings, room] = workspace.place(12 * count, 4 * count, 32 * count);
    const stager = useFrame(workspace, frame, positions);
    workspace.forEachChunk(count, (first, length) => {
      workspace.copyIn(stager.input, first / workspace.chunkItems, stage);
      kernels.quantise(stage, length, room);
      kernels.unpackCells(room, length, frame.dimensions, cells + 12 * first);
    });
    workspace.f32.fill(0, spacings / 4, spacings / 4 + count);
    kernels.measureSpacings(cells, spread, room, spacings);
    return {
      cells: workspace.i32.slice(cells / 4, cells / 4 + 3 * count),
      spacings: workspace.f32.slice(spacings / 4, spacings / 4 + count),
    };
  });
}

export function sampleSize(count: number, dimensions: Dimensions, partCount: number): number {
  const wanted = TUNING.leastSampled[dimensions] * Math.max(1, partCount / TUNING.partsSampled);
  return Math.min(count, TUNING.mostSampled, Math.floor(wanted));
}

export function* drawSample(loaded: LoadedItems, frame: Frame, partCount: number): Task<SampledItems> {
  const { count } = loaded.survey;
  const { dimensions } = frame;
  const most = Math.min(count, TUNING.mostSampled);
  const size = sampleSize(count, dimensions, partCount);
  let sample = yield* wait(loaded.sample(spreadIndices(count, size)));
  let searched = size;
  const isWeighted = scaleLoads(sample.loads);
  if (isWeighted && size < most && isHeavyTailed(sample.loads)) {
    searched = Math.min(most, size * TUNING.heavyTailFactor);
    const larger = yield* wait(loaded.sample(spreadIndices(count, searched)));
    scaleLoads(larger.loads);
    sample = thinOut(larger, size, dimensions);
  }
  const loads = isWeighted ? new Float32Array(sample.loads) : undefined;
  const [coverage, heavyCoverage] = [size / count, searched / count];
  const measured = measure(frame, sample.positions, size);
  yield;
  return { dimensions, ...measured, loads, coverage, heavyCoverage };
}
