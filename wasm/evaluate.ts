// Totals for owners that need not follow the curve.
import { arrays, itemAt, keyOf, loadOf } from './layout';

/** Adds the items to their parts' u64 loads and f64 counts. */
export function tallyOwners(owners: usize, partLoads: usize, partCounts: usize): void {
  for (let item: u32 = 0; item < arrays.count; item++) {
    const part = load<u32>(owners + (item << 2)) << 3;
    store<u64>(partLoads + part, load<u64>(partLoads + part) + loadOf(item));
    store<f64>(partCounts + part, load<f64>(partCounts + part) + 1);
  }
}

/** With every bucket sorted. */
export function countTiedOwners(owners: usize): u32 {
  let tied: u32 = 0;
  let isMixed = false;
  for (let curveIndex: u32 = 1; curveIndex < arrays.count; curveIndex++) {
    const item = itemAt(curveIndex);
    const previous = itemAt(curveIndex - 1);
    if (keyOf(item) !== keyOf(previous)) isMixed = false;
    else if (load<u32>(owners + (item << 2)) !== load<u32>(owners + (previous << 2))) isMixed = true;
    tied += u32(isMixed);
  }
  return tied;
}
