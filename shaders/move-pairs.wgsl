// Works on the list of moved items, whose keys are the pairs of flag-moves.wgsl.

#import threads

@group(0) @binding(10) var<storage, read> listLength: u32;
@group(0) @binding(11) var<storage, read> listKeys: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> keys: array<vec2u>;
@group(0) @binding(13) var<storage, read_write> bucketOf: array<u32>;
// All the previous owners, and then all the new ones.
@group(0) @binding(14) var<storage, read_write> pairColumns: array<u32>;

@compute @workgroup_size(THREADS)
fn splitPairs(thread: Thread) {
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    pairColumns[slot] = listKeys[slot].y;
    pairColumns[listLength + slot] = listKeys[slot].x;
  }
}

// Readies the sorted list for compact.wgsl in its turn: the first slot of each pair goes in bucket 1.
@compute @workgroup_size(THREADS)
fn flagNewPairs(thread: Thread) {
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    keys[slot] = listKeys[slot];
    bucketOf[slot] = u32(slot == 0 || any(listKeys[slot] != listKeys[max(slot, 1) - 1]));
  }
}
