// Finds the items that cover some loads, so that the sums of their buckets need not be read back. A cut beside such an
// item starts at it or at the next, so the keys of both come too.

#import list-runs
#import threads
#import u64

// As list-sums.wgsl leaves them, 8 bytes wide.
@group(0) @binding(10) var<storage, read> sums: array<vec2u>;
// A load within a bucket, and the slots at which that bucket starts and ends. Its length is the number of questions.
@group(0) @binding(11) var<storage, read> wantedLoads: array<vec4u>;
@group(0) @binding(12) var<storage, read_write> foundItems: array<FoundItem>;

@compute @workgroup_size(THREADS)
fn findItems(thread: Thread) {
  for (var index = firstIndex(thread); index < arrayLength(&wantedLoads); index += indexStep(thread)) {
    let wanted = wantedLoads[index];
    var slot = wanted.z;
    var high = wanted.w;
    while (slot < high) {
      let middle = (slot + high) / 2;
      if (less64(wanted.xy, sums[middle])) {
        high = middle;
      } else {
        slot = middle + 1;
      }
    }
    let key = listKeys[min(slot, listLength - 1)];
    let nextKey = listKeys[min(slot + 1, listLength - 1)];
    let start = select(vec2u(), sums[max(slot, 1) - 1], slot > wanted.z);
    let end = sums[min(slot, listLength - 1)];
    let bucketLoad = sums[max(wanted.w, 1) - 1];
    foundItems[index] = FoundItem(start, end, bucketLoad, key, nextKey, runOf(key), runOf(nextKey), slot);
  }
}
