// Prices the ways to divide a sampled box: the edges that a plane would cut, plus a forecast of those that dividing both
// sides will cut. An axis's *profile* is what planes across it would cut: its *probes*, which are spread evenly
// through the load and show what crossing the box usually costs, and the *trials* that the caller asks about.
import { forecastEdges } from './box-forecast';
import { axes, ENTRY_BYTES, entryAt, loadAt } from './box-sample';
import { STAGE } from './layout';

/** A box of few parts needs few probes. */
const FEW_PARTS: f64 = 4;
const FEW_PROBES: u32 = 4;
const MANY_PROBES: u32 = 8;
/** Five vectors of them: the probes, and at most 12 trials. */
const MOST_PLANES: u32 = 20;
const BLOCK_BYTES: usize = 16 * ENTRY_BYTES;
/** Keeps the forecast's ratios finite where a plane would cut nothing. */
const LEAST_FACE: f64 = 0.01;

/** Two f64 for each trial, in rising order: the share of the load and the number of parts on its lower side. */
export const TRIALS: usize = STAGE;
/** The f64 answers of `priceSplits` or `measureSplit`. */
export const PRICES: usize = TRIALS + MOST_PLANES * 16;
/** u8 for each probe and then each trial: how many of them all come before it. */
const RANKS: usize = PRICES + 48;
// By axis and rank, so that a vector has planes that lie close together.
/** i32 */
const LAYERS: usize = RANKS + 32;
/** f32: the edges that it cuts. */
const CROSSINGS: usize = LAYERS + 3 * MOST_PLANES * 4;
/** f32: by what share the busier side would exceed its due, because an item heavier than the rest lies on the plane. */
const EXCESSES: usize = CROSSINGS + 3 * MOST_PLANES * 4;

let isWeighted = false;
let chanceFactor: f64 = 0;
let smoothing: f64 = 0;
let excessPrice: f64 = 0;
let probes: u32 = 0;

/**
 * @param chance times the root of a usual count is how far another may differ from it by chance
 * @param around how far around a plane, as a share of the load, counts are usual
 * @param priceOfExcess in shares of the edges
 */
export function describeSample(hasLoads: bool, chance: f64, around: f64, priceOfExcess: f64): void {
  isWeighted = hasLoads;
  chanceFactor = chance;
  smoothing = around;
  excessPrice = priceOfExcess;
}

function wordOf(axis: u32, plane: u32): usize {
  return (axis * MOST_PLANES + load<u8>(plane, RANKS)) << 2;
}

function fractionOf(trial: u32): f64 {
  return load<f64>(trial << 4, TRIALS);
}

function loadOfFour(entry: usize): f64 {
  return loadAt(entry) + loadAt(entry + 16) + (loadAt(entry + 32) + loadAt(entry + 48));
}

function totalLoad(from: u32, to: u32): f64 {
  const end = entryAt(0, to);
  let at = entryAt(0, from);
  let total: f64 = 0;
  for (; at + 4 * ENTRY_BYTES <= end; at += 4 * ENTRY_BYTES) total += inline.always(loadOfFour(at));
  for (; at < end; at += ENTRY_BYTES) total += loadAt(at);
  return total;
}

