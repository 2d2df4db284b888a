// What planes across one axis of a sampled box would cut, from one side of its load to the other.
import type { BoxSample } from './sample.js';
import { TUNING } from './tuning.js';

/** Planes spread evenly through the load show what crossing the box usually costs. A box of few parts needs few. */
const probesOf = (count: number): number[] => Array.from({ length: count }, (_, probe) => (probe + 0.5) / count);
const FEW_PARTS = 4;
const FEW_PROBES = 4;
const MANY_PROBES = 8;
/** Keeps the forecast's ratios finite where a plane would cut nothing. */
export const LEAST_FACE = 0.01;

export class Profile {
  constructor(
    private readonly coverage: number,
    private readonly probes: number[],
    // For each trial plane: its share of the load and its layer, the edges that it cuts, and its excess (see `TrialPlanes`).
    private readonly fractions: number[],
    readonly layers: number[],
    private readonly crossings: number[],
    readonly excesses: number[],
  ) {}

  /** What a plane cuts on average between two shares of the load. */
  face(from = 0, to = 1): number {
    const { probes } = this;
    let sum = 0;
    for (let probe = 0; probe < probes.length; probe++) {
      const overlap = Math.min(to, (probe + 1) / probes.length) - Math.max(from, probe / probes.length);
      if (overlap > 0) sum += overlap * probes[probe];
    }
    return (to > from ? sum / (to - from) : 0) + LEAST_FACE;
  }

  /** What a trial plane cuts: what is usual near it, unless its own count differs by more than chance in the sample. */
  edges(trial: number, crossings = this.crossings[trial]): number {
    const fraction = this.fractions[trial];
    const usual = this.face(Math.max(0, fraction - TUNING.smoothing), Math.min(1, fraction + TUNING.smoothing));
    const chance = TUNING.noise * Math.sqrt(usual * (1 - this.coverage));
    return Math.max(crossings - chance, Math.min(usual, crossings + chance));
  }
}

/** A profile for each axis, with trial planes at these shares of the load. The sample is not empty. */
export function profileAxes(sample: BoxSample, fractions: number[], partCount: number): Profile[] {
  const probes = probesOf(partCount <= FEW_PARTS ? FEW_PROBES : MANY_PROBES);
  const all = [...new Set(probes.concat(fractions))].sort((a, b) => a - b);
  const [ofProbes, ofTrials] = [probes, fractions].map((list) => list.map((fraction) => all.indexOf(fraction)));
  return sample.sorted.map((_, axis) => {
    const { layers, excesses } = placeTrials(sample, axis, all);
    const crossings = countCrossings(sample, axis, layers);
    const pick = (values: number[], planes = ofTrials): number[] => planes.map((plane) => values[plane]);
    const { coverage } = sample.items;
    return new Profile(coverage, pick(crossings, ofProbes), fractions, pick(layers), pick(crossings), pick(excesses));
  });
}

/** Planes across one axis, in rising order. */
interface TrialPlanes {
  /** Where each lies, in cells. */
  layers: number[];
  /** By what share the busier side would exceed its due, because an item heavier than the rest lies on the plane. */
  excesses: number[];
}

/** Where planes would have to lie to leave these rising shares of the load below them. The sample is not empty. */
function placeTrials(sample: BoxSample, axis: number, fractions: readonly number[]): TrialPlanes {
  const { cells, loads } = sample.items;
  const { from, to, count } = sample;
  const list = sample.sorted[axis];
  const total = sample.load();
  const trials: TrialPlanes = { layers: [], excesses: [] };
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
