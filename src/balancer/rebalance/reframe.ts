// A new frame turns the curve, so the old ranges mean nothing in it. This proposes frames, and reads the previous
// owners off the new curve.
import type { CheckedItems, CurveView, Survey } from '../../core/backend.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame, Positions } from '../../core/types.js';
import { frameAround } from '../../space/frame.js';
import { cubeOf, growFrame, haveSameCells, holdsBox, isPlaceholder } from '../../space/outgrow.js';
import { boxOfImages, withPeriodic } from '../../space/periodic.js';
import type { CurvePlan } from '../../space/plan.js';
import { placeRanges, type RangeStarts } from './layout.js';
import type { Sum } from './moves.js';

// Items outside the frame are clamped onto its faces. That does little harm if they are within FAR of a part's width
// from it, or are at most MOST_FAR of the items, or just one.
const FAR = 1 / 8;
const MOST_FAR = 0.05;
const SAMPLES_A_PART = 64;
const MOST_SAMPLES = 2 ** 21;
/** One more range must keep this share of a part's items with their owner. */
const RANGE_PRICE = 0.04;
/** A stretch of new items is best left without an owner, free to go anywhere, but not at the cost of many owned ones. */
const NEW_ITEM_WORTH = 0.1;

export interface NewFrame {
  frame: Frame;
  /** Where the previous ranges start and end, if the new curve runs through the previous frame in the same way. */
  carried?: RangeStarts;
}

/** Ranges by curve index. Owners are previous parts, or -1 for a stretch of new items. */
export interface Trace {
  starts: number[];
  owners: number[];
  /** About what share of the items that have an owner would keep it. */
  kept: number;
}

/** How many points lie outside the cube, and how many of them by more than `margin`. */
function countBeyond(positions: Positions, frame: Frame, margin: number): Float64Array {
  const { low, width } = cubeOf(frame);
  const last = low.length - 1;
  // Past a periodic face is not outside, unless the periodic box has itself been moved or widened out of the cube.
  const offsetOn = (axis: number, coordinate: number): number => {
    const interval = frame.periodic?.[axis];
    return (interval ? Math.min(Math.max(coordinate, interval.min), interval.max) : coordinate) - low[axis];
  };
  const counts = new Float64Array(2);
  for (let at = 0; at < positions.length; at += low.length) {
    const x = offsetOn(0, positions[at]);
    const y = offsetOn(1, positions[at + 1]);
    const z = offsetOn(last, positions[at + last]);
    if (x >= 0 && y >= 0 && z >= 0 && x < width && y < width && z < width) continue;
    counts[0]++;
    if (Math.min(x, y, z) < -margin || Math.max(x, y, z) > width + margin) counts[1]++;
  }
  return counts;
}

export function* countOutside(
  { positions }: CheckedItems,
  { extent }: Survey,
  { frame, parts }: CurvePlan,
  sum: Sum,
): Task<{ outside: number; far: number }> {
  if (!frame || !extent || !positions || holdsBox(frame, boxOfImages(frame, extent))) return { outside: 0, far: 0 };
  const { width } = cubeOf(frame);
  const partsAcross = 1 << Math.ceil((32 - Math.clz32(parts.length - 1)) / frame.dimensions);
  const [outside, far] = yield* wait(sum(countBeyond(positions, frame, (FAR * width) / partsAcross)));
  return { outside, far };
}

/** The frames to try instead of the plan's, the likeliest first; none while it serves. */
export function proposeFrames(items: CheckedItems, survey: Survey, plan: CurvePlan, far: number): NewFrame[] {
  const { frame } = plan;
  const { extent, count } = survey;
  if (!frame || !extent || !items.positions) return [];
  const wasEmpty = plan.keys.length === 1 && isPlaceholder(frame);
  if (!wasEmpty && far <= Math.max(1, MOST_FAR * count)) return [];
  const box = boxOfImages(frame, items.bounds ?? extent);
  const fresh = withPeriodic(frameAround(box, frame.dimensions), frame.periodic);
  if (haveSameCells(fresh, frame)) return [];
  const wider = items.bounds ? undefined : growFrame(frame, box, fresh);
  if (!wider) return [{ frame: fresh }];
  const carried = { keys: wider.carry(plan.keys), ordinals: Float64Array.from([...plan.ordinals, 0]) };
  const grown = { frame: wider.frame, carried };
  return 2 * far < count ? [grown, { frame: fresh }] : [{ frame: fresh }, grown];
}

