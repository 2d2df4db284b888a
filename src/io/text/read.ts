// CSV, TSV and whitespace-separated text. Every field stays the text that was typed.
import { describe } from '../../core/errors.js';
import { isGeometryName } from '../choose-columns.js';
import { formatOfName } from '../formats.js';
import type { Input } from '../source.js';
import { type Batch, type Column, type InputFormat, type OnProgress, type Table, unnamedColumn } from '../table.js';
import { appendToText } from './append.js';
import { declaredNames } from './extended-xyz.js';
import { findLayout, isWkt, type LayoutOptions, numericColumns } from './layout.js';
import { LineIndex } from './line-index.js';
import { fitToWidth, isBlank, readRecords, WHITE_SPACE } from './records.js';

export async function openText(input: Input, given: InputFormat, options: LayoutOptions): Promise<Table> {
  const layout = await findLayout(input, given, options);
  const { delimiter, header, width, sample, titleLines } = layout;
  const isSpaced = delimiter === WHITE_SPACE;
  const declared = declaredNames(layout.comment);
  const names = header ?? (declared.length === width ? declared : undefined);
  const columns = Array.from({ length: width }, (_, index): Column => {
    const name = names?.[index] ?? unnamedColumn(index);
    const holdsWkt = isGeometryName(name) && sample.some((fields) => isWkt(fields[index]));
    return { name, type: { kind: 'text' }, geometry: holdsWkt ? { encoding: 'wkt', crs: null } : undefined };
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
    const promised = layout.comment === undefined ? lines.rows : Number(layout.preamble[0]);
    if (promised !== lines.rows) {
      const notice = `line 1 counts ${promised} atoms, but there are ${lines.rows} rows; is it one whole frame?`;
      if (!table.notices.includes(notice)) table.notices.push(notice);
    }
  }

  const [first, second, third] = await input.head();
  const byteOrderMark = first === 0xef && second === 0xbb && third === 0xbf;
  // Any text is tried as CSV, but tabs in a .txt file or a pipe must not end up in an output named .csv.
  const isTabbed = given === 'tsv' || (delimiter === '\t' && formatOfName(input.name) !== 'csv');
  const format = isSpaced ? 'xyz' : isTabbed ? 'tsv' : 'csv';
  const skipped = `${titleLines} ${titleLines === 1 ? 'line' : 'lines'} above the ${header ? 'header' : 'data'}`;
  const table: Table = {
    format,
    columns,
    named: names !== undefined,
    count: layout.isEmpty ? 0 : undefined,
    dialect: { delimiter, newline: layout.newline, byteOrderMark, comment: layout.comment },
    notices: titleLines > 0 ? [`skipped ${skipped}`] : [],
    numericColumns: names ? undefined : numericColumns(layout),
    startsWithAxes: given === 'xyz',
    batches,
    place: (row) => `line ${index.lineOf(row)}`,
    append: (owner, textOptions) => appendToText({ input, table, layout, index }, owner, textOptions),
  };
  return table;
}
