// Turns the pairs of (item, destination) that ghost-copies.wgsl lists into a rank's routes; see src/gpu/rows/routes.ts.

#import threads

@group(0) @binding(0) var<storage, read> listLength: u32;
@group(0) @binding(1) var<storage, read> copies: array<vec2u>;
// The bits of a packed destination and the words of a shift, and then each destination's rank.
@group(0) @binding(2) var<storage, read> job: array<u32>;
@group(0) @binding(3) var<storage, read_write> listKeys: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> listItems: array<u32>;
@group(0) @binding(5) var<storage, read_write> routes: array<u32>;
@group(0) @binding(6) var<storage, read_write> spareItems: array<u32>;

@compute @workgroup_size(THREADS)
fn keyByRank(thread: Thread) {
  for (var slot = firstIndex(thread); slot < listLength; slot += indexStep(thread)) {
    listKeys[slot] = vec2u(job[2 + copies[slot].y], 0);
    listItems[slot] = slot;
  }
}

// After the sort. It also packs the destinations into `spareItems`.
@compute @workgroup_size(THREADS)
fn writeRoutes(thread: Thread) {
  let bits = job[0];
  let inWord = 32 / bits;
  for (var word = firstIndex(thread); word * inWord < listLength; word += indexStep(thread)) {
    var packed = 0u;
    for (var slot = word * inWord; slot < min((word + 1) * inWord, listLength); slot++) {
      let copy = copies[listItems[slot]];
      routes[slot] = copy.x;
      routes[listLength + slot] = 2 * listLength + copy.y * job[1];
      packed |= copy.y << (slot % inWord * bits);
    }
    spareItems[word] = packed;
  }
}
