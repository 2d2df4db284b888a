// Gathers the items into clumps: items of one part that lie close together. Each part starts as one clump, and a round
// splits every clump that needs it on a grid of its own, in one pass over the items. The grids' steps are powers of two,
// so they line up with the cubes of the curve.
//
// A *plain* clump lies within its part's region, and its largest radius stands well for its items'. Splitting it would save no
// ghosts, so a part has a few dozen of them however large it is. That bounds the host's work, and the bytes that cross
// the bus to a GPU. Only the other clumps are split down to a few dozen items.

import {
  BOX_WORDS,
  type GhostKernels,
  HIGH,
  ITEM_COUNT,
  MEASURED_WORDS,
  RADIUS,
  SPLIT_WORDS,
  TAG,
} from '../backend/ghost-kernels.js';
import { CurvecutError } from '../core/errors.js';
import { isPauseDue, type Task, wait } from '../core/task.js';
import { LATTICE_LIMIT } from '../space/lattice.js';
import type { GhostQuery } from './query.js';
import { judgeRadii, type RadiusKind, usualRadiusOf } from './radii.js';
import { WordList } from './word-list.js';
import { findRegionZones, holds } from './zones.js';

/**
 * The items to aim for in a clump that is not plain. Smaller clumps cost the host more, and larger ones list more needless
 * ghosts, since each stands for its part as a zone.
 */
const ZONE_ITEMS: Record<RadiusKind, number> = { even: 64, uneven: 24, outsize: 3 };
/** The same for a plain clump, and the least share of its part's items. */
const PLAIN = { items: 128, share: 1 / 32 };
/** Items are tested to 13 bits of their clump's width, so one that is over this many radii wide is made smaller. */
const WIDE = 256;
const PLAIN_AND_WIDE = { items: 64, share: 1 / 1024 };
/** A clump with up to this many times the items aimed for is left as it is. */
const CROWDED = 3;
/** So is one that is narrower than this share of the radius, since its items all need much the same tests. */
const NARROW = 1 / 4;
/** Most children of a clump that is not plain may be plain, so it is taken apart by degrees. */
const MOST_PIECES = 32;
/** With a radius of up to a period, a shift is at most twice this and 3, which fits 8 bits. */
const MOST_PERIODS_AWAY = 60;

/** The clumps that hold items in the end. */
export interface Clumps {
  /** Each one's tag is its part, and its radius is the largest of its items' own. */
  boxes: Int32Array;
  /** Its number in the kernels, which is under `numberCount`. */
  numbers: Int32Array;
  numberCount: number;
  itemCounts: Int32Array;
  /** As zones, those that the plan's regions do not stand for. */
  zones: Int32Array;
  /** The zones of those regions. With a radius for each item there are none, since a region says nothing about radii. */
  regionZones: Int32Array;
}

function checkPeriodsAway({ lattice, plan }: GhostQuery, boxes: Int32Array): void {
  lattice.ends.forEach(({ min, max }, axis) => {
    const period = lattice.periods[axis];
    // A lattice that is made finer for a thin axis has less room along the others.
    const periods = Math.min(MOST_PERIODS_AWAY, Math.floor((LATTICE_LIMIT - 1 - Math.max(-min, max)) / period));
    const most = periods * period;
    for (let at = 0; period > 0 && at < boxes.length; at += MEASURED_WORDS) {
      if (boxes[at + axis] >= min - most && boxes[at + HIGH + axis] <= max + most) continue;
      const item = `an item of part ${JSON.stringify(plan.parts[at / MEASURED_WORDS].id)}`;
      const problem = `is over ${periods} periods from the periodic box on ${'xyz'[axis]}`;
      throw new CurvecutError('LIMIT_EXCEEDED', `${item} ${problem}; wrap the positions before findGhosts`);
    }
  });
}

/** Writes a split of the box into at least 2 and about `wanted` clumps from `firstChild` on, and gives their number. */
function writeSplit(split: Int32Array, box: Int32Array, wanted: number, firstChild: number): number {
  const widths = [0, 1, 2].map((axis) => box[HIGH + axis] - box[axis]);
  split.fill(31 - Math.clz32(Math.max(...widths)), 0, 3);
  const stepsOn = (axis: number): number => Math.max(1, widths[axis] / (1 << split[axis]));
  for (let axis = 0; split[axis] > 0 && stepsOn(0) * stepsOn(1) * stepsOn(2) * Math.SQRT2 < wanted; ) {
    split[axis]--;
    axis = (axis + 1) % 3;
  }
  let [base, stride] = [firstChild, 1];
  for (let axis = 0; axis < 3; axis++) {
    const first = box[axis] >> split[axis];
    base -= Math.imul(first, stride);
    split[4 + axis] = stride;
    stride *= (box[HIGH + axis] >> split[axis]) - first + 1;
  }
  split[3] = base;
  split[7] = 1;
  return stride;
}

