// Works on the list of moved items, whose keys are the pairs of list-moves.wgsl.

#import threads

@group(0) @binding(10) var<storage, read> listLength: u32;
@group(0) @binding(11) var<storage, read> listKeys: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> movedFrom: array<u32>;
@group(0) @binding(13) var<storage, read_write> movedTo: array<u32>;
// The third is the number of distinct pairs.
@group(0) @binding(14) var<storage, read_write> answers: array<atomic<u32>>;
@group(0) @binding(15) var<storage, read_write> spareKeys: array<vec2u>;
@group(0) @binding(16) var<storage, read_write> spareItems: array<u32>;

@compute @workgroup_size(THREADS)
fn splitPairs(thread: Thread) {
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    movedFrom[slot] = listKeys[slot].y;
    movedTo[slot] = listKeys[slot].x;
  }
}

// Once the list is sorted: each distinct pair and its first slot, in any order.
@compute @workgroup_size(THREADS)
fn findPairs(thread: Thread) {
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    if (slot == 0 || any(listKeys[slot] != listKeys[max(slot, 1) - 1])) {
      let pair = atomicAdd(&answers[2], 1);
      spareKeys[pair] = listKeys[slot];
      spareItems[pair] = slot;
    }
  }
}
