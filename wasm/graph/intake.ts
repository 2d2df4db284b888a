// Takes in the caller's edges as the current level: screens them, and numbers the items so that neighbours lie close in
// memory. A mesher's own order is often near random, and each later pass would then wait on memory for every edge.
import { current, parts } from './level';
import { CHUNK_ITEMS, Column, chunksIn, INTAKE, mix, newColumn, noColumn } from './memory';

/** Lists up to this length are searched for repeats in place, since a mark in a long array waits on memory. */
const SHORT_LIST = 8;
/** An edge is *far* if its ends' numbers differ by this much. With few such edges the caller's order is kept. */
const FAR = 1 << 15;
const BATCH_ITEMS = 256;

@unmanaged
class Intake {
  // The caller's arrays.
  starts: Column<i32>;
  neighbours: Column<i32>;
  edgeLoads: Column<u32>;
  // For each chunk.
  faults: Column<i32>;
  hashes: Column<u32>;
  farEnds: Column<i32>;
  /** For each thread and item, where the thread last met it. It is never cleared, so an entry may be wrong. */
  places: Column<i32>;
  /** The caller's items by their new numbers, and each one's new number or -1. */
  order: Column<i32>;
  numbers: Column<i32>;
}

const intake = changetype<Intake>(INTAKE);

// How far the search has come in `order`, how long that is, and the first item that may not be in it.
let served = 0;
let queued = 0;
let unseen = 0;
/** Whether the caller's order is good enough. */
let keepsOrder = false;

/** Gives the address of four addresses: those of the caller's three arrays, and of `numbers`. */
export function layOutIntake(ends: i32): usize {
  const count = current().count;
  intake.starts = newColumn<i32>(count + 1);
  intake.neighbours = newColumn<i32>(ends);
  intake.edgeLoads = current().stride === 8 ? newColumn<u32>(ends) : noColumn<u32>();
  intake.faults = newColumn<i32>(chunksIn(count));
  intake.hashes = newColumn<u32>(chunksIn(count));
  intake.farEnds = newColumn<i32>(chunksIn(count));
  intake.order = newColumn<i32>(count + 1);
  intake.numbers = newColumn<i32>(count).fill(-1, count);
  intake.places = newColumn<i32>(count * parts.threads);
  const addresses = newColumn<usize>(4);
  addresses[0] = intake.starts.addressOf(0);
  addresses[1] = intake.neighbours.addressOf(0);
  addresses[2] = intake.edgeLoads.addressOf(0);
  addresses[3] = intake.numbers.addressOf(0);
  return addresses.addressOf(0);
}

/** The quick twin of `surveyEdges` in src/graph/check-graph.ts, which names or mends what this only notices. */
export function screenEdges(chunk: i32, _slot: i32, thread: i32): void {
  const level = current();
  const neighbours = intake.neighbours;
  const edgeLoads = intake.edgeLoads;
  const places = intake.places.from(thread * level.count);
  let faults = 0;
  let farEnds = 0;
  let sum: u32 = 0;
  for (let item = chunk * CHUNK_ITEMS, last = level.endOfChunk(chunk); item < last; item++) {
    const start = intake.starts[item];
    const end = intake.starts[item + 1];
    for (let at = start; at < end; at++) {
      const other = neighbours[at];
      if (<u32>other >= <u32>level.count || other === item) {
        faults++;
      } else if (end - start > SHORT_LIST) {
        const place = places[other];
        if (place >= start && place < at && neighbours[place] === other) faults++;
        places[other] = at;
      } else {
        for (let before = start; before < at; before++) faults += i32(neighbours[before] === other);
      }
      const sign = ((item - other) >> 31) | 1;
      const span = (item - other) * sign;
      const ends = inline.always(mix(inline.always(mix(item + other)) + span));
      sum += sign * (edgeLoads.exists() ? mix(ends ^ edgeLoads[at]) : ends);
      farEnds += i32(span >= FAR);
    }
  }
  intake.faults[chunk] = faults;
  intake.hashes[chunk] = sum;
  intake.farEnds[chunk] = farEnds;
}

function sumOverChunks<T>(values: Column<T>): i32 {
  let sum = 0;
  for (let chunk = chunksIn(current().count) - 1; chunk >= 0; chunk--) sum += <i32>values[chunk];
  return sum;
}

export function areEdgesClean(): bool {
  return sumOverChunks(intake.faults) === 0 && sumOverChunks(intake.hashes) === 0;
}

export function beginNumbering(): void {
  const level = current();
  served = queued = unseen = 0;
  level.starts[0] = 0;
  keepsOrder = sumOverChunks(intake.farEnds) <= intake.starts[level.count] >> 4;
}

/** Gives some more items the caller's numbers. */
function keepOrder(): void {
  const level = current();
  const first = queued;
  for (const last = min(level.count, first + 64 * CHUNK_ITEMS); queued < last; queued++) {
    intake.order[queued] = queued;
    intake.numbers[queued] = queued;
  }
  // Loads must be put between the neighbours, which the batches do.
  if (level.stride === 8) return;
  const start = intake.starts[first];
  level.starts.from(first).copy(intake.starts.from(first), queued - first + 1);
  changetype<Column<i32>>(level.edges)
    .from(start)
    .copy(intake.neighbours.from(start), intake.starts[queued] - start);
  served = queued;
}

/** One batch of a breadth-first search. Its loops are flat, so that many reads are under way at once. */
function serveBatch(): void {
  const level = current();
  const starts = level.starts;
  const stride = level.stride;
  const order = intake.order;
  const numbers = intake.numbers;
  const oldStarts = intake.starts;
  const neighbours = intake.neighbours;
  const first = served;
  let next = queued;
  if (next === first) {
    while (numbers[unseen] >= 0) unseen++;
    numbers[unseen] = next;
    order[next++] = unseen;
  }
  const last = min(next, first + BATCH_ITEMS);
  for (let item = first, sum = starts[first]; item < last; item++) {
    sum += oldStarts[order[item] + 1] - oldStarts[order[item]];
    starts[item + 1] = sum;
  }
  // Reading each item's first neighbour brings the others into the cache. One with none writes what the next overwrites.
  for (let item = first; item < last; item++) store<i32>(level.edgesOf(item), neighbours[oldStarts[order[item]]]);
  for (let item = first; item < last; item++) {
    let from = oldStarts[order[item]];
    for (let edge = level.edgesOf(item), end = level.edgesOf(item + 1); edge < end; edge += stride, from++) {
      store<i32>(edge, neighbours[from]);
      if (stride === 8) store<u32>(edge, intake.edgeLoads[from], 4);
    }
  }
  for (let edge = level.edgesOf(first), end = level.edgesOf(last); edge < end; edge += stride) {
    const other = load<i32>(edge);
    const known = numbers[other];
    // All ones if the item is new. A branch here would often be mispredicted.
    const isNew = known >> 31;
    const place = known + ((next + 1) & isNew);
    numbers[other] = place;
    store<i32>(edge, place);
    order[next] = other;
    next -= isNew;
  }
  served = last;
  queued = next;
}

/** Gives whether any items are left. */
export function numberItems(): bool {
  const count = current().count;
  if (keepsOrder && queued < count) keepOrder();
  else for (const goal = min(count, served + 4 * CHUNK_ITEMS); served < goal; ) serveBatch();
  return served < count;
}
