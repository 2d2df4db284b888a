// A sparse all-to-all: each item's row of columns goes to a rank of its own.
//
// 1. A counting sort groups this rank's items by destination, and keeps their order.
// 2. The ranks swap their counts, so each knows how many rows to expect from whom, allocates once, and can still refuse.
// 3. Rows travel in chunks, only between ranks that have some for each other, and land in the order of their senders.
import { CurvecutError } from '../../core/errors.js';
import { checkLimit, MAX_ITEMS } from '../../core/limits.js';
import { inSlices, pausing, type Task } from '../../core/task.js';
import type { Channel } from '../messaging/channel.js';
import { type AnyArray, copyInto } from '../messaging/converters.js';
import { GroupError } from '../messaging/errors.js';
import type { Session } from '../messaging/session.js';
import { columnsLike, copyRows, layoutOf, type StridedArray } from './columns.js';

interface Delivery {
  /** The items that came from rank r are those from sources[r] to sources[r + 1], in the order that they had there. */
  sources: Float64Array;
  columns: AnyArray[];
}

/** This rank's items by destination: those for rank r are order[starts[r]] to order[starts[r + 1] - 1]. */
export interface Routes {
  order: Uint32Array;
  starts: Float64Array;
}

const ELEMENTS_A_CHUNK = 2 ** 17;

function runningSums(counts: ArrayLike<number>): Float64Array {
  const sums = new Float64Array(counts.length + 1);
  for (let index = 0; index < counts.length; index++) sums[index + 1] = sums[index] + counts[index];
  return sums;
}

// Each loop over items has a function to itself. A closure would lose its compiled code at each full garbage collection,
// and the new columns of every call bring one about.
function endOfRun(keys: Int32Array, ranks: Int32Array, rank: number, first: number, last: number): number {
  let end = first + 1;
  while (end < last && keys[end] >= 0 && ranks[keys[end]] === rank) end++;
  return end;
}

function fillRising(order: Uint32Array, at: number, first: number, end: number): void {
  for (let item = first; item < end; item++) order[at + item - first] = item;
}

/** Advances each rank's entry in `next` by its items, and lists them from there if there is an `order`. */
function dealOut(
  keys: Int32Array,
  ranks: Int32Array,
  from: number,
  to: number,
  next: Uint32Array,
  order?: Uint32Array,
): void {
  for (let first = from, end = from; first < to; first = end) {
    end = first + 1;
    if (keys[first] < 0) continue;
    const rank = ranks[keys[first]];
    end = endOfRun(keys, ranks, rank, first, to);
    if (order) fillRising(order, next[rank], first, end);
    next[rank] += end - first;
  }
}

/**
 * Item i goes to rank `ranks[keys[i]]`, or nowhere if its key is -1. Neighbours in the arrays mostly go the same way, so
 * each run is taken at once.
 */
export function* routesTo(keys: Int32Array, ranks: Int32Array, size: number): Task<Routes> {
  const counts = new Uint32Array(size);
  yield* inSlices(keys.length, (from, to) => dealOut(keys, ranks, from, to, counts));
  const starts = runningSums(counts);
  const [next, order] = [Uint32Array.from(starts), new Uint32Array(starts[size])];
  yield* inSlices(keys.length, (from, to) => dealOut(keys, ranks, from, to, next, order));
  return { order, starts };
}

/** Item i goes to rank `ranks[i]`. */
export function routesToRanks(ranks: Int32Array, size: number): Task<Routes> {
  const everyRank = new Int32Array(size).map((_, rank) => rank);
  return routesTo(ranks, everyRank, size);
}

/** Routes for rows that are in the order of their ranks already, such as those that have arrived and go back. */
export function routesInOrder(starts: Float64Array): Routes {
  const order = new Uint32Array(starts[starts.length - 1]);
  fillRising(order, 0, 0, order.length);
  return { order, starts };
}

/** The other ranks that have a stretch of `starts`, from the one after this rank up, or from the one before it down. */
export function ranksIn(starts: Float64Array, rank: number, direction: 1 | -1): number[] {
  const size = starts.length - 1;
  const others = Array.from({ length: size - 1 }, (_, step) => (rank + size + direction * (step + 1)) % size);
  return others.filter((other) => starts[other + 1] > starts[other]);
}

/** Tells each rank how many rows to expect from whom. */
async function findSources(session: Session, { starts }: Routes): Promise<Float64Array> {
  const counts = starts.subarray(1).map((end, to) => end - starts[to]);
  return runningSums(await session.swapCounts('the counts of an exchange', counts));
}

export function makeRoom(fields: StridedArray[], count: number): AnyArray[] {
  checkLimit('items for one rank', count, MAX_ITEMS);
  try {
    return columnsLike(fields, count);
  } catch (cause) {
    throw new CurvecutError('OUT_OF_MEMORY', `there is no room for the ${count} items that are coming`, { cause });
  }
}

/**
 * Sends rows along the routes, and fills the delivery's columns with those that come. Each rank sends to the ranks
 * after it in turn, and hears from those before it, so none is swamped.
 */
export async function transfer(
  channel: Channel,
  { order, starts }: Routes,
  fields: StridedArray[],
  { sources, columns }: Delivery,
): Promise<void> {
  const { rank } = channel;
  const layout = fields.map(layoutOf).join(', ');
  const rowsAChunk = Math.ceil(ELEMENTS_A_CHUNK / (fields.reduce((sum, { width }) => sum + width, 0) || 1));
  async function send(): Promise<void> {
    for (const to of ranksIn(starts, rank, 1)) {
      for (let first = starts[to]; first < starts[to + 1]; first += rowsAChunk) {
        const items = order.subarray(first, Math.min(first + rowsAChunk, starts[to + 1]));
        await channel.send(to, [layout, copyRows(fields, items, columnsLike(fields, items.length))]);
      }
    }
  }
  async function receive(): Promise<void> {
    const staying = order.subarray(starts[rank], starts[rank + 1]);
    const copyOwn = (first: number, end: number) =>
      copyRows(fields, staying.subarray(first, end), columns, sources[rank] + first);
    await pausing()(inSlices(staying.length, copyOwn, rowsAChunk));
    for (const from of ranksIn(sources, rank, -1)) {
      for (let first = sources[from]; first < sources[from + 1]; first += rowsAChunk) {
        const [theirs, chunk] = (await channel.receive<[string, AnyArray[]]>(from)).data;
        if (theirs !== layout) {
          const sides = `rank ${from} has ${theirs}, and rank ${rank} has ${layout}`;
          throw new GroupError('GROUP_MISMATCH', `the ranks disagree on the columns: ${sides}`, from);
        }
        for (const [index, { width }] of fields.entries()) copyInto(columns[index], first * width, chunk[index]);
      }
    }
  }
  await Promise.all([send(), receive()]);
}

/** Every rank must give fields of the same types and widths. */
export async function exchange(session: Session, routes: Routes, fields: StridedArray[]): Promise<Delivery> {
  const sources = await findSources(session, routes);
  const delivery = { sources, columns: makeRoom(fields, sources[session.size]) };
  await session.direct('an exchange', () => transfer(session.channel, routes, fields, delivery));
  return delivery;
}
