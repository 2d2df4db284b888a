// Finds the zones, and the periodic images of zones, that are near each of some boxes.
//
// 1. Each box is moved by whole periods into the periodic box. So a zone has few images near them all, however far the
//    items have wandered.
// 2. The boxes are halved again and again, as in a k-d tree, and each half keeps those of its parent's images that are
//    near it. wasm/ghost-candidates.ts has the inner loops.

import { BLOCK_WORDS, BLOCK_ZONES, BOX_WORDS, HIGH, RADIUS, SCOPE_WORDS, TAG } from '../backend/ghost-kernels.js';
import { CurvecutError } from '../core/errors.js';
import { formatCount } from '../core/format-number.js';
import { MAX_ZONE_IMAGES } from '../core/limits.js';
import { firstWhere } from '../core/search.js';
import { inSlices, isPauseDue, type Task } from '../core/task.js';
import type { Kernels } from '../cpu/kernels.js';
import { holdingWorkspace } from '../cpu/pool.js';
import { queryKernelsOf } from '../cpu/query-kernels.js';
import type { Workspace } from '../cpu/workspace.js';
import type { FrameLattice } from '../space/lattice.js';
import { Destinations, packShift, shiftOn } from './destinations.js';
import { groupByTag, widthOf } from './zones.js';

/** So few boxes are not halved again. */
const FEW_BOXES = 6;
const BOX_BYTES = 4 * BOX_WORDS;
/** The search pauses after about this many tests of an image against a box. */
const TESTS_A_PAUSE = 2 ** 18;
/**
 * Units by which an image is widened. One is for where two places lie within their units, and one for the caller's own
 * rounding. A periodic axis takes one more, since the moves of a box and of an image are each rounded.
 */
const marginOn = (period: number): number => (period ? 3 : 2);

/** What the search finds for one box. It is valid until the visit returns. */
export interface NearImages {
  /** The images' numbers are `count` words from `first`, with those of a destination together. */
  words: Int32Array;
  first: number;
  count: number;
  /** The largest of the box's and the images'. */
  radius: number;
  /** How many destinations the images have, and how many of those are near all of the box. */
  destinationCount: number;
  sureCount: number;
}

export class ZoneSearch {
  /** From `takeZones`. Their shifts are those of a box that has been moved. */
  destinations!: Destinations;
  /** For each box, the packed shift that undoes its move. */
  readonly moves: Int32Array;
  private readonly kernels: Kernels;
  private readonly count: number;
  // Addresses: of the moved boxes, of a list of them all, of room for one more box, of the images, and of free memory.
  private readonly boxes: number;
  private readonly order: number;
  private readonly box: number;
  private images = 0;
  private free: number;
  /** How many images `takeZones` has made. */
  imageCount = 0;

  private constructor(
    private readonly workspace: Workspace,
    private readonly given: Int32Array,
    private readonly lattice: FrameLattice,
  ) {
    this.kernels = queryKernelsOf(workspace);
    this.count = given.length / BOX_WORDS;
    this.moves = new Int32Array(this.count);
    this.free = Math.ceil(workspace.reserveQueries(0) / BOX_BYTES) * BOX_BYTES;
    [this.boxes, this.order, this.box] = [given.length, this.count, BOX_WORDS].map((words) => this.claim(words));
  }

  /** @param boxes a box has no use for the unshifted zones with its own tag, which may be -1 */
  static over<T>(boxes: Int32Array, lattice: FrameLattice, use: (search: ZoneSearch) => Task<T>): Task<T> {
    return holdingWorkspace(function* (workspace) {
      const search = new ZoneSearch(workspace, boxes, lattice);
      yield* inSlices(search.count, (first, end) => search.moveBoxes(first, end));
      return yield* use(search);
    });
  }

  /** Up to `most` boxes that together hold all the moved ones, with their largest radius, and their tag if it is one. */
  *hulls(most: number): Task<Int32Array> {
    const hullOf = (begin: number, end: number) => ({ begin, end, box: this.enclose(begin, end).slice() });
    const hulls = this.count > 0 ? [hullOf(this.order, this.order + 4 * this.count)] : [];
    while (hulls.length < Math.min(most, this.count)) {
      const [widest] = hulls
        .filter(({ begin, end }) => end - begin > 4)
        .sort((a, b) => reachOf(b.box) - reachOf(a.box));
      this.enclose(widest.begin, widest.end);
      const middle = this.halve(widest.begin, widest.end);
      hulls.splice(hulls.indexOf(widest), 1, hullOf(widest.begin, middle), hullOf(middle, widest.end));
      yield;
    }
    return Int32Array.from(hulls.flatMap(({ box }) => [...box]));
  }

