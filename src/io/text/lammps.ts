// A LAMMPS text dump: items that describe the snapshot, and then `ITEM: ATOMS` with the names of the columns.
import { fileError } from '../table/source.js';
import type { SimulationBox } from '../table/table.js';
import { boxOfEdges } from './extended-xyz.js';

export const ATOMS_ITEM = 'ITEM: ATOMS';
const COUNT_ITEM = 'ITEM: NUMBER OF ATOMS';
const BOX_ITEM = 'ITEM: BOX BOUNDS';

const countLine = (items: string[]): number => items.findIndex((line) => line.startsWith(COUNT_ITEM)) + 1;

/** @param lines the file's first */
export function dumpHeader(lines: string[], name: string) {
  const end = lines.findIndex((line) => line.startsWith(ATOMS_ITEM)) + 1;
  const header = lines[end - 1]?.slice(ATOMS_ITEM.length).trim().split(/\s+/);
  if (!header?.[0] || countLine(lines) === 0)
    throw fileError(
      name,
      `is not a LAMMPS dump of atoms, which has the lines ${COUNT_ITEM} and ${ATOMS_ITEM} id x y z`,
    );
  const atoms = { count: Number(lines[countLine(lines)]), line: countLine(lines) + 1 };
  return { header, preamble: lines.slice(0, end), atoms };
}

/** @param head a snapshot's first lines */
export function dumpStep(head: string): string | undefined {
  const step = /^ITEM: TIMESTEP\s+(\d+)/m.exec(head)?.[1];
  return step && `step ${step}`;
}

/**
 * The item has three forms. Its lines hold `lo hi`; or, after `xy xz yz`, the bounds around a tilted box and one tilt
 * each; or, after `abc origin`, an edge and one coordinate of the origin each. `pp` marks a periodic axis.
 */
export function dumpBox(items: string[], name: string): SimulationBox | undefined {
  const at = items.findIndex((line) => line.startsWith(BOX_ITEM));
  if (at < 0) return undefined;
  const words = items[at].split(/\s+/);
  const width = words.includes('abc') ? 4 : words.includes('xy') ? 3 : 2;
  const rows = [1, 2, 3].map((line) => (items[at + line] ?? '').trim().split(/\s+/).map(Number));
  if (!rows.every((row) => row.length >= width && row.every(Number.isFinite)))
    throw fileError(name, `${BOX_ITEM} must be followed by 3 lines of ${width} numbers`);
  const faces = words.filter((word) => /^[pfsm]{2}$/.test(word));
  const periodic = rows.map((_, axis) => faces[axis] === 'pp');
  if (width === 4)
    return boxOfEdges(
      rows.map((row) => row[3]),
      rows.map((row) => row.slice(0, 3)),
      periodic,
    );
  const [xy, xz, yz] = rows.map((row) => (width === 3 ? row[2] : 0));
  const leans = [[0, xy, xz, xy + xz], [0, yz], [0]];
  return {
    min: rows.map(([low], axis) => low - Math.min(...leans[axis])),
    max: rows.map(([, high], axis) => high - Math.max(...leans[axis])),
    tilts: [
      [0, 0, 0],
      [xy, 0, 0],
      [xz, yz, 0],
    ],
    periodic,
  };
}

export const withAtomCount = (items: string[], count: number): string[] => items.with(countLine(items), String(count));
