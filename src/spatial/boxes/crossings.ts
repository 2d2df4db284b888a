// What planes across a sampled box would cut.
import type { BoxSample } from './sample.js';

/** Planes across one axis, in rising order. */
export interface Trials {
  /** Where each lies, in cells. */
  layers: number[];
  /** By what share the busier side would exceed its due, because an item heavier than the rest lies on the plane. */
  excesses: number[];
}

/** Where planes would have to lie to leave these rising shares of the load below them. The sample is not empty. */
export function placeTrials(sample: BoxSample, axis: number, fractions: readonly number[]): Trials {
  const { cells, loads } = sample.items;
  const { from, to, count } = sample;
  const list = sample.sorted[axis];
  const total = sample.load();
  const trials: Trials = { layers: [], excesses: [] };
  let [at, below] = [from, 0];
  for (const fraction of fractions) {
    let excess = 0;
    if (loads && total > 0) {
      const wanted = fraction * total;
      while (at < to && below + loads[list[at]] / 2 < wanted) below += loads[list[at++]];
      const miss = Math.abs(below - wanted) - total / count;
      excess = miss > 0 ? miss / (below > wanted ? wanted : total - wanted) : 0;
    } else {
      at = from + Math.round(fraction * count);
    }
    const before = cells[3 * list[Math.max(at - 1, from)] + axis];
    trials.layers.push((before + cells[3 * list[Math.min(at, to - 1)] + axis]) / 2);
    trials.excesses.push(excess);
  }
  return trials;
}

/** More than a box ever tries, with an infinite layer at each end so that the loops below need no other bound. */
const MOST_TRIALS = 32;
const paddedLayers = new Float64Array(MOST_TRIALS);
const paddedCounts = new Float64Array(MOST_TRIALS);

/**
 * About how many edges planes at these rising layers would cut. An item counts 1 on a plane, and less the farther it
 * is, down to 0 at the distance of its neighbours.
 */
export function countCrossings(sample: BoxSample, axis: number, layers: readonly number[]): number[] {
  const { cells, spacings } = sample.items;
  const list = sample.sorted[axis];
  paddedLayers[0] = -Infinity;
  for (let plane = 0; plane <= layers.length; plane++) {
    paddedLayers[plane + 1] = plane < layers.length ? layers[plane] : Infinity;
    paddedCounts[plane + 1] = 0;
  }
  for (let at = sample.from, end = sample.to, next = 1; at < end; at++) {
    const item = list[at];
    const cell = cells[3 * item + axis];
    const reach = spacings[item] + 0.5;
    const slope = 1 / reach;
    while (paddedLayers[next] < cell) next++;
    for (let plane = next; paddedLayers[plane] < cell + reach; plane++) {
      paddedCounts[plane] += 1 - (paddedLayers[plane] - cell) * slope;
    }
    for (let plane = next - 1; paddedLayers[plane] > cell - reach; plane--) {
      paddedCounts[plane] += 1 - (cell - paddedLayers[plane]) * slope;
    }
  }
  return layers.map((_, plane) => paddedCounts[plane + 1]);
}
