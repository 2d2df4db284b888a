// Packs each clump's candidate zones into the blocks that the kernels test; see Candidates.
import {
  BLOCK_HALVES,
  BLOCK_ZONES,
  BOX_WORDS,
  type Candidates,
  HIGH,
  LOCAL_BITS,
  RADIUS,
  SCOPE_WORDS,
  TAG,
} from '../../core/ghost-kernels.js';
import { allocate } from '../../cpu/workspace.js';
import type { Search } from './candidates.js';
import type { Clumps } from './clumps.js';

/** A block has four rows, each with two halves of a word for every zone. */
const ROW = 2 * BLOCK_ZONES;
/** The low x of a block's unused places, which no item is near. */
const FAR = 2 ** 15 - 1;
const LAST_LOCAL = 2 ** LOCAL_BITS;

const blocksFor = (zoneCount: number): number => Math.ceil(zoneCount / BLOCK_ZONES);

export function packCandidates({ boxes, numbers, numberCount }: Clumps, search: Search): Candidates {
  const { zones, lists, begins, ends, radii } = search;
  const blockCount = ends.reduce((sum, end, clump) => sum + blocksFor(end - begins[clump]), 0);
  const scopes = new Int32Array(numberCount * SCOPE_WORDS);
  const blocks = allocate('the zones near the items', () => new Int16Array(blockCount * BLOCK_HALVES));
  const targets = new Int32Array(blockCount * BLOCK_ZONES);
  for (let clump = 0, firstBlock = 0; clump < numbers.length; clump++) {
    const at = clump * BOX_WORDS;
    const scope = numbers[clump] * SCOPE_WORDS;
    const count = ends[clump] - begins[clump];
    let longest = radii[clump];
    for (let axis = 0; axis < 3; axis++) {
      scopes[scope + axis] = boxes[at + axis];
      longest = Math.max(longest, boxes[at + HIGH + axis] - boxes[at + axis]);
    }
    const shift = Math.max(0, 32 - Math.clz32(longest) - LOCAL_BITS);
    scopes[scope + 4] = shift;
    scopes[scope + 5] = firstBlock;
    scopes[scope + 6] = blocksFor(count);
    for (let place = 0; place < blocksFor(count) * BLOCK_ZONES; place++) {
      const slot = firstBlock * BLOCK_ZONES + place;
      const column = Math.floor(slot / BLOCK_ZONES) * BLOCK_HALVES + 2 * (slot % BLOCK_ZONES);
      if (place >= count) {
        blocks[column] = FAR;
        continue;
      }
      const zone = lists[begins[clump] + place] * BOX_WORDS;
      // The shift rounds down, so each face and the radius grow by one.
      for (let axis = 0; axis < 3; axis++) {
        const low = column + (axis < 2 ? axis : 2 * ROW);
        blocks[low] = Math.max(((zones[zone + axis] - boxes[at + axis]) >> shift) - 1, 0);
        blocks[low + ROW] = Math.min(((zones[zone + HIGH + axis] - boxes[at + axis]) >> shift) + 1, LAST_LOCAL);
      }
      blocks[column + 2 * ROW + 1] = (zones[zone + RADIUS] >> shift) + 1;
      targets[slot] = zones[zone + TAG];
    }
    firstBlock += blocksFor(count);
  }
  return { scopes, blocks, targets };
}
