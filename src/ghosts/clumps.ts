// Gathers the items into clumps: items of one part that lie close together. Each part starts as one clump, and a round
// splits every clump that needs it on a grid of its own, in one pass over the items. The grids' steps are powers of two,
// so they line up with the cubes of the curve.
//
// A *plain* clump lies within its part's region, and its largest radius stands well for its items'. Splitting it would save no
// ghosts, so a part has a few dozen of them however large it is. That bounds the host's work, and the bytes that cross
// the bus to a GPU. Only the other clumps are split down to a few dozen items.

import {
  BLOCK_COUNT,
  BLOCK_ZONES,
  BOX_WORDS,
  type GhostKernels,
  HIGH,
  IS_SPLIT,
  ITEM_COUNT,
  MEASURED_WORDS,
  RADIUS,
  SCOPE_WORDS,
  SPLIT_WORDS,
  TAG,
} from '../backend/ghost-kernels.js';
import { CurvecutError } from '../core/errors.js';
import { isPauseDue, type Task, wait } from '../core/task.js';
import { LATTICE_LIMIT } from '../space/lattice.js';
import type { GhostQuery } from './query.js';
import { judgeRadii, type RadiusKind, usualRadiusOf } from './radii.js';
import { WordList } from './word-list.js';
import { findRegionZones, holds, widthOf } from './zones.js';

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
/** A clump is *busy* if its items are tested against more blocks of zones than this. */
const BUSY_BLOCKS = 8;
/** Splitting busy clumps and searching again costs about as much as this many tests for each item. */
const TESTS_A_SEARCH = 4;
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
}

class KeptClumps {
  readonly boxes = new WordList();
  private readonly numbers = new WordList();
  private readonly itemCounts = new WordList();

  add(boxes: Int32Array, at: number, number: number, itemCount: number, tag: number): void {
    this.boxes.append(boxes, at, BOX_WORDS);
    this.boxes.words[this.boxes.length - BOX_WORDS + TAG] = tag;
    this.numbers.push(number);
    this.itemCounts.push(itemCount);
  }

  view(numberCount: number): Clumps {
    return { boxes: this.boxes.view(), numbers: this.numbers.view(), numberCount, itemCounts: this.itemCounts.view() };
  }
}

interface Gathered {
  clumps: Clumps;
  /** As zones, the clumps that the plan's regions do not stand for. */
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
  split[IS_SPLIT] = 1;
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
  const widest = widthOf(boxes, at);
  const spansPeriod = query.lattice.periods.some(
    (period, axis) => period > 0 && boxes[at + HIGH + axis] - boxes[at + axis] > period,
  );
  const count = boxes[at + ITEM_COUNT];
  const radius = Math.max(query.radius, boxes[at + RADIUS]);
  if (widest > NARROW * radius) {
    const itemsFor = (aim: typeof PLAIN): number => Math.max(aim.items, aim.share * partItems);
    if (count > CROWDED * itemsFor(PLAIN)) return count / itemsFor(PLAIN);
    const items = kind === 'plain' ? itemsFor(widest > WIDE * radius ? PLAIN_AND_WIDE : PLAIN) : ZONE_ITEMS[kind];
    if (count > CROWDED * items) return Math.min(count / items, MOST_PIECES);
  }
  // A clump that becomes a zone asks for ghosts all around its box, so the box must be near its items everywhere.
  return spansPeriod || (kind !== 'plain' && widest > 2 * radius) ? CROWDED : 0;
}

export function* gatherClumps(kernels: GhostKernels, query: GhostQuery): Task<Gathered> {
  const [kept, zones] = [new KeptClumps(), new WordList()];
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
        childParts.repeat(part, writeSplit(split, boxes.subarray(at), wanted, next + childParts.length));
        continue;
      }
      kept.add(boxes, at, first + clump, boxes[at + ITEM_COUNT], part);
      if (isHeld && !query.radii) continue;
      zones.append(kept.boxes.words, kept.boxes.length - BOX_WORDS, BOX_WORDS);
      zones.words[zones.length - BOX_WORDS + RADIUS] ||= query.radius;
    }
    [first, parts] = [next, childParts.view()];
    return splits;
  }

  let splits = yield* judge(partBoxes);
  while (parts.length > 0) splits = yield* judge(yield* wait(kernels.split(splits, parts.length)));
  return {
    clumps: kept.view(first),
    zones: zones.view(),
    regionZones: query.radii ? new Int32Array() : regions.boxes,
  };
}

/**
 * A plain clump may turn out to be near very many zones, such as those of a neighbour whose items have strayed. Its tests
 * would then grow with the square of the items. Gives the clumps with such ones split, or undefined if that would not pay.
 */
export function* splitBusy(
  kernels: GhostKernels,
  query: GhostQuery,
  clumps: Clumps,
  scopes: Int32Array,
): Task<Clumps | undefined> {
  const { boxes, numbers, numberCount, itemCounts } = clumps;
  const splits = new Int32Array(numberCount * SPLIT_WORDS);
  const childTags = new WordList();
  let tests = 0;
  for (let clump = 0, at = 0; clump < numbers.length; clump++, at += BOX_WORDS) {
    if (isPauseDue(clump)) yield;
    const [count, blocks] = [itemCounts[clump], scopes[numbers[clump] * SCOPE_WORDS + BLOCK_COUNT]];
    if (blocks <= BUSY_BLOCKS || count <= CROWDED * ZONE_ITEMS.even) continue;
    if (widthOf(boxes, at) <= NARROW * Math.max(query.radius, boxes[at + RADIUS])) continue;
    tests += count * blocks;
    const wanted = Math.min(count / ZONE_ITEMS.even, (blocks * BLOCK_ZONES) / 2);
    const split = splits.subarray(numbers[clump] * SPLIT_WORDS, (numbers[clump] + 1) * SPLIT_WORDS);
    childTags.repeat(boxes[at + TAG], writeSplit(split, boxes.subarray(at), wanted, numberCount + childTags.length));
  }
  if (tests <= TESTS_A_SEARCH * itemCounts.reduce((sum, count) => sum + count, 0)) return undefined;

  const children = yield* wait(kernels.split(splits, childTags.length));
  const kept = new KeptClumps();
  for (let clump = 0; clump < numbers.length; clump++) {
    if (isPauseDue(clump)) yield;
    if (splits[numbers[clump] * SPLIT_WORDS + IS_SPLIT]) continue;
    kept.add(boxes, clump * BOX_WORDS, numbers[clump], itemCounts[clump], boxes[clump * BOX_WORDS + TAG]);
  }
  for (let child = 0, at = 0; child < childTags.length; child++, at += MEASURED_WORDS) {
    if (isPauseDue(child)) yield;
    const count = children[at + ITEM_COUNT];
    if (count > 0) kept.add(children, at, numberCount + child, count, childTags.words[child]);
  }
  return kept.view(numberCount + childTags.length);
}
