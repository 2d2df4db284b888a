// Hilbert keys from the state table of src/space/curve.ts. One look-up takes three levels in 3D and four in 2D.
import { CURVE_2D, CURVE_3D } from './layout';

function levelsAStep(dimensions: u32): u32 {
  return dimensions === 3 ? 3 : 4;
}

function tableOf(dimensions: u32): usize {
  return dimensions === 3 ? CURVE_3D : CURVE_2D;
}

/**
 * Builds the table's entries for the state `first`, from the u16 table of one level. With w bits a step, entry
 * (state << w | the axes' bits side by side, x highest) is (next state << w | the key's next w bits).
 */
export function buildCurve(dimensions: u32, oneLevel: usize, first: u32): void {
  const levels = levelsAStep(dimensions);
  const width = levels * dimensions;
  for (let bits: u32 = 0; bits < 1 << width; bits++) {
    let state = first;
    let digits: u32 = 0;
    for (let level = levels; level-- > 0; ) {
      let octant: u32 = 0;
      for (let axis = dimensions; axis-- > 0; ) octant = (octant << 1) | ((bits >> (axis * levels + level)) & 1);
      const entry = <u32>load<u16>(oneLevel + (((state << dimensions) | octant) << 1));
      state = entry >> dimensions;
      digits = (digits << dimensions) | (entry & ((1 << dimensions) - 1));
    }
    store<u16>(tableOf(dimensions) + (((first << width) | bits) << 1), (state << width) | digits);
  }
}

/** The bits of each axis that a step takes, side by side. The product moves each group next to the one before. */
function bitsOfStep(cell: u64, step: u32, dimensions: u32): u32 {
  const rest = cell << (step * levelsAStep(dimensions));
  if (dimensions === 3) return u32(((rest & 0x70000380001c0000) * 0x2000080002) >> 55);
  return u32(((rest & 0x7800000078000000) * 0x20000002) >> 56);
}

function lookUp(entry: u32, cell: u64, step: u32, dimensions: u32): u32 {
  const state = entry & (~0 << (dimensions * levelsAStep(dimensions)));
  const index = (state | inline.always(bitsOfStep(cell, step, dimensions))) << 1;
  return dimensions === 3 ? load<u16>(index, CURVE_3D) : load<u16>(index, CURVE_2D);
}

function keysIn(cells: usize, length: u32, keys: usize, steps: u32, dimensions: u32): void {
  const width = dimensions * levelsAStep(dimensions);
  const digits = (1 << width) - 1;
  // In 2D a 32nd level below the grid makes eight whole steps; its digit is dropped at the end.
  const toTop = 64 - steps * width;
  // Each look-up waits on the one before, so two items go side by side.
  for (const end = cells + (length << 3); cells < end; cells += 16, keys += 16) {
    const cellA = load<u64>(cells);
    const cellB = load<u64>(cells, 8);
    let entryA: u32 = 0;
    let entryB: u32 = 0;
    let keyA: u64 = 0;
    let keyB: u64 = 0;
    for (let step: u32 = 0; step < steps; step++) {
      entryA = inline.always(lookUp(entryA, cellA, step, dimensions));
      entryB = inline.always(lookUp(entryB, cellB, step, dimensions));
      keyA = (keyA << width) | u64(entryA & digits);
      keyB = (keyB << width) | u64(entryB & digits);
    }
    store<u64>(keys, (keyA << toTop) >> (4 - dimensions));
    store<u64>(keys, (keyB << toTop) >> (4 - dimensions), 8);
  }
}

/**
 * The keys of some cells, which they may replace. The lowest `unwantedBits` may be left 0, which saves look-ups.
 * After an odd number it writes one more key, which means nothing.
 */
export function hilbertKeys(cells: usize, length: u32, dimensions: u32, keys: usize, unwantedBits: u32): void {
  const keyBits = 60 + dimensions;
  const width = dimensions * levelsAStep(dimensions);
  const steps = (keyBits - min(unwantedBits, keyBits) + width - 1) / width;
  if (dimensions === 3) inline.always(keysIn(cells, length, keys, steps, 3));
  else inline.always(keysIn(cells, length, keys, steps, 2));
}
