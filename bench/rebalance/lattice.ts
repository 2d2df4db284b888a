import type { Points } from '../support/inputs.js';

export interface Lattice extends Points {
  side: number;
  /** Pairs of items that are one step apart, as for `edgeCut`. */
  edges: Uint32Array;
}

/** The points with whole coordinates from 0 up to `side`. */
export function lattice(side: number, dimensions: 2 | 3): Lattice {
  const count = side ** dimensions;
  const positions = new Float64Array(count * dimensions);
  const edges: number[] = [];
  for (let item = 0; item < count; item++) {
    for (let axis = 0, stride = 1; axis < dimensions; axis++, stride *= side) {
      const coordinate = Math.floor(item / stride) % side;
      positions[item * dimensions + axis] = coordinate;
      if (coordinate + 1 < side) edges.push(item, item + stride);
    }
  }
  return { positions, dimensions, side, edges: Uint32Array.from(edges) };
}

/** The lattice under a Gaussian that doubles the load, on a tilted circle that it goes round once in a `turn` of 1. */
export function withHotSpot({ positions, dimensions, side }: Lattice, turn: number): Points {
  const angle = 2 * Math.PI * turn;
  const spot = [Math.cos(angle), Math.sin(angle), Math.sin(angle) / 2].map((wave) => side * (0.5 + 0.3 * wave));
  const loads = new Float64Array(positions.length / dimensions).map((_, item) => {
    let square = 0;
    for (let axis = 0; axis < dimensions; axis++) square += (positions[item * dimensions + axis] - spot[axis]) ** 2;
    return 1 + Math.exp(-square / (2 * (0.15 * side) ** 2));
  });
  return { positions, dimensions, loads };
}
