// The terms whose scan gives each item of the sorted list the curve index and the prefix just after it, on the whole curve.

#import loads
#import params
#import threads
#import u64

@group(0) @binding(10) var<storage, read> listLength: u32;
@group(0) @binding(11) var<storage, read> listItems: array<u32>;
@group(0) @binding(12) var<storage, read> bucketOf: array<u32>;
@group(0) @binding(13) var<storage, read> bucketCounts: array<u32>;
@group(0) @binding(14) var<storage, read> bucketLoads: array<vec2u>;
@group(0) @binding(15) var<storage, read_write> scanLoads: array<vec2u>;
@group(0) @binding(16) var<storage, read_write> scanCounts: array<u32>;

@compute @workgroup_size(THREADS)
fn weigh(thread: Thread) {
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    let item = listItems[slot];
    var load = integerLoad(item);
    var count = 1u;
    if (listLength < params.count) {
      // The first item after a gap in the list also stands for the buckets left out.
      let bucket = bucketOf[item];
      let firstLeftOut = select(bucketOf[listItems[max(slot, 1) - 1]] + 1, 0, slot == 0);
      if (firstLeftOut < bucket) {
        load = add64(load, subtract64(bucketLoads[bucket], bucketLoads[firstLeftOut]));
        count += bucketCounts[bucket] - bucketCounts[firstLeftOut];
      }
    }
    scanLoads[slot] = load;
    scanCounts[slot] = count;
  }
}
