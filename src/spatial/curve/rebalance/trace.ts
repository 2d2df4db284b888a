// A new frame turns the curve, so the old ranges mean nothing in it. This cuts the new curve into short *spans*, asks
// the middle item of each for its previous owner, and draws the ranges that agree best with the answers.

import type { Owners } from '../../../core/columns.js';
import { isPauseDue, type Task, wait } from '../../../core/task.js';
import type { ItemView } from '../../../core/view.js';
import type { RebalanceCall } from '../../rebalancing/call.js';
import { placeRanges, type RangeStarts } from './layout.js';

/** How many items are asked for their previous owner. More keeps more owners, for time and memory. */
const SAMPLES_A_PART = 64;
const MOST_SAMPLES = 2 ** 21;
/** The share of a part's items that one more range must keep with their owner. Less moves less, in more ranges. */
const RANGE_WORTH = 0.04;
/** What a new item left without an owner counts for, beside an item that keeps its own. More frees more to go anywhere. */
const NEW_ITEM_WORTH = 0.1;

/** Ranges by curve index. Owners are previous parts, or -1 for a stretch of new items. */
export interface Trace {
  starts: number[];
  owners: number[];
  /** About what share of the items that have an owner would keep it. */
  kept: number;
}

/** Evenly spaced curve indices, the `known` ones (which rise) and `count`, in strictly rising order. */
function spanEdges(count: number, partCount: number, known: Float64Array): Float64Array {
  const ticks = Math.min(count, SAMPLES_A_PART * partCount, Math.max(MOST_SAMPLES, 4 * partCount));
  const edges = new Float64Array(ticks + known.length + 1);
  let size = 0;
  for (let tick = 0, next = 0; tick <= ticks; tick++) {
    const edge = tick < ticks ? Math.floor((tick * count) / ticks) : count;
    for (; next < known.length && known[next] < edge; next++) {
      if (known[next] > edges[size - 1]) edges[size++] = known[next];
    }
    edges[size++] = edge;
  }
  return edges.subarray(0, size);
}

/** Marks each span's middle item with the span's number from 1, so that the process that holds it can tell its owner. */
function markMiddles(edges: Float64Array): [starts: Float64Array, marks: Int32Array] {
  const spans = edges.length - 1;
  const [starts, marks] = [new Float64Array(2 * spans + 1), new Int32Array(2 * spans + 1)];
  for (let span = 0; span < spans; span++) {
    starts[2 * span + 1] = Math.floor((edges[span] + edges[span + 1]) / 2);
    starts[2 * span + 2] = starts[2 * span + 1] + 1;
    marks[2 * span + 1] = span + 1;
  }
  return [starts, marks];
}

/**
 * A Viterbi pass. A trace scores the items that keep their owner, less a price for each range; but a range that starts
 * at a `known` curve index is free.
 * @param samples each span's previous owner plus 1
 */
function* bestTrace(edges: Float64Array, samples: Float64Array, known: Float64Array, partCount: number): Task<Trace> {
  const spans = samples.length;
  const price = (RANGE_WORTH * edges[spans]) / partCount;
  // Entry s is the best trace whose last range ends with span s and has its owner. Spans count from 1 here, and entry 0
  // is the empty trace.
  const scores = new Float64Array(spans + 1);
  const keptItems = new Float64Array(spans + 1);
  /** The edge at which that last range starts, and the entry of the trace before it. */
  const [firstEdges, earlier] = [new Int32Array(spans + 1), new Int32Array(spans + 1)];
  const latestOfOwner = new Int32Array(partCount + 1);
  let [best, owned, nextKnown] = [0, 0, 0];
  for (let span = 1; span <= spans; span++) {
    if (isPauseDue(span)) yield;
    const start = edges[span - 1];
    const size = edges[span] - start;
    const sample = samples[span - 1];
    while (nextKnown < known.length && known[nextKnown] < start) nextKnown++;
    // Either a range opens here, after the best trace so far, or this owner's latest range reaches on to here.
    const scoreIfOpened = scores[best] - (nextKnown < known.length && known[nextKnown] === start ? 0 : price);
    const latest = latestOfOwner[sample];
    const opens = scoreIfOpened > scores[latest];
    const kept = sample > 0 ? size : 0;
    scores[span] = (opens ? scoreIfOpened : scores[latest]) + (kept || NEW_ITEM_WORTH * size);
    keptItems[span] = keptItems[opens ? best : latest] + kept;
    firstEdges[span] = opens ? span - 1 : firstEdges[latest];
    earlier[span] = opens ? best : earlier[latest];
    latestOfOwner[sample] = span;
    if (scores[span] > scores[best]) best = span;
    owned += kept;
  }
  const lastSpans: number[] = [];
  for (let span = best; span > 0; span = earlier[span]) lastSpans.push(span);
  lastSpans.reverse();
  return {
    starts: lastSpans.map((span) => edges[firstEdges[span]]),
    owners: lastSpans.map((span) => samples[span - 1] - 1),
    kept: keptItems[best] / owned || 0,
  };
}

export function* traceOwners(
  { options, passes }: RebalanceCall,
  view: ItemView,
  before: Owners,
  carried: RangeStarts | undefined,
): Task<Trace> {
  const partCount = options.plan.parts.length;
  const known = carried ? (yield* placeRanges(view, carried)).starts : new Float64Array(0);
  const edges = spanEdges(view.count, partCount, known);
  yield;
  const marked = yield* wait(view.assign(...markMiddles(edges)));
  const samples = yield* wait(passes.ownersOfMarked(marked, before, edges.length - 1));
  return yield* bestTrace(edges, samples, known, partCount);
}
