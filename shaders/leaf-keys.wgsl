// The key of each item under a plan of boxes: the number of the tree's leaf that holds its cell. It is the twin of
// `leafOf` in src/space/box-tree.ts.

#import cells
#import params
#import threads

// The root is plane 0, which every cell is above, so that a tree of one leaf needs no case of its own.
@group(0) @binding(10) var<storage, read> planes: array<Plane>;
@group(0) @binding(11) var<storage, read_write> keys: array<vec2u>;

// Cells are compared on the plane's axis, and then on the others in rising order.
fn isAbove(plane: Plane, cell: vec3u) -> bool {
  let own = select(select(cell, cell.yxz, plane.axis == 1), cell.zxy, plane.axis == 2);
  let bound = vec3u(plane.first, plane.second, plane.third);
  return own.x > bound.x || (own.x == bound.x && (own.y > bound.y || (own.y == bound.y && own.z >= bound.z)));
}

@compute @workgroup_size(THREADS)
fn leafKeys(thread: Thread) {
  let origin = originCell();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let cell = cellOf(item, origin);
    var node = 0;
    while (node >= 0) {
      let plane = planes[node];
      node = select(plane.lower, plane.upper, isAbove(plane, cell));
    }
    keys[item] = vec2u(u32(~node), 0);
  }
}
