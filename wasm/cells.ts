// A cell is one u64 that holds its index on each axis side by side, x highest.

/** How many bits each axis has. In 2D the highest of them is always 0. */
export function fieldBits(dimensions: u32): u32 {
  return dimensions === 3 ? 21 : 32;
}

/** The cell that has this index on every axis. */
export function onEachAxis(index: u64, dimensions: u32): u64 {
  return index * (dimensions === 3 ? 1 | (u64(1) << 21) | (u64(1) << 42) : 1 | (u64(1) << 32));
}

export function indexOn(cell: u64, axis: u32, dimensions: u32): u64 {
  const bits = fieldBits(dimensions);
  return (cell >> ((dimensions - 1 - axis) * bits)) & ((u64(1) << bits) - 1);
}

/** The cell with one axis moved to the front, so that comparing these compares as a plane across that axis does. */
export function orderAcross(cell: u64, axis: u32, dimensions: u32): u64 {
  const bits = u64(fieldBits(dimensions));
  const after = (dimensions - 1 - axis) * bits;
  const earlierAxes = ((cell >> after) >> bits) << after;
  const laterAxes = cell & ((u64(1) << after) - 1);
  return (indexOn(cell, axis, dimensions) << ((dimensions - 1) * bits)) | earlierAxes | laterAxes;
}

/** Turns interleaved u32 indices into cells. */
export function packCells(indices: usize, length: u32, dimensions: u32, cells: usize): void {
  for (const end = cells + (length << 3); cells < end; cells += 8) {
    let cell: u64 = 0;
    for (let axis: u32 = 0; axis < dimensions; axis++, indices += 4) {
      cell = (cell << fieldBits(dimensions)) | load<u32>(indices);
    }
    store<u64>(cells, cell);
  }
}
