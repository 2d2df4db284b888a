// Arrow's messages, with what the library gets wrong or leaves unchecked put right.
import { decodeIPC } from '@uwdata/flechette/src/decode/decode-ipc.js';
import * as arrow from '@uwdata/flechette/src/index.js';
import { readInt32, readInt64, readObject, readOffset, readVector } from '@uwdata/flechette/src/util/read.js';
import { metadataBytes, metadataText } from '../metadata/bytes.js';

type Messages = ReturnType<typeof decodeIPC>;
type Described = { metadata?: Map<string, string> | null };

const FILE_MAGIC = 'ARROW1';
/** Where the flatbuffers of Message.fbs, File.fbs and Schema.fbs keep what is looked up here. */
const SLOTS = {
  header: 8,
  bodyLength: 10,
  schema: 6,
  fields: 6,
  schemaMetadata: 8,
  children: 14,
  fieldMetadata: 16,
  key: 4,
  value: 6,
};

const isFile = (bytes: Uint8Array): boolean => String.fromCharCode(...bytes.subarray(0, 6)) === FILE_MAGIC;

/** The schema that opens a stream. Before Arrow 0.15, no -1 came before a message's length. */
function firstSchemaAt(bytes: Uint8Array, start: number): number {
  return readObject(bytes, start + (readInt32(bytes, start) === -1 ? 8 : 4))(SLOTS.header, readOffset);
}

function footerSchemaAt(bytes: Uint8Array): number {
  const end = bytes.length - FILE_MAGIC.length - 4;
  return readObject(bytes, end - readInt32(bytes, end))(SLOTS.schema, readOffset);
}

/** Shows the schema and each of its fields with the stored bytes of its metadata: a key, its value, the next key... */
function visitMetadata(
  bytes: Uint8Array,
  schemaAt: number,
  schema: arrow.Schema,
  visit: (described: Described, stored: Uint8Array[]) => void,
): void {
  const tables = (at: number, slot: number) =>
    readVector(bytes, readObject(bytes, at)(slot, readOffset), 4, readOffset) as number[];
  const text = (_: Uint8Array, at: number): Uint8Array => {
    const start = at + readInt32(bytes, at) + 4;
    return bytes.subarray(start, start + readInt32(bytes, start - 4));
  };
  const pair = (at: number) =>
    [SLOTS.key, SLOTS.value].map((slot) => readObject(bytes, at)(slot, text, new Uint8Array()));
  const visitFields = (fields: arrow.Field[], places: number[]): void => {
    for (const [index, field] of fields.entries()) {
      visit(field, tables(places[index], SLOTS.fieldMetadata).flatMap(pair));
      const values = 'dictionary' in field.type ? field.type.dictionary : field.type;
      if ('children' in values) visitFields(values.children, tables(places[index], SLOTS.children));
    }
  };
  visit(schema, tables(schemaAt, SLOTS.schemaMetadata).flatMap(pair));
  visitFields(schema.fields, tables(schemaAt, SLOTS.fields));
}

/** The library stops at a stream's end mark, and would pass over the rows of another that follows. */
function checkSingleStream(bytes: Uint8Array): void {
  let at = 0;
  while (readInt32(bytes, at) === -1 && readInt32(bytes, at + 4) > 0)
    at += 8 + readInt32(bytes, at + 4) + Math.max(0, readObject(bytes, at + 8)(SLOTS.bodyLength, readInt64, 0));
  if (readInt32(bytes, at + 8) === -1)
    throw new Error('several streams in one file are not supported; give each a file of its own');
}

export function decodeMessages(bytes: Uint8Array): Messages & { schema: arrow.Schema } {
  const messages = decodeIPC(bytes);
  const { schema } = messages;
  if (!schema) throw new Error('it has no schema');
  if (schema.endianness === arrow.Endianness.Big) throw new Error('big-endian numbers are not supported');
  visitMetadata(bytes, isFile(bytes) ? footerSchemaAt(bytes) : firstSchemaAt(bytes, 0), schema, (described, stored) => {
    const texts = stored.map(metadataText);
    if (texts.length > 0)
      described.metadata = new Map(texts.flatMap((key, at) => (at % 2 ? [] : [[key, texts[at + 1]]])));
  });
  // In the file form every dictionary holds for every batch, and Polars writes them last.
  if (isFile(bytes)) return { ...messages, schema, dictsBeforeRecord: undefined };
  checkSingleStream(bytes);
  return { ...messages, schema };
}

/** @param batches for each field, its batches, which must share their dictionaries */
export function encodeMessages(
  schema: arrow.Schema,
  batches: arrow.Batch<unknown>[][],
  options: Parameters<typeof arrow.tableToIPC>[1] & object,
): Uint8Array {
  const columns = schema.fields.map(({ type }, index) => new arrow.Column(batches[index], type));
  const bytes = arrow.tableToIPC(new arrow.Table(schema, columns), options) as Uint8Array;
  const view = new DataView(bytes.buffer);
  // The library wrote three bytes for each that is not UTF-8, so the true ones fit in their place.
  const restore = ({ metadata }: Described, stored: Uint8Array[]): void => {
    for (const [at, text] of [...(metadata ?? [])].flat().entries()) {
      const given = metadataBytes(text);
      stored[at].fill(0).set(given);
      view.setInt32(stored[at].byteOffset - 4, given.length, true);
    }
  };
  for (const at of isFile(bytes) ? [firstSchemaAt(bytes, 8), footerSchemaAt(bytes)] : [firstSchemaAt(bytes, 0)])
    visitMetadata(bytes, at, schema, restore);
  return bytes;
}
