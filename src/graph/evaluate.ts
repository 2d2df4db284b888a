// Measures any owners of a graph: the parts' loads, and what their edges cost.
import { isArrayOf } from '../core/check-items.js';
import { checkOwners } from '../core/check-owners.js';
import { powerOfTwoFactors } from '../core/exact.js';
import { chooseLoadScale, roundLoad } from '../core/loads.js';
import { checkParts } from '../core/parts.js';
import { each, inSlices, runSync, type Task } from '../core/task.js';
import type { Loads, Metrics, Parts, PlanPart } from '../core/types.js';
import { WORD, wordsOf } from '../core/words.js';
import { measureParts } from '../partition/metrics.js';
import { checkGraph } from './check-graph.js';
import type { CheckedGraph, Graph } from './types.js';

/** How even the parts of a graph are, and what the edges between them cost. */
export interface GraphMetrics extends Metrics {
  /** The sum of the loads of the edges whose ends have different owners, each counted once. */
  edgeCut: number;
  /** How many copies of items a halo of one layer holds, over all parts. */
  volume: number;
  /** The connected pieces of all parts together. It equals the number of parts if each is one piece. */
  pieces: number;
}

/** The power of two that makes integers of the loads, by the rule that points follow. */
function* scaleOf(loads: Loads): Task<number | null> {
  if (isArrayOf(loads, 'BigUint64Array')) {
    let total = 0n;
    yield* each(loads as BigUint64Array, (load) => {
      total += load;
    });
    return chooseLoadScale({ count: loads.length, largestLoad: 1, wholeTotal: total >> 64n ? null : total }, true);
  }
  let [largestLoad, total, isWhole] = [0, 0, true];
  yield* inSlices(loads.length, (first, end) => {
    for (let item = first; item < end; item++) {
      const load = loads[item] as number;
      if (load > largestLoad) largestLoad = load;
      isWhole &&= Number.isInteger(load);
      total += load;
    }
  });
  const wholeTotal = isWhole && total < 2 ** 64 - 2 ** 40 ? BigInt(total) : null;
  return chooseLoadScale({ count: loads.length, largestLoad, wholeTotal }, false);
}

function* measureLoads({ count, loads }: CheckedGraph, owners: ArrayLike<number>, parts: readonly PlanPart[]) {
  const scale = loads ? yield* scaleOf(loads) : null;
  const [factor, secondFactor] = powerOfTwoFactors(scale ?? 0);
  const given = isArrayOf(loads, 'BigUint64Array') ? wordsOf(loads as BigUint64Array) : undefined;
  const totals = { loads: new BigUint64Array(parts.length), counts: new Float64Array(parts.length) };
  const sums = wordsOf(totals.loads);
  let heaviest = loads ? 0 : Math.min(1, count);
  const countItems = (first: number, end: number): void => {
    for (let item = first; item < end; item++) totals.counts[owners[item]]++;
  };
  const sumLoads = (first: number, end: number): void => {
    for (let item = first; item < end; item++) {
      const load = loads && !given && loads[item] > 0 ? roundLoad((loads[item] as number) * factor * secondFactor) : 0;
      const high = given ? given[2 * item + 1] : Math.floor(load / WORD);
      const low = given ? given[2 * item] : load - high * WORD;
      const part = owners[item];
      sums[2 * part + 1] += sums[2 * part] + low >= WORD ? high + 1 : high;
      sums[2 * part] += low;
      if (high * WORD + low > heaviest) heaviest = high * WORD + low;
    }
  };
  yield* inSlices(count, countItems);
  if (loads) yield* inSlices(count, sumLoads);
  else for (const [part, size] of totals.counts.entries()) sums[2 * part] = size;
  const total = totals.loads.reduce((sum, load) => sum + load, 0n);
  return yield* measureParts(totals, parts, { total, heaviest: BigInt(heaviest) }, scale, 0);
}

function* measureEdges(
  { count, starts, neighbours, edgeLoads }: CheckedGraph,
  owners: ArrayLike<number>,
  parts: number,
) {
  const lastSeenBy = new Int32Array(parts).fill(-1);
  // A forest of the pieces so far, in which an item's parent is never after it.
  const parents = new Int32Array(count);
  const totals = { edgeCut: 0, volume: 0, pieces: count };
  yield* inSlices(count, (first, end) => {
    let { edgeCut, volume, pieces } = totals;
    for (let item = first; item < end; item++) {
      const owner = owners[item];
      let root = item;
      parents[item] = item;
      for (let at = starts[item], stop = starts[item + 1]; at < stop; at++) {
        let other = neighbours[at];
        const part = owners[other];
        if (part !== owner) {
          if (other < item) edgeCut += edgeLoads ? edgeLoads[at] : 1;
          if (lastSeenBy[part] !== item) volume++;
          lastSeenBy[part] = item;
        } else if (other < item) {
          for (; parents[other] !== other; other = parents[other]) parents[other] = parents[parents[other]];
          if (other === root) continue;
          parents[Math.max(root, other)] = Math.min(root, other);
          root = Math.min(root, other);
          pieces--;
        }
      }
    }
    Object.assign(totals, { edgeCut, volume, pieces });
  });
  return totals;
}

export type EdgeMetrics = Omit<GraphMetrics, keyof Metrics>;

/** @param edges those metrics, if they are known */
export function* measureGraph(
  graph: CheckedGraph,
  owners: ArrayLike<number>,
  parts: readonly PlanPart[],
  edges?: EdgeMetrics,
): Task<{ partLoads: Float64Array; metrics: GraphMetrics }> {
  const { partLoads, metrics } = yield* measureLoads(graph, owners, parts);
  return { partLoads, metrics: { ...metrics, ...(edges ?? (yield* measureEdges(graph, owners, parts.length))) } };
}

/** The metrics of any tool's owners, which index `parts`. */
export function evaluateGraph(graph: Graph, owners: ArrayLike<number>, parts: Parts): GraphMetrics {
  const checked = runSync(checkGraph(graph));
  const partList = checkParts(parts);
  checkOwners('owners', owners, checked.count, partList.length);
  return runSync(measureGraph(checked, owners, partList)).metrics;
}
