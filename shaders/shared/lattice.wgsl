// From an item's position to its point on the lattice that ghosts are found on.

#import float64
#import params
#import places
#import u64

@group(0) @binding(2) var<uniform> ghostParams: GhostParams;
// One entry for each item; with one radius for all, a single 0.
@group(0) @binding(3) var<storage, read> radii: array<i32>;

fn unitOnAxis(item: u32, axis: u32) -> i32 {
  let bits = placeAt(item, axis);
  let ordered = toOrdered(bits);
  let edges = ghostParams.edges[axis];
  let inside = bitcast<i32>(wrappedCell(bits, ghostParams.exponent) - ghostParams.origins[axis]);
  let limit = i32(LATTICE_LIMIT);
  return select(select(limit, inside, less64(ordered, edges.zw)), -limit, less64(ordered, edges.xy));
}

// The item's place, in 2D with z = 0, and its own radius.
fn pointOf(item: u32) -> vec4i {
  var point = vec4i(unitOnAxis(item, 0), unitOnAxis(item, 1), 0, radii[min(item, arrayLength(&radii) - 1)]);
  if (params.dimensions == 3) {
    point.z = unitOnAxis(item, 2);
  }
  return point;
}
