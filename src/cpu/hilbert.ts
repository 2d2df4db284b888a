import { checkDimensions, countPoints, isArrayOf } from '../core/check-items.js';
import { expected } from '../core/errors.js';
import type { Dimensions } from '../core/types.js';
import { AXIS_BITS } from '../space/frame.js';
import { withWorkspace } from './pool.js';
import { queryKernelsOf } from './query-kernels.js';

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
    const [kernels, { stage }] = [queryKernelsOf(workspace), workspace];
    const staged = workspace.reserveQueries(kernels.SLOT_BYTES.value);
    workspace.forEachChunk(keys.length, (first, length) => {
      workspace.u32.set(cells.subarray(first * dimensions, (first + length) * dimensions), staged / 4);
      kernels.packCells(staged, length, dimensions, stage);
      kernels.hilbertKeys(stage, length, dimensions, stage, 0);
      keys.set(workspace.u64.subarray(stage / 8, stage / 8 + length), first);
    });
    return keys;
  });
}