  /** Makes the images to search among, once. Their destinations are numbered in order of tag, and then of shift. */
  *takeZones(zones: Int32Array, tagCount: number): Task<void> {
    this.destinations = new Destinations(tagCount, this.lattice.ends.length);
    if (this.count === 0) return;
    const all = this.enclose(this.order, this.order + 4 * this.count).slice();
    const { order, starts } = yield* groupByTag(zones, tagCount);
    const span = new Int32Array(6);
    let total = 0;
    yield* inSlices(order.length, (first, end) => {
      for (let entry = first; entry < end; entry++) total += this.findShifts(zones, order[entry], all, span);
    });
    if (total - order.length > MAX_ZONE_IMAGES) {
      const [got, most] = [total, MAX_ZONE_IMAGES].map(formatCount);
      const problem = `the radius spans so many periods that the parts' boxes have ${got} images in reach`;
      throw new CurvecutError('LIMIT_EXCEEDED', `${problem}, and the limit is ${most}`);
    }
    this.images = this.claim(total * BOX_WORDS);

    const firstOfTag = new Uint32Array(tagCount + 1);
    let steps = 0;
    for (let tag = 0; tag < tagCount; tag++) {
      const zonesByShift = new Map<number, number[]>();
      for (let entry = starts[tag]; entry < starts[tag + 1]; entry++) {
        if (isPauseDue(steps++)) yield;
        if (this.findShifts(zones, order[entry], all, span) === 0) continue;
        for (let x = span[0]; x <= span[3]; x++) {
          for (let y = span[1]; y <= span[4]; y++) {
            if (isPauseDue(steps++)) yield;
            for (let z = span[2]; z <= span[5]; z++) {
              const shift = packShift(x, y, z);
              if (!zonesByShift.get(shift)?.push(order[entry])) zonesByShift.set(shift, [order[entry]]);
            }
          }
        }
      }
      for (const shift of [...zonesByShift.keys()].sort((a, b) => a - b)) {
        const destination = this.destinations.add(tag, shift);
        for (const zone of zonesByShift.get(shift) as number[]) {
          this.addImage(zones, zone, destination, shift);
          if (isPauseDue(steps++)) yield;
        }
      }
      firstOfTag[tag + 1] = this.destinations.parts.length;
    }
    yield* inSlices(this.count, (first, end) => this.tagWithHomes(first, end, firstOfTag));
  }

  /** Visits each box that may have images near it. */
  *visitBoxes(visit: (box: number, near: NearImages) => void): Task<void> {
    const { free, imageCount } = this;
    this.reach(free + 4 * imageCount);
    yield* inSlices(imageCount, (first, end) => {
      for (let image = first; image < end; image++) this.workspace.i32[free / 4 + image] = image;
    });
    // An entry is a list of boxes, and the list of the images near their parent. The memory after that one is free.
    const stack = [[this.order, this.order + 4 * this.count, free, free + 4 * imageCount]];
    for (let tests = 0; stack.length > 0; ) {
      const [begin, end, from, to] = stack.pop() as number[];
      if (from === to) continue;
      this.enclose(begin, end);
      const ownEnd = this.keepNear(this.box, from, to);
      if (end - begin > 4 * FEW_BOXES) {
        const middle = this.halve(begin, end);
        stack.push([middle, end, to, ownEnd], [begin, middle, to, ownEnd]);
      } else {
        for (let entry = begin; entry < end; entry += 4) {
          const box = this.workspace.i32[entry / 4];
          visit(box, this.imagesNear(box, to, ownEnd));
        }
      }
      tests += (to - from + end - begin) / 4;
      if (tests < TESTS_A_PAUSE) continue;
      tests = 0;
      yield;
    }
  }

  destinationOf(image: number): number {
    return this.workspace.i32[this.images / 4 + image * BOX_WORDS + TAG];
  }

  /**
   * After the search: packs some images as `Candidates` has them, as if the box had not moved, and from block 0.
   * Gives where in `words` its scope is, which its blocks and then their destinations follow.
   */
  pack(box: number, radius: number, images: Int32Array): { words: Int32Array; scope: number } {
    const blockCount = Math.ceil(images.length / BLOCK_ZONES);
    const scope = this.free;
    const blocks = scope + 4 * SCOPE_WORDS;
    const destinations = blocks + 4 * BLOCK_WORDS * blockCount;
    const list = destinations + 4 * BLOCK_ZONES * blockCount;
    const words = this.reach(list + images.byteLength).fill(0, blocks / 4, list / 4);
    words.set(images, list / 4);
    const at = this.boxes + box * BOX_BYTES;
    this.kernels.packZones(at, radius, this.images, list, images.length, scope, blocks, destinations);
    for (let axis = 0; axis < 3; axis++) words[scope / 4 + axis] = this.given[box * BOX_WORDS + axis];
    return { words, scope: scope / 4 };
  }

  /** The memory, grown at least as far as an address. */
  private reach(address: number): Int32Array {
    const { workspace } = this;
    if (address > workspace.i32.byteLength) workspace.reserveQueries(address);
    return workspace.i32;
  }

