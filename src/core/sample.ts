import type { CheckedItems, Sample } from './backend.js';

/** `LoadedItems.sample` for items in the host's arrays. */
export function sampleArrays(items: CheckedItems, chosen: Float64Array): Sample {
  const { positions = [], loads } = items;
  const dimensions = items.positions ? items.dimensions : 0;
  const sample = {
    positions: new Float64Array(chosen.length * dimensions),
    loads: new Float64Array(chosen.length).fill(1),
  };
  for (let at = 0; at < chosen.length; at++) {
    const item = chosen[at] >>> 0;
    for (let axis = 0; axis < dimensions; axis++) {
      sample.positions[at * dimensions + axis] = positions[item * dimensions + axis];
    }
    if (loads) sample.loads[at] = Number(loads[item]);
  }
  return sample;
}
