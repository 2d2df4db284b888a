// The zones of the plan's regions, and zones in the order of their tags.
import { BOX_WORDS, HIGH, TAG } from '../backend/ghost-kernels.js';
import { inSlices, type Task } from '../core/task.js';
import { coverRegions } from '../space/regions.js';
import type { GhostQuery } from './query.js';
import { WordList } from './word-list.js';

/** Where two parts meet on the curve, a cube up to this share of the radius goes to both. Finer ones save few ghosts. */
const SHARED_CUBE = 0.5;
/** A region on the curve may take a few hundred boxes. */
const REGIONS_A_SLICE = 256;

/** The boxes with tag t begin at the words `order[starts[t]]` to `order[starts[t + 1] - 1]`. */
export interface BoxesByTag {
  boxes: Int32Array;
  order: Uint32Array;
  starts: Uint32Array;
}

/** Leaves out those whose tag is -1. */
export function* groupByTag(boxes: Int32Array, tagCount: number): Task<BoxesByTag> {
  const count = boxes.length / BOX_WORDS;
  const next = new Uint32Array(tagCount + 1);
  yield* inSlices(count, (first, end) => {
    for (let box = first; box < end; box++) next[boxes[box * BOX_WORDS + TAG] + 1]++;
  });
  next[0] = 0;
  for (let tag = 0; tag < tagCount; tag++) next[tag + 1] += next[tag];
  const starts = next.slice();
  const order = new Uint32Array(starts[tagCount]);
  yield* inSlices(count, (first, end) => {
    for (let at = first * BOX_WORDS; at < end * BOX_WORDS; at += BOX_WORDS) {
      if (boxes[at + TAG] >= 0) order[next[boxes[at + TAG]]++] = at;
    }
  });
  return { boxes, order, starts };
}

/**
 * Zones that cover each part's region in the plan. A zone's tag is its part.
 * @param radiusOfPart in place of the query's one radius; a part for which it is undefined is left out
 */
export function* findRegionZones(
  { plan, lattice, radius: ofAll }: GhostQuery,
  radiusOfPart?: (part: number) => number | undefined,
): Task<BoxesByTag> {
  const zones = new WordList();
  const cover = (first: number, end: number): void => {
    const radius = radiusOfPart ? radiusOfPart(plan.owners[first]) : ofAll;
    if (radius === undefined) return;
    coverRegions(plan, first, end, lattice.cellsIn(SHARED_CUBE * radius)).forEach((boxes, index) => {
      const part = plan.owners[first + index];
      for (const cells of boxes) {
        const box = lattice.boxOf(cells);
        if (box)
          zones.append([box.low[0], box.low[1], box.low[2], part, box.high[0], box.high[1], box.high[2], radius]);
      }
    });
  };
  yield* inSlices(plan.owners.length, cover, radiusOfPart ? 1 : REGIONS_A_SLICE);
  return yield* groupByTag(zones.view(), plan.parts.length);
}

/** Whether one of a part's zones holds the whole box at `boxes[at]`. */
export function holds({ boxes: zones, order, starts }: BoxesByTag, part: number, boxes: Int32Array, at: number) {
  for (let entry = starts[part]; entry < starts[part + 1]; entry++) {
    const zone = order[entry];
    let excess = 0;
    for (let axis = 0; axis < 3; axis++) {
      excess |= (boxes[at + axis] - zones[zone + axis]) | (zones[zone + HIGH + axis] - boxes[at + HIGH + axis]);
    }
    if (excess >= 0) return true;
  }
  return false;
}

/** A copy of the boxes of several lists, with each tag but -1 replaced by its entry in `newTags` if that is given. */
export function* joinBoxes(lists: Int32Array[], newTags?: Int32Array): Task<Int32Array> {
  const joined = new Int32Array(lists.reduce((words, list) => words + list.length, 0));
  let words = 0;
  for (const list of lists) {
    yield* inSlices(list.length / BOX_WORDS, (first, end) => {
      const slice = list.subarray(first * BOX_WORDS, end * BOX_WORDS);
      joined.set(slice, words);
      for (let at = TAG; newTags && at < slice.length; at += BOX_WORDS) {
        if (slice[at] >= 0) joined[words + at] = newTags[slice[at]];
      }
      words += slice.length;
    });
  }
  return joined;
}

/** Along the box's widest axis. */
export const widthOf = (boxes: Int32Array, at: number): number =>
  Math.max(boxes[at + HIGH] - boxes[at], boxes[at + HIGH + 1] - boxes[at + 1], boxes[at + HIGH + 2] - boxes[at + 2]);
