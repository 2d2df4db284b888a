// Finds an item's place among boundaries in curve order. The table that guide.wgsl builds leaves only the boundaries
// of one stripe to bisect.

#import stripes
#import u64

// An entry a stripe, and one more to end the last.
@group(0) @binding(6) var<storage, read> guide: array<u32>;

// A kernel works this out once and passes it to `boundariesUpTo`.
fn guideStripes() -> Stripes {
  return stripesOf(arrayLength(&guide) - 1);
}

// How many boundaries are at or before the item.
fn boundariesUpTo(stripes: Stripes, key: vec2u, item: u32) -> u32 {
  let stripe = stripeOf(stripes, key);
  var low = guide[stripe];
  var high = guide[stripe + 1];
  while (low < high) {
    let middle = (low + high) / 2;
    let boundary = boundaryKeys[middle];
    var before = less64(key, boundary);
    if (all(key == boundary)) {
      before = item < boundaryItems[middle];
    }
    low = select(middle + 1, low, before);
    high = select(high, middle, before);
  }
  return low;
}
