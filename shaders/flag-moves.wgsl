// Readies the moved items for compact.wgsl: they go in bucket 1 and all others in bucket 0. An item's key is its
// *pair*, with the previous owner as the high word and the new one as the low.

#import moved
#import params
#import previous
#import threads

@group(0) @binding(10) var<storage, read_write> keys: array<vec2u>;
@group(0) @binding(11) var<storage, read_write> bucketOf: array<u32>;

@compute @workgroup_size(THREADS)
fn flagMoves(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let moved = hasMoved(item);
    bucketOf[item] = u32(moved);
    if (moved) {
      keys[item] = vec2u(u32(assigned[item]), u32(previousOwner(item)));
    }
  }
}
