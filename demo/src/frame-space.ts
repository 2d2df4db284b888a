// Everything is drawn in frame space, where the curve's grid runs from -1 to 1 on each axis.
import { type Box, type Dimensions, hilbertKeys, type Plan } from 'curvecut';

export const AXIS_BITS = { 2: 31, 3: 21 } as const;

/** The bounds that make a scene's own coordinates frame space. */
export function frameBounds(dimensions: Dimensions): Box {
  return { min: Array(dimensions).fill(-1), max: Array(dimensions).fill(1 - 2 ** -24) };
}

/** @param places interleaved coordinates in frame space */
export function keysOf(places: ArrayLike<number>, dimensions: Dimensions): BigUint64Array {
  const half = 2 ** (AXIS_BITS[dimensions] - 1);
  const cells = new Uint32Array(places.length);
  for (let at = 0; at < cells.length; at++) {
    cells[at] = Math.max(0, Math.min(Math.floor(places[at] * half) + half, 2 * half - 1));
  }
  return hilbertKeys(cells, dimensions);
}

/** The same plan, for places in frame space. Ranges and planes count the frame's cells, so they hold in any frame. */
export function inFrameSpace(plan: Plan, dimensions: Dimensions): Plan {
  return { ...plan, frame: { dimensions, exponent: 1 - AXIS_BITS[dimensions], min: Array(dimensions).fill(-1) } };
}
