import { BOX_WORDS, HIGH } from '../backend/ghost-kernels.js';
import { coverRegions } from '../space/region-boxes.js';
import type { GhostQuery } from './query.js';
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