/** Finds the layer and the excess of each plane across an axis. With a total of 0 the items count alike. */
function placePlanes(axis: u32, from: u32, to: u32, total: f64, trials: u32): void {
  const first = entryAt(axis, from);
  const end = entryAt(axis, to);
  const count = <f64>(to - from);
  let at = first;
  let below: f64 = 0;
  // Probes and trials are merged, so that one sweep serves both.
  for (let probe: u32 = 0, trial: u32 = 0; probe < probes || trial < trials; ) {
    const ofProbe = probe < probes ? (<f64>probe + 0.5) / probes : Infinity;
    const isProbe = trial === trials || ofProbe < fractionOf(trial);
    const fraction = isProbe ? ofProbe : fractionOf(trial);
    store<u8>(isProbe ? probe : probes + trial, probe + trial, RANKS);
    const word = wordOf(axis, isProbe ? probe++ : probes + trial++);
    let excess: f64 = 0;
    if (total > 0) {
      const wanted = fraction * total;
      for (; at + 4 * ENTRY_BYTES <= end; at += 4 * ENTRY_BYTES) {
        const after = below + inline.always(loadOfFour(at));
        if (after >= wanted) break;
        below = after;
      }
      for (; at < end && below + loadAt(at) / 2 < wanted; at += ENTRY_BYTES) below += loadAt(at);
      const miss = abs(below - wanted) - total / count;
      if (miss > 0) excess = miss / (below > wanted ? wanted : total - wanted);
    } else {
      at = first + <usize>(fraction * count + 0.5) * ENTRY_BYTES;
    }
    const before = load<u32>(max(at, first + ENTRY_BYTES) - ENTRY_BYTES);
    store<u32>(word, (before + load<u32>(min(at, end - ENTRY_BYTES)) + 1) >> 1, LAYERS);
    store<f32>(word, <f32>excess, EXCESSES);
  }
}

/** An item counts 1 on a plane, and less the farther it is, down to 0 at the distance of its neighbours. */
function nearness(layers: v128, cell: v128, slope: v128, ones: v128): v128 {
  const farness = f32x4.mul(f32x4.convert_i32x4_s(i32x4.abs(i32x4.sub(layers, cell))), slope);
  // Floats that are not negative compare as their bits do.
  return f32x4.sub(ones, i32x4.min_s(farness, ones));
}

/** Adds what a block of entries counts for the four planes at `word`. */
function countBlock(first: usize, end: usize, word: usize, ones: v128): void {
  const layers = v128.load(word, LAYERS);
  let counts = v128.load(word, CROSSINGS);
  for (let at = first; at < end; at += ENTRY_BYTES) {
    counts = f32x4.add(counts, inline.always(nearness(layers, v128.load32_splat(at), v128.load32_splat(at, 4), ones)));
  }
  v128.store(word, counts, CROSSINGS);
}

/** Counts about how many edges the planes across an axis would cut. The list is sorted, so a block is near few planes. */
function countCrossings(axis: u32, from: u32, to: u32, planes: u32): void {
  // Loaded, it stays in a register.
  store<f32>(PRICES, 1);
  const ones = v128.load32_splat(PRICES);
  const firstWord = axis * MOST_PLANES * 4;
  memory.fill(CROSSINGS + firstWord, 0, MOST_PLANES * 4);
  for (let first = entryAt(axis, from), last = entryAt(axis, to); first < last; first += BLOCK_BYTES) {
    const end = min(last, first + BLOCK_BYTES);
    let least = v128.load(first);
    for (let at = first + ENTRY_BYTES; at < end; at += ENTRY_BYTES) least = i32x4.min_s(least, v128.load(at));
    const low = v128.load32_splat(first);
    const high = v128.load32_splat(end - ENTRY_BYTES);
    const slope = v128.shuffle<u32>(least, least, 1, 1, 1, 1);
    for (let word = firstWord; word < firstWord + 4 * planes; word += 16) {
      const layers = v128.load(word, LAYERS);
      const nearest = i32x4.min_s(i32x4.max_s(layers, low), high);
      if (v128.any_true(inline.always(nearness(layers, nearest, slope, ones))))
        inline.always(countBlock(first, end, word, ones));
    }
  }
}

function placeAllPlanes(from: u32, to: u32, trials: u32, parts: f64): void {
  probes = parts <= FEW_PARTS ? FEW_PROBES : MANY_PROBES;
  const total = isWeighted ? totalLoad(from, to) : 0;
  for (let axis: u32 = 0; axis < axes; axis++) placePlanes(axis, from, to, total, trials);
}

