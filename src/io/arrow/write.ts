import * as arrow from '@uwdata/flechette/src/index.js';
import { geoKey } from '../metadata/geo.js';
import { withColumnDescribed } from '../metadata/schemas.js';
import { compressionLike } from '../table/codecs.js';
import { type Chunks, familyOf, type Rows, type TextOptions } from '../table/table.js';
import { ColumnBuilder } from './build.js';
import { encodeColumn } from './encode-types.js';
import { encodeMessages } from './ipc.js';

type ArrowFormat = 'arrow' | 'arrows';

interface Contents {
  schema: arrow.Schema;
  /** For each field, its batches. */
  batches: arrow.Batch<unknown>[][];
  batchMetadata?: arrow.Table['batchMetadata'];
}

export async function toIpc(
  rows: Rows,
  { schema, batches, batchMetadata }: Contents,
  format: ArrowFormat,
  options: TextOptions,
): Promise<Uint8Array> {
  // Many readers of Arrow have no codecs, so only a file that was compressed as Arrow stays so.
  const input = familyOf(rows.format) === 'arrow' ? rows.codec : undefined;
  const { codec, compress } = await compressionLike(input, ['UNCOMPRESSED', 'ZSTD'], options);
  const { ZSTD } = arrow.CompressionType;
  if (codec === 'ZSTD')
    arrow.setCompressionCodec(ZSTD, { encode: compress, ...arrow.getCompressionCodec(ZSTD) } as arrow.Codec);
  const form = format === 'arrow' ? 'file' : 'stream';
  return encodeMessages(schema, batches, { format: form, codec: codec === 'ZSTD' ? ZSTD : null, batchMetadata });
}

export async function* writeArrow(rows: Rows, format: ArrowFormat, owner: number, options: TextOptions): Chunks {
  const { columns } = rows;
  const encoders = columns.map((column) => encodeColumn(column, options.onNotice));
  const builders = encoders.map(({ field }) => new ColumnBuilder(field));
  for await (const { length, values } of rows.batches([...columns.keys()], options.onProgress)) {
    if (length === 0) continue;
    for (const [at, { convert }] of encoders.entries())
      builders[at].add(convert ? Array.from(values[at], convert) : values[at]);
  }
  const metadata = withColumnDescribed(rows.metadata, columns, columns[owner], options);
  // GeoPandas needs the key, but it has no words for GeoArrow's lists of coordinates, and misleads GDAL about them.
  const isWkb = columns.every(({ geometry }) => !geometry || geometry.encoding.startsWith('wk'));
  const geo = isWkb || metadata.has('geo') ? geoKey(rows, [], options) : undefined;
  if (geo) metadata.set('geo', geo);
  const fields = encoders.map(({ field }) => field);
  const schema = { version: arrow.Version.V5, endianness: arrow.Endianness.Little, fields, metadata };
  yield await toIpc(rows, { schema, batches: builders.map((builder) => builder.finish()) }, format, options);
}
