// Prefix sums of a list of 64-bit loads and counts, in place: entry i becomes the sum up to and including i, which
// is the exclusive prefix of i + 1. Reduce, then scan: no workgroup ever waits for another.

#import group-scan
#import params
#import tally
#import threads

@group(0) @binding(10) var<storage, read> listLength: u32;
@group(0) @binding(11) var<storage, read_write> scanLoads: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> scanCounts: array<u32>;
@group(0) @binding(13) var<storage, read_write> blockSums: array<Tally>;

const RUN = TILE / THREADS;

// Where the host knows the length, it sizes the bindings by it.
fn scanLength() -> u32 {
  return min(listLength, arrayLength(&scanCounts));
}

fn termAt(index: u32) -> Tally {
  let count = scanCounts[index];
  if (params.loadFormat == FORMAT_NONE) {
    return Tally(vec2u(count, 0), count);
  }
  return Tally(scanLoads[index], count);
}

@compute @workgroup_size(THREADS)
fn sumBlocks(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(scanLength(), TILE, group);
  if (block.begin == block.end) {
    return;
  }
  var sum = Tally();
  for (var index = block.begin + local; index < block.end; index += THREADS) {
    sum = addTallies(sum, termAt(index));
  }
  let total = scanGroup(local, toLimbs(sum)).total;
  if (local == 0) {
    blockSums[group.id.x] = fromLimbs(total);
  }
}

@compute @workgroup_size(THREADS)
fn scanBlocks(@builtin(local_invocation_index) local: u32, group: Group) {
  let block = blockOf(scanLength(), TILE, group);
  if (block.begin == block.end) {
    return;
  }
  var earlier = Tally();
  for (var other = local; other < group.id.x; other += THREADS) {
    earlier = addTallies(earlier, blockSums[other]);
  }
  var carried = fromLimbs(scanGroup(local, toLimbs(earlier)).total);

  for (var tile = block.begin; tile < block.end; tile += TILE) {
    let begin = tile + local * RUN;
    let end = min(begin + RUN, block.end);
    var sum = Tally();
    for (var index = begin; index < end; index++) {
      sum = addTallies(sum, termAt(index));
    }
    let scanned = scanGroup(local, toLimbs(sum));
    sum = addTallies(carried, fromLimbs(scanned.before));
    for (var index = begin; index < end; index++) {
      sum = addTallies(sum, termAt(index));
      scanLoads[index] = sum.load;
      scanCounts[index] = sum.count;
    }
    carried = addTallies(carried, fromLimbs(scanned.total));
  }
}
