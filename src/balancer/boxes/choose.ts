// Chooses how to divide a box: across which axis, and with how many of its parts on the lower side. Each choice is
// priced on the sample, as the edges that its plane cuts plus a forecast of those that dividing both sides will cut.
import type { CellBox } from '../../space/box-tree.js';
import { countCrossings, placeTrials } from './crossings.js';
import { forecastEdges } from './forecast.js';
import type { BoxSample } from './sample.js';
import type { Shares } from './shares.js';
import { leastDepth, type Split } from './tree.js';
import { TUNING } from './tuning.js';

/** The shares of a box's parts that may go to its lower side. */
const SPLITS = [1 / 4, 1 / 3, 3 / 8, 2 / 5, 3 / 7, 1 / 2, 4 / 7, 3 / 5, 5 / 8, 2 / 3, 3 / 4];
/** Planes spread evenly through the load show what crossing the box usually costs. A box of few parts needs few. */
const probesOf = (count: number): number[] => Array.from({ length: count }, (_, probe) => (probe + 0.5) / count);
const [FEW_PROBES, MANY_PROBES] = [probesOf(3), probesOf(7)];
const FEW_PARTS = 4;
/** With fewer sampled items, the box's shape says more than they do. */
const LEAST_SAMPLED = 8;
/** Keeps the forecast's ratios finite where a plane would cut nothing. */
const LEAST_FACE = 0.01;

interface Candidate {
  /** How many units and parts go to the lower side, and what share of the load. */
  units: number;
  parts: number;
  fraction: number;
}

/** @param ends the number of parts up to the end of each unit */
function listCandidates(parts: number[], ends: number[], levels: number, shares: Shares): Candidate[] {
  const units = ends.length;
  const most = Math.min(2 ** (Math.max(levels, leastDepth(units)) - 1), units - 1);
  const counts = new Set(SPLITS.map((split) => Math.max(units - most, Math.min(Math.round(split * units), most))));
  const total = shares.of(parts);
  let [part, below] = [0, 0];
  return Array.from(counts, (count) => {
    while (part < ends[count - 1]) below += shares.each[parts[part++]];
    return { units: count, parts: part, fraction: below / total };
  });
}

/** For one axis: the edges that each probe and each candidate's plane would cut, and the latter's excess. */
interface Profile {
  probes: number[];
  crossings: number[];
  excesses: number[];
}

function profileAxes(sample: BoxSample, fractions: number[], units: number): Profile[] {
  const probes = units <= FEW_PARTS ? FEW_PROBES : MANY_PROBES;
  const all = [...new Set(probes.concat(fractions))].sort((a, b) => a - b);
  const [ofProbes, ofCandidates] = [probes, fractions].map((list) => list.map((fraction) => all.indexOf(fraction)));
  return sample.sorted.map((_, axis) => {
    const { layers, excesses } = placeTrials(sample, axis, all);
    const crossings = countCrossings(sample, axis, layers);
    return {
      probes: ofProbes.map((trial) => crossings[trial]),
      crossings: ofCandidates.map((trial) => crossings[trial]),
      excesses: ofCandidates.map((trial) => excesses[trial]),
    };
  });
}

/** What a plane cuts on average between two shares of the load. */
function meanFace(probes: number[], from: number, to: number): number {
  let sum = 0;
  for (let probe = 0; probe < probes.length; probe++) {
    const overlap = Math.min(to, (probe + 1) / probes.length) - Math.max(from, probe / probes.length);
    if (overlap > 0) sum += overlap * probes[probe];
  }
  return (to > from ? sum / (to - from) : 0) + LEAST_FACE;
}

/** A plane's count, taken for what is usual near it unless the difference is more than chance in the sample gives. */
function denoised(crossings: number, probes: number[], fraction: number, coverage: number): number {
  const usual = meanFace(probes, Math.max(0, fraction - TUNING.smoothing), Math.min(1, fraction + TUNING.smoothing));
  const chance = TUNING.noise * Math.sqrt(usual * (1 - coverage));
  return Math.max(crossings - chance, Math.min(usual, crossings + chance));
}

function bestOnSample(sample: BoxSample, candidates: Candidate[], units: number): [axis: number, Candidate] {
  const { coverage } = sample.items;
  const profiles = profileAxes(
    sample,
    candidates.map(({ fraction }) => fraction),
    units,
  );
  const faces = profiles.map(({ probes }) => meanFace(probes, 0, 1));
  let best: [number, Candidate] = [0, candidates[0]];
  let leastPrice = Infinity;
  profiles.forEach(({ probes, crossings, excesses }, axis) => {
    const forecast = (from: number, to: number, count: number): number =>
      count < 2
        ? 0
        : forecastEdges(
            faces.map((face, along) => (along === axis ? meanFace(probes, from, to) : face * (to - from) + LEAST_FACE)),
            count,
          );
    candidates.forEach((candidate, index) => {
      const { fraction } = candidate;
      const edges =
        denoised(crossings[index], probes, fraction, coverage) +
        forecast(0, fraction, candidate.units) +
        forecast(fraction, 1, units - candidate.units);
      // A heavy item in the sample is where the plane will fall only as far as the sample is complete.
      const price = edges * (1 + TUNING.imbalancePrice * coverage * excesses[index]);
      if (price < leastPrice) [best, leastPrice] = [[axis, candidate], price];
    });
  });
  return best;
}

function evenAcrossWidest({ low, high }: CellBox, candidates: Candidate[]): [axis: number, Candidate] {
  const widths = high.map((cell, axis) => cell - low[axis]);
  const unevenness = ({ fraction }: Candidate): number => Math.abs(fraction - 0.5);
  return [widths.indexOf(Math.max(...widths)), candidates.reduce((a, b) => (unevenness(b) < unevenness(a) ? b : a))];
}

/**
 * Groups are divided from each other first, so the *units* that are counted out are groups, or else one group's parts.
 * @param parts at least two, with each group's together
 * @param levels how many levels of planes the box should take at most, since each costs a pass over the items
 */
export function chooseSplit(parts: number[], box: CellBox, sample: BoxSample, levels: number, shares: Shares): Split {
  const ends = shares.unitEnds(parts);
  const candidates = listCandidates(parts, ends, levels - shares.levelsInUnits(ends), shares);
  const [axis, { parts: below }] =
    sample.count < LEAST_SAMPLED ? evenAcrossWidest(box, candidates) : bestOnSample(sample, candidates, ends.length);
  return { axis, lower: { parts: parts.slice(0, below) }, upper: { parts: parts.slice(below) } };
}
