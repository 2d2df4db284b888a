// One bit for each slot of the sorted list, set unless the next slot has the same key.

#import threads

@group(0) @binding(10) var<storage, read> listLength: u32;
@group(0) @binding(11) var<storage, read> listKeys: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> tieEnds: array<u32>;

@compute @workgroup_size(THREADS)
fn flagTieEnds(thread: Thread) {
  for (var word = firstIndex(thread); 32 * word < listLength; word += indexStep(thread)) {
    var bits = 0u;
    for (var slot = 32 * word; slot < min(32 * word + 32, listLength); slot++) {
      let next = min(slot + 1, listLength - 1);
      bits |= u32(next == slot || any(listKeys[slot] != listKeys[next])) << (slot % 32);
    }
    tieEnds[word] = bits;
  }
}
