// Shamrock's sweep and round robin, and its choice between them.
//
// An item's part is trunc(prefix / step) in binary64, clamped, where step = (the last item's prefix) / parts. The two
// rounded divisions are part of the behaviour. The part never falls along the curve, so it is enough to find where
// each part begins.

import { type Cuts, emptyCuts } from '../../core/ranges.js';
import { temporary } from '../../core/slab.js';
import { isPauseDue, type Task, wait } from '../../core/task.js';
import type { Strategy } from '../../core/types.js';
import type { CoveringItem, CurveView, PrefixRequest } from '../../core/view.js';
import { doubleAt, fromDouble, toDouble, wordsOf } from '../../core/words.js';
import { prefixesAt } from '../view/look-ups.js';

export type ShamrockStrategy = Extract<Strategy, 'shamrock' | 'sweep' | 'round-robin'>;

const ROUND_ROBIN_FAVOUR = 0.95;
/** Far more than the roundings between part * step and the least prefix of that part. */
const THRESHOLD_MARGIN = 2 ** -48;

/** With no more items a part than this, to go through all items is quicker than a look-up for each part. */
const FEW_ITEMS_A_PART = 4;
/** With fewer than this, the look-ups of either candidate alone have a view sort most of the items. */
const MANY_ITEMS_A_PART = 100;

/** Round robin is the sweep with every load taken as 1. */
function roundRobinBounds(count: number, parts: number): Float64Array {
  const step = (count - 1) / parts;
  const bounds = temporary(Float64Array, parts + 1).fill(count, 1);
  for (let part = 1; count > 1 && part < parts; part++) {
    const curveIndex = Math.ceil(part * step * (1 - THRESHOLD_MARGIN));
    bounds[part] = curveIndex / step < part ? curveIndex + 1 : curveIndex;
  }
  return bounds;
}

/** The loads between which the sweep's part begins. No prefix up to the first is in that part. */
const windowStart = (part: number, step: number): number => Math.floor(part * step * (1 - THRESHOLD_MARGIN));
const windowEnd = (part: number, step: number): number => part * step * (1 + THRESHOLD_MARGIN);

function requestAround(parts: number, step: number | undefined, bounds: Float64Array | undefined): PrefixRequest {
  const loads: number[] = [];
  const curveIndices: number[] = [];
  for (let part = 1; part < parts; part++) {
    if (step) loads.push(windowStart(part, step), windowEnd(part, step));
    if (bounds) curveIndices.push(bounds[part], bounds[part]);
  }
  return { loads, curveIndices };
}

/** Once the windows are fetched. */
function* sweepCuts(view: CurveView, parts: number, step: number): Task<Cuts> {
  const cuts = emptyCuts(parts);
  cuts.bounds.fill(view.count, 1);
  cuts.prefixes.fill(view.total, 1);
  let [bound, prefix, roundedPrefix] = [0, 0n, 0];
  for (let part = 1; step > 0 && part < parts; part++) {
    if (isPauseDue(part)) yield;
    while (roundedPrefix / step < part) {
      const from = windowStart(part, step);
      const item = view.itemCovering(from > roundedPrefix ? fromDouble(from) : prefix) as CoveringItem;
      bound = item.curveIndex + 1;
      prefix = item.end;
      roundedPrefix = toDouble(prefix);
    }
    cuts.bounds[part] = bound;
    cuts.prefixes[part] = prefix;
  }
  return cuts;
}

/** Where the sweep's parts begin, given the prefix at every curve index. */
function sweepBounds(prefixes: BigUint64Array, parts: number, step: number): Float64Array {
  const words = wordsOf(prefixes);
  const bounds = temporary(Float64Array, parts + 1);
  for (let item = 0; item + 1 < prefixes.length; item++) {
    const part = step > 0 ? doubleAt(words, item) / step : 0;
    bounds[(part < parts ? part | 0 : parts - 1) + 1]++;
  }
  for (let part = 1, sum = 0; part <= parts; part++) {
    sum += bounds[part];
    bounds[part] = sum;
  }
  return bounds;
}

interface CandidateCuts {
  sweep?: Cuts;
  roundRobin?: Cuts;
}