/** What a plane cuts on average between two shares of the load; 0 on an axis that the space lacks. */
function faceOf(axis: u32, from: f64 = 0, to: f64 = 1): f64 {
  if (axis >= axes) return 0;
  const width = 1.0 / probes;
  let sum: f64 = 0;
  for (let probe: u32 = 0; probe < probes; probe++) {
    const overlap = min(to, width * (probe + 1)) - max(from, width * probe);
    if (overlap > 0) sum += overlap * load<f32>(wordOf(axis, probe), CROSSINGS);
  }
  return (to > from ? sum / (to - from) : 0) + LEAST_FACE;
}

/** What a trial cuts: what is usual near it, unless its own count differs by more than chance in the sample. */
function edgesOf(axis: u32, trial: u32): f64 {
  const fraction = fractionOf(trial);
  const crossings = <f64>load<f32>(wordOf(axis, probes + trial), CROSSINGS);
  const usual = faceOf(axis, max(0, fraction - smoothing), min(1, fraction + smoothing));
  const chance = chanceFactor * sqrt(usual);
  return max(crossings - chance, min(usual, crossings + chance));
}

/** The edges that dividing the load between two shares along an axis will cut, given the faces of the whole box. */
function forecastSide(axis: u32, from: f64, to: f64, parts: f64, x: f64, y: f64, z: f64): f64 {
  if (parts < 2) return 0;
  const own = faceOf(axis, from, to);
  return forecastEdges(
    axis === 0 ? own : x * (to - from) + LEAST_FACE,
    axis === 1 ? own : y * (to - from) + LEAST_FACE,
    axis === 2 ? own : axes === 2 ? 0 : z * (to - from) + LEAST_FACE,
    parts,
  );
}

/**
 * For a stretch that is not empty. It leaves at PRICES the axis, trial, layer and edges of the cheapest split, and the
 * layers of the first and last probes on that axis.
 */
export function priceSplits(from: u32, to: u32, trials: u32, parts: f64): void {
  placeAllPlanes(from, to, trials, parts);
  for (let axis: u32 = 0; axis < axes; axis++) countCrossings(axis, from, to, probes + trials);
  const x = faceOf(0);
  const y = faceOf(1);
  const z = faceOf(2);
  let leastPrice: f64 = Infinity;
  for (let axis: u32 = 0; axis < axes; axis++) {
    for (let trial: u32 = 0; trial < trials; trial++) {
      const word = wordOf(axis, probes + trial);
      const fraction = fractionOf(trial);
      const below = load<f64>(trial << 4, TRIALS + 8);
      const own = edgesOf(axis, trial);
      const lower = forecastSide(axis, 0, fraction, below, x, y, z);
      const upper = forecastSide(axis, fraction, 1, parts - below, x, y, z);
      const price = (own + lower + upper) * (1 + excessPrice * load<f32>(word, EXCESSES));
      if (price < leastPrice || axis + trial === 0) {
        if (price < leastPrice) leastPrice = price;
        store<f64>(PRICES, axis);
        store<f64>(PRICES, trial, 8);
        store<f64>(PRICES, load<u32>(word, LAYERS), 16);
        store<f64>(PRICES, own, 24);
        store<f64>(PRICES, load<u32>(wordOf(axis, 0), LAYERS), 32);
        store<f64>(PRICES, load<u32>(wordOf(axis, probes - 1), LAYERS), 40);
      }
    }
  }
}

/** For one trial whose plane is placed. It leaves its edges, and a forecast for dividing the whole box, at PRICES. */
export function measureSplit(from: u32, to: u32, planeAxis: u32, layer: u32, parts: f64): void {
  placeAllPlanes(from, to, 1, parts);
  store<u32>(wordOf(planeAxis, probes), layer, LAYERS);
  for (let axis: u32 = 0; axis < axes; axis++) countCrossings(axis, from, to, probes + 1);
  store<f64>(PRICES, edgesOf(planeAxis, 0));
  store<f64>(PRICES, forecastEdges(faceOf(0), faceOf(1), faceOf(2), parts), 8);
}
