// Boundaries are places in curve order, each a key and an item, that rise. Their span of keys is divided into 2^n
// stripes of equal width. The lengths of the bindings are those of the list.

#import u64

@group(0) @binding(4) var<storage, read> boundaryKeys: array<vec2u>;
@group(0) @binding(5) var<storage, read> boundaryItems: array<u32>;

struct Stripes {
  firstKey: vec2u,
  widthBits: u32,
  last: u32,
}

fn stripesOf(count: u32) -> Stripes {
  let firstKey = boundaryKeys[0];
  let spanBits = bitLength64(subtract64(boundaryKeys[arrayLength(&boundaryKeys) - 1], firstKey));
  return Stripes(firstKey, spanBits - min(spanBits, countTrailingZeros(count)), count - 1);
}

// Keys outside the span go to the nearest stripe.
fn stripeOf(stripes: Stripes, key: vec2u) -> u32 {
  let stripe = shiftRight64(subtract64(max64(key, stripes.firstKey), stripes.firstKey), stripes.widthBits);
  return select(stripes.last, min(stripe.x, stripes.last), stripe.y == 0);
}
