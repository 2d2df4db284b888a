import { findBadValue } from '../core/check-items.js';
import { inSlices, type Task } from '../core/task.js';
import type { Frame } from '../core/types.js';
import type { HostItems } from '../core/view.js';
import type { OwnerTable } from '../space/plan.js';
import { readBounds, useFrame } from './points.js';
import { holdingWorkspace } from './pool.js';
import { queryKernelsOf } from './query-kernels.js';
import { allocateColumn, type Workspace } from './workspace.js';

const MAX_INDEX_BITS = 16;

/**
 * Copies the table in, after room for a chunk of points, and gives the address of that room.
 * `findOwners` replaces the cells on the stage, or the keys if there is no frame, with their owners.
 */
function useTable(
  workspace: Workspace,
  table: OwnerTable,
  count: number,
): [points: number, findOwners: (length: number) => void] {
  const [kernels, { stage }] = [queryKernelsOf(workspace), workspace];
  const [dimensions, slotBytes] = [table.frame?.dimensions ?? 0, kernels.SLOT_BYTES.value];
  if (table.tree) {
    const { axes, cells, ordinals, lower, upper, root } = table.tree;
    const planeBytes = axes.length * kernels.PLANE_BYTES.value;
    const [points, planes, owners, ...columns] = workspace.place(
      slotBytes,
      planeBytes,
      table.owners,
      axes,
      cells,
      ordinals,
      lower,
      upper,
    );
    kernels.packPlanes(planes, axes.length, dimensions, ...columns);
    return [points, (length) => kernels.locateCells(stage, length, dimensions, planes, root, owners)];
  }
  const [points, starts, owners] = workspace.place(slotBytes, table.startKeys, table.owners);
  kernels.indexStarts(starts, table.startKeys.length, Math.min(MAX_INDEX_BITS, 33 - Math.clz32(count)));
  const findOwners = (length: number): void => {
    if (table.frame) kernels.hilbertKeys(stage, length, dimensions, stage, 0);
    kernels.locateKeys(stage, length, starts, owners);
  };
  return [points, findOwners];
}

/** An array of `count` owners, which `produce` leaves on the stage a chunk at a time. */
function* collect(
  workspace: Workspace,
  count: number,
  produce: (chunk: number, length: number) => void,
): Task<Int32Array> {
  const { chunkItems, stage } = workspace;
  const owners = allocateColumn(count);
  const collectChunk = (first: number, end: number): void => {
    produce(first / chunkItems, end - first);
    workspace.copyOut(owners, first / chunkItems, stage);
  };
  yield* inSlices(count, collectChunk, chunkItems);
  return owners;
}

/** For each item, the owner beside the last start key that is at or before its key, or the owner of its leaf. */
export function* locateOnCpu(items: HostItems, table: OwnerTable): Task<Int32Array> {
  const { count } = items;
  return yield* holdingWorkspace(function* (workspace) {
    const { kernels, stage } = workspace;
    const [points, findOwners] = useTable(workspace, table, count);
    if (!items.positions) {
      return yield* collect(workspace, count, (chunk, length) => {
        workspace.copyIn({ values: items.keys, perItem: 1, type: 'u64', at: 0 }, chunk, stage);
        findOwners(length);
      });
    }

    const stager = useFrame(workspace, table.frame as Frame, items.positions);
    kernels.clearBounds();
    const located = yield* collect(workspace, count, (chunk, length) => {
      workspace.copyIn(stager.input, chunk, points);
      kernels.boundPoints(points, length, 0);
      kernels.quantise(points, length, stage);
      findOwners(length);
    });
    if (count > 0 && !readBounds(workspace, items.dimensions)) throw findBadValue(items);
    return located;
  });
}
