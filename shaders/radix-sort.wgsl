// One pass of a stable least-significant-digit radix sort of 64-bit keys with their items, on an 8-bit digit.
// Each workgroup scatters the block whose digits count-digits.wgsl has counted. No workgroup ever waits for another.

#import digits
#import group-scan
#import threads

@group(0) @binding(10) var<storage, read> fromItems: array<u32>;
@group(0) @binding(11) var<storage, read_write> toKeys: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> toItems: array<u32>;
@group(0) @binding(13) var<storage, read> blockDigits: array<u32>;
@group(0) @binding(14) var<storage, read> bandDigits: array<u32>;

const RUN = TILE / THREADS;

// A tag is (digit << 16 | place in the tile). Only tags are sorted in workgroup memory.
var<workgroup> tags: array<u32, TILE + TILE / 32>;
// Where the next key of each digit goes, and that less the digit's first slot in the sorted tile.
var<workgroup> nextOfDigit: array<u32, DIGITS>;
var<workgroup> offsetOfDigit: array<u32, DIGITS>;

// The gaps spread the threads' runs over the memory banks.
fn tagIndex(slot: u32) -> u32 {
  return slot + slot / 32;
}

// Eight 4-bit counters become 16-bit ones: counter n is half n / 4 of component n % 4.
fn widenCounters(counters: u32) -> vec4u {
  return (vec4u(counters) >> vec4u(0, 4, 8, 12)) & vec4u(0x000f000f);
}

// For eight counters laid out so, the sum of `base` and all the counters before each.
fn counterStarts(totals: vec4u, base: u32) -> vec4u {
  let before = vec4u(0, totals.x, totals.x + totals.y, totals.x + totals.y + totals.z);
  return before + vec4u(((before.w + totals.w) << 16) + base * 0x10001);
}

// Stably orders the tags by the 4 bits at `shift`. Each thread counts a run of them in registers.
fn splitTile(local: u32, shift: u32) {
  var run: array<u32, RUN>;
  var counters = vec2u();
  // For each tag of the run, in 4 bits: how many before it in the run have the same nibble.
  var earlierAlike = 0u;
  for (var index = 0u; index < RUN; index++) {
    run[index] = tags[tagIndex(local * RUN + index)];
    let nibble = (run[index] >> shift) & 15;
    let field = 4 * (nibble & 7);
    earlierAlike |= ((select(counters.x, counters.y, nibble >= 8) >> field) & 15) << (4 * index);
    counters += select(vec2u(1, 0), vec2u(0, 1), nibble >= 8) << vec2u(field);
  }
  let low = scanGroup(local, widenCounters(counters.x));
  let high = scanGroup(local, widenCounters(counters.y));
  let lowPairs = dot(low.total, vec4u(1));
  let lowStarts = low.before + counterStarts(low.total, 0);
  let highStarts = high.before + counterStarts(high.total, (lowPairs & 0xffff) + (lowPairs >> 16));
  for (var index = 0u; index < RUN; index++) {
    let tag = run[index];
    let nibble = (tag >> shift) & 15;
    let starts = select(lowStarts, highStarts, nibble >= 8);
    let pair = select(starts.xy, starts.zw, (nibble & 2) != 0);
    let start = (select(pair.x, pair.y, (nibble & 1) != 0) >> (4 * (nibble & 4))) & 0xffff;
    tags[tagIndex(start + ((earlierAlike >> (4 * index)) & 15))] = tag;
  }
  workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn scatterDigits(@builtin(local_invocation_index) local: u32, group: Group) {
  let shift = digitShift();
  let block = blockOf(listLength, TILE, group);
  if (shift == SKIP || block.begin == block.end) {
    return;
  }
  var total = 0u;
  var earlier = 0u;
  for (var band = 0u; band * BAND < group.count.x; band++) {
    let count = bandDigits[passIndex % 2 * BAND_WORDS + band * DIGITS + local];
    total += count;
    earlier += select(0, count, band < group.id.x / BAND);
  }
  for (var other = group.id.x / BAND * BAND; other < group.id.x; other++) {
    earlier += blockDigits[other * DIGITS + local];
  }
  nextOfDigit[local] = scanGroup(local, vec4u(total, 0, 0, 0)).before.x + earlier;

  for (var tile = block.begin; tile < block.end; tile += TILE) {
    let filled = min(TILE, block.end - tile);
    for (var place = local; place < TILE; place += THREADS) {
      // Places past the end take the last digit, so they stay at the end.
      let digit = select(0xff, digitAt(tile + min(place, filled - 1), shift), place < filled);
      tags[tagIndex(place)] = (digit << 16) | place;
    }
    workgroupBarrier();
    for (var nibble = 16u; nibble < 24; nibble += 4) {
      splitTile(local, nibble);
    }

    for (var slot = local; slot < filled; slot += THREADS) {
      let digit = tags[tagIndex(slot)] >> 16;
      if (slot == 0 || tags[tagIndex(slot - 1)] >> 16 != digit) {
        offsetOfDigit[digit] = nextOfDigit[digit] - slot;
      }
    }
    workgroupBarrier();
    // Neighbouring threads take neighbouring slots, so that their writes coalesce.
    for (var slot = local; slot < filled; slot += THREADS) {
      let tag = tags[tagIndex(slot)];
      let source = tile + (tag & 0xffff);
      let destination = offsetOfDigit[tag >> 16] + slot;
      toKeys[destination] = fromKeys[source];
      toItems[destination] = fromItems[source];
      if (slot + 1 == filled || tags[tagIndex(slot + 1)] >> 16 != tag >> 16) {
        nextOfDigit[tag >> 16] = destination + 1;
      }
    }
    workgroupBarrier();
  }
}
