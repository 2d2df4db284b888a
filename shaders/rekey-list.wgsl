// Gives each listed item a column's value for its key. The sort is stable, so it then keeps the list's order among equals.

#import params
#import threads

@group(0) @binding(10) var<storage, read> assigned: array<u32>;
@group(0) @binding(11) var<storage, read> listItems: array<u32>;
@group(0) @binding(12) var<storage, read_write> listKeys: array<vec2u>;
@group(0) @binding(13) var<storage, read_write> summary: Summary;

@compute @workgroup_size(THREADS)
fn rekeyList(thread: Thread) {
  for (var slot = firstIndex(thread); slot < params.count; slot += indexStep(thread)) {
    listKeys[slot] = vec2u(assigned[listItems[slot]], 0);
  }
  // The sort skips the bits that the summary has as the same in all keys. The values have at most 24.
  if (firstIndex(thread) == 0) {
    summary.ones = vec2u(0xffffff, 0);
    summary.zeros = vec2u(0xffffff, 0);
  }
}
