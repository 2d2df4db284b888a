// A cell is one u64 that holds its index on each axis side by side, x highest.

/** How many bits each axis has. In 2D the highest of them is always 0. */
export function fieldBits(dimensions: u32): u32 {
  return dimensions === 3 ? 21 : 32;
}

export function indexOn(cell: u64, axis: u32, dimensions: u32): u64 {
  const bits = fieldBits(dimensions);
  return (cell >> ((dimensions - 1 - axis) * bits)) & ((u64(1) << bits) - 1);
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
