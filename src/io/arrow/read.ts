import * as arrow from '@uwdata/flechette';
import { decompressZstd } from 'hyparquet-compressors';
import lz4 from 'lz4js';
import { isGeometryEncoding, markGeometries } from '../geo-metadata.js';
import { decoding, type Input } from '../source.js';
import { BATCH_ROWS, type Batch, type Column, type Table } from '../table.js';
import { decodeField, EXACT, encodeField } from './types.js';
import { toIpc } from './write.js';

/** Feather files are compressed by default. A program's own codecs are left in place. */
function registerCodecs(): void {
  const decoders = [
    [arrow.CompressionType.LZ4_FRAME, (bytes: Uint8Array, length: number) => lz4.decompress(bytes, length)],
    [arrow.CompressionType.ZSTD, (bytes: Uint8Array) => decompressZstd(bytes)],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!arrow.getCompressionCodec(type)) arrow.setCompressionCodec(type, { decode } as arrow.Codec);
  }
}

function geometryOf({ metadata }: arrow.Field): Column['geometry'] {
  const encoding = /^(?:geoarrow|ogc)\.(\w+)$/.exec(metadata?.get('ARROW:extension:name') ?? '')?.[1];
  if (!isGeometryEncoding(encoding)) return undefined;
  const { crs } = JSON.parse(metadata.get('ARROW:extension:metadata') || '{}');
  return { encoding, crs: typeof crs === 'object' ? crs : null };
}

export async function openArrow(input: Input, format: 'arrow' | 'arrows'): Promise<Table> {
  registerCodecs();
  const stored = await decoding(input.name, format, async () => arrow.tableFromIPC(await input.whole(), EXACT));
  const { fields } = stored.schema;
  const children: arrow.Column<unknown>[] = stored.children;
  const decoders = fields.map(decodeField);
  const columns = decoders.map(({ field }, index): Column => ({ ...field, geometry: geometryOf(fields[index]) }));
  const metadata = new Map(stored.schema.metadata ?? []);

  return {
    format,
    columns,
    named: true,
    metadata,
    primaryGeometry: markGeometries(columns, metadata),
    notices: [],
    place: (row) => `row ${row + 1}`,
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      for (let start = 0; start < stored.numRows; start += BATCH_ROWS) {
        const length = Math.min(BATCH_ROWS, stored.numRows - start);
        const read = await decoding(input.name, format, () =>
          wanted.map((index) => Array.from({ length }, (_, at) => children[index].at(start + at))),
        );
        const values = read.map((fields, at) => {
          const { convert } = decoders[wanted[at]];
          return convert ? fields.map(convert) : fields;
        });
        yield { length, values };
        onProgress?.((start + length) / stored.numRows);
      }
    },
    async *append(owner) {
      const { field } = encodeField(owner);
      const [{ data, offsets }] = children;
      // An empty record batch needs its own empty batch of owners, which the builder would not make.
      const kept = [...data.keys()].filter((at) => data[at].length > 0);
      const owners = kept.map(
        (at) => arrow.columnFromArray(owner.slice(offsets[at], offsets[at + 1]), field.type).data[0],
      );
      const batches = children.map((child) => kept.map((at) => child.data[at]));
      const schema = { ...stored.schema, fields: fields.toSpliced(owner.index, 1, field) };
      yield toIpc(schema, batches.toSpliced(owner.index, 1, owners), format);
    },
  };
}