function* candidatesByListing(loads: BigUint64Array, parts: number, strategy: ShamrockStrategy): Task<CandidateCuts> {
  const count = loads.length;
  const all = temporary(BigUint64Array, count + 1);
  for (let item = 0; item < count; item++) all[item + 1] = all[item] + loads[item];
  yield;
  const toCuts = (bounds: Float64Array): Cuts => {
    const prefixes = temporary(BigUint64Array, parts + 1);
    for (let cut = 1; cut <= parts; cut++) prefixes[cut] = all[bounds[cut] | 0];
    return { bounds, prefixes };
  };
  const sweep =
    strategy === 'round-robin' ? undefined : toCuts(sweepBounds(all, parts, Number(all[count - 1]) / parts));
  yield;
  return { sweep, roundRobin: strategy === 'sweep' ? undefined : toCuts(roundRobinBounds(count, parts)) };
}

const stepOf = (view: CurveView, parts: number): number => Number(view.total - view.lastLoad) / parts;

function busiestPart(prefixes: Float64Array): number {
  let busiest = 0;
  for (let part = 1; part + 1 < prefixes.length; part++) {
    if (prefixes[part + 1] - prefixes[part] > prefixes[busiest + 1] - prefixes[busiest]) busiest = part;
  }
  return busiest;
}

/**
 * Fetches only the candidate that the estimates favour, which halves the sorting. The estimates decide nothing: it is
 * undefined unless exact loads prove that the other candidate loses.
 */
function* clearWinner(view: CurveView, bounds: Float64Array, estimates: Float64Array): Task<CandidateCuts | undefined> {
  const parts = bounds.length - 1;
  const busiest = busiestPart(estimates);
  // The sweep's busiest part has at least this.
  const mean = (Number(view.total) / parts) * (1 - THRESHOLD_MARGIN);
  if ((estimates[busiest + 1] - estimates[busiest]) * ROUND_ROBIN_FAVOUR < mean) {
    yield view.fetchPrefixes(requestAround(parts, undefined, bounds));
    const roundRobin = yield* cutsAt(view, bounds);
    return busiestLoad(roundRobin) * ROUND_ROBIN_FAVOUR < mean ? { roundRobin } : undefined;
  }
  const [start, end, step] = [bounds[busiest], bounds[busiest + 1], stepOf(view, parts)];
  yield view.fetchPrefixes({ ...requestAround(parts, step, undefined), curveIndices: [start, start, end, end] });
  const sweep = yield* sweepCuts(view, parts, step);
  const load = Number((view.prefixAt(end) as bigint) - (view.prefixAt(start) as bigint));
  return load * ROUND_ROBIN_FAVOUR < busiestLoad(sweep) ? undefined : { sweep };
}

function* candidatesByLookUps(view: CurveView, parts: number, strategy: ShamrockStrategy): Task<CandidateCuts> {
  const bounds = strategy === 'sweep' ? undefined : roundRobinBounds(view.count, parts);
  if (bounds && strategy === 'shamrock' && view.estimatePrefixes && view.count >= MANY_ITEMS_A_PART * parts) {
    const winner = yield* clearWinner(view, bounds, view.estimatePrefixes(bounds));
    if (winner) return winner;
  }
  const step = strategy === 'round-robin' ? undefined : stepOf(view, parts);
  yield view.fetchPrefixes(requestAround(parts, step, bounds));
  return {
    sweep: step === undefined ? undefined : yield* sweepCuts(view, parts, step),
    roundRobin: bounds && (yield* cutsAt(view, bounds)),
  };
}

function* cutsAt(view: CurveView, bounds: Float64Array): Task<Cuts> {
  return { bounds, prefixes: yield* prefixesAt(view, bounds) };
}

function busiestLoad({ prefixes }: Cuts): number {
  const words = wordsOf(prefixes);
  let busiest = 0;
  for (let to = 2; to < words.length; to += 2) {
    const load = (words[to + 1] - words[to - 1]) * 2 ** 32 + (words[to] - words[to - 2]);
    if (load > busiest) busiest = load;
  }
  return busiest;
}

export function* shamrockCuts(
  view: CurveView,
  parts: number,
  strategy: ShamrockStrategy,
): Task<{ cuts: Cuts; applied: 'sweep' | 'round-robin' }> {
  const { count } = view;
  const { sweep, roundRobin } =
    view.listItems && count > 0 && count <= FEW_ITEMS_A_PART * parts
      ? yield* candidatesByListing((yield* wait(view.listItems([0, count]))).loads, parts, strategy)
      : yield* candidatesByLookUps(view, parts, strategy);
  yield;
  if (roundRobin && (!sweep || busiestLoad(roundRobin) * ROUND_ROBIN_FAVOUR < busiestLoad(sweep))) {
    return { cuts: roundRobin, applied: 'round-robin' };
  }
  return { cuts: sweep as Cuts, applied: 'sweep' };
}
