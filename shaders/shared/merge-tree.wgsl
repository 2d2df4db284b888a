// The shape of a reduction across one workgroup. At each step the threads from `width` up to twice that hand their
// values down, through THREADS / 2 slots of workgroup memory, and the threads under `width` merge them into their own.
// A slot is written again only by the thread that read it, or two barriers later, so one barrier a step is enough.

// Only the threads under `busy` have anything to merge.
fn firstWidth(busy: u32) -> u32 {
  return min(1u << firstLeadingBit(max(busy, 1)), THREADS / 2);
}

fn handsDown(local: u32, width: u32) -> bool {
  return local >= width && local < 2 * width;
}

fn handOverSlot(local: u32) -> u32 {
  return local % (THREADS / 2);
}
