import type { BalanceOptions, Items } from 'curvecut';
import { inPrecision, PRECISIONS, pointSets, tiles } from './inputs.js';

export interface Workload {
  name: string;
  count: number;
  items: Items;
  options: BalanceOptions;
}

/** A call with each kind of array that users pass. They are made one at a time, to save memory. */
export function* workloads(count: number): Generator<Workload> {
  for (const input of ['uniform', 'Plummer with lognormal loads', 'cities'] as const) {
    const points = pointSets[input](count);
    for (const precision of PRECISIONS) {
      yield {
        name: `${input}, ${precision}`,
        count: points.positions.length / points.dimensions,
        items: inPrecision(points, precision),
        options: { parts: 256 },
      };
    }
  }
  yield { name: 'tiles', count, items: tiles(count), options: { parts: 1024, strategy: 'shamrock' } };
}

function sharedCopy<Values extends Float64Array>(values: Values): Values {
  const Type = values.constructor as new (buffer: SharedArrayBuffer) => Values;
  const copy = new Type(new SharedArrayBuffer(values.byteLength));
  copy.set(values);
  return copy;
}

/** The same call with its items, and an array for its owners, in SharedArrayBuffers. */
export function inSharedMemory({ items, options, count }: Omit<Workload, 'name'>): Pick<Workload, 'items' | 'options'> {
  const fields = Object.entries(items).map(([name, value]) => [
    name,
    ArrayBuffer.isView(value) ? sharedCopy(value as Float64Array) : value,
  ]);
  const owners = new Int32Array(new SharedArrayBuffer(4 * count));
  return { items: Object.fromEntries(fields), options: { ...options, owners } };
}
