import type { OwnerTable } from '../backend/backend.js';
import type { HostItems } from '../core/backend.js';
import { findBadValue } from '../core/check-items.js';
import type { Frame } from '../core/types.js';
import type { BoxTree } from '../space/box-tree.js';
import { readBounds, useFrame } from './points.js';
import { withWorkspace } from './pool.js';
import type { Workspace } from './workspace.js';

const MAX_INDEX_BITS = 16;

/** Replaces the cells on the stage, or the keys if there is no frame, with their owners. */
type FindOwners = (length: number) => void;

/** Copies arrays into the free memory, which must have room, and returns their addresses. */
function placeArrays(workspace: Workspace, from: number, arrays: ArrayBufferView[]): number[] {
  const bytes = new Uint8Array(workspace.u32.buffer);
  return arrays.map(({ buffer, byteOffset, byteLength }) => {
    bytes.set(new Uint8Array(buffer, byteOffset, byteLength), from);
    from += byteLength;
    return from - byteLength;
  });
}

const bytesOf = (arrays: ArrayBufferView[]): number => arrays.reduce((sum, array) => sum + array.byteLength, 0);

function useRanges(
  workspace: Workspace,
  frame: Frame | null,
  startKeys: BigUint64Array,
  owners: Int32Array,
  count: number,
): FindOwners {
  const { kernels, stage } = workspace;
  const arrays = [startKeys, owners];
  const slotBytes = kernels.SLOT_BYTES.value;
  const [starts, rangeOwners] = placeArrays(
    workspace,
    workspace.reserveQueries(slotBytes + bytesOf(arrays)) + slotBytes,
    arrays,
  );
  kernels.indexStarts(starts, startKeys.length, Math.min(MAX_INDEX_BITS, 33 - Math.clz32(count)));
  return (length) => {
    if (frame) kernels.hilbertKeys(stage, length, frame.dimensions, stage, 0);
    kernels.locateKeys(stage, length, starts, rangeOwners);
  };
}

function useTree(workspace: Workspace, { dimensions }: Frame, tree: BoxTree, owners: Int32Array): FindOwners {
  const { kernels, stage } = workspace;
  const planeCount = tree.axes.length;
  const arrays = [tree.ordinals, tree.cells, tree.lower, tree.upper, owners, tree.axes];
  const slotBytes = kernels.SLOT_BYTES.value;
  const planeBytes = planeCount * kernels.PLANE_BYTES.value;
  const planes = workspace.reserveQueries(slotBytes + planeBytes + bytesOf(arrays)) + slotBytes;
  const [ordinals, cells, lower, upper, leafOwners, axes] = placeArrays(workspace, planes + planeBytes, arrays);
  kernels.packPlanes(planes, planeCount, dimensions, axes, cells, ordinals, lower, upper);
  return (length) => kernels.locateCells(stage, length, dimensions, planes, tree.root, leafOwners);
}

/** For each item, the owner beside the last start key that is at or before its key, or the owner of its leaf. */
export function locateOnCpu(items: HostItems, table: OwnerTable): Int32Array {
  const { frame, owners } = table;
  const { count } = items;
  return withWorkspace((workspace) => {
    const { kernels, stage } = workspace;
    const findOwners = table.tree
      ? useTree(workspace, frame as Frame, table.tree, owners)
      : useRanges(workspace, frame, table.startKeys, owners, count);
    if (!items.positions) {
      return workspace.collect(count, (first, length) => {
        workspace.copyIn(items.keys, first, length, stage);
        findOwners(length);
      });
    }

    const points = workspace.reserveQueries(kernels.SLOT_BYTES.value);
    const stager = useFrame(workspace, frame as Frame, items.positions);
    kernels.clearBounds();
    const located = workspace.collect(count, (first, length) => {
      stager.stage(first, length, points);
      kernels.boundPoints(points, length, 0);
      kernels.quantise(points, length, stage);
      findOwners(length);
    });
    if (count > 0 && !readBounds(workspace, items.dimensions)) throw findBadValue(items);
    return located;
  });
}
