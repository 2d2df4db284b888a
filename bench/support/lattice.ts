import { edgeCut } from './edge-cut.js';
import type { Points } from './inputs.js';

export interface Lattice {
  items: Points;
  /** Pairs of items that are one step apart. */
  edges: Uint32Array;
  /** How many of the edges join two owners. */
  countCut(owners: Int32Array): number;
}

/** @param sides how many points lie along each axis, `unit` apart */
export function lattice(sides: number[], unit = 1): Lattice {
  const dimensions = sides.length as Points['dimensions'];
  const count = sides.reduce((product, side) => product * side);
  const positions = new Float64Array(count * dimensions);
  const pairs: number[] = [];
  for (let item = 0; item < count; item++) {
    for (let axis = 0, stride = 1; axis < dimensions; stride *= sides[axis++]) {
      const step = Math.floor(item / stride) % sides[axis];
      positions[item * dimensions + axis] = step * unit;
      if (step > 0) pairs.push(item, item - stride);
    }
  }
  const edges = Uint32Array.from(pairs);
  const countCut = (owners: Int32Array): number => Math.round(edgeCut(edges, owners) * (edges.length / 2));
  return { items: { positions, dimensions }, edges, countCut };
}
