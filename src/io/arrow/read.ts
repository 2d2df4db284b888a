import { createTable } from '@uwdata/flechette/src/decode/table-from-ipc.js';
import * as arrow from '@uwdata/flechette/src/index.js';
import { decompressZstd } from 'hyparquet-compressors';
import { geometryType, markGeometries } from '../metadata/geo.js';
import { withColumnDescribed } from '../metadata/schemas.js';
import { parseObject } from '../table/json.js';
import { decoding, type Input } from '../table/source.js';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  type Field,
  membersOf,
  type OwnerColumn,
  type Table,
  type TextOptions,
} from '../table/table.js';
import { decodeField, EXACT } from './decode-types.js';
import { fieldOf } from './encode-types.js';
import { decodeMessages } from './ipc.js';
import { decompressLz4Frames } from './lz4-frame.js';
import { toIpc } from './write.js';

function decompressZstdBuffer(bytes: Uint8Array, length: number): Uint8Array {
  // Without the copy, a block that did not shrink comes back in place, where no typed array can start.
  const output = length > 0 ? decompressZstd(bytes).slice() : new Uint8Array();
  if (output.length !== length) throw new Error(`a buffer has ${output.length} of its ${length} bytes`);
  return output;
}

/** Feather files are compressed by default. A program's own codecs are left in place. */
function registerCodecs(): void {
  const decoders = [
    [arrow.CompressionType.LZ4_FRAME, decompressLz4Frames],
    [arrow.CompressionType.ZSTD, decompressZstdBuffer],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!arrow.getCompressionCodec(type)) arrow.setCompressionCodec(type, { decode } as arrow.Codec);
  }
}

function geometryOf({ metadata }: arrow.Field): Column['geometry'] {
  const encoding = /^(?:geoarrow|ogc)\.(\w+)$/.exec(metadata?.get('ARROW:extension:name') ?? '')?.[1] ?? '';
  return geometryType(encoding, { crs: null, ...parseObject(metadata?.get('ARROW:extension:metadata')) });
}

/** For each dictionary in a field, its id. One that holds lists or structs gives undefined. */
function dictionaryIds({ type }: Field): (number | undefined)[] {
  const stored = type.arrow?.type;
  const own = stored && 'dictionary' in stored ? ['children' in stored.dictionary ? undefined : stored.id] : [];
  return [...own, ...membersOf(type).flatMap(dictionaryIds)];
}

function decodeTable(bytes: ArrayBuffer) {
  const messages = decodeMessages(new Uint8Array(bytes));
  const stored = createTable(messages, EXACT);
  const children: arrow.Column<unknown>[] = stored.children;
  const decoders = stored.schema.fields.map((field, index) => decodeField(field, [...children[index].data]));
  // The library copies only dictionaries of plain values that serve one field and never change. Others are built anew.
  const ids = decoders.flatMap(({ field }) => dictionaryIds(field));
  const canCopy =
    !ids.includes(undefined) && new Set(ids).size === ids.length && (messages.dictionaries?.length ?? 0) <= ids.length;
  return { stored, children, decoders, canCopy, codec: messages.records?.[0]?.compression?.codec };
}

export async function openArrow(input: Input, format: 'arrow' | 'arrows'): Promise<Table> {
  registerCodecs();
  const bytes = await input.whole();
  const { stored, children, decoders, canCopy, codec } = await decoding(input.name, format, () => decodeTable(bytes));
  const { fields } = stored.schema;
  const columns = decoders.map(({ field }, index): Column => ({ ...field, geometry: geometryOf(fields[index]) }));
  const metadata = new Map(stored.schema.metadata ?? []);

  function readColumn(index: number, start: number, length: number): unknown[] {
    const values = Array.from({ length }, (_, at) => children[index].at(start + at));
    const { convert } = decoders[index];
    return convert ? values.map(convert) : values;
  }

  async function* append(owner: OwnerColumn, options: TextOptions) {
    const field = fieldOf(owner);
    const [{ data, offsets }] = children;
    // An empty record batch needs its own empty batch of owners, which the builder would not make.
    const kept = [...data.keys()].filter((at) => data[at].length > 0);
    const owners = kept.map(
      (at) => arrow.columnFromArray(owner.slice(offsets[at], offsets[at + 1]), field.type).data[0],
    );
    const batches = children.map((child) => kept.map((at) => child.data[at])).toSpliced(owner.index, 1, owners);
    const schema = {
      ...stored.schema,
      fields: fields.toSpliced(owner.index, 1, field),
      metadata: withColumnDescribed(metadata, columns.toSpliced(owner.index, 1, owner), owner, options),
    };
    const batchMetadata = kept.map((at) => stored.batchMetadata?.[at] ?? null);
    yield await toIpc(table, { schema, batches, batchMetadata }, format, options);
  }

  const table: Table = {
    name: input.name,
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
        const values = await decoding(input.name, format, () =>
          wanted.map((index) => readColumn(index, start, length)),
        );
        yield { length, values };
        onProgress?.((start + length) / stored.numRows);
      }
    },
    append: canCopy ? append : undefined,
  };
  return table;
}
