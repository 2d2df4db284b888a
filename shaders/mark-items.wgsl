// Marks the buckets that find-items.wgsl needs in the list: for each wanted load the bucket of its item and the next,
// and those in which the runs of their keys start and end. The two ends of the curve are always wanted.

#import params
#import threads
#import u64
#import wanted-loads

// The prefix at the start of each bucket, and at the end.
@group(0) @binding(10) var<storage, read> bucketLoads: array<vec2u>;
// The first key of each bucket but the first.
@group(0) @binding(11) var<storage, read> splitters: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> marks: array<atomic<u32>>;

fn mark(bucket: u32) {
  atomicOr(&marks[bucket / 32], 1u << (bucket % 32));
}

fn bucketCovering(load: vec2u) -> u32 {
  var low = 0u;
  var high = params.sampleLength;
  while (low < high) {
    let middle = (low + high) / 2;
    if (less64(load, bucketLoads[middle + 1])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The bucket in which the run of a key starts, for `side` 0, or ends, for 1.
fn bucketOfRun(key: vec2u, side: u32) -> u32 {
  var low = 0u;
  var high = params.sampleLength;
  while (low < high) {
    let middle = (low + high) / 2;
    if (precedes(splitters[middle], 0, key, side)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// A run can leave a bucket only if it has a splitter's key.
fn markAround(bucket: u32) {
  mark(bucket);
  if (bucket > 0) {
    mark(bucketOfRun(splitters[bucket - 1], 0));
  }
  if (bucket < params.sampleLength) {
    mark(bucket + 1);
    mark(bucketOfRun(splitters[bucket], 1));
  }
}

@compute @workgroup_size(THREADS)
fn markItems(thread: Thread) {
  for (var index = firstIndex(thread); index < arrayLength(&wantedLoads); index += indexStep(thread)) {
    markAround(bucketCovering(wantedLoad(index, bucketLoads[params.sampleLength + 1])));
  }
  if (firstIndex(thread) == 0) {
    // The first bucket may be empty.
    markAround(1);
    mark(params.sampleLength);
  }
}
