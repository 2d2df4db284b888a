// What lies beside a key in space. A key names a cube at every depth of the grid, and the cubes beside that have keys too.
import type { Dimensions } from '../core/types.js';
import { highWord, lowWord } from '../core/words.js';
import { CurveCursor } from './cursor.js';

/** Rough keys drop the levels below this depth, so that a double holds them exactly, with a bit to spare. */
const ROUGH_DEPTH = { 2: 26, 3: 17 };

export class Surroundings {
  private readonly cursor: CurveCursor;
  private readonly keyCount: number;
  /** The bits of a key's low word that a rough key keeps. */
  private readonly keptBits: number;

  constructor(private readonly dimensions: Dimensions) {
    this.cursor = new CurveCursor(dimensions);
    this.keyCount = Number(1n << BigInt(dimensions * this.cursor.bottom));
    this.keptBits = -1 << (dimensions * (this.cursor.bottom - ROUGH_DEPTH[dimensions]));
  }

  roughKey(key: bigint): number {
    return highWord(key) * 2 ** 32 + ((lowWord(key) & this.keptBits) >>> 0);
  }

  /** Takes the largest cube around a rough key with at most `mostKeys` keys, and gives a rough key across each face. */
  keysBeside(key: number, mostKeys: number): number[] {
    const { cursor, dimensions } = this;
    cursor.up(cursor.depth);
    let keysInCube = this.keyCount;
    while (keysInCube > mostKeys && cursor.depth < ROUGH_DEPTH[dimensions]) {
      keysInCube /= cursor.childCount;
      cursor.down(Math.floor((key - this.firstKey()) / keysInCube));
    }
    const { depth } = cursor;
    const cube = [cursor.cube[0], cursor.cube[1], cursor.cube[2]];
    const keys: number[] = [];
    for (let axis = 0; axis < dimensions; axis++) {
      const here = cube[axis];
      for (cube[axis] = here - 1; cube[axis] <= here + 1; cube[axis] += 2) {
        const isInGrid = cube[axis] >> depth === 0;
        if (!isInGrid) continue;
        cursor.moveTo(cube, depth);
        keys.push(this.firstKey() + keysInCube / 2);
      }
      cube[axis] = here;
    }
    return keys;
  }

  private firstKey(): number {
    return this.cursor.highWord * 2 ** 32 + this.cursor.lowWord;
  }
}
