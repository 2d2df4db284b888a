// Makes a coarser level. Each item chooses the neighbour with the greatest edge load for its size, and joins that
// neighbour's cluster: heavy-edge coarsening, after Karypis and Kumar's heavy-edge matching, but in one pass over the edges.
//
// Invariant: the items of a cluster have one pin and one owner, so any cut of the coarse graph has the same loads and
// the same edge cut on the fine one. A cluster is connected, unless `joinsStrangers` is set.
import { current, edgeLoadAt, Level, layOutItems, makeCurrent, neighbourAt, parts } from './level';
import { allocate, CHUNK_ITEMS, COARSENING, Column, chunksIn, freeFrom, mix, newColumn, newRecord } from './memory';

@unmanaged
class Coarsening {
  coarse: Level;
  seed: u32;
  /** Whether the items have different owners yet. */
  keepsOwners: bool;
  /** Whether items that find no place may share a cluster with no edge between them, as a star's leaves must. */
  joinsStrangers: bool;
  maxSize: i32;
  maxLoad: i64;
  /** For each item, its chosen neighbour or -1; once it is enrolled, the member before it in its cluster or -1. */
  links: Column<i32>;
  /** For each cluster. */
  lastMembers: Column<i32>;
  sizes: Column<i32>;
  loads: Column<i64>;
  /** For each chosen neighbour, and then for each part, the last item that found no place there. */
  strangers: Column<i32>;
  /** For each chunk of clusters, the most edge ends that those before it can have. */
  chunkStarts: Column<i32>;
  /** For each thread and cluster, where the thread last wrote an edge to it. */
  places: Column<usize>;
}

const job = changetype<Coarsening>(COARSENING);

/** Makes room for coarsening graphs no larger than the current one. */
export function layOutCoarsening(): void {
  const count = current().count;
  job.links = newColumn<i32>(count);
  job.lastMembers = newColumn<i32>(count);
  job.sizes = newColumn<i32>(count);
  job.loads = newColumn<i64>(current().loads.exists() ? count : 0);
  job.strangers = newColumn<i32>(count + parts.count);
  job.chunkStarts = newColumn<i32>(chunksIn(count) + 1);
}

export function beginClusters(seed: u32, maxSize: i32, maxLoad: f64, keepsOwners: bool, joinsStrangers: bool): usize {
  const fine = current();
  job.coarse = newRecord<Level>();
  job.coarse.finer = fine;
  job.coarse.clusterOf = newColumn<i32>(fine.count).fill(-1, fine.count);
  job.seed = mix(seed);
  job.maxSize = maxSize;
  job.maxLoad = <i64>maxLoad;
  job.keepsOwners = keepsOwners;
  job.joinsStrangers = joinsStrangers;
  job.chunkStarts.fill(0, chunksIn(fine.count) + 1);
  if (joinsStrangers) job.strangers.fill(-1, fine.count + parts.count);
  return job.links.addressOf(0);
}

function areAlike(fine: Level, item: i32, other: i32): bool {
  return fine.pinOf(item) === fine.pinOf(other) && !(job.keepsOwners && fine.owners[item] !== fine.owners[other]);
}

export function chooseNeighbours(chunk: i32): void {
  const fine = current();
  const stride = fine.stride;
  const seed = job.seed;
  const isRestricted = job.keepsOwners || fine.pins.exists();
  for (let item = chunk * CHUNK_ITEMS, last = fine.endOfChunk(chunk); item < last; item++) {
    let best = -1;
    let bestRank: u64 = 0;
    for (let edge = fine.edgesOf(item), end = fine.edgesOf(item + 1); edge < end; edge += stride) {
      const other = neighbourAt(edge);
      if (isRestricted && !areAlike(fine, item, other)) continue;
      const rating = fine.sizes.exists()
        ? ((<u64>edgeLoadAt(edge, stride)) << 22) / <u64>fine.sizes[other]
        : <u64>edgeLoadAt(edge, stride);
      // Ties go by a hash that is the same at both ends, so that many choices are mutual.
      const rank =
        ((rating + 1) << 10) | ((((<u32>(item + other) * 0x9e3779b1) ^ <u32>(item ^ other) ^ seed) * 0x85ebca6b) >> 22);
      best = select(other, best, rank > bestRank);
      bestRank = max(rank, bestRank);
    }
    job.links[item] = best;
  }
}

function openCluster(fine: Level, item: i32): void {
  const cluster = job.coarse.count++;
  job.lastMembers[cluster] = -1;
  job.sizes[cluster] = 0;
  if (fine.loads.exists()) job.loads[cluster] = 0;
  join(fine, item, cluster);
}

function join(fine: Level, item: i32, cluster: i32): void {
  job.coarse.clusterOf[item] = cluster;
  job.sizes[cluster] += fine.sizeOf(item);
  if (fine.loads.exists()) job.loads[cluster] += fine.loads[item];
}

