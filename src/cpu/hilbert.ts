import { checkDimensions, countPoints, isArrayOf } from '../core/check-items.js';
import { expected } from '../core/errors.js';
import type { Dimensions, Positions } from '../core/types.js';
import { AXIS_BITS } from '../space/frame.js';
import type { Kernels } from './kernels.js';
import { stagePoints } from './quantise.js';
import { type Workspace, withWorkspace } from './workspace.js';

/** Turns the points at `address` into keys at `keys`, in the frame in use. False if a coordinate is not finite. */
export function keyStagedPoints(
  kernels: Kernels,
  address: number,
  length: number,
  dimensions: number,
  keys: number,
): boolean {
  if (!kernels.quantise(address, length * dimensions)) return false;
  kernels.hilbertKeys(address, length, dimensions, keys);
  return true;
}

/** Fills the workspace's keys, in the frame in use. False if a coordinate is not finite. */
export type KeyPositions = (workspace: Workspace, positions: Positions, dimensions: Dimensions) => boolean;

export const keyPositions: KeyPositions = (workspace, positions, dimensions) => {
  const { kernels, stage, keys } = workspace;
  let finite = true;
  workspace.forEachChunk(positions.length / dimensions, (first, length) => {
    stagePoints(workspace, positions, dimensions, first, length, stage);
    finite &&= keyStagedPoints(kernels, stage, length, dimensions, keys + first * 8);
  });
  return finite;
};

/**
 * The Hilbert keys of grid cells, given as interleaved integer coordinates under 2^21 in 3D and under 2^31 in 2D.
 * In 3D they are Shamrock's.
 */
export function hilbertKeys(cells: Uint32Array, dimensions: Dimensions): BigUint64Array {
  if (!isArrayOf(cells, 'Uint32Array')) throw expected('INVALID_ITEMS', 'cells', 'a Uint32Array', cells);
  const keys = new BigUint64Array(countPoints('cells', cells, checkDimensions(dimensions)));
  const bits = AXIS_BITS[dimensions];
  for (let index = 0; index < cells.length; index++) {
    if (cells[index] >>> bits) throw expected('INVALID_POSITION', `cells[${index}]`, `under 2^${bits}`, cells[index]);
  }
  return withWorkspace((workspace) => {
    const { kernels, stage } = workspace;
    const staged = workspace.reserveQueries(kernels.STAGE_BYTES.value);
    workspace.useCurve(dimensions);
    workspace.forEachChunk(keys.length, (first, length) => {
      workspace.u32.set(cells.subarray(first * dimensions, (first + length) * dimensions), staged / 4);
      kernels.hilbertKeys(staged, length, dimensions, stage);
      keys.set(workspace.u64.subarray(stage / 8, stage / 8 + length), first);
    });
    return keys;
  });
}
