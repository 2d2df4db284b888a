import { type Chunks, type Dialect, type Rows, type TextOptions, visibleColumns } from '../table.js';
import { toText } from '../values.js';
import { declareColumn } from './extended-xyz.js';
import { FieldWriter } from './fields.js';
import { WHITE_SPACE } from './records.js';

const DELIMITERS = { csv: ',', tsv: '\t', xyz: WHITE_SPACE };
const ROWS_A_CHUNK = 4096;

export async function* writeText(
  rows: Rows,
  format: keyof typeof DELIMITERS,
  owner: number,
  options: TextOptions,
): Chunks {
  const isSameFormat = rows.format === format;
  const usual: Dialect = { delimiter: DELIMITERS[format], newline: '\n', byteOrderMark: false };
  const { delimiter, newline, byteOrderMark, comment } = (isSameFormat && rows.dialect) || usual;
  const writer = new FieldWriter(delimiter, options);
  const wanted = visibleColumns(rows);
  const columns = wanted.map((index) => rows.columns[index]);

  if (byteOrderMark) yield '\ufeff';
  if (comment !== undefined) yield rows.count + newline + declareColumn(comment, rows.columns[owner]) + newline;
  else if (rows.named || !isSameFormat) yield writer.row(columns.map(({ name }) => name)) + newline;
  for await (const { length, values } of rows.batches(wanted, options.onProgress)) {
    for (let start = 0; start < length; start += ROWS_A_CHUNK) {
      let text = '';
      for (let row = start; row < Math.min(length, start + ROWS_A_CHUNK); row++) {
        text += writer.row(columns.map((column, at) => toText(column, values[at][row]))) + newline;
      }
      yield text;
    }
  }
}