/** Puts an item with another, if their cluster then stays within the limits. */
function tryJoining(fine: Level, item: i32, other: i32): bool {
  const clusterOf = job.coarse.clusterOf;
  const cluster = clusterOf[other];
  if (fine.sizeOf(item) + (cluster < 0 ? fine.sizeOf(other) : job.sizes[cluster]) > job.maxSize) return false;
  if (fine.loads.exists() && fine.loads[item] + (cluster < 0 ? fine.loads[other] : job.loads[cluster]) > job.maxLoad) {
    return false;
  }
  if (cluster < 0) inline.always(openCluster(fine, other));
  inline.always(join(fine, item, clusterOf[other]));
  return true;
}

function placeStranger(fine: Level, item: i32, chosen: i32): void {
  if (job.joinsStrangers) {
    const part = fine.isFree(item) ? <i32>fine.owners[item] : fine.pinOf(item);
    const place = chosen >= 0 ? chosen : fine.count + part;
    const other = job.strangers[place];
    if (other >= 0 && areAlike(fine, item, other) && tryJoining(fine, item, other)) return;
    job.strangers[place] = item;
  }
  openCluster(fine, item);
}

/** For the calling thread, with the chunks in order. It reads no edges. */
export function formClusters(chunk: i32): void {
  const fine = current();
  const clusterOf = job.coarse.clusterOf;
  const links = job.links;
  for (let item = chunk * CHUNK_ITEMS, last = fine.endOfChunk(chunk); item < last; item++) {
    const chosen = links[item];
    if (clusterOf[item] < 0 && !(chosen >= 0 && inline.always(tryJoining(fine, item, chosen)))) {
      placeStranger(fine, item, chosen);
    }
    const cluster = clusterOf[item];
    links[item] = job.lastMembers[cluster];
    job.lastMembers[cluster] = item;
    job.chunkStarts[<u32>cluster / CHUNK_ITEMS + 1] += fine.degreeOf(item);
  }
}

/** Gives the number of clusters. */
export function beginContraction(): i32 {
  const coarse = job.coarse;
  const fine = coarse.finer;
  const count = coarse.count;
  layOutItems(coarse, count, fine.loads.exists(), fine.pins.exists(), fine.homes.exists());
  coarse.sizes = newColumn<i32>(count).copy(job.sizes, count);
  if (fine.loads.exists()) coarse.loads.copy(job.loads, count);
  const chunks = chunksIn(count);
  for (let chunk = 0; chunk < chunks; chunk++) job.chunkStarts[chunk + 1] += job.chunkStarts[chunk];
  coarse.starts[0] = 0;
  coarse.stride = 8;
  coarse.edges = allocate(<u64>job.chunkStarts[chunks] * 8);
  job.places = newColumn<usize>(count * parts.threads).fill(0, count * parts.threads);
  return count;
}

/** Lists the edges of a chunk of clusters, in the chunk's own room. A thread must take its chunks in rising order. */
export function contractClusters(chunk: i32, _slot: i32, thread: i32): void {
  const coarse = job.coarse;
  const fine = coarse.finer;
  const clusterOf = coarse.clusterOf;
  const stride = fine.stride;
  const links = job.links;
  const places = job.places.from(thread * coarse.count);
  const start = coarse.edges + <usize>job.chunkStarts[chunk] * 8;
  let next = start;
  for (let cluster = chunk * CHUNK_ITEMS, last = coarse.endOfChunk(chunk); cluster < last; cluster++) {
    const row = next;
    let member = job.lastMembers[cluster];
    coarse.owners[cluster] = fine.owners[member];
    if (fine.pins.exists()) coarse.pins[cluster] = fine.pins[member];
    if (fine.homes.exists()) coarse.homes[cluster] = fine.homes[member];
    for (; member >= 0; member = links[member]) {
      for (let edge = fine.edgesOf(member), end = fine.edgesOf(member + 1); edge < end; edge += stride) {
        const other = clusterOf[neighbourAt(edge)];
        if (other === cluster) continue;
        const known = places[other];
        const isNew = known < row;
        const place = select(next, known, isNew);
        store<i32>(place, other);
        store<i32>(place, select(0, load<i32>(place, 4), isNew) + edgeLoadAt(edge, stride), 4);
        places[other] = place;
        next += usize(isNew) << 3;
      }
    }
    coarse.starts[cluster + 1] = <i32>((next - start) >> 3);
  }
}

/** Moves a chunk's edges up to those before them. For the calling thread, with the chunks in order. */
export function closeGap(chunk: i32): void {
  const coarse = job.coarse;
  const starts = coarse.starts;
  const first = chunk * CHUNK_ITEMS;
  const last = coarse.endOfChunk(chunk);
  memory.copy(coarse.edgesOf(first), coarse.edges + <usize>job.chunkStarts[chunk] * 8, <usize>starts[last] * 8);
  for (let cluster = first, before = starts[first]; cluster < last; cluster++) starts[cluster + 1] += before;
}

/** Makes the coarse level the current one. */
export function endContraction(): void {
  const coarse = job.coarse;
  freeFrom(coarse.edgesOf(coarse.count));
  makeCurrent(coarse);
}
