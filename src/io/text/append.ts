// Adds the owner column to a text file by copying its lines, so that each field and its quotes stay as they were typed.
import { changedError, type Input } from '../table/source.js';
import type { Chunks, OwnerColumn, Table, WriterOptions } from '../table/table.js';
import { declareColumn } from './extended-xyz.js';
import { FieldWriter } from './fields.js';
import type { Layout } from './layout.js';
import { fitToWidth, type LineIndex, lineBlocks, splitRecords, WHITE_SPACE, withoutReturns } from './records.js';

interface TextFile {
  input: Input;
  table: Table;
  layout: Layout;
  index: LineIndex;
}

/** An .xyz file's first lines are part of its format. */
function spacedPreamble({ preamble, header }: Layout, owner: OwnerColumn, name: string): string[] {
  if (header) return [...preamble.slice(0, -1), `${preamble.at(-1)} ${name}`];
  return preamble.map((line) => declareColumn(line, owner));
}

export async function* appendToText(file: TextFile, owner: OwnerColumn, options: WriterOptions): Chunks {
  const { input, table, layout, index } = file;
  const { delimiter, newline, header, width } = layout;
  const writer = new FieldWriter(
    delimiter,
    [...table.columns, owner].map(({ name }) => name),
    options,
  );
  const isSpaced = delimiter === WHITE_SPACE;
  const opening = isSpaced
    ? spacedPreamble(layout, owner, writer.field(owner.name))
    : header && [writer.row([...header, owner.name])];
  yield (table.dialect?.byteOrderMark ? '\ufeff' : '') + (opening ?? []).map((line) => line + newline).join('');

  const rewrite = (record: string, isRagged: boolean): string => {
    const [fields] = splitRecords(`${record}\n`, layout).rows;
    if (!fields) throw changedError(input.name);
    // Without --no-quotes, the next reader needs a literal quote to be quoted.
    const isSound = !isRagged && (layout.quotes || !record.includes('"')) && !fields.some((c) => writer.isFormula(c));
    // A spreadsheet ends a row at a lone CR, and ignores a quote after a space, so it sees other fields than these.
    const hidesFormula = /\r[^\n]| "/.test(record) && writer.mayHoldFormula(`${record}\n`);
    if (isSound && !hidesFormula) return record;
    return isSpaced && fields.length > width ? record : writer.row(fitToWidth(fields, width, delimiter));
  };
  const noOwner = isSpaced && owner.type.kind !== 'text' ? '-1' : writer.field('');

  let row = 0;
  let line = index.firstLine;
  let nextOdd = 0;
  let pending = '';
  for await (const block of lineBlocks(input, line, options.onProgress)) {
    const lines = block.split('\n');
    const owners = owner.slice(row, Math.min(index.rows, row + lines.length));
    const firstRow = row;
    const isSuspect = writer.mayHoldFormula(block);
    let text = '';
    for (let at = 0; at < lines.length - 1 && row < index.rows; at++, line++) {
      let record = lines[at];
      let needsLook = (isSuspect && writer.mayHoldFormula(`${record}\n`)) || !layout.quotes;
      const odd = index.oddRows[nextOdd]?.row === row ? index.oddRows[nextOdd] : undefined;
      if (odd) {
        if (line < odd.line) continue;
        if (line < odd.line + odd.span - 1) {
          pending += `${record}\n`;
          continue;
        }
        record = pending + record;
        needsLook = true;
        pending = '';
        nextOdd++;
      }
      record = withoutReturns(record);
      if (needsLook) record = rewrite(record, odd?.isRagged ?? false);
      const value = owners[row++ - firstRow];
      text +=
        record +
        delimiter +
        (value === null ? noOwner : typeof value === 'string' ? writer.field(value) : value) +
        newline;
    }
    yield text;
  }
  if (row !== index.rows) throw changedError(input.name);
}
