// Cells of single coordinates on the host, for look-ups and samples that are too small for the kernels.
import { powerOfTwoFactors } from '../core/exact.js';
import type { Frame } from '../core/types.js';
import { AXIS_BITS, cellOf, originCell } from './frame.js';

/** `cellOf` for one frame, in a few operations on doubles wherever those are exact. Coordinates must be finite. */
export function cellFinder(frame: Frame): (axis: number, coordinate: number) => number {
  const [first, second] = powerOfTwoFactors(-frame.exponent);
  const scale = first * second;
  const origins = frame.min.map((_, axis) => Number(originCell(frame, axis)));
  const lastCell = 2 ** AXIS_BITS[frame.dimensions] - 1;
  if (scale === Infinity || origins.some((origin) => Math.abs(origin) >= 2 ** 60)) {
    return (axis, coordinate) => cellOf(frame, axis, coordinate);
  }
  return (axis, coordinate) => {
    // A tiny negative product underflows to -0, yet its floor is -1.
    const cell = (Math.floor(coordinate * scale) || (coordinate < 0 ? -1 : 0)) - origins[axis];
    return cell < 0 ? 0 : cell > lastCell ? lastCell : cell;
  };
}
