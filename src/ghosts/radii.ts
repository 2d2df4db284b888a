// Judges how well the largest radius in a measured clump stands for those of all its items. That decides only how many
// needless ghosts are listed, and at what cost.
import { GRADE_SUMS, gradeOf, ITEM_COUNT, RADIUS } from '../backend/ghost-kernels.js';

/** 'outsize' radii are far over those of most of their part's items, and may reach where items are much denser. */
export type RadiusKind = 'even' | 'uneven' | 'outsize';

// In grades, of which 8 make a factor of 2.
const EVEN_SHORTFALL = 2.25;
const MIXED_SHORTFALL = 10;
const OUTSIZE = 8;
/** In a mixture, this share of the items is enough to bring the largest radius everywhere. */
const LARGE_SHARE = 1 / 16;

/** By how many grades the items fall short of the largest radius, on average. */
function shortfallOf(boxes: Int32Array, at: number): number {
  const count = boxes[at + ITEM_COUNT];
  return ((count * gradeOf(boxes[at + RADIUS]) - boxes[at + GRADE_SUMS]) >>> 0) / count;
}

/** If the items had just two radii, the share of them with the larger. */
function largeShareOf(boxes: Int32Array, at: number): number {
  const [count, top] = [boxes[at + ITEM_COUNT], gradeOf(boxes[at + RADIUS])];
  const squares = (count * top * top - 2 * top * boxes[at + GRADE_SUMS] + boxes[at + GRADE_SUMS + 1]) >>> 0;
  return 1 - (count * shortfallOf(boxes, at) ** 2) / squares;
}

export const usualRadiusOf = (boxes: Int32Array, at: number): number =>
  boxes[at + RADIUS] >> (shortfallOf(boxes, at) / 8);

/** @param partAt where `parts` has the measures of the clump's part */
export function judgeRadii(boxes: Int32Array, at: number, parts: Int32Array, partAt: number): RadiusKind {
  const shortfall = shortfallOf(boxes, at);
  const partShortfall = shortfallOf(parts, partAt);
  const underPart = gradeOf(parts[partAt + RADIUS]) - gradeOf(boxes[at + RADIUS]);
  if (underPart + shortfall < partShortfall - OUTSIZE) return 'outsize';
  if (shortfall <= EVEN_SHORTFALL) return 'even';
  // Where radii change from place to place, a piece has less of a spread than its part. In a mixture it has the same.
  const isMixed = underPart <= 1 && shortfall >= 0.75 * partShortfall && shortfall <= MIXED_SHORTFALL;
  return isMixed && largeShareOf(boxes, at) >= LARGE_SHARE ? 'even' : 'uneven';
}