/** How many clumps to make of a measured one; 0 to leave it. */
function wantedChildren(
  query: GhostQuery,
  boxes: Int32Array,
  at: number,
  kind: RadiusKind | 'plain',
  partItems: number,
): number {
  let widest = 0;
  let spansPeriod = false;
  for (let axis = 0; axis < 3; axis++) {
    const width = boxes[at + HIGH + axis] - boxes[at + axis];
    const period = query.lattice.periods[axis];
    widest = Math.max(widest, width);
    spansPeriod ||= period > 0 && width > period;
  }
  const count = boxes[at + ITEM_COUNT];
  const radius = Math.max(query.radius, boxes[at + RADIUS]);
  if (widest > NARROW * radius) {
    const plainItems = (aim: typeof PLAIN): number => Math.max(aim.items, aim.share * partItems);
    if (count > CROWDED * plainItems(PLAIN)) return count / plainItems(PLAIN);
    const items = kind !== 'plain' ? ZONE_ITEMS[kind] : widest > WIDE * radius ? plainItems(PLAIN_AND_WIDE) : count;
    if (count > CROWDED * items) return Math.min(count / items, MOST_PIECES);
  }
  // A clump that becomes a zone asks for ghosts all around its box, so the box must be near its items everywhere.
  return spansPeriod || (kind !== 'plain' && widest > 2 * radius) ? CROWDED : 0;
}

export function* gatherClumps(kernels: GhostKernels, query: GhostQuery): Task<Clumps> {
  const [kept, numbers, itemCounts, zones] = Array.from({ length: 4 }, () => new WordList());
  let parts: Int32Array = new Int32Array(query.plan.parts.length).map((_, part) => part);
  let first = 0;
  const partBoxes = yield* wait(kernels.measureParts(parts.length));
  checkPeriodsAway(query, partBoxes);
  const itemsIn = (part: number): number => partBoxes[part * MEASURED_WORDS + ITEM_COUNT];
  const radiusOfLarge = (part: number): number | undefined =>
    itemsIn(part) > CROWDED * ZONE_ITEMS.even ? usualRadiusOf(partBoxes, part * MEASURED_WORDS) : undefined;
  const regions = yield* findRegionZones(query, query.radii && radiusOfLarge);

  /** Keeps or splits each of the newest clumps, and moves on to their children. */
  function* judge(boxes: Int32Array): Task<Int32Array> {
    const splits = new Int32Array(parts.length * SPLIT_WORDS);
    const childParts = new WordList();
    const next = first + parts.length;
    for (let clump = 0, at = 0; clump < parts.length; clump++, at += MEASURED_WORDS) {
      if (isPauseDue(clump)) yield;
      if (boxes[at + ITEM_COUNT] === 0) continue;
      const part = parts[clump];
      const isHeld = holds(regions, part, boxes, at);
      const kind = query.radii ? judgeRadii(boxes, at, partBoxes, part * MEASURED_WORDS) : 'even';
      const wanted = wantedChildren(query, boxes, at, isHeld && kind === 'even' ? 'plain' : kind, itemsIn(part));
      if (wanted > 0) {
        const split = splits.subarray(clump * SPLIT_WORDS, (clump + 1) * SPLIT_WORDS);
        const count = writeSplit(split, boxes.subarray(at, at + BOX_WORDS), wanted, next + childParts.length);
        childParts.reserve(count).fill(part, childParts.length, childParts.length + count);
        childParts.length += count;
        continue;
      }
      numbers.push(first + clump);
      itemCounts.push(boxes[at + ITEM_COUNT]);
      kept.append(boxes, at, BOX_WORDS);
      kept.words[kept.length - BOX_WORDS + TAG] = part;
      if (isHeld && !query.radii) continue;
      zones.append(kept.words, kept.length - BOX_WORDS, BOX_WORDS);
      zones.words[zones.length - BOX_WORDS + RADIUS] ||= query.radius;
    }
    [first, parts] = [next, childParts.view()];
    return splits;
  }

  let splits = yield* judge(partBoxes);
  while (parts.length > 0) splits = yield* judge(yield* wait(kernels.split(splits, parts.length)));
  return {
    boxes: kept.view(),
    numbers: numbers.view(),
    numberCount: first,
    itemCounts: itemCounts.view(),
    zones: zones.view(),
    regionZones: query.radii ? new Int32Array() : regions.boxes,
  };
}
