// Finds, from a file's first lines, its delimiter, its header and where its data starts.
import { expected } from '../../core/errors.js';
import { isGeometryText } from '../geo/geometry.js';
import { type ColumnOptions, isGeometryName, namesCoordinates } from '../table/column-names.js';
import { fileError, type Input, notTextError } from '../table/source.js';
import type { InputFormat } from '../table/table.js';
import { looksNumeric } from '../values/numbers.js';
import { dumpHeader } from './lammps.js';
import { isBlank, lineBlocks, type Syntax, splitRecords, WHITE_SPACE, withoutReturns } from './records.js';

export interface LayoutOptions extends ColumnOptions {
  /** The columns of an earlier file. */
  reading?: ColumnOptions;
  /** One character; a space means any run of white space. By default it is found from the file. */
  delimiter?: string;
  /** Whether the first row names the columns. By default that is found from the file. */
  header?: boolean;
  /** False if double quotes are ordinary characters, as in some tab-separated files. */
  quotes?: boolean;
  /** Which frame of an XYZ or LAMMPS trajectory to read, counted from 1. */
  snapshot?: number;
}

export interface Layout extends Syntax {
  newline: string;
  header: string[] | undefined;
  /** The lines before the data, the header's among them. */
  preamble: string[];
  /** How many of those are not blank, a comment or the header. */
  titleLines: number;
  /** The first rows of data. */
  sample: string[][];
  /** The file ends before any data. */
  isEmpty: boolean;
  width: number;
  comment: string | undefined;
  /** How many rows the file says it has, and on which line. */
  atoms?: { count: number; line: number };
}

interface Row {
  fields: string[];
  /** Counted from 0, and `end` is one past the last. */
  line: number;
  end: number;
}

/**
 * The one that gives the most numbers in the fewest fields is taken, and in a tie the earlier: a file with both
 * semicolons and commas has decimal commas.
 */
const DELIMITERS = ['\t', ';', '|', ',', WHITE_SPACE];
const SAMPLE_CHARACTERS = 60_000;
const SAMPLE_ROWS = 300;

const isValue = (field: string): boolean =>
  looksNumeric(field) || /^\s*([+-]?(nan|inf\w*)|n\/?a|null)\s*$/i.test(field);
const countValues = (fields: string[]): number => fields.filter(isValue).length;

function sampleRows(text: string, syntax: Syntax): Row[] {
  const { rows, spans } = splitRecords(text, syntax);
  let end = 0;
  const numbered = rows.slice(0, SAMPLE_ROWS).map((fields, index) => {
    const line = end;
    end += spans?.[index] ?? 1;
    return { fields: syntax.delimiter === WHITE_SPACE && fields[0] === '#' ? fields.slice(1) : fields, line, end };
  });
  return numbered.filter(({ fields }) => !isBlank(fields));
}

function commonestWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  for (const { fields } of rows) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

function isData({ fields }: Row, width: number): boolean {
  const values = countValues(fields);
  return values === fields.length || (fields.length === width && values >= 2);
}

/** The last row above the data that names the coordinates, since a title may mention them too. */
function findNamedHeader(rows: Row[], options: LayoutOptions, delimiter: string): Row | undefined {
  const width = commonestWidth(rows);
  const { x = options.reading?.x, y = options.reading?.y } = options;
  let header: Row | undefined;
  for (const [index, row] of rows.entries()) {
    const next = rows[index + 1]?.fields ?? row.fields;
    const namesGeometry = row.fields.some((field, at) => isGeometryName(field) && isGeometryText(next[at]));
    // Any sentence splits at its spaces, so there the widths must agree as well.
    const fits = delimiter !== WHITE_SPACE || (row.fields.length === next.length && row.fields.length === width);
    if (fits && (namesGeometry || namesCoordinates(row.fields, options) || namesCoordinates(row.fields, { x, y })))
      header = row;
    else if (header ? countValues(row.fields) > 0 : row.fields.length > 1 && isData(row, width)) break;
  }
  return header;
}

/** With no names to go by, a header is a row of words over columns of numbers. */
function findByShape(rows: Row[], isHeaded: boolean | undefined): { header?: Row; first?: Row } {
  const width = commonestWidth(rows);
  const isWordsOver = (above: Row, below: Row): boolean =>
    below.fields.filter((field, at) => isValue(field) && above.fields[at]?.trim() && !isValue(above.fields[at]))
      .length >= 2;
  let first = rows.findIndex(
    (row, index) => isData(row, width) && !(rows[index + 1] && isWordsOver(row, rows[index + 1])),
  );
  if (first < 0)
    return (isHeaded ?? countValues(rows[0]?.fields ?? []) === 0) ? { header: rows[0] } : { first: rows[0] };
  // A row of the table's width with a bad value in it is data, to be reported, and not a title to be dropped.
  for (; first > 0 && rows[first - 1].fields.length === width; first--) {
    const above = rows[first - 1];
    if (isHeaded !== false && isWordsOver(above, rows[first])) return { header: above };
    if (isHeaded !== false && countValues(above.fields) === 0 && above.fields.every(Boolean)) return { header: above };
    if (countValues(above.fields) === 0 && above.fields.filter(Boolean).length < 2) break;
  }
  return isHeaded ? { header: rows[first] } : { first: rows[first] };
}

