// Packs the caller's own keys, where they lie with gaps or in the buffer that the owners go to.

#import params
#import places
#import threads

@group(0) @binding(10) var<storage, read_write> keys: array<vec2u>;

@compute @workgroup_size(THREADS)
fn copyKeys(thread: Thread) {
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    keys[item] = placeAt(item, 0);
  }
}
