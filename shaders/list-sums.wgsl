// Gives each item of the sorted list the load of its bucket up to and including it. The host searches these sums as they
// are, so they are packed in as few bytes as the heaviest listed bucket needs, lowest byte first.
//
// A workgroup needs nothing from the others, since it can add up the start of its first bucket itself.

#import group-scan
#import loads
#import params
#import tally
#import threads
#import u64

@group(0) @binding(10) var<storage, read> sumWidth: u32;
@group(0) @binding(11) var<storage, read> listLength: u32;
@group(0) @binding(12) var<storage, read> listItems: array<u32>;
@group(0) @binding(13) var<storage, read> bucketOf: array<u32>;
@group(0) @binding(14) var<storage, read> bucketLoads: array<vec2u>;
@group(0) @binding(15) var<storage, read_write> packedSums: array<u32>;

// A multiple of 4, so that a thread's sums fill whole words.
const RUN = TILE / THREADS;

fn bucketAt(slot: u32) -> u32 {
  if (params.sampleLength == 0) {
    return 0;
  }
  return bucketOf[listItems[slot]];
}

// The first slot of the bucket that the item before `end` is in.
fn startOfBucketBefore(end: u32) -> u32 {
  let bucket = bucketAt(max(end, 1) - 1);
  var low = 0u;
  var high = end;
  while (low < high) {
    let middle = (low + high) / 2;
    if (bucketAt(middle) < bucket) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// What a slot adds to the sum, modulo 2^64. The first of a bucket also takes away the load of the bucket before it.
fn termAt(slot: u32) -> vec2u {
  let load = integerLoad(listItems[slot]);
  let before = bucketAt(max(slot, 1) - 1);
  if (bucketAt(slot) == before) {
    return load;
  }
  return subtract64(load, subtract64(bucketLoads[before + 1], bucketLoads[before]));
}

@compute @workgroup_size(THREADS)
fn packSums(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(listLength, TILE, group);
  if (block.begin == block.end) {
    return;
  }
  var earlier = vec2u();
  for (var slot = startOfBucketBefore(block.begin) + local; slot < block.begin; slot += THREADS) {
    earlier = add64(earlier, integerLoad(listItems[slot]));
  }
  var carried = fromLimbs(scanGroup(local, toLimbs(Tally(earlier, 0))).total).load;

  for (var tile = block.begin; tile < block.end; tile += TILE) {
    let begin = tile + local * RUN;
    var sums: array<vec2u, RUN>;
    var sum = vec2u();
    for (var at = 0u; at < RUN && begin + at < block.end; at++) {
      sum = add64(sum, termAt(begin + at));
      sums[at] = sum;
    }
    let scanned = scanGroup(local, toLimbs(Tally(sum, 0)));
    let before = add64(carried, fromLimbs(scanned.before).load);
    carried = add64(carried, fromLimbs(scanned.total).load);

    var word = 0u;
    let bytes = 4 * divideUp((clamp(block.end, begin, begin + RUN) - begin) * sumWidth, 4);
    for (var byte = 0u; byte < bytes; byte++) {
      word = (word >> 8) | (shiftRight64(add64(before, sums[byte / sumWidth]), 8 * (byte % sumWidth)).x << 24);
      if (byte % 4 == 3) {
        packedSums[begin / 4 * sumWidth + byte / 4] = word;
      }
    }
  }
}
