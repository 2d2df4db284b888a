import { type AsyncBuffer, parquetMetadataAsync, parquetScan, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { markGeometries } from '../geo-metadata.js';
import { decoding, type Input } from '../source.js';
import { BATCH_ROWS, type Batch, type Column, type Table } from '../table.js';
import { convertOne, decodeField, withoutLossyAnnotations } from './decode-schema.js';

/** A row group can hold a whole file, so a large one is decoded in stretches. */
const STRETCH_ROWS = 2 ** 20;

const asStored = <T>(value: T): T => value;
/** Statistics are copied to the output, so they must stay as they are stored. */
const STATISTICS_PARSERS = {
  stringFromBytes: asStored,
  uuidFromBytes: asStored,
  dateFromDays: asStored,
  timestampFromMilliseconds: asStored,
  timestampFromMicroseconds: asStored,
  timestampFromNanoseconds: asStored,
};

export async function openParquet(input: Input): Promise<Table> {
  const source = await input.seekable();
  const file: AsyncBuffer = {
    byteLength: source.size,
    slice: (start, end = source.size) => source.slice(start, end).arrayBuffer(),
  };
  const decode = <T>(work: () => T | Promise<T>): Promise<T> => decoding(input.name, 'parquet', work);
  const footer = await decode(() => parquetMetadataAsync(file, { geoparquet: false, parsers: STATISTICS_PARSERS }));
  const nodes = await decode(() => parquetSchema(footer).children);
  const decoders = nodes.map(decodeField);
  const columns = decoders.map(({ field }, index): Column => {
    const logical = nodes[index].element.logical_type;
    const isGeometry = logical?.type === 'GEOMETRY' || logical?.type === 'GEOGRAPHY';
    return { ...field, geometry: isGeometry ? { encoding: 'wkb', crs: logical.crs ? null : undefined } : undefined };
  });
  const metadata = new Map(footer.key_value_metadata?.map(({ key, value }) => [key, value ?? '']));
  const physical = { ...footer, schema: footer.schema.map(withoutLossyAnnotations) };

  return {
    format: 'parquet',
    columns,
    named: true,
    metadata,
    primaryGeometry: markGeometries(columns, metadata),
    notices: [],
    place: (row) => `row ${row + 1}`,
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      const scan = await decode(() => parquetScan({ file, metadata: physical, compressors, utf8: false }));
      for (const group of scan.ranges) {
        for (let rowStart = group.rowStart; rowStart < group.rowEnd; rowStart += STRETCH_ROWS) {
          const rowEnd = Math.min(group.rowEnd, rowStart + STRETCH_ROWS);
          const stretch = [];
          for (const index of wanted)
            stretch.push(await decode(() => scan.readColumn({ column: columns[index].name, rowStart, rowEnd })));
          for (let start = 0; start < rowEnd - rowStart; start += BATCH_ROWS) {
            const values = stretch.map((stored, at) => {
              const [decoder, slice] = [decoders[wanted[at]], stored.slice(start, start + BATCH_ROWS)];
              return decoder.convert ? Array.from(slice, (value) => convertOne(decoder, value)) : slice;
            });
            yield { length: Math.min(BATCH_ROWS, rowEnd - rowStart - start), values };
          }
          onProgress?.(rowEnd / Number(footer.num_rows));
        }
      }
    },
    async *append(owner, { onProgress }) {
      yield* (await import('./append.js')).appendToParquet(source, footer, metadata, owner, onProgress);
    },
  };
}
