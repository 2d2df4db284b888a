// Counts and weighs the items between each two of the sorted sample. Since the sample follows the data, and splits
// equal keys too, buckets are of like size for any input, and no counter is crowded.

#import cooperative
#import loads
#import params
#import search
#import tally
#import threads
#import u64

@group(0) @binding(10) var<storage, read> keys: array<vec2u>;
@group(0) @binding(11) var<storage, read_write> bucketOf: array<u32>;
// Bucket b adds to entry b + 1, so that a scan leaves its start in entry b. Loads take two words.
@group(0) @binding(12) var<storage, read_write> bucketCounts: array<atomic<u32>>;
@group(0) @binding(13) var<storage, read_write> bucketLoads: array<atomic<u32>>;

fn addToEntry(entry: u32, tally: Tally) {
  atomicAdd(&bucketCounts[entry], tally.count);
  if (params.loadFormat != FORMAT_NONE) {
    let before = atomicAdd(&bucketLoads[2 * entry], tally.load.x);
    let high = add64(vec2u(before, 0), tally.load).y;
    if (high != 0) {
      atomicAdd(&bucketLoads[2 * entry + 1], high);
    }
  }
}

@compute @workgroup_size(THREADS)
fn fillBuckets(thread: Thread) {
  let stripes = guideStripes();
  // `pool` must be called by the whole workgroup, so threads past the last item stay in the loop.
  for (var first = thread.group.x * THREADS; first < params.count; first += indexStep(thread)) {
    let item = first + thread.local;
    var bucket = 0u;
    var own = Tally();
    if (item < params.count) {
      bucket = boundariesUpTo(stripes, keys[item], item);
      bucketOf[item] = bucket;
      own = Tally(integerLoad(item), 1);
    }
    let tally = pool(bucket, own);
    if (tally.count != 0) {
      addToEntry(bucket + 1, tally);
    }
  }
}
