// A dataset's rows in the shape that a format needs, and then its bytes.
import { describe } from '../core/errors.js';
import { type Dataset, itemsOfRows, type Origin, originOf } from './dataset.js';
import { type Derived, derive, unchanged, withOwner } from './derive.js';
import { standardised } from './geo/standardise.js';
import { TypeFinder } from './infer-types.js';
import { lossesOf } from './losses.js';
import { hasOwnIndex, withIndexColumn } from './metadata/pandas.js';
import {
  type Chunks,
  familyOf,
  type InputFormat,
  type OwnerColumn,
  type Rows,
  type TextOptions,
  withUniqueNames,
} from './table.js';
import { writeText } from './text/write.js';

/** The formats that can hold whole rows. */
export type RowFormat = Exclude<InputFormat, 'npy'>;

export interface Prepared {
  rows: Rows;
  /** The index of the owner column. */
  owner: number;
}

function pointColumn(dataset: Dataset): Derived {
  const { positions, dimensions } = dataset.coordinates;
  const items = itemsOfRows(dataset);
  const toPoint = (item: number) =>
    item < 0
      ? null
      : { type: 'Point', coordinates: [...positions.subarray(item * dimensions, (item + 1) * dimensions)] };
  return {
    column: { name: '', type: { kind: 'json' }, geometry: { encoding: 'geojson' } },
    from: [],
    make: (_, start, length) => Array.from(items.subarray(start, start + length), toPoint),
  };
}

async function typedRows({ table, choice, decimal, types }: Origin, { onProgress }: TextOptions): Promise<Rows> {
  return (types ?? (await new TypeFinder(table, choice, decimal).addAll(onProgress))).typedRows();
}

/** @param isReordered the rows will not be written in their order, or not all in one file */
export async function prepareRows(
  dataset: Dataset,
  owner: OwnerColumn,
  format: RowFormat,
  options: TextOptions,
  isReordered = false,
): Promise<Prepared> {
  const origin = originOf(dataset);
  const [from, to] = [familyOf(origin.table.format), familyOf(format)];
  const isTyped = to === 'parquet' || to === 'arrow';
  const keepsValues = to === 'text' || (!isTyped && (from === 'geojson' || from === 'json'));
  let rows: Rows = {
    ...(keepsValues ? origin.table : await typedRows(origin, options)),
    count: dataset.rows,
  };
  for (const loss of lossesOf(rows, format)) options.onNotice?.(loss);

  const isAdded = owner.index === rows.columns.length;
  if (isReordered || !isTyped) {
    const isKept = hasOwnIndex(rows);
    rows = withIndexColumn(rows, isKept);
    if (isKept) options.onNotice?.(`pandas's index is now the column ${describe(rows.columns.at(-1)?.name)}`);
  }
  const placed = { ...owner, index: isAdded ? rows.columns.length : owner.index };
  rows = withOwner(rows, placed);
  if (to === 'text' || (from === to && !isTyped)) return { rows, owner: placed.index };

  let derived = unchanged(rows).filter(({ column }) => column.role !== 'feature');
  const onBroken = () => options.onNotice?.('a geometry that is empty or broken was written as null');
  if (isTyped) derived = derived.map((one) => standardised(one, from === 'arrow' && to === 'parquet', onBroken));
  else if (to === 'geojson' && !rows.columns.some(({ geometry }) => geometry)) derived.push(pointColumn(dataset));
  const columns = withUniqueNames(derived.map(({ column }) => column));
  return {
    rows: derive(
      rows,
      derived.map((one, index) => ({ ...one, column: columns[index] })),
    ),
    owner: derived.findIndex(({ column }) => column === placed),
  };
}

export async function* encodeRows({ rows, owner }: Prepared, format: RowFormat, options: TextOptions): Chunks {
  switch (format) {
    case 'geojson':
    case 'geojsonl':
    case 'json':
    case 'jsonl':
      return yield* (await import('./json-rows/write.js')).writeJson(rows, format, owner, options);
    case 'parquet':
      return yield* (await import('./parquet/write.js')).writeParquet(rows, owner, options);
    case 'arrow':
    case 'arrows':
      return yield* (await import('./arrow/write.js')).writeArrow(rows, format, owner, options);
    default:
      yield* writeText(rows, format, owner, options);
  }
}
