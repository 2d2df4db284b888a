// Finds the last of a plan's rising start keys that is at or before each key. The first start key is 0.
import { BUCKET_WORDS, bitLength } from './layout';

let indexShift: u32 = 0;
let lastSlot: u64 = 0;

/** Tabulates, by a key's top `bits` (1 to 16), the range in which the search can begin. */
export function indexStarts(starts: usize, length: u32, bits: u32): void {
  const greatest = load<u64>(starts + ((length - 1) << 3));
  indexShift = bitLength(greatest) - min(bits, bitLength(greatest));
  lastSlot = greatest >> indexShift;
  let range: u32 = 0;
  for (let slot: u32 = 0; slot <= u32(lastSlot); slot++) {
    while (range + 1 < length && load<u64>(starts + (range << 3), 8) <= u64(slot) << indexShift) range++;
    store<u32>(slot << 2, range, BUCKET_WORDS);
  }
  store<u32>(u32(lastSlot + 1) << 2, length - 1, BUCKET_WORDS);
}

/** Replaces the u64 keys with their i32 owners. */
export function locateKeys(keys: usize, length: u32, starts: usize, owners: usize): void {
  for (let at = keys, to = keys, end = at + (length << 3); at < end; at += 8, to += 4) {
    const key = load<u64>(at);
    const slot = u32(min(key >> indexShift, lastSlot)) << 2;
    let range = load<u32>(slot, BUCKET_WORDS);
    for (let size = load<u32>(slot, BUCKET_WORDS + 4) - range + 1; size > 1; ) {
      const half = size >> 1;
      range += half & -u32(load<u64>(starts + ((range + half) << 3)) <= key);
      size -= half;
    }
    store<i32>(to, load<i32>(owners + (range << 2)));
  }
}
