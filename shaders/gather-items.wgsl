// Fetches a few items of the caller's columns for the host: a sample, or the one that an error must show.

#import loads
#import params
#import places
#import threads

// The length of this binding is the number of items wanted.
@group(0) @binding(10) var<storage, read> wantedItems: array<u32>;
// Three coordinates and a load an item.
@group(0) @binding(11) var<storage, read_write> gathered: array<array<vec2u, 4>>;

@compute @workgroup_size(THREADS)
fn gatherItems(thread: Thread) {
  for (var index = firstIndex(thread); index < arrayLength(&wantedItems); index += indexStep(thread)) {
    let item = wantedItems[index];
    for (var axis = 0u; axis < params.dimensions; axis++) {
      gathered[index][axis] = placeAt(item, axis);
    }
    gathered[index][3] = loadBits(item);
  }
}
