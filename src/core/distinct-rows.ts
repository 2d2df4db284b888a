// Finds equal rows of 32-bit words. A Map would need a string a row, and holds only 2^24 of them.
import { inSlices, type Task } from './task.js';

/** Each may be the first to touch a page of the table. */
const ROWS_A_SLICE = 4096;

export function hashRow(words: Uint32Array, start: number, width: number): number {
  let hash = 0;
  for (let at = start; at < start + width; at++) {
    hash = Math.imul(hash ^ words[at], 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash ^= hash >>> 13;
  }
  return hash >>> 0;
}

/** For each row, the first row that equals it. */
export function* firstEqualRows(words: Uint32Array, width: number): Task<Uint32Array> {
  const firsts = new Uint32Array(words.length / width);
  // Open addressing, at most half full. An entry is a row plus 1.
  const table = new Uint32Array(2 ** (33 - Math.clz32(firsts.length)));
  const mask = table.length - 1;
  yield* inSlices(
    firsts.length,
    (first, end) => {
      for (let row = first; row < end; row++) {
        let slot = hashRow(words, row * width, width) & mask;
        for (let same = 0; table[slot] > 0 && same < width; same++) {
          if (words[(table[slot] - 1) * width + same] === words[row * width + same]) continue;
          slot = (slot + 1) & mask;
          same = -1;
        }
        table[slot] ||= row + 1;
        firsts[row] = table[slot] - 1;
      }
    },
    ROWS_A_SLICE,
  );
  return firsts;
}
