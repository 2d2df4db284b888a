// The caller's positions or keys.

#import float64
#import params

@group(0) @binding(1) var<storage, read> places: array<u32>;

// A key, or a coordinate as a binary64.
fn placeAt(item: u32, axis: u32) -> vec2u {
  let start = params.placeOffset + item * params.placeStride;
  if (params.placeFormat == FORMAT_F32) {
    return widenFloat32(places[start + axis]);
  }
  return vec2u(places[start + 2 * axis], places[start + 2 * axis + 1]);
}
