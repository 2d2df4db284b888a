// Builds the table that speeds up shared/search.wgsl: entry s is the number of boundaries in the stripes before s.

#import stripes
#import threads

@group(0) @binding(10) var<storage, read_write> guide: array<u32>;

@compute @workgroup_size(THREADS)
fn buildGuide(thread: Thread) {
  let stripes = stripesOf(arrayLength(&guide) - 1);
  for (var stripe = firstIndex(thread); stripe < arrayLength(&guide); stripe += indexStep(thread)) {
    var low = 0u;
    var high = arrayLength(&boundaryKeys);
    while (low < high) {
      let middle = (low + high) / 2;
      if (stripeOf(stripes, boundaryKeys[middle]) < stripe) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    guide[stripe] = low;
  }
}
