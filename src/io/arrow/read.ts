import { decodeIPC } from '@uwdata/flechette/src/decode/decode-ipc.js';
import { createTable } from '@uwdata/flechette/src/decode/table-from-ipc.js';
import * as arrow from '@uwdata/flechette/src/index.js';
import { decompressZstd } from 'hyparquet-compressors';
import lz4 from 'lz4js';
import { type Crs, crsOfText } from '../geo/crs.js';
import { parseObject } from '../json.js';
import { isGeometryEncoding, markGeometries } from '../metadata/geo.js';
import { withOwnerDescribed } from '../metadata/schemas.js';
import { decoding, type Input } from '../source.js';
import { BATCH_ROWS, type Batch, type Column, type Table } from '../table.js';
import { decodeField, EXACT } from './decode-types.js';
import { fieldOf } from './encode-types.js';
import { toIpc } from './write.js';

/** Feather files are compressed by default. A program's own codecs are left in place. */
function registerCodecs(): void {
  const decoders = [
    [arrow.CompressionType.LZ4_FRAME, (bytes: Uint8Array, length: number) => lz4.decompress(bytes, length)],
    // Without the copy, a block that did not shrink comes back in place, where no typed array can start.
    [arrow.CompressionType.ZSTD, (bytes: Uint8Array) => decompressZstd(bytes).slice()],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!arrow.getCompressionCodec(type)) arrow.setCompressionCodec(type, { decode } as arrow.Codec);
  }
}

function geometryOf({ metadata }: arrow.Field): Column['geometry'] {
  const encoding = /^(?:geoarrow|ogc)\.(\w+)$/.exec(metadata?.get('ARROW:extension:name') ?? '')?.[1];
  if (!isGeometryEncoding(encoding)) return undefined;
  const { crs = null, edges } = (parseObject(metadata.get('ARROW:extension:metadata')) ?? {}) as {
    crs?: Crs;
    edges?: string;
  };
  return {
    encoding,
    crs: typeof crs === 'string' ? crsOfText(crs) : crs,
    edges: edges === 'planar' ? undefined : edges,
  };
}

function categoriesOf({ data }: arrow.Column<unknown>): string[] | undefined {
  const dictionaries = new Set(data.map((batch) => (batch as { dictionary?: arrow.Column<unknown> }).dictionary));
  const values = [...dictionaries].flatMap((dictionary) => [...(dictionary ?? [])]).filter((value) => value !== null);
  return values.length > 0 && typeof values[0] === 'string' ? [...new Set(values as string[])] : undefined;
}

function decodeTable(bytes: ArrayBuffer) {
  const messages = decodeIPC(bytes);
  // In the file form every dictionary holds for every batch, and Polars writes them last.
  const isFile = new TextDecoder().decode(bytes.slice(0, 6)) === 'ARROW1';
  const stored = createTable(isFile ? { ...messages, dictsBeforeRecord: undefined } : messages, EXACT);
  const children: arrow.Column<unknown>[] = stored.children;
  const codec = messages.records?.[0]?.compression?.codec;
  return { stored, children, categories: children.map(categoriesOf), codec };
}

export async function openArrow(input: Input, format: 'arrow' | 'arrows'): Promise<Table> {
  registerCodecs();
  const bytes = await input.whole();
  const { stored, children, categories, codec } = await decoding(input.name, format, () => decodeTable(bytes));
  const { fields } = stored.schema;
  const decoders = fields.map(decodeField);
  const columns = decoders.map(
    ({ field }, index): Column => ({
      ...field,
      type: { ...field.type, arrow: fields[index], categories: categories[index] },
      geometry: geometryOf(fields[index]),
    }),
  );
  const metadata = new Map(stored.schema.metadata ?? []);

  const table: Table = {
    format,
    columns,
    named: true,
    count: stored.numRows,
    metadata,
    codec: codec === undefined ? undefined : codec === arrow.CompressionType.ZSTD ? 'ZSTD' : 'LZ4',
    primaryGeometry: markGeometries(columns, metadata),
    notices: [],
    place: (row) => `row ${row + 1}`,
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      for (let start = 0; start < stored.numRows; start += BATCH_ROWS) {
        const length = Math.min(BATCH_ROWS, stored.numRows - start);
        const read = await decoding(input.name, format, () =>
          wanted.map((index) => Array.from({ length }, (_, at) => children[index].at(start + at))),
        );
        const values = read.map((column, at) => {
          const { convert } = decoders[wanted[at]];
          return convert ? column.map(convert) : column;
        });
        yield { length, values };
        onProgress?.((start + length) / stored.numRows);
      }
    },
    async *append(owner, options) {
      const field = fieldOf(owner);
      const [{ data, offsets }] = children;
      // An empty record batch needs its own empty batch of owners, which the builder would not make.
      const kept = [...data.keys()].filter((at) => data[at].length > 0);
      const owners = kept.map(
        (at) => arrow.columnFromArray(owner.slice(offsets[at], offsets[at + 1]), field.type).data[0],
      );
      const batches = children.map((child) => kept.map((at) => child.data[at]));
      const schema = {
        ...stored.schema,
        fields: fields.toSpliced(owner.index, 1, field),
        metadata: withOwnerDescribed(metadata, columns.toSpliced(owner.index, 1, owner), owner, options),
      };
      yield await toIpc(table, schema, batches.toSpliced(owner.index, 1, owners), format, options);
    },
  };
  return table;
}
