// A stable sort of 64-bit keys with their items, for lists so short that dispatches cost more than comparisons.
// One dispatch sorts runs of MERGE_RUN entries in workgroup memory, with Batcher's bitonic network. MERGE_PASSES more
// each merge several runs into one: an entry's place is the number of entries before it, which a thread of its own finds
// by bisecting each of the other runs. The work does not depend on the keys, and no workgroup waits for another.

#import threads
#import u64

@group(0) @binding(10) var<uniform> passIndex: u32;
@group(0) @binding(11) var<storage, read> listLength: u32;
@group(0) @binding(12) var<storage, read> fromKeys: array<vec2u>;
@group(0) @binding(13) var<storage, read> fromItems: array<u32>;
@group(0) @binding(14) var<storage, read_write> toKeys: array<vec2u>;
@group(0) @binding(15) var<storage, read_write> toItems: array<u32>;

// Each key's slot in the list settles ties, which makes the network stable.
var<workgroup> runKeys: array<vec2u, MERGE_RUN>;
var<workgroup> runSlots: array<u32, MERGE_RUN>;

fn putInOrder(first: u32, second: u32) {
  let firstKey = runKeys[first];
  let firstSlot = runSlots[first];
  let secondKey = runKeys[second];
  let secondSlot = runSlots[second];
  if (precedes(secondKey, secondSlot, firstKey, firstSlot)) {
    runKeys[first] = secondKey;
    runSlots[first] = secondSlot;
    runKeys[second] = firstKey;
    runSlots[second] = firstSlot;
  }
}

@compute @workgroup_size(THREADS)
fn sortRuns(@builtin(local_invocation_index) local: u32, group: Group) {
  for (var begin = group.id.x * MERGE_RUN; begin < listLength; begin += group.count.x * MERGE_RUN) {
    for (var place = local; place < MERGE_RUN; place += THREADS) {
      // Places past the end take the last key, so they stay at the end.
      let slot = begin + place;
      runKeys[place] = select(~vec2u(), fromKeys[min(slot, listLength - 1)], slot < listLength);
      runSlots[place] = slot;
    }
    workgroupBarrier();
    for (var sorted = 1u; sorted < MERGE_RUN; sorted *= 2) {
      for (var gap = sorted; gap > 0; gap /= 2) {
        // The first step pairs each place with its mirror image, so that every stretch is sorted the same way round.
        let first = 2 * local - (local & (gap - 1));
        putInOrder(first, first ^ select(gap, 2 * gap - 1, gap == sorted));
        workgroupBarrier();
      }
    }
    for (var place = local; place < min(MERGE_RUN, listLength - begin); place += THREADS) {
      toKeys[begin + place] = runKeys[place];
      toItems[begin + place] = fromItems[runSlots[place]];
    }
  }
}

fn power(base: u32, exponent: u32) -> u32 {
  var result = 1u;
  for (var index = 0u; index < exponent; index++) {
    result *= base;
  }
  return result;
}

// The fewest runs that a pass must merge at a time. Only the device may know the list's length.
fn runsAMerge() -> u32 {
  var runs = 1u;
  while (power(runs, MERGE_PASSES) < divideUp(listLength, MERGE_RUN)) {
    runs++;
  }
  return runs;
}

// How many entries of another run go before the one at `slot`, which has this key.
fn entriesBefore(key: vec2u, slot: u32, begin: u32, end: u32) -> u32 {
  var low = begin;
  var high = end;
  while (low < high) {
    let middle = (low + high) / 2;
    let isBefore = precedes(fromKeys[middle], middle, key, slot);
    low = select(low, middle + 1, isBefore);
    high = select(middle, high, isBefore);
  }
  return low - begin;
}

// Pass 0 is `sortRuns`.
@compute @workgroup_size(THREADS)
fn mergeRuns(thread: Thread) {
  let runs = runsAMerge();
  let runLength = MERGE_RUN * power(runs, passIndex - 1);
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    let key = fromKeys[slot];
    let ownRun = slot - slot % runLength;
    let begin = slot - slot % (runs * runLength);
    let end = min(begin + runs * runLength, listLength);
    var destination = begin + slot - ownRun;
    for (var run = begin; run < end; run += runLength) {
      if (run != ownRun) {
        destination += entriesBefore(key, slot, run, min(run + runLength, end));
      }
    }
    toKeys[destination] = key;
    toItems[destination] = fromItems[slot];
  }
}
