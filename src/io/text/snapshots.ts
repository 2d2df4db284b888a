// A trajectory holds the same atoms at several times, and only one of those can be balanced.
import { formatNumber } from '../../core/format-number.js';
import { fileError, Input } from '../source.js';
import { countLines, lineBlocks } from './records.js';

/** Says, of each line that matches `pattern` in turn, whether a snapshot starts there. */
interface Starts {
  pattern: RegExp;
  isStart(text: string, line: number): boolean;
}

/** A count of atoms, once the atoms that the last one counted have gone by. */
function xyzStarts(): Starts {
  let next = 0;
  return {
    pattern: /(?<=^|\n)[ \t]*\d+[ \t\r]*(?=\n)/g,
    isStart(text, line) {
      if (line < next) return false;
      next = line + Number(text) + 2;
      return true;
    },
  };
}

/** The first item after the atoms, which come last. */
function dumpStarts(): Starts {
  let hasEnded = true;
  return {
    pattern: /(?<=^|\n)ITEM: \w+/g,
    isStart(text) {
      const isStart = hasEnded;
      hasEnded = text === 'ITEM: ATOMS';
      return isStart;
    },
  };
}

/**
 * The file's only snapshot, or the one that is wanted, with the number of lines above it.
 * @param wanted counted from 1
 */
export async function pickSnapshot(
  input: Input,
  kind: 'xyz' | 'lammpstrj',
  wanted: number | undefined,
): Promise<{ input: Input; linesAbove: number }> {
  const { pattern, isStart } = kind === 'xyz' ? xyzStarts() : dumpStarts();
  const pieces: string[] = [];
  let [count, line, linesAbove] = [0, 0, 0];
  for await (const block of lineBlocks(input)) {
    let from = 0;
    const passTo = (end: number): void => {
      const piece = block.slice(from, end);
      if (count === wanted) pieces.push(piece);
      line += countLines(piece);
      from = end;
    };
    for (const match of block.matchAll(pattern)) {
      passTo(match.index);
      if (isStart(match[0], line) && ++count === wanted) linesAbove = line;
    }
    passTo(block.length);
    if (wanted !== undefined && count > wanted) break;
  }
  if (wanted === undefined && count > 1) {
    const problem = `is a trajectory of ${formatNumber(count)} frames`;
    throw fileError(input.name, `${problem}; pick one with --snapshot, from 1 for the first to ${count} for the last`);
  }
  if (wanted === undefined) return { input, linesAbove };
  if (count < wanted) throw fileError(input.name, `has no --snapshot ${wanted}, since its last is ${count}`);
  return { input: await Input.open(new Blob(pieces), input.name), linesAbove };
}