  private claim(words: number): number {
    const address = this.free;
    this.free += Math.ceil(words / BOX_WORDS) * BOX_BYTES;
    this.reach(this.free);
    return address;
  }

  private moveBoxes(first: number, end: number): void {
    const { periods, ends } = this.lattice;
    const words = this.workspace.i32;
    words.set(this.given.subarray(first * BOX_WORDS, end * BOX_WORDS), this.boxes / 4 + first * BOX_WORDS);
    for (let box = first; box < end; box++) {
      words[this.order / 4 + box] = box;
      for (let axis = 0, at = this.boxes / 4 + box * BOX_WORDS; axis < 3; axis++, at++) {
        if (!periods[axis]) continue;
        const turns = Math.floor(((words[at] + words[at + HIGH]) / 2 - ends[axis].min) / periods[axis]);
        const offset = Math.round(turns * periods[axis]);
        words[at] -= offset;
        words[at + HIGH] -= offset;
        this.moves[box] += turns * packShift(+(axis === 0), +(axis === 1), +(axis === 2));
      }
    }
  }

  /** Writes the least and then the greatest shifts that may bring a box within reach of a zone, and counts the shifts. */
  private findShifts(zones: Int32Array, zone: number, box: Int32Array, span: Int32Array): number {
    const radius = Math.max(zones[zone + RADIUS], box[RADIUS]);
    let count = 1;
    for (let axis = 0; axis < 3; axis++) {
      const period = this.lattice.periods[axis];
      const reach = radius + marginOn(period) + 1;
      const low = zones[zone + axis] - reach - box[HIGH + axis];
      const high = zones[zone + HIGH + axis] + reach - box[axis];
      span[axis] = period ? Math.ceil(low / period) : 0;
      span[3 + axis] = period ? Math.floor(high / period) : low <= 0 && high >= 0 ? 0 : -1;
      count *= span[3 + axis] - span[axis] + 1;
    }
    return count;
  }

  /** An item plus a shift is near a zone just when the item is near the zone less the shift. Its tag is its destination. */
  private addImage(zones: Int32Array, zone: number, destination: number, shift: number): void {
    const words = this.workspace.i32;
    const at = this.images / 4 + this.imageCount++ * BOX_WORDS;
    for (let axis = 0; axis < 3; axis++) {
      const period = this.lattice.periods[axis];
      const offset = Math.round(shiftOn(shift, axis) * period);
      words[at + axis] = zones[zone + axis] - offset - marginOn(period);
      words[at + HIGH + axis] = zones[zone + HIGH + axis] - offset + marginOn(period);
    }
    words[at + TAG] = destination;
    words[at + RADIUS] = zones[zone + RADIUS];
  }

  /** Tags each moved box with the destination at which its items would be themselves, or with -1 if there is none. */
  private tagWithHomes(first: number, end: number, firstOfTag: Uint32Array): void {
    const shifts = this.destinations.shifts.words;
    for (let box = first; box < end; box++) {
      const [tag, move] = [this.given[box * BOX_WORDS + TAG], this.moves[box]];
      if (tag < 0) continue;
      const home = firstWhere(firstOfTag[tag], firstOfTag[tag + 1], (destination) => shifts[destination] >= move);
      const exists = home < firstOfTag[tag + 1] && shifts[home] === move;
      this.workspace.i32[this.boxes / 4 + box * BOX_WORDS + TAG] = exists ? home : -1;
    }
  }

  /** Leaves the box around a list of boxes at `this.box`. */
  private enclose(begin: number, end: number): Int32Array {
    this.kernels.encloseClumps(this.boxes, begin, end, this.box);
    return this.workspace.i32.subarray(this.box / 4, this.box / 4 + BOX_WORDS);
  }

  /** Parts the list that was last enclosed, and gives the address of its second half. */
  private halve(begin: number, end: number): number {
    return begin + 4 * this.kernels.halveClumps(this.boxes, begin, end, this.box);
  }

  /** After a list of images, lists those that are near a box, and gives the address at which they end. */
  private keepNear(box: number, from: number, to: number): number {
    this.reach(2 * to - from);
    return to + 4 * this.kernels.keepNearZones(box, this.images, from, to);
  }

  private imagesNear(box: number, from: number, to: number): NearImages {
    const at = this.boxes + box * BOX_BYTES;
    const count = this.kernels.pruneZones(at, this.images, to, this.keepNear(at, from, to), this.box);
    const [words, tally] = [this.workspace.i32, this.box / 4];
    return {
      words,
      first: to / 4,
      count,
      radius: words[tally],
      destinationCount: words[tally + 1],
      sureCount: words[tally + 2],
    };
  }
}

/** How wide a box is with its radius around it. */
export function reachOf(boxes: Int32Array, at = 0): number {
  return widthOf(boxes, at) + 2 * boxes[at + RADIUS];
}
