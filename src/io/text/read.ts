// CSV, TSV and whitespace-separated text. Every field stays the text that was typed.
import { describe } from '../../core/errors.js';
import { isGeometryText, isHexWkb } from '../geo/geometry.js';
import { isGeometryName } from '../table/column-names.js';
import { formatOfName } from '../table/formats.js';
import { fileError, type Input } from '../table/source.js';
import {
  type Batch,
  type Column,
  type InputFormat,
  type OnProgress,
  type Table,
  unnamedColumn,
} from '../table/table.js';
import { appendToText } from './append.js';
import { declaredBox, declaredNames } from './extended-xyz.js';
import { dumpBox } from './lammps.js';
import { findLayout, type LayoutOptions, numericColumns } from './layout.js';
import { fitToWidth, isBlank, LineIndex, readRecords, WHITE_SPACE } from './records.js';
import { pickSnapshot, stepIn } from './snapshots.js';

/** CloudCompare starts its header with these. */
const HEADER_MARK = '//';

async function openSnapshot(whole: Input, format: InputFormat, options: LayoutOptions) {
  const layout = await findLayout(whole, format, options);
  if (!layout.atoms) {
    if (options.snapshot !== undefined) throw noSnapshotsError(whole.name);
    return { input: whole, layout, linesAbove: 0 };
  }
  const { input, linesAbove } = await pickSnapshot(whole, format, options.snapshot);
  return { input, layout: input === whole ? layout : await findLayout(input, format, options), linesAbove };
}

export function noSnapshotsError(name: string): Error {
  return fileError(name, "has no frames for --snapshot to pick from; only chemistry's XYZ and LAMMPS dumps do");
}

export async function openText(whole: Input, given: InputFormat, options: LayoutOptions): Promise<Table> {
  const { input, layout, linesAbove } = await openSnapshot(whole, given, options);
  const { delimiter, header, width, sample, titleLines } = layout;
  if ([...(header ?? []), layout.comment].some((text) => text?.includes('\0')))
    throw fileError(input.name, 'has a NUL character in its header; is it damaged?');
  const isSpaced = delimiter === WHITE_SPACE;
  const declared = declaredNames(layout.comment);
  const headerMark = header?.[0].startsWith(HEADER_MARK) && header[0] !== HEADER_MARK ? HEADER_MARK : '';
  const names =
    header?.with(0, header[0].slice(headerMark.length)) ?? (declared.length === width ? declared : undefined);
  const columns = Array.from({ length: width }, (_, index): Column => {
    const name = names?.[index] ?? unnamedColumn(index);
    const shape = isGeometryName(name) ? sample.map((fields) => fields[index]).find(isGeometryText) : undefined;
    const isGeometry = shape !== undefined || (layout.isEmpty && isGeometryName(name));
    const geometry = isGeometry ? { encoding: 'wkt', crs: null, isGuessed: isHexWkb(shape) } : undefined;
    return { name, type: { kind: 'text' }, geometry };
  });
  // A delimiter at the end of the header makes a column that rows need not have.
  const neededWidth = header ? header.findLastIndex((name) => name.trim() !== '') + 1 : width;
  const firstLine = layout.preamble.length + 1;
  let index = new LineIndex(firstLine);

  // Where rows may end in a blank, a stray delimiter pushes just that blank past the last column.
  const mayEndBlank = sample.some((fields) => fields.length === width && isBlank(fields.slice(-1)));

  function findFault(fields: string[]): string | undefined {
    if (fields.length >= neededWidth && isBlank(fields.slice(mayEndBlank ? width - 1 : width))) return undefined;
    const counts = `has ${fields.length} fields, and ${header ? 'the header has' : 'most rows have'} ${width}`;
    if (fields.length === 1) return `is only ${describe(fields[0])}, where ${width} fields were expected`;
    if (fields.length < width) return `${counts}, so column ${describe(columns[fields.length].name)} is missing`;
    return `${counts}; a value that holds ${describe(delimiter)} needs quotes around it`;
  }

  async function* batches(wanted: readonly number[], onProgress?: OnProgress): AsyncGenerator<Batch> {
    const lines = new LineIndex(firstLine);
    if (index.rows === 0) index = lines;
    for await (const { rows, spans, line: blockLine } of readRecords(input, layout, firstLine, onProgress)) {
      const kept: string[][] = [];
      let faults: Map<number, string> | undefined;
      for (let at = 0, line = blockLine; at < rows.length; line += spans ? spans[at] : 1, at++) {
        const fields = rows[at];
        // The first field nearly always shows that the row is not blank.
        const lead = fields[0].charCodeAt(0);
        if ((!(lead > 32 && lead < 127) && isBlank(fields)) || (isSpaced && fields[0][0] === '#')) continue;
        const isRagged = fields.length !== width;
        const fault = isRagged && findFault(fields);
        if (fault) faults = (faults ?? new Map()).set(kept.length, fault);
        lines.add(line, spans ? spans[at] : 1, isRagged);
        kept.push(isRagged ? fitToWidth(fields, width, delimiter) : fields);
      }
      yield { length: kept.length, values: wanted.map((column) => kept.map((fields) => fields[column])), faults };
    }
    index = lines;
    const { atoms } = layout;
    if (!atoms || atoms.count === lines.rows) return;
    const problem = `counts ${atoms.count} atoms, but there are ${lines.rows} rows`;
    throw fileError(
      `${input.name}, line ${linesAbove + atoms.line}`,
      `${problem}; if the frame is whole, mend the count`,
    );
  }

  const [first, second, third] = await input.head();
  // Output is UTF-8, which Excel would take for the encoding that the input had, unless it is marked.
  const byteOrderMark =
    (first === 0xef && second === 0xbb && third === 0xbf) || (!isSpaced && input.encoding !== 'utf-8');
  // Any text is tried as CSV, but tabs in a .txt file or a pipe must not end up in an output named .csv.
  const isTabbed = given === 'tsv' || (delimiter === '\t' && formatOfName(input.name) !== 'csv');
  const isDump = given === 'lammpstrj';
  const format = isDump ? given : isSpaced ? 'xyz' : isTabbed ? 'tsv' : 'csv';
  const skipped = `${titleLines} ${titleLines === 1 ? 'line' : 'lines'} above the ${header ? 'header' : 'data'}`;
  const table: Table = {
    name: input.name,
    format,
    columns,
    named: names !== undefined,
    count: layout.isEmpty ? 0 : undefined,
    dialect: {
      delimiter,
      newline: layout.newline,
      byteOrderMark,
      comment: layout.comment,
      items: isDump ? layout.preamble.slice(0, -1) : undefined,
      headerMark,
    },
    snapshot: layout.atoms && {
      step: stepIn(layout.preamble.join('\n'), given),
      box: isDump ? dumpBox(layout.preamble, input.name) : declaredBox(layout.comment ?? ''),
    },
    notices: titleLines > 0 ? [`skipped ${skipped}`] : [],
    numericColumns: names ? undefined : numericColumns(layout),
    startsWithAxes: given === 'xyz',
    batches,
    place: (row) => `line ${linesAbove + index.lineOf(row)}`,
    append: (owner, textOptions) => appendToText({ input, table, layout, index }, owner, textOptions),
  };
  return table;
}
