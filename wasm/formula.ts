// Keys from formulas of four u64: base + cellX * strideX + cellY * strideY + cellZ * strideZ, modulo 2^64.

/** `cells` are interleaved u32. `choices` holds the u32 index of each item's formula. */
export function formulaKeys(
  cells: usize,
  length: u32,
  dimensions: u32,
  choices: usize,
  formulas: usize,
  keys: usize,
): void {
  for (let item: u32 = 0; item < length; item++) {
    const formula = formulas + (load<u32>(choices + (item << 2)) << 5);
    let key = load<u64>(formula);
    for (let axis: u32 = 0; axis < dimensions; axis++, cells += 4) {
      key += u64(load<u32>(cells)) * load<u64>(formula + (axis << 3), 8);
    }
    store<u64>(keys + (item << 3), key);
  }
}
