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
