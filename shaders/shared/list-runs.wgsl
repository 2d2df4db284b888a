// Finds keys in the sorted list.

#import u64

@group(0) @binding(7) var<storage, read> listLength: u32;
@group(0) @binding(8) var<storage, read> listKeys: array<vec2u>;

fn slotsBefore(key: vec2u, item: u32) -> u32 {
  var low = 0u;
  var high = listLength;
  while (low < high) {
    let middle = (low + high) / 2;
    if (precedes(listKeys[middle], 0, key, item)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The slots at which the run of items with this key starts and ends.
fn runOf(key: vec2u) -> vec2u {
  return vec2u(slotsBefore(key, 0), slotsBefore(key, ~0u));
}
