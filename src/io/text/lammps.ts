// A LAMMPS text dump: items that describe the snapshot, and then `ITEM: ATOMS` with the names of the columns.
import { fileError } from '../source.js';
import type { Layout } from './layout.js';
import { isBlank, splitRecords, WHITE_SPACE, withoutReturns } from './records.js';

export const ATOMS_ITEM = 'ITEM: ATOMS';
const COUNT_ITEM = 'ITEM: NUMBER OF ATOMS';

const countLine = (items: string[]): number => items.findIndex((line) => line.startsWith(COUNT_ITEM)) + 1;

/** @param text the file's first lines */
export function dumpLayout(text: string, name: string): Omit<Layout, 'newline'> {
  const lines = text.split('\n').map(withoutReturns);
  const end = lines.findIndex((line) => line.startsWith(ATOMS_ITEM)) + 1;
  const header = lines[end - 1]?.slice(ATOMS_ITEM.length).trim().split(/\s+/);
  if (!header?.[0] || countLine(lines) === 0)
    throw fileError(
      name,
      `is not a LAMMPS dump of atoms, which has the lines ${COUNT_ITEM} and ${ATOMS_ITEM} id x y z`,
    );
  const syntax = { delimiter: WHITE_SPACE, quotes: true };
  const sample = splitRecords(text, syntax)
    .rows.slice(end)
    .filter((fields) => !isBlank(fields));
  return {
    ...syntax,
    header,
    preamble: lines.slice(0, end),
    titleLines: 0,
    sample,
    isEmpty: sample.length === 0,
    width: header.length,
    comment: undefined,
    atoms: { count: Number(lines[countLine(lines)]), line: countLine(lines) + 1 },
  };
}

export const withAtomCount = (items: string[], count: number): string[] => items.with(countLine(items), String(count));