/**
 * Names that are set off by the delimiter, over rows that all have as many fields. Such a table may hold few numbers,
 * and splitting its dates or addresses at their spaces would find more.
 */
function isPlainTable([first, ...others]: Row[], delimiter: string, { header }: LayoutOptions): boolean {
  if (delimiter === WHITE_SPACE || header === false || !first || first.fields.length < 2) return false;
  const isName = (field: string): boolean => !/\d[\s,;|]|[\s,;|]-?\d|\t/.test(field) && !isValue(field);
  return first.fields.every(isName) && others.every(({ fields }) => fields.length === first.fields.length);
}

/** Chemistry's XYZ starts with a count of atoms and a comment, which may look like anything, even like data. */
function countedPreamble(lines: string[]): number {
  if (!/^\s*\d+\s*$/.test(lines[0])) return 0;
  const [second, third] = [lines[1], lines[2]].map((line = '') => line.trim().split(/\s+/).map(isValue));
  return second.join() === third.join() && second.filter(Boolean).length >= 3 ? 1 : 2;
}

function dumpLayout(lines: string[], name: string, newline: string): Layout {
  const { header, preamble, atoms } = dumpHeader(lines, name);
  const syntax = { delimiter: WHITE_SPACE, quotes: true };
  const { rows } = splitRecords(lines.slice(preamble.length).join('\n'), syntax);
  const sample = rows.filter((fields) => !isBlank(fields));
  const shape = { titleLines: 0, sample, isEmpty: sample.length === 0, width: header.length };
  return { ...syntax, ...shape, newline, header, preamble, comment: undefined, atoms };
}

export async function findLayout(input: Input, format: InputFormat, options: LayoutOptions): Promise<Layout> {
  if (options.delimiter !== undefined && !/^[^"\r\n\d]$/.test(options.delimiter)) {
    throw expected('INVALID_OPTION', '--delimiter', 'one character other than a quote or a digit', options.delimiter);
  }
  let text = '';
  for await (const block of lineBlocks(input)) {
    text += block;
    if (text.length > SAMPLE_CHARACTERS && /\S\s*\n.*\S/.test(text)) break;
  }
  if (!/\S/.test(text)) throw fileError(input.name, 'is empty');
  if (text.slice(0, 16).includes('\0')) throw notTextError(input.name, input.encoding);
  const lines = text.split('\n');
  const newline = lines[0].endsWith('\r') ? '\r\n' : '\n';
  if (format === 'lammpstrj') return dumpLayout(lines.map(withoutReturns), input.name, newline);
  const quotes = options.quotes ?? true;
  const declared = options.delimiter ?? /^"?sep=(.)"?\s*$/i.exec(lines[0])?.[1];
  const skipped = format === 'xyz' ? countedPreamble(lines) : 0;
  const delimiters = format === 'xyz' ? [WHITE_SPACE, ...DELIMITERS.slice(1, -1)] : DELIMITERS;

  const readings = (declared ? [declared] : delimiters).map((delimiter) => {
    const rows = sampleRows(text, { delimiter, quotes }).filter(({ line }) => line >= skipped);
    const width = commonestWidth(rows);
    const numbers = width < 2 ? -1 : rows.reduce((sum, { fields }) => sum + countValues(fields), 0);
    const named = options.header === false ? undefined : findNamedHeader(rows, options, delimiter);
    return { delimiter, rows, width, numbers, named };
  });
  const headed = readings.filter((reading) => reading.named);
  const { delimiter, rows, named } =
    // A lone column of WKT shows no delimiter, and its owners will need one.
    headed.find(
      (one) => format === 'csv' && one.delimiter === ',' && one.rows.every(({ fields }) => fields.length === 1),
    ) ??
    headed[0] ??
    readings.find((one) => format !== 'xyz' && isPlainTable(one.rows, one.delimiter, options)) ??
    readings.toSorted((a, b) => b.numbers - a.numbers || a.width - b.width)[0];
  const { header, first } = named
    ? { header: named }
    : findByShape(rows, options.header ?? (skipped ? false : undefined));
  const start = header?.end ?? first?.line ?? skipped;
  const isComment = ({ line }: Row): boolean => delimiter === WHITE_SPACE && lines[line].trimStart().startsWith('#');
  const data = rows.filter(({ line }) => line >= start);
  return {
    delimiter,
    quotes,
    newline,
    header: header?.fields,
    preamble: lines.slice(0, start).map(withoutReturns),
    comment: skipped === 2 ? lines[1].trimEnd() : undefined,
    atoms: skipped === 2 ? { count: Number(lines[0]), line: 1 } : undefined,
    titleLines: rows.filter((row) => row.line < start && row !== header && !isComment(row)).length,
    isEmpty: !/\S/.test(lines.slice(start).join('')) && text.length <= SAMPLE_CHARACTERS,
    sample: data.map(({ fields }) => fields),
    width: header?.fields.length ?? commonestWidth(data),
  };
}

/** The columns in which most of the first rows' fields are numbers, not counting blanks. */
export function numericColumns({ sample, width }: Layout): number[] {
  const isNumeric = (at: number): boolean => {
    const filled = sample.map((fields) => fields[at] ?? '').filter((field) => field.trim() !== '');
    return 2 * countValues(filled) >= Math.max(1, filled.length);
  };
  return Array.from({ length: width }, (_, at) => at).filter(isNumeric);
}