/** For each mark from 1 up, its item's owner plus 1; 0 if the item is new or another process's. */
function ownersOfMarked(marked: Int32Array, before: ArrayLike<number>, count: number): Float64Array {
  const owners = new Float64Array(count);
  for (let item = 0; item < marked.length; item++) if (marked[item] > 0) owners[marked[item] - 1] = before[item] + 1;
  return owners;
}

/** Evenly spaced curve indices, the `known` ones (which rise) and `count`, in strictly rising order. */
function cellEdges(count: number, partCount: number, known: Float64Array): Float64Array {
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

/** Marks each cell's middle item with the cell's number, so that the process that holds it can tell its owner. */
function markMiddles(edges: Float64Array): [starts: Float64Array, marks: Int32Array] {
  const cells = edges.length - 1;
  const [starts, marks] = [new Float64Array(2 * cells + 1), new Int32Array(2 * cells + 1)];
  for (let cell = 0; cell < cells; cell++) {
    starts[2 * cell + 1] = Math.floor((edges[cell] + edges[cell + 1]) / 2);
    starts[2 * cell + 2] = starts[2 * cell + 1] + 1;
    marks[2 * cell + 1] = cell + 1;
  }
  return [starts, marks];
}

/** A Viterbi pass over the cells' owners plus 1. A range that starts at a `known` curve index is free. */
function bestTrace(edges: Float64Array, samples: Float64Array, known: Float64Array, partCount: number): Trace {
  const cells = samples.length;
  const price = (RANGE_PRICE * edges[cells]) / partCount;
  // The best trace that ends with each cell's owner at that cell. Cells count from 1 here, and 0 is the empty trace.
  const [scores, kepts] = [new Float64Array(cells + 1), new Float64Array(cells + 1)];
  const [firsts, befores] = [new Int32Array(cells + 1), new Int32Array(cells + 1)];
  const lastOf = new Int32Array(partCount + 1);
  let [best, owned, next] = [0, 0, 0];
  for (let cell = 1; cell <= cells; cell++) {
    const start = edges[cell - 1];
    const size = edges[cell] - start;
    const sample = samples[cell - 1];
    while (next < known.length && known[next] < start) next++;
    const opening = scores[best] - (next < known.length && known[next] === start ? 0 : price);
    const last = lastOf[sample];
    const opens = opening > scores[last];
    const keeps = sample > 0 ? size : 0;
    scores[cell] = (opens ? opening : scores[last]) + (keeps || NEW_ITEM_WORTH * size);
    kepts[cell] = kepts[opens ? best : last] + keeps;
    firsts[cell] = opens ? cell - 1 : firsts[last];
    befores[cell] = opens ? best : befores[last];
    lastOf[sample] = cell;
    if (scores[cell] > scores[best]) best = cell;
    owned += keeps;
  }
  const runs: number[] = [];
  for (let cell = best; cell > 0; cell = befores[cell]) runs.push(cell);
  runs.reverse();
  return {
    starts: runs.map((cell) => edges[firsts[cell]]),
    owners: runs.map((cell) => samples[cell - 1] - 1),
    kept: kepts[best] / owned || 0,
  };
}

/** Ranges on the view's curve that keep the most of a sample of items with their owners, less a price for each range. */
export function* traceOwners(
  view: CurveView,
  before: ArrayLike<number>,
  partCount: number,
  carried: RangeStarts | undefined,
  sum: Sum,
): Task<Trace> {
  const known = carried ? yield* placeRanges(view, carried) : new Float64Array(0);
  const edges = cellEdges(view.count, partCount, known);
  const marked = yield* wait(view.assign(...markMiddles(edges)));
  const samples = yield* wait(sum(ownersOfMarked(marked, before, edges.length - 1)));
  return bestTrace(edges, samples, known, partCount);
}
