import * as arrow from '@uwdata/flechette/src/index.js';
import { compressionLike } from '../codecs.js';
import { geoKey } from '../metadata/geo.js';
import { withOwnerDescribed } from '../metadata/schemas.js';
import { type Chunks, type Column, familyOf, type Rows, type TextOptions } from '../table.js';
import { encodeColumn } from './encode-types.js';

type ArrowFormat = 'arrow' | 'arrows';

/** @param batches for each field, its batches */
export async function toIpc(
  rows: Rows,
  schema: arrow.Schema,
  batches: arrow.Batch<unknown>[][],
  format: ArrowFormat,
  options: TextOptions,
): Promise<Uint8Array> {
  // Many readers of Arrow have no codecs, so only a file that was compressed as Arrow stays so.
  const input = familyOf(rows.format) === 'arrow' ? rows.codec : undefined;
  const { codec, compress } = await compressionLike(input, ['UNCOMPRESSED', 'ZSTD'], options);
  const { ZSTD } = arrow.CompressionType;
  if (codec === 'ZSTD')
    arrow.setCompressionCodec(ZSTD, { encode: compress, ...arrow.getCompressionCodec(ZSTD) } as arrow.Codec);
  const columns = schema.fields.map(({ type }, index) => new arrow.Column(batches[index], type));
  return arrow.tableToIPC(new arrow.Table(schema, columns), {
    format: format === 'arrow' ? 'file' : 'stream',
    codec: codec === 'ZSTD' ? ZSTD : null,
  }) as Uint8Array;
}

/** Builds one column a batch at a time. Its batches share their dictionaries, which start with the input's categories. */
function columnBuilder(column: Column, { onNotice }: TextOptions) {
  const { field, convert } = encodeColumn(column, onNotice);
  const dictionaries = arrow.dictionaryContext();
  const build = (values: unknown[]) => arrow.columnFromArray(values, field.type, {}, dictionaries).data;
  if (field.type.typeId === arrow.Type.Dictionary) build(column.type.categories ?? []);
  const batches: arrow.Batch<unknown>[] = [];
  const add = (values: ArrayLike<unknown>) =>
    batches.push(...build(convert ? Array.from(values, convert) : Array.from(values)));
  return { field, batches, add };
}

export async function* writeArrow(rows: Rows, format: ArrowFormat, owner: number, options: TextOptions): Chunks {
  const { columns } = rows;
  const builders = columns.map((column) => columnBuilder(column, options));
  for await (const { length, values } of rows.batches([...columns.keys()], options.onProgress)) {
    if (length > 0) for (const [at, { add }] of builders.entries()) add(values[at]);
  }
  const metadata = withOwnerDescribed(rows.metadata, columns, columns[owner], options);
  // GeoPandas needs the key, but it has no words for GeoArrow's lists of coordinates, and misleads GDAL about them.
  const isWkb = columns.every(({ geometry }) => !geometry || geometry.encoding.startsWith('wk'));
  const geo = isWkb || metadata.has('geo') ? geoKey(rows, [], options) : undefined;
  if (geo) metadata.set('geo', geo);
  const fields = builders.map(({ field }) => field);
  const schema = { version: arrow.Version.V5, endianness: arrow.Endianness.Little, fields, metadata };
  yield await toIpc(
    rows,
    schema,
    builders.map(({ batches }) => batches),
    format,
    options,
  );
}
