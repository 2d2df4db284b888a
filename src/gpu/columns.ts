// Where the items' values lie, on the host or on the device, and the job that describes them to the shaders.
//
// Tasks are written for typed arrays. A column that lives on the device goes through them as a *proxy*: an empty typed
// array of its format, which only this backend can see through.
import type { CheckedItems } from '../core/backend.js';
import { isArrayOf } from '../core/check-items.js';
import { FORMAT_BYTES, type Format } from './layouts.js';
import type { Column, Job } from './params.js';
import type { Bindings, Source } from './recorder.js';

export interface DeviceColumn extends Column {
  source: Source;
}

const ARRAY_TYPES = { u32: Uint32Array, u64: BigUint64Array, f32: Float32Array, f64: Float64Array } as const;

const proxied = new WeakMap<object, DeviceColumn>();

export function proxyFor<Values extends object>(column: DeviceColumn, Type: new (length: number) => Values): Values {
  const proxy = new Type(0);
  proxied.set(proxy, column);
  return proxy;
}

export function proxyInFormat(column: DeviceColumn): ArrayBufferView {
  return proxyFor<ArrayBufferView>(column, ARRAY_TYPES[column.format as keyof typeof ARRAY_TYPES]);
}

/** Undefined for values on the host. */
export function behindProxy(values: object | undefined): DeviceColumn | undefined {
  return values && proxied.get(values);
}

/** Four bytes an item, with no gaps. */
export const packedColumn = (source: Source): DeviceColumn => ({ format: 'u32', offset: 0, stride: 4, source });

/** Values on the host go to the workspace's buffer of the same name, and plain arrays go as doubles. */
function columnOf(name: 'places' | 'loads', values: object | undefined, width: number): DeviceColumn {
  if (values === undefined) return { format: 'none', offset: 0, stride: 0, source: 'unread' };
  const typed = Object.entries(ARRAY_TYPES).find(([, Type]) => isArrayOf(values, Type.name));
  const format = (typed?.[0] ?? 'f64') as Format;
  return behindProxy(values) ?? { format, offset: 0, stride: width * FORMAT_BYTES[format], source: name };
}

const bufferOf = ({ source }: DeviceColumn): unknown => (typeof source === 'string' ? source : source.buffer);

/** @param owners where `assign` writes */
export function jobOf(
  items: CheckedItems,
  bucketSize: number,
  owners = packedColumn('owners'),
): { job: Job; bindings: Bindings } {
  const dimensions = items.positions ? items.dimensions : 0;
  const places = columnOf('places', items.positions ?? items.keys, dimensions || 1);
  const loads = columnOf('loads', items.loads, 1);
  // One dispatch reads the keys and writes the owners, and WebGPU forbids that within one buffer.
  const storeKeys =
    dimensions !== 0 || places.offset !== 0 || places.stride !== 8 || bufferOf(places) === bufferOf(owners);
  return {
    job: { count: items.count, dimensions, places, loads, owners, storeKeys, bucketSize },
    bindings: {
      places: places.source,
      loads: loads.source,
      owners: owners.source,
      keys: storeKeys ? 'keys' : places.source,
    },
  };
}
