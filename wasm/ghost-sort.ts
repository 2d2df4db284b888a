// A counting sort of (item, destination) pairs by part, which src/ghosts/destinations.ts drives. A task takes one *slab*
// of the pairs, and has a tally of its own for each part, so the order within a part stays as it is.
import { GHOST_PASS } from './layout';

@unmanaged
class SortPass {
  count: u32;
  slabPairs: u32;
  partCount: u32;
  dimensions: u32;
  pairs: usize;
  /** For each destination: its part, and a word with a byte for each of its shifts. */
  destinations: usize;
  tallies: usize;
  items: usize;
  shifts: usize;
}

/** The search is over by now. */
const pass = changetype<SortPass>(GHOST_PASS);

export function describeCopies(
  count: u32,
  slabPairs: u32,
  partCount: u32,
  dimensions: u32,
  pairs: usize,
  destinations: usize,
  tallies: usize,
  items: usize,
  shifts: usize,
): void {
  pass.count = count;
  pass.slabPairs = slabPairs;
  pass.partCount = partCount;
  pass.dimensions = dimensions;
  pass.pairs = pairs;
  pass.destinations = destinations;
  pass.tallies = tallies;
  pass.items = items;
  pass.shifts = shifts;
}

function startOfSlab(slab: u32): u32 {
  return min(slab * pass.slabPairs, pass.count);
}

function talliesOf(slab: u32): usize {
  return pass.tallies + slab * pass.partCount * 4;
}

/** It also clears its share of the shifts. */
export function countSlab(slab: u32, _slot: usize, _thread: u32): void {
  const first = startOfSlab(slab);
  const length = startOfSlab(slab + 1) - first;
  const tallies = talliesOf(slab);
  const destinations = pass.destinations;
  memory.fill(tallies, 0, pass.partCount * 4);
  memory.fill(pass.shifts + first * pass.dimensions, 0, length * pass.dimensions);
  for (let pair = pass.pairs + first * 8, end = pair + length * 8; pair < end; pair += 8) {
    const tally = tallies + (load<u32>(destinations + (load<u32>(pair, 4) << 3)) << 2);
    store<u32>(tally, load<u32>(tally) + 1);
  }
}

/** Turns each tally into the place of its first ghost. Those of the first slab are then the parts' starts. */
export function scanSlabs(slabs: u32): void {
  let place: u32 = 0;
  for (let part: u32 = 0; part < pass.partCount; part++) {
    for (let slab: u32 = 0; slab < slabs; slab++) {
      const tally = talliesOf(slab) + (part << 2);
      const count = load<u32>(tally);
      store<u32>(tally, place);
      place += count;
    }
  }
}

export function placeSlab(slab: u32, _slot: usize, _thread: u32): void {
  const tallies = talliesOf(slab);
  const destinations = pass.destinations;
  const items = pass.items;
  for (
    let pair = pass.pairs + startOfSlab(slab) * 8, end = pass.pairs + startOfSlab(slab + 1) * 8;
    pair < end;
    pair += 8
  ) {
    const destination = destinations + (load<u32>(pair, 4) << 3);
    const tally = tallies + (load<u32>(destination) << 2);
    const ghost = load<u32>(tally);
    store<u32>(tally, ghost + 1);
    store<u32>(items + (ghost << 2), load<u32>(pair));
    const shifts = load<u32>(destination, 4);
    if (shifts === 0) continue;
    const to = pass.shifts + ghost * pass.dimensions;
    store<u16>(to, shifts);
    if (pass.dimensions === 3) store<u8>(to, shifts >> 16, 2);
  }
}
