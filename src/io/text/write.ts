import { CurvecutError } from '../../core/errors.js';
import { type Chunks, type Dialect, type Rows, visibleColumns, type WriterOptions } from '../table/table.js';
import { toText } from '../values/values.js';
import { declareColumn } from './extended-xyz.js';
import { FieldWriter } from './fields.js';
import { ATOMS_ITEM, withAtomCount } from './lammps.js';
import { WHITE_SPACE } from './records.js';

const DELIMITERS = { csv: ',', tsv: '\t', xyz: WHITE_SPACE, lammpstrj: WHITE_SPACE };
const ROWS_A_CHUNK = 4096;

export async function* writeText(
  rows: Rows,
  format: keyof typeof DELIMITERS,
  owner: number,
  options: WriterOptions,
): Chunks {
  const isSameFormat = rows.format === format;
  // The mark is what tells a spreadsheet that CSV or TSV is UTF-8.
  const isMarked = DELIMITERS[format] !== WHITE_SPACE && rows.dialect?.byteOrderMark === true;
  const usual: Dialect = { delimiter: DELIMITERS[format], newline: '\n', byteOrderMark: isMarked };
  const {
    delimiter,
    newline,
    byteOrderMark,
    comment,
    items,
    headerMark = '',
  } = (isSameFormat && rows.dialect) || usual;
  if (format === 'lammpstrj' && !items)
    throw new CurvecutError('INVALID_OPTION', 'only a LAMMPS dump has the box that another needs; write .xyz or .csv');
  const wanted = visibleColumns(rows);
  const columns = wanted.map((index) => rows.columns[index]);
  const names = columns.map(({ name }) => name);
  const writer = new FieldWriter(delimiter, names, options);

  if (byteOrderMark) yield '\ufeff';
  if (comment !== undefined) yield rows.count + newline + declareColumn(comment, rows.columns[owner]) + newline;
  else if (items)
    yield [...withAtomCount(items, rows.count ?? 0), `${ATOMS_ITEM} ${writer.row(names)}`, ''].join(newline);
  else if (rows.named || !isSameFormat) yield writer.row(names.with(0, headerMark + names[0])) + newline;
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
