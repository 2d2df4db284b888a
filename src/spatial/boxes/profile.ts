// What planes across one axis of a sampled box would cut, from one side of its load to the other.
import { countCrossings, placeTrials } from './crossings.js';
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
    // For each trial plane: its share of the load and its layer, the edges that it cuts, and its excess (see `Trials`).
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
