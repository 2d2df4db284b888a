// Where the shaders find the items' values: in the caller's buffers, or in the workspace's, to which arrays are uploaded.

import { isArrayOf } from '../core/check-items.js';
import { DeviceColumn, type HostOrDevice } from '../core/columns.js';
import type { CheckedItems } from '../core/view.js';
import { FORMAT_BYTES } from './layouts.js';
import type { ColumnLayout, ItemLayout } from './params.js';
import type { BindingSource, Bindings } from './recorder.js';
import type { GpuWorkspace } from './workspace.js';

const ARRAY_TYPES = { u32: 'Uint32Array', u64: 'BigUint64Array', f32: 'Float32Array' } as const;

/** What to bind, to read a column. */
export const sourceOf = ({ binding }: DeviceColumn): BindingSource => binding ?? 'unread';

function describeColumn(
  name: 'places' | 'loads',
  column: HostOrDevice<object> | undefined,
  width: number,
): [ColumnLayout, BindingSource] {
  if (column === undefined) return [{ format: 'none', offset: 0, stride: 0 }, 'unread'];
  if (column instanceof DeviceColumn) return [column, sourceOf(column)];
  const format = (['u32', 'u64', 'f32'] as const).find((each) => isArrayOf(column, ARRAY_TYPES[each])) ?? 'f64';
  return [{ format, offset: 0, stride: width * FORMAT_BYTES[format] }, name];
}

/** @param owners where `assign` writes, if not in the workspace */
export function layoutOf(
  items: CheckedItems,
  bucketSize: number,
  owners?: DeviceColumn,
): { layout: ItemLayout; bindings: Bindings } {
  const dimensions = items.positions ? items.dimensions : 0;
  const [places, placesSource] = describeColumn('places', items.positions ?? items.keys, dimensions || 1);
  const [loads, loadsSource] = describeColumn('loads', items.loads, 1);
  // One dispatch reads the keys and writes the owners, and WebGPU forbids that within one buffer.
  const sharesBuffer = typeof placesSource !== 'string' && placesSource.buffer === owners?.binding?.buffer;
  const storeKeys = dimensions !== 0 || places.offset !== 0 || places.stride !== 8 || sharesBuffer;
  return {
    layout: {
      count: items.count,
      dimensions,
      places,
      loads,
      owners: owners ?? { offset: 0, stride: 4 },
      storeKeys,
      bucketSize,
    },
    bindings: {
      places: placesSource,
      loads: loadsSource,
      owners: owners ? (owners.binding ?? 'unwritten') : 'owners',
      keys: storeKeys ? 'keys' : placesSource,
    },
  };
}

/** Uploads the columns that are in arrays; plain arrays go as doubles. */
export function uploadColumns(workspace: GpuWorkspace, { positions, keys, loads }: CheckedItems): void {
  for (const [name, column] of [
    ['places', positions ?? keys],
    ['loads', loads],
  ] as const) {
    if (column === undefined || column instanceof DeviceColumn) continue;
    workspace.upload(name, ArrayBuffer.isView(column) ? column : Float64Array.from(column));
  }
}
