// Finds the zones that each clump's items may be near. The clumps are halved again and again, as in a k-d tree, and
// each half keeps those of its parent's zones that are near its own box.
import { BOX_WORDS, HIGH, RADIUS, TAG } from '../../core/ghost-kernels.js';
import { MAX_GHOSTS } from '../../core/limits.js';
import { WordList } from '../../core/word-list.js';
import type { Clumps } from './clumps.js';
import type { Targets } from './targets.js';

/** So few clumps are not halved again. */
const FEW_CLUMPS = 6;
/** A box of clumps is halved until it is at most this many periods wide, so that few images of a zone are near it. */
const MOST_PERIODS = 2.5;
/** Squares here are rounded, and the kernels' are exact. This factor keeps a doubt on the safe side. */
const ROUNDING = 1 + 2 ** -40;
const MIXED = -2;

export interface Search {
  /** Boxes whose tag is a target. */
  zones: Int32Array;
  /** Indices into `zones`. In one clump's list, the zones of a target are together. */
  lists: Int32Array;
  // For each clump: where its list begins and ends, and the largest radius of its items and of the zones near it.
  begins: Int32Array;
  ends: Int32Array;
  radii: Int32Array;
  /** The ghosts number at least and at most these. Once the least passes MAX_GHOSTS, the search stops short. */
  leastGhosts: number;
  mostGhosts: number;
}

/** The larger of two gaps, of which at most one is positive, or 0. It has no branch, since it is so unpredictable. */
const gapOf = (ahead: number, behind: number): number => (ahead & ~(ahead >> 31)) | (behind & ~(behind >> 31));

class CandidateSearch {
  readonly lists = new WordList();
  readonly begins: Int32Array;
  readonly ends: Int32Array;
  readonly radii: Int32Array;
  leastGhosts = 0;
  mostGhosts = 0;
  /** Where each clump's box is, in words. Halving reorders them. */
  private readonly order: Int32Array;
  /** The zones near each box on the way down, one list after another. */
  private readonly stack = new WordList();
  private readonly box = new Int32Array(BOX_WORDS);

  constructor(
    private readonly clumps: Clumps,
    private readonly targets: Targets,
    private readonly periods: number[],
  ) {
    [this.begins, this.ends, this.radii] = [0, 1, 2].map(() => new Int32Array(clumps.numbers.length));
    this.order = clumps.numbers.map((_, clump) => clump * BOX_WORDS);
  }

  /** Serves the clumps from `begin` to `end` in the order, for which no zones are listed yet. */
  start(begin: number, end: number): void {
    const { box, stack, targets } = this;
    this.measure(begin, end);
    const isWide = this.periods.some((period, axis) => period && box[HIGH + axis] - box[axis] > MOST_PERIODS * period);
    if (isWide && end - begin > 1) {
      const middle = this.halve(begin, end);
      this.start(begin, middle);
      this.start(middle, end);
      return;
    }
    const first = targets.homes.length;
    targets.addImagesNear(box);
    stack.length = 0;
    for (let image = first; image < targets.homes.length; image++) stack.push(image);
    this.descend(begin, end, 0);
  }

  /** The parent's zones are on the stack from `from` to its end, and are so again afterwards. */
  private descend(begin: number, end: number, from: number): void {
    const { stack } = this;
    const own = stack.length;
    if (from === own || this.leastGhosts > MAX_GHOSTS) return;
    this.measure(begin, end);
    this.keepNear(this.box, 0, from, own);
    if (end - begin > FEW_CLUMPS) {
      const middle = this.halve(begin, end);
      this.descend(begin, middle, own);
      this.descend(middle, end, own);
    } else {
      for (let place = begin; place < end; place++) this.listFor(this.order[place], own);
    }
    stack.length = own;
  }

  /** Sets `box` around some clumps, with their largest radius, and as its tag their part if they have just one. */
  private measure(begin: number, end: number): void {
    const { box, order } = this;
    const { boxes } = this.clumps;
    for (let word = 0; word < HIGH; word++) {
      let least = boxes[order[begin] + word];
      let greatest = boxes[order[begin] + HIGH + word];
      for (let place = begin + 1; place < end; place++) {
        least -= gapOf(least - boxes[order[place] + word], 0);
        greatest += gapOf(boxes[order[place] + HIGH + word] - greatest, 0);
      }
      box[word] = least;
      box[HIGH + word] = greatest;
    }
    for (let place = begin; place < end && box[TAG] !== MIXED; place++) {
      if (boxes[order[place] + TAG] !== box[TAG]) box[TAG] = MIXED;
    }
  }

