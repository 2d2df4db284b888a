import type { Points } from './inputs.js';

/** The points of a lattice with this spacing, and how many of its edges an assignment cuts. */
export function lattice(sides: number[], unit = 1): { items: Points; countCut(owners: Int32Array): number } {
  const dimensions = sides.length as Points['dimensions'];
  const count = sides.reduce((product, side) => product * side);
  const positions = new Float64Array(count * dimensions);
  const edges: number[] = [];
  for (let item = 0; item < count; item++) {
    for (let axis = 0, stride = 1; axis < dimensions; stride *= sides[axis++]) {
      const step = Math.floor(item / stride) % sides[axis];
      positions[item * dimensions + axis] = step * unit;
      if (step > 0) edges.push(item, item - stride);
    }
  }
  const countCut = (owners: Int32Array): number =>
    edges.reduce((cut, item, at) => (at % 2 === 1 && owners[item] !== owners[edges[at - 1]] ? cut + 1 : cut), 0);
  return { items: { positions, dimensions }, countCut };
}
