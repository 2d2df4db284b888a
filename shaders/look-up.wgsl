// Answers the host's questions about the sorted list, so that its keys and items need not be read back.

#import list-runs
#import threads

@group(0) @binding(12) var<storage, read> listItems: array<u32>;
@group(0) @binding(13) var<storage, read> cutSlots: array<u32>;
// The length of this binding is the number of questions.
@group(0) @binding(14) var<storage, read_write> cutKeys: array<vec2u>;
@group(0) @binding(15) var<storage, read_write> cutItems: array<u32>;
@group(0) @binding(16) var<storage, read_write> runSlots: array<vec2u>;

// A slot past the list's end gives a cut after every item.
@compute @workgroup_size(THREADS)
fn cutsAtSlots(thread: Thread) {
  for (var cut = firstIndex(thread); cut < arrayLength(&cutKeys); cut += indexStep(thread)) {
    let slot = cutSlots[cut];
    let listed = min(slot, arrayLength(&listItems) - 1);
    cutKeys[cut] = select(~vec2u(), listKeys[listed], slot < listLength);
    cutItems[cut] = select(~0u, listItems[listed], slot < listLength);
  }
}

// For each key, the slots at which the run of items that have it starts and ends.
@compute @workgroup_size(THREADS)
fn findRuns(thread: Thread) {
  for (var cut = firstIndex(thread); cut < arrayLength(&cutKeys); cut += indexStep(thread)) {
    runSlots[cut] = runOf(cutKeys[cut]);
  }
}
