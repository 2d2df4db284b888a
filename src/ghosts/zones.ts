// The zones of the plan's regions, and the periodic images of any zones. An image leads to a *destination*: a part, and
// how many periods are added to an item that is copied there.
import { BOX_WORDS, HIGH, RADIUS, TAG } from '../backend/ghost-kernels.js';
import type { Dimensions } from '../core/types.js';
import { coverRegions } from '../space/regions.js';
import type { GhostQuery } from './query.js';
import type { Ghosts } from './types.js';
import { WordList } from './word-list.js';

/** Where two parts meet on the curve, a cube up to this share of the radius goes to both. Finer ones save few ghosts. */
const SHARED_CUBE = 0.5;

/** Zones that cover each part's region in the plan. A zone's tag is its part. */
export class RegionZones {
  readonly zones: Int32Array;
  /** Where each part's zones begin, in words. */
  private readonly starts: Int32Array;

  constructor({ plan, lattice, radius }: GhostQuery) {
    const zones = new WordList();
    this.starts = new Int32Array(plan.parts.length + 1);
    coverRegions(plan, lattice.cellsIn(SHARED_CUBE * radius)).forEach((boxes, part) => {
      for (const cells of boxes) {
        const box = lattice.boxOf(cells);
        if (box)
          zones.append([box.low[0], box.low[1], box.low[2], part, box.high[0], box.high[1], box.high[2], radius]);
      }
      this.starts[part + 1] = zones.length;
    });
    this.zones = zones.view();
  }

  /** Whether one of the part's zones holds the whole box at `boxes[at]`. */
  holds(part: number, boxes: Int32Array, at: number): boolean {
    const { zones, starts } = this;
    for (let zone = starts[part]; zone < starts[part + 1]; zone += BOX_WORDS) {
      let excess = 0;
      for (let axis = 0; axis < 3; axis++) {
        excess |= (boxes[at + axis] - zones[zone + axis]) | (zones[zone + HIGH + axis] - boxes[at + HIGH + axis]);
      }
      if (excess >= 0) return true;
    }
    return false;
  }
}

/**
 * Units by which a zone is widened. One is for where two places lie within their units, and the other for the rounding
 * of a period and for the caller's own.
 */
const MARGIN = 2;
/** A part and three shifts. */
const DESTINATION_WORDS = 4;

/** The images of zones that items may be near. An image's tag is its destination. */
export class Destinations {
  readonly images = new WordList();
  /** For each image: its part if the shift is 0, since a part needs no such copy of its own item; otherwise -1. */
  readonly homes = new WordList();
  private readonly table = new WordList();

  /** @param zones their tags are parts */
  constructor(
    private readonly zones: Int32Array,
    private readonly periods: number[],
  ) {}

  /** Adds the images that may be within reach of a box, in order of part and then of shift. */
  addImagesNear(box: Int32Array): void {
    const { zones, periods } = this;
    // Each destination's zones. A key is the part and the three shifts as digits, so keys sort as destinations should.
    const zonesOf = new Map<number, number[]>();
    const [least, most] = [new Int32Array(3), new Int32Array(3)];
    for (let zone = 0; zone < zones.length; zone += BOX_WORDS) {
      const reach = Math.max(zones[zone + RADIUS], box[RADIUS]) + MARGIN + 1;
      for (let axis = 0; axis < 3; axis++) {
        const low = zones[zone + axis] - reach - box[HIGH + axis];
        const high = zones[zone + HIGH + axis] + reach - box[axis];
        least[axis] = periods[axis] ? Math.ceil(low / periods[axis]) : 0;
        most[axis] = periods[axis] ? Math.floor(high / periods[axis]) : low <= 0 && high >= 0 ? 0 : -1;
      }
      for (let x = least[0]; x <= most[0]; x++) {
        for (let y = least[1]; y <= most[1]; y++) {
          for (let z = least[2]; z <= most[2]; z++) {
            const key = zones[zone + TAG] * 2 ** 24 + (((x + 128) << 16) | ((y + 128) << 8) | (z + 128));
            if (!zonesOf.get(key)?.push(zone)) zonesOf.set(key, [zone]);
          }
        }
      }
    }
    for (const key of Float64Array.from(zonesOf.keys()).sort()) {
      const shift = [16, 8, 0].map((bit) => ((key >> bit) & 255) - 128);
      this.addDestination(Math.floor(key / 2 ** 24), shift, zonesOf.get(key) as number[]);
    }
  }

  /** Sorts the kernels' pairs of (item, destination) by part, keeping their order within each. */
  toGhosts(pieces: Uint32Array[], partCount: number, dimensions: Dimensions): Ghosts {
    const table = this.table.words;
    const starts = new Uint32Array(partCount + 1);
    const counts = new Uint32Array(this.table.length / DESTINATION_WORDS);
    for (const pairs of pieces) countByDestination(pairs, counts);
    for (const [destination, count] of counts.entries()) starts[table[destination * DESTINATION_WORDS] + 1] += count;
    for (let part = 0; part < partCount; part++) starts[part + 1] += starts[part];
    const total = starts[partCount];
    const ghosts = { starts, items: new Uint32Array(total), shifts: new Int8Array(total * dimensions) };
    const next = starts.slice();
    const shiftedAxes = this.periods.some(Boolean) ? dimensions : 0;
    for (const pairs of pieces) placeByPart(pairs, table, next, ghosts, shiftedAxes);
    return ghosts;
  }

  private addDestination(part: number, shift: number[], zonesAt: number[]): void {
    const { images, zones } = this;
    const destination = this.table.length / DESTINATION_WORDS;
    this.table.append([part, ...shift]);
    // An item plus the shift is near a zone just when the item is near the zone less the shift.
    const offsets = shift.map((periods, axis) => Math.round(periods * this.periods[axis]));
    const home = shift.some(Boolean) ? -1 : part;
    for (const zone of zonesAt) {
      const at = images.length;
      images.append(zones, zone, BOX_WORDS);
      images.words[at + TAG] = destination;
      for (let axis = 0; axis < 3; axis++) {
        images.words[at + axis] -= offsets[axis] + MARGIN;
        images.words[at + HIGH + axis] -= offsets[axis] - MARGIN;
      }
      this.homes.push(home);
    }
  }
}

function countByDestination(pairs: Uint32Array, counts: Uint32Array): void {
  for (let at = 1; at < pairs.length; at += 2) counts[pairs[at]]++;
}

function placeByPart(pairs: Uint32Array, table: Int32Array, next: Uint32Array, ghosts: Ghosts, shiftedAxes: number) {
  const { items, shifts } = ghosts;
  for (let at = 0; at < pairs.length; at += 2) {
    const destination = pairs[at + 1] * DESTINATION_WORDS;
    const ghost = next[table[destination]]++;
    items[ghost] = pairs[at];
    if (shiftedAxes === 0) continue;
    const to = ghost * shiftedAxes;
    shifts[to] = table[destination + 1];
    shifts[to + 1] = table[destination + 2];
    if (shiftedAxes === 3) shifts[to + 2] = table[destination + 3];
  }
}
