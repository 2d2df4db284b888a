// How the caller's coordinates lie in a slot: interleaved, and in their own precision.
import { POINT_FORMAT } from './layout';

@unmanaged
class PointFormat {
  dimensions: u32;
  isFloat32: bool;
  /** Bytes from the start of a slot to its first coordinate. */
  skew: usize;
}

export const points = changetype<PointFormat>(POINT_FORMAT);

export function describePoints(dimensions: u32, isFloat32: bool, skew: usize): void {
  points.dimensions = dimensions;
  points.isFloat32 = isFloat32;
  points.skew = skew;
}
