// Finds the leaf of each cell in the tree of a `boxes` plan. The twin of `leafOf` in src/space/box-tree.ts.
import { fieldBits, orderAcross } from './cells';

@unmanaged
class Plane {
  /** The least `orderAcross` that goes to the upper side. */
  threshold: u64;
  /** Each is a plane's index, or the complement of a leaf's. */
  lower: i32;
  upper: i32;
  axis: u32;
}

export const PLANE_BYTES: usize = (offsetof<Plane>() + 7) & ~7;

/** Takes the columns of a `BoxTree`. */
export function packPlanes(
  planes: usize,
  count: u32,
  dimensions: u32,
  axes: usize,
  cells: usize,
  ordinals: usize,
  lower: usize,
  upper: usize,
): void {
  for (let index: u32 = 0; index < count; index++) {
    const plane = changetype<Plane>(planes + index * PLANE_BYTES);
    let cell: u64 = 0;
    for (let axis: u32 = 0; axis < dimensions; axis++) {
      cell = (cell << fieldBits(dimensions)) | load<u32>(cells + ((3 * index + axis) << 2));
    }
    plane.axis = load<u8>(axes + index);
    plane.threshold = orderAcross(cell, plane.axis, dimensions) + u64(load<f64>(ordinals + (index << 3)) > 0);
    plane.lower = load<i32>(lower + (index << 2));
    plane.upper = load<i32>(upper + (index << 2));
  }
}

/** Replaces the cells with their i32 owners. */
export function locateCells(cells: usize, length: u32, dimensions: u32, planes: usize, root: i32, owners: usize): void {
  for (let at = cells, to = cells, end = at + (length << 3); at < end; at += 8, to += 4) {
    const acrossX = load<u64>(at);
    const acrossY = inline.always(orderAcross(acrossX, 1, dimensions));
    const acrossZ = dimensions === 3 ? inline.always(orderAcross(acrossX, 2, 3)) : 0;
    let node = root;
    while (node >= 0) {
      const plane = changetype<Plane>(planes + node * PLANE_BYTES);
      const order = select<u64>(acrossX, select<u64>(acrossY, acrossZ, plane.axis === 1), plane.axis === 0);
      node = select<i32>(plane.upper, plane.lower, order >= plane.threshold);
    }
    store<i32>(to, load<i32>(owners + (~node << 2)));
  }
}
