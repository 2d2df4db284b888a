import type { ColumnChunk } from 'hyparquet';
import { Extent } from '../geo/extent.js';
import { decodeGeometry } from '../geo/geometry.js';
import { geoKey, isListed } from '../metadata/geo.js';
import { withColumnDescribed } from '../metadata/schemas.js';
import { concatValues } from '../table/arrays.js';
import {
  type Batch,
  type Chunks,
  type Column,
  type GeometryType,
  isMissing,
  type Rows,
  type TextOptions,
} from '../table/table.js';
import { writeChunks } from './chunks.js';
import { meaningOf } from './decode-schema.js';
import { schemaElements } from './encode-schema.js';
import { ParquetFile, parquetCompression } from './file.js';

const GROUP_ROWS = 2 ** 17;

async function* rowGroups(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  let [held, length]: [Batch[], number] = [[], 0];
  const join = (): Batch => ({
    length,
    values: held[0].values.map((_, at) => concatValues(held.map(({ values }) => values[at]))),
  });
  for await (const batch of batches) {
    if (batch.length > 0) held.push(batch);
    length += batch.length;
    if (length < GROUP_ROWS) continue;
    yield join();
    [held, length] = [[], 0];
  }
  if (length > 0) yield join();
}

/** A chunk of one of Parquet's own geometry types is given the extent as its statistics. */
function measure(
  column: Column & { geometry: GeometryType },
  values: ArrayLike<unknown>,
  { meta_data }: ColumnChunk,
): Extent {
  const extent = new Extent();
  for (let at = 0; at < values.length; at++) if (!isMissing(values[at])) extent.add(decodeGeometry(column, values[at]));
  const { parquet } = column.type;
  if (meta_data && parquet && /^GEO/.test(meaningOf(parquet))) {
    const [x, y, z] = extent.box(column.geometry) ?? [];
    const bbox = x && { xmin: x[0], xmax: x[1], ymin: y[0], ymax: y[1], zmin: z?.[0], zmax: z?.[1] };
    meta_data.geospatial_statistics = { bbox, geospatial_types: extent.types() };
  }
  return extent;
}

export async function* writeParquet(rows: Rows, owner: number, options: TextOptions): Chunks {
  const { columns } = rows;
  const compression = await parquetCompression(rows, options);
  const file = new ParquetFile([{ name: 'schema', num_children: columns.length }, ...columns.flatMap(schemaElements)]);
  const extents = columns.map(() => new Extent());
  for await (const { length, values } of rowGroups(rows.batches([...columns.keys()], options.onProgress))) {
    const chunks = columns.flatMap((column, at) => {
      const written = writeChunks(file.writer, column, values[at], compression);
      if (isListed(column)) extents[at].merge(measure(column, values[at], written[0]));
      return written;
    });
    file.addGroup(chunks, length);
    yield file.drain();
  }
  const metadata = withColumnDescribed(rows.metadata, columns, columns[owner], options);
  const geo = geoKey(rows, extents, options);
  yield await file.finish(columns, geo ? metadata.set('geo', geo) : metadata);
}
