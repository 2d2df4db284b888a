import { balance, type Frame } from 'curvecut';
import { AXIS_BITS } from '../frame-space.js';
import { type FileItems, POINT, type Scene } from './scene.js';

/** Keeps the camera finite when all the items are in one place. */
const LEAST_REACH = 0.02;

/** A scene of items that do not move. They are balanced as they are, and only their picture is in frame space. */
export function stillScene(name: string, items: FileItems): Scene {
  const { positions, dimensions, bounds } = items;
  const count = positions.length / dimensions;
  const { min, exponent } = balance({ positions, dimensions, bounds }, { parts: 1 }).plan.frame as Frame;
  // Halving first keeps the widest frame from overflowing.
  const quarterSide = 2 ** (exponent + AXIS_BITS[dimensions] - 2);
  const points = new Float32Array(POINT * count);
  const halves = [0, 0, 0];
  for (let item = 0; item < count; item++) {
    for (let axis = 0; axis < dimensions; axis++) {
      const offset = (positions[dimensions * item + axis] / 2 - min[axis] / 2) / quarterSide;
      points[POINT * item + axis] = offset - 1;
      // Items that `bounds` leaves outside the frame do not widen the view.
      if (offset <= 2) halves[axis] = Math.max(halves[axis], offset / 2);
    }
    points[POINT * item + 3] = 1;
  }
  const reach = dimensions === 3 ? Array(2).fill(Math.hypot(...halves)) : halves.slice(0, 2);
  return {
    count,
    dimensions,
    isWeighted: false,
    focus: {
      centre: halves.map((half, axis) => (axis < dimensions ? half - 1 : 0)),
      reach: reach.map((half) => Math.max(1.08 * half, LEAST_REACH)),
    },
    extent: { min: [-1, -1, -1], max: halves.map((half) => 2 * half - 1) },
    halfSide: Math.min(2 * Math.max(...halves) * quarterSide, Number.MAX_VALUE),
    still: { name, items, points },
  };
}
