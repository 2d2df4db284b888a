// The Hilbert curve at a depth that follows the load: the real one has 31 levels in 2D, far too many to draw.
import type { Dimensions } from 'curvecut';
import { keysOf } from '../frame-space.js';
import { POINT } from '../scenes/scene.js';

/** A cell that the curve passes through. Its place is in frame space. */
export interface Stop {
  place: number[];
  isEmpty: boolean;
}

/** In curve order. */
export type Curve = Stop[];

/** A cell splits if it holds more than `share` of the load, and always above `leastDepth`. */
const DETAIL = { 2: { share: 1 / 220, leastDepth: 3 }, 3: { share: 1 / 70, leastDepth: 1 } };
const GREATEST_DEPTH = 9;

export class CurveTracer {
  /** A split cell stays split until it is well under the limit, or the curve would shimmer. */
  private wereSplit = new Set<number>();

  trace(sample: Float32Array, dimensions: Dimensions): Curve {
    const { share, leastDepth } = DETAIL[dimensions];
    const loadOf = (points: number[]): number => points.reduce((sum, at) => sum + sample[at + 3], 0);
    const all = Array.from({ length: sample.length / POINT }, (_, index) => POINT * index);
    const limit = Math.max(2, share * loadOf(all));
    const split = new Set<number>();
    const leaves: Stop[] = [];

    // Cell centres in 3D make a tangle that hides the particles, so there the curve is threaded through the particles.
    const addLeaf = (centre: number[], points: number[]): void => {
      const isEmpty = points.length === 0;
      const meanOn = (axis: number): number => points.reduce((sum, at) => sum + sample[at + axis], 0) / points.length;
      if (dimensions === 2) leaves.push({ place: centre, isEmpty });
      else if (!isEmpty) leaves.push({ place: [0, 1, 2].map(meanOn), isEmpty });
    };

    const visit = (cell: number, centre: number[], depth: number, points: number[]): void => {
      const isHeavy = loadOf(points) > limit * (this.wereSplit.has(cell) ? 0.55 : 1);
      if (depth >= leastDepth && (!isHeavy || depth === GREATEST_DEPTH)) return void addLeaf(centre, points);
      split.add(cell);
      const children = Array.from({ length: 2 ** dimensions }, (): number[] => []);
      for (const at of points) {
        let child = 0;
        for (let axis = 0; axis < dimensions; axis++) if (sample[at + axis] >= centre[axis]) child |= 1 << axis;
        children[child].push(at);
      }
      for (const [child, inside] of children.entries()) {
        const inner = centre.map((value, axis) => value + (((child >> axis) & 1) - 0.5) / 2 ** depth);
        visit(cell * children.length + child, inner, depth + 1, inside);
      }
    };
    visit(1, Array(dimensions).fill(0), 0, all);
    this.wereSplit = split;

    const keys = keysOf(
      leaves.flatMap(({ place }) => place),
      dimensions,
    );
    const order = [...leaves.keys()].sort((a, b) => (keys[a] < keys[b] ? -1 : 1));
    return order.map((leaf) => leaves[leaf]);
  }
}
