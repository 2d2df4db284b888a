import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetSchema,
  type SchemaElement,
} from 'hyparquet';
import { describe } from '../../core/errors.js';
import { metadataText } from '../metadata/bytes.js';
import { markGeometries } from '../metadata/geo.js';
import { ARROW_SCHEMA } from '../metadata/schemas.js';
import { crsOfText } from '../table/crs.js';
import { decoding, fileError, type Input } from '../table/source.js';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  type Field,
  type GeometryType,
  membersOf,
  type Table,
} from '../table/table.js';
import { orNull } from '../values/converters.js';
import { decodeField, withoutLossyAnnotations } from './decode-schema.js';
import { deserializeTCompactProtocol } from './internals.js';
import { readCategories, readPages } from './pages.js';

/** A row group can hold a whole file, so a large one is decoded in slices. */
const SLICE_ROWS = 2 ** 20;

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

/** Parquet's own geometry types. Their system may be a reference to a key of the metadata. */
function geometryOf({ logical_type: logical }: SchemaElement, metadata: Map<string, string>): GeometryType | undefined {
  if (logical?.type !== 'GEOMETRY' && logical?.type !== 'GEOGRAPHY') return undefined;
  const named = logical.crs?.startsWith('projjson:')
    ? metadata.get(logical.crs.slice('projjson:'.length))
    : logical.crs;
  const crs = named ? crsOfText(named) : logical.crs ? null : undefined;
  const edges = logical.type === 'GEOGRAPHY' ? (logical.algorithm ?? 'spherical').toLowerCase() : undefined;
  return { encoding: 'wkb', crs, edges };
}

/** The library decodes metadata as UTF-8, so where that has failed, the footer is read again for the bytes. */
async function readMetadata(file: AsyncBuffer, footer: FileMetaData): Promise<Map<string, string>> {
  const pairs = footer.key_value_metadata?.map(({ key, value = '' }): [string, string] => [key, value]) ?? [];
  if (!pairs.flat().some((text) => text.includes('\ufffd'))) return new Map(pairs);
  const end = file.byteLength - 8;
  const view = new DataView(await file.slice(end - footer.metadata_length, end));
  const stored = deserializeTCompactProtocol({ view, offset: 0 }).field_5 as Record<string, Uint8Array>[];
  return new Map(
    stored.map(({ field_1: key, field_2: value = new Uint8Array() }) => [metadataText(key), metadataText(value)]),
  );
}

async function addArrowTypes(
  columns: Column[],
  stored: string,
  file: AsyncBuffer,
  footer: FileMetaData,
): Promise<void> {
  (await import('../arrow/stored-schema.js')).addArrowTypes(columns, stored);
  for (const { name, type } of columns) {
    if (type.kind === 'text' && 'dictionary' in (type.arrow?.type ?? {}))
      type.categories = await readCategories(file, footer, name);
  }
}

/** The libraries find a column, or a member of a struct, by its name, and would mix up two that share one. */
function checkNames(fields: Field[], file: string): void {
  const names = new Set<string>();
  for (const { name, type } of fields) {
    if (names.has(name)) throw fileError(file, `has two columns named ${describe(name)}; rename one`);
    names.add(name);
    checkNames(membersOf(type), file);
  }
}

export async function openParquet(input: Input): Promise<Table> {
  const source = await input.seekable();
  const file: AsyncBuffer = {
    byteLength: source.size,
    slice: (start, end = source.size) => source.slice(start, end).arrayBuffer(),
  };
  const decode = <T>(work: () => T | Promise<T>): Promise<T> => decoding(input.name, 'parquet', work);
  const footer = await decode(() => parquetMetadataAsync(file, { geoparquet: false, parsers: STATISTICS_PARSERS }));
  if (footer.row_groups.some((group) => group.columns.some((chunk) => chunk.crypto_metadata || chunk.file_path)))
    throw fileError(input.name, 'has columns that are encrypted or in other files, which cannot be read');
  const nodes = await decode(() => parquetSchema(footer).children);
  const decoders = nodes.map(decodeField);
  const metadata = await decode(() => readMetadata(file, footer));
  const columns = decoders.map(
    ({ field }, index): Column => ({ ...field, geometry: geometryOf(nodes[index].element, metadata) }),
  );
  checkNames(columns, input.name);
  const arrowSchema = metadata.get(ARROW_SCHEMA);
  if (arrowSchema) await decode(() => addArrowTypes(columns, arrowSchema, file, footer));
  const physical = { ...footer, schema: footer.schema.map(withoutLossyAnnotations) };

  const table: Table = {
    name: input.name,
    format: 'parquet',
    columns,
    named: true,
    count: footer.row_groups.reduce((sum, { num_rows }) => sum + Number(num_rows), 0),
    metadata,
    codec: footer.row_groups[0]?.columns[0]?.meta_data?.codec,
    primaryGeometry: markGeometries(columns, metadata),
    notices: [],
    place: (row) => `row ${row + 1}`,
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      let done = 0;
      for (const group of footer.row_groups) {
        for (let rowStart = 0; rowStart < group.num_rows; rowStart += SLICE_ROWS) {
          const rowEnd = Math.min(Number(group.num_rows), rowStart + SLICE_ROWS);
          const readers = [];
          for (const index of wanted)
            readers.push(
              await decode(() => readPages(file, physical, group, columns[index].name, { rowStart, rowEnd })),
            );
          for (let start = rowStart; start < rowEnd; start += BATCH_ROWS) {
            const end = Math.min(rowEnd, start + BATCH_ROWS);
            const values = readers.map((read, at) => {
              const [decoder, stored] = [decoders[wanted[at]], read(start, end)];
              return decoder.convert ? Array.from(stored, orNull(decoder.convert)) : stored;
            });
            yield { length: end - start, values };
          }
          done += rowEnd - rowStart;
          onProgress?.(done / Number(footer.num_rows));
        }
      }
    },
    async *append(owner, options) {
      yield* (await import('./append.js')).appendToParquet({ source, footer, table }, owner, options);
    },
  };
  return table;
}
