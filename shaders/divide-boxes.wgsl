// Takes each item to its new box, and gives it its key there: its cell, with that box's axis first.

#import cells
#import params
#import threads
#import u64

// By earlier box.
@group(0) @binding(10) var<storage, read> divisions: array<Division>;
@group(0) @binding(11) var<storage, read_write> keys: array<vec2u>;
@group(0) @binding(12) var<storage, read_write> boxOf: array<u32>;

// The twin of `keyOfCell` in src/space/box-keys.ts.
fn keyAcross(cell: vec3u, axis: u32) -> vec2u {
  let own = select(select(cell, cell.yxz, axis == 1), cell.zxy, axis == 2);
  return select(own.yx, vec2u(own.z | (own.y << 21), (own.y >> 11) | (own.x << 10)), params.dimensions == 3);
}

@compute @workgroup_size(THREADS)
fn divideBoxes(thread: Thread) {
  let origin = originCell();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let division = divisions[boxOf[item]];
    let isLower = precedes(keys[item], item, division.pivotKey, division.pivotItem);
    boxOf[item] = division.lower + u32(!isLower);
    keys[item] = keyAcross(cellOf(item, origin), select(division.upperAxis, division.lowerAxis, isLower));
  }
}