  /** Parts the clumps at the middle of `box` on its widest axis, and gives the place at which the second half begins. */
  private halve(begin: number, end: number): number {
    const { box, order } = this;
    const { boxes } = this.clumps;
    let axis = 0;
    for (let other = 1; other < 3; other++) {
      if (box[HIGH + other] - box[other] > box[HIGH + axis] - box[axis]) axis = other;
    }
    let middle = begin;
    for (let place = begin; place < end; place++) {
      const at = order[place];
      order[place] = order[middle];
      order[middle] = at;
      middle += (boxes[at + axis] + boxes[at + HIGH + axis] - box[axis] - box[HIGH + axis]) >>> 31;
    }
    return middle > begin && middle < end ? middle : (begin + end) >> 1;
  }

  /** Pushes those of the stack's zones from `from` to `to` that the box at `boxes[at]` may have a copy for. */
  private keepNear(boxes: Int32Array, at: number, from: number, to: number): void {
    const stack = this.stack.reserve(to - from);
    const zones = this.targets.images.words;
    const homes = this.targets.homes.words;
    const lowX = boxes[at];
    const lowY = boxes[at + 1];
    const lowZ = boxes[at + 2];
    const highX = boxes[at + HIGH];
    const highY = boxes[at + HIGH + 1];
    const highZ = boxes[at + HIGH + 2];
    const part = boxes[at + TAG];
    const ownRadius = boxes[at + RADIUS];
    let length = this.stack.length;
    for (let run = from; run < to; run += 32) {
      // The answers are gathered as bits, so that no test waits on the one before.
      let near = 0;
      for (let entry = Math.min(run + 32, to) - 1; entry >= run; entry--) {
        const image = stack[entry];
        const zone = image * BOX_WORDS;
        const x = gapOf(zones[zone] - highX, lowX - zones[zone + HIGH]);
        const y = gapOf(zones[zone + 1] - highY, lowY - zones[zone + HIGH + 1]);
        const z = gapOf(zones[zone + 2] - highZ, lowZ - zones[zone + HIGH + 2]);
        const radius = ownRadius + gapOf(zones[zone + RADIUS] - ownRadius, 0);
        near = (near << 1) | (+(x * x + y * y + z * z <= radius * radius * ROUNDING) & +(homes[image] !== part));
      }
      for (; near !== 0; near &= near - 1) stack[length++] = stack[run + 31 - Math.clz32(near & -near)];
    }
    this.stack.length = length;
  }

  /** Whether all of the clump at `at` is within a zone's own radius of it. */
  private isAllNear(at: number, zone: number): boolean {
    const { boxes } = this.clumps;
    const zones = this.targets.images.words;
    let squared = 0;
    for (let axis = 0; axis < 3; axis++) {
      const fromLow = gapOf(zones[zone + axis] - boxes[at + axis], 0);
      const farthest = fromLow + gapOf(boxes[at + HIGH + axis] - zones[zone + HIGH + axis] - fromLow, 0);
      squared += farthest * farthest;
    }
    return squared * ROUNDING <= zones[zone + RADIUS] * zones[zone + RADIUS];
  }

  private listFor(at: number, from: number): void {
    const { stack, lists, clumps } = this;
    const own = stack.length;
    this.keepNear(clumps.boxes, at, from, own);
    const zones = this.targets.images.words;
    const clump = at / BOX_WORDS;
    this.begins[clump] = lists.length;
    let radius = clumps.boxes[at + RADIUS];
    let targetCount = 0;
    let sureCount = 0;
    let target = -1;
    let targetStart = 0;
    let isSure = false;
    for (let entry = own; entry < stack.length; entry++) {
      const image = stack.words[entry];
      radius = Math.max(radius, zones[image * BOX_WORDS + RADIUS]);
      if (zones[image * BOX_WORDS + TAG] !== target) {
        target = zones[image * BOX_WORDS + TAG];
        targetStart = lists.length;
        targetCount++;
      } else if (isSure) {
        continue;
      }
      // A zone that takes the whole clump makes its target's other zones needless.
      isSure = this.isAllNear(at, image * BOX_WORDS);
      if (isSure) lists.length = targetStart;
      if (isSure) sureCount++;
      lists.push(image);
    }
    stack.length = own;
    this.ends[clump] = lists.length;
    this.radii[clump] = radius;
    this.leastGhosts += sureCount * clumps.itemCounts[clump];
    this.mostGhosts += targetCount * clumps.itemCounts[clump];
  }
}

export function findCandidates(clumps: Clumps, targets: Targets, periods: number[]): Search {
  const search = new CandidateSearch(clumps, targets, periods);
  if (clumps.numbers.length > 0) search.start(0, clumps.numbers.length);
  const { lists, begins, ends, radii, leastGhosts, mostGhosts } = search;
  return { zones: targets.images.view(), lists: lists.view(), begins, ends, radii, leastGhosts, mostGhosts };
}
