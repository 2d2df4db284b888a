// Judges how well the largest radius in a measured clump stands for those of all its items. That decides only how many
// needless ghosts are listed, and at what cost.
import { GRADE_SUMS, gradeOf, ITEM_COUNT, RADIUS } from '../backend/ghost-kernels.js';

/** 'outsize' radii are far over those of most of their part's items, and may reach where items are much denser. */
export type RadiusKind = 'even' | 'uneven' | 'outsize';

// In grades, of which 8 make a factor of 2.
const EVEN_SHORTFALL = 2.75;
const OUTSIZE = 8;
/** In a mixture, this share of the items is enough to bring the largest radius everywhere. */
const LARGE_SHARE = 1 / 16;
/** The most shortfall in a mixture. In a small part a wide one would list some 3% more ghosts, though in half the time. */
const mixedShortfallIn = (partItems: number): number => (partItems < 8192 ? 4 : 10);

/** By how many grades the items fall short of the largest radius, on average. */
function shortfallOf(boxes: Int32Array, at: number): number {
  const count = boxes[at + ITEM_COUNT];
  return ((count * gradeOf(boxes[at + RADIUS]) - boxes[at + GRADE_SUMS]) >>> 0) / count;
}

/** The mean of the squares of those shortfalls. */
function squaredShortfallOf(boxes: Int32Array, at: number): number {
  const [count, top] = [boxes[at + ITEM_COUNT], gradeOf(boxes[at + RADIUS])];
  return ((count * top * top - 2 * top * boxes[at + GRADE_SUMS] + boxes[at + GRADE_SUMS + 1]) >>> 0) / count;
}

export const usualRadiusOf = (boxes: Int32Array, at: number): number =>
  boxes[at + RADIUS] >> (shortfallOf(boxes, at) / 8);

/** @param partAt where `parts` has the measures of the clump's part */
export function judgeRadii(boxes: Int32Array, at: number, parts: Int32Array, partAt: number): RadiusKind {
  const shortfall = shortfallOf(boxes, at);
  const partShortfall = shortfallOf(parts, partAt);
  const underPart = gradeOf(parts[partAt + RADIUS]) - gradeOf(boxes[at + RADIUS]);
  const overUsual = partShortfall - underPart - shortfall;
  if (overUsual > OUTSIZE && shortfall <= 2 * OUTSIZE) return 'outsize';
  const squared = squaredShortfallOf(boxes, at);
  if (squared <= EVEN_SHORTFALL ** 2) return 'even';
  // Where radii change from place to place, a piece is unlike its part. In a mixture it has the same largest and usual radius.
  const isMixed =
    underPart <= 1 && Math.abs(overUsual) <= 0.5 && shortfall <= mixedShortfallIn(parts[partAt + ITEM_COUNT]);
  // If the items had just two radii, this would be the share of the larger.
  return isMixed && 1 - shortfall ** 2 / squared >= LARGE_SHARE ? 'even' : 'uneven';
}
