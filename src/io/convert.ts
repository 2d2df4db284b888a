// A dataset's rows in the shape that a format needs, and then its bytes.
import { type Dataset, itemsOfRows, originOf } from './dataset.js';
import { type Derived, derive, unchanged, withOwner } from './derive.js';
import { decodeGeometry, hasPlace, withPlainNumbers } from './geometry.js';
import { withInferredTypes } from './infer-types.js';
import {
  type Chunks,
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

const isText = (format: string): format is 'csv' | 'tsv' | 'xyz' => ['csv', 'tsv', 'xyz'].includes(format);
const isGeoJson = (format: string): format is 'geojson' | 'geojsonl' => format.startsWith('geojson');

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

async function asWkb(derived: Derived): Promise<Derived> {
  const { column } = derived;
  if (column.geometry?.encoding !== 'geojson') return derived;
  const { geojsonToWkb } = await import('hyparquet-writer');
  const toWkb = (value: unknown) => {
    const shape = decodeGeometry('geojson', value);
    return hasPlace(shape) ? geojsonToWkb(withPlainNumbers(shape) as Parameters<typeof geojsonToWkb>[0]) : null;
  };
  return {
    column: { ...column, type: { kind: 'binary' }, geometry: { ...column.geometry, encoding: 'wkb' } },
    from: derived.from,
    make: ([values]) => Array.from(values, toWkb),
  };
}

export async function prepareRows(
  dataset: Dataset,
  owner: OwnerColumn,
  format: RowFormat,
  options: TextOptions,
): Promise<Prepared> {
  const origin = originOf(dataset);
  const { table } = origin;
  if (isText(format) || (isGeoJson(format) && isGeoJson(table.format)))
    return { rows: { ...withOwner(table, owner), count: dataset.rows }, owner: owner.index };

  const rows = withOwner(await withInferredTypes(origin, options.onProgress), owner);
  let derived = unchanged(rows).filter(({ column }) => column.role !== 'feature');
  if (!isGeoJson(format)) derived = await Promise.all(derived.map(asWkb));
  else if (!rows.columns.some(({ geometry }) => geometry)) derived.push(pointColumn(dataset));
  const columns = withUniqueNames(derived.map(({ column }) => column));
  return {
    rows: derive(
      rows,
      derived.map((one, index) => ({ ...one, column: columns[index] })),
    ),
    owner: derived.findIndex(({ column }) => column === owner),
  };
}

export async function* encodeRows({ rows, owner }: Prepared, format: RowFormat, options: TextOptions): Chunks {
  const { onProgress } = options;
  if (isText(format)) yield* writeText(rows, format, owner, options);
  else if (isGeoJson(format))
    yield* (await import('./geojson/write.js')).writeGeoJson(rows, format === 'geojson', owner, onProgress);
  else if (format === 'parquet') yield* (await import('./parquet/write.js')).writeParquet(rows, owner, onProgress);
  else yield* (await import('./arrow/write.js')).writeArrow(rows, format, onProgress);
}
