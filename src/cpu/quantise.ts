// Positions on their way into the kernels: staged, bounded and turned into cells.
import { powerOfTwoFactors } from '../core/exact.js';
import type { Box, Dimensions, Frame, Positions } from '../core/types.js';
import { AXIS_BITS, originCell } from '../space/frame.js';
import { usePeriods } from './periodic.js';
import type { Workspace } from './workspace.js';

/** The kernels read three vectors of two doubles at a time, which is a whole number of points in 2D and in 3D. */
const LANES = 6;

/** Copies points to `address`, and fills up the last vectors with repeats of the last point. */
export function stagePoints(
  workspace: Workspace,
  positions: Positions,
  dimensions: Dimensions,
  first: number,
  length: number,
  address: number,
): void {
  workspace.stageDoubles(positions, first * dimensions, length * dimensions, address);
  const { f64 } = workspace;
  const end = address / 8 + length * dimensions;
  for (let lane = end; lane < end + LANES; lane++) f64[lane] = f64[lane - dimensions];
}

/** The box around at least one point, or undefined if a coordinate is not finite. */
export function findExtent(workspace: Workspace, positions: Positions, dimensions: Dimensions): Box | undefined {
  const { kernels, stage, f64 } = workspace;
  const bounds = kernels.BOUNDS.value / 8;
  f64.fill(Infinity, bounds, bounds + LANES).fill(-Infinity, bounds + LANES, bounds + 2 * LANES);
  let ordered = 1;
  workspace.forEachChunk(positions.length / dimensions, (first, length) => {
    stagePoints(workspace, positions, dimensions, first, length, stage);
    ordered &= kernels.extendBounds(stage, length * dimensions);
  });
  const min: number[] = Array(dimensions).fill(Infinity);
  const max: number[] = Array(dimensions).fill(-Infinity);
  for (let lane = 0; lane < LANES; lane++) {
    const axis = lane % dimensions;
    min[axis] = Math.min(min[axis], f64[bounds + lane]);
    max[axis] = Math.max(max[axis], f64[bounds + LANES + lane]);
  }
  return ordered && [...min, ...max].every(Number.isFinite) ? { min, max } : undefined;
}

/** Sets up the `quantise` and `hilbertKeys` kernels for a frame. */
export function useFrame(workspace: Workspace, frame: Frame): void {
  const { dimensions } = frame;
  const { f64 } = workspace;
  const grid = workspace.kernels.GRID.value / 8;
  for (let axis = 0; axis < dimensions; axis++) {
    // An origin is min with low bits cleared, so it is a double unless it overflows. One this far out means that min
    // lies on a cell boundary, and that x - min is exact for any x near enough to be inside the frame.
    const origin = Number(originCell(frame, axis));
    const isFar = Math.abs(origin) >= 2 ** 60;
    for (let lane = axis; lane < LANES; lane += dimensions) {
      f64[grid + lane] = isFar ? frame.min[axis] : 0;
      f64[grid + LANES + lane] = isFar ? 0 : origin;
    }
  }
  f64.set([...powerOfTwoFactors(-frame.exponent), 2 ** AXIS_BITS[dimensions] - 1, 2 ** 52], grid + 2 * LANES);
  usePeriods(workspace, frame);
  workspace.useCurve(dimensions);
}
