// Which parts touch a stretch of the curve in space. Keys alone tell: a key names a cube at every depth of the grid,
// and the cubes beside that one have keys too.
import type { CurveView } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import { lastAtMost } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import type { Dimensions } from '../../core/types.js';
import { curveTable } from '../../space/curve.js';
import { AXIS_BITS } from '../../space/frame.js';
import { itemsCovering } from './layout.js';

const TILES = 16;
/** A tile's cube holds at most this many tiles' worth of keys. */
const CUBE_TILES = 4;
/** The levels whose digits fit a double. */
const DEPTH = { 2: 26, 3: 17 };

/** The loads before its two ends. */
interface Stretch {
  from: number;
  to: number;
}

/** A slice of a stretch, and the owner across each face of a cube of about its size. */
export interface Tile extends Stretch {
  across: number[];
}

/** The keys at the middle of the cubes that share a face with the one at `depth` that holds `key`. */
function keysAcrossIn(dimensions: Dimensions, keyEnd: number): (key: number, depth: number) => number[] {
  const table = curveTable(dimensions, 1);
  const octants = 1 << dimensions;
  const digitMask = octants - 1;
  const octantOfDigit = new Uint8Array(table.length);
  table.forEach((entry, index) => {
    octantOfDigit[(index & ~digitMask) | (entry & digitMask)] = index & digitMask;
  });
  // For each level of the way down: the table's index, and the digits above.
  const [path, above] = [new Uint16Array(DEPTH[dimensions]), new Float64Array(DEPTH[dimensions])];
  return (key, depth) => {
    let volume = keyEnd;
    for (let level = 0, row = 0, digits = 0; level < depth; level++) {
      volume /= octants;
      above[level] = digits;
      digits = Math.floor(key / volume);
      path[level] = row | octantOfDigit[row | (digits - above[level] * octants)];
      row = table[path[level]] & ~digitMask;
    }
    const keys: number[] = [];
    for (let face = 0; face < 2 * dimensions; face++) {
      // A step along an axis flips its bits up to the first that does not carry. The levels above stay.
      const bit = octants >> (1 + (face >> 1));
      let level = depth - 1;
      while (level >= 0 && (path[level] & bit) === (face & 1) * bit) level--;
      if (level < 0) continue;
      let digits = above[level];
      for (let entry = path[level]; level < depth; level++) {
        entry = table[(entry & ~digitMask) | ((path[level] & digitMask) ^ bit)];
        digits = digits * octants + (entry & digitMask);
      }
      keys.push((digits + 0.5) * volume);
    }
    return keys;
  };
}

/** @param stretches in curve order, none of them empty */
export function* tilesOf(
  view: CurveView,
  layout: Ranges,
  dimensions: Dimensions | undefined,
  stretches: Stretch[],
): Task<Tile[][]> {
  // Ranges of a few items have no shape to speak of.
  if (!dimensions || view.count < TILES * layout.owners.length) return [];
  const edgeOf = ({ from, to }: Stretch, tile: number): number => from + Math.floor(((to - from) * tile) / TILES);
  const middles = stretches.flatMap((stretch) =>
    Array.from({ length: TILES }, (_, tile) => edgeOf(stretch, tile + 0.5)),
  );
  const shift = BigInt(dimensions * (AXIS_BITS[dimensions] - DEPTH[dimensions]));
  function* keysAt(curveIndices: Float64Array): Task<number[]> {
    return Array.from((yield* wait(view.keysAt(curveIndices))).keys, (key) => Number(key >> shift));
  }
  const keys = yield* keysAt(
    Float64Array.from((yield* itemsCovering(view, middles)).map(({ curveIndex }) => curveIndex)),
  );
  const startKeys = yield* keysAt(layout.bounds.subarray(0, -1));
  const keyEnd = Number(1n << BigInt(dimensions * DEPTH[dimensions]));
  const keysAcross = keysAcrossIn(dimensions, keyEnd);
  let range = 0;
  // Most look-ups land in the range of the one before.
  const ownerOf = (key: number): number => {
    if (!(startKeys[range] <= key && key < startKeys[range + 1])) range = lastAtMost(startKeys, key);
    return layout.owners[range];
  };
  return stretches.map((stretch, index) =>
    Array.from({ length: TILES }, (_, tile) => {
      const at = index * TILES + tile;
      // The nearer of the samples beside this one tells how dense the items are here.
      const span = Math.min(
        tile > 0 ? keys[at] - keys[at - 1] : keyEnd,
        tile < TILES - 1 ? keys[at + 1] - keys[at] : keyEnd,
      );
      let depth = 0;
      for (let volume = keyEnd; volume > CUBE_TILES * span && depth < DEPTH[dimensions]; depth++)
        volume /= 1 << dimensions;
      return {
        from: edgeOf(stretch, tile),
        to: edgeOf(stretch, tile + 1),
        across: keysAcross(keys[at], depth).map(ownerOf),
      };
    }),
  );
}
