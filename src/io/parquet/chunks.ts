// A column's chunks, one for each of its leaves.

import { type ColumnChunk, parquetSchema, type SchemaElement, type SchemaTree } from 'hyparquet';
import type { ByteWriter } from 'hyparquet-writer';
import type { Compression } from '../table/codecs.js';
import { type Column, isMissing } from '../table/table.js';
import { meaningOf } from './decode-schema.js';
import { schemaElements } from './encode-schema.js';
import { isFlat, writeFlatChunk } from './flat-chunk.js';
import { encodeNestedValues, writeColumn } from './internals.js';

const PAGE_BYTES = 2 ** 20;
const JULIAN_DAY_OF_EPOCH = 2_440_588n;
const DAY_NANOSECONDS = 86_400_000_000_000n;

/** Bytes that the library would try to encode from a richer value, such as WKB from GeoJSON. */
function isOpaque(element: SchemaElement): boolean {
  return Boolean(element.type?.endsWith('BYTE_ARRAY')) && !/^(|STRING|UTF8|DECIMAL|FLOAT16)$/.test(meaningOf(element));
}

/** The nanoseconds of the day, and then the Julian day. */
function toInt96(nanoseconds: unknown): Uint8Array | null {
  if (isMissing(nanoseconds)) return null;
  const sinceJulianZero = (nanoseconds as bigint) + JULIAN_DAY_OF_EPOCH * DAY_NANOSECONDS;
  const view = new DataView(new ArrayBuffer(12));
  view.setBigInt64(0, sinceJulianZero % DAY_NANOSECONDS, true);
  view.setInt32(8, Number(sinceJulianZero / DAY_NANOSECONDS), true);
  return new Uint8Array(view.buffer);
}

/** The leaf as the library can write it, with the same bytes. */
function writable(leaf: SchemaElement): SchemaElement {
  if (leaf.type === 'INT96') return { ...leaf, type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12 };
  return isOpaque(leaf) ? { ...leaf, converted_type: undefined, logical_type: undefined } : leaf;
}

function pathsToLeaves(path: SchemaTree[]): SchemaTree[][] {
  const { children } = path[path.length - 1];
  return children.length === 0 ? [path] : children.flatMap((child) => pathsToLeaves([...path, child]));
}

export function writeChunks(
  writer: ByteWriter,
  column: Column,
  values: ArrayLike<unknown>,
  compression: Compression,
): ColumnChunk[] {
  const subtree = schemaElements(column);
  if (isFlat(column, subtree[0])) return [writeFlatChunk(writer, column, subtree[0], values, compression)];
  const root = parquetSchema({ schema: [{ name: 'schema', num_children: 1 }, ...subtree] });
  const rows = Array.from(values);
  return pathsToLeaves([root]).map((path) => {
    const schemaPath = path.map(({ element }) => element);
    const leaf = schemaPath[schemaPath.length - 1];
    const element = writable(leaf);
    const pageData = encodeNestedValues(path as Parameters<typeof encodeNestedValues>[0], rows);
    const leafValues = pageData.values as unknown[];
    // The bytes of shapes seldom repeat, and their order tells a reader nothing.
    const isShape = column.geometry !== undefined && leaf.type === 'BYTE_ARRAY';
    const { chunk } = writeColumn({
      writer,
      column: {
        columnName: column.name,
        element,
        schemaPath,
        codec: compression.codec,
        compressors: { [compression.codec]: compression.compress },
        stats: element === leaf && !isShape,
        pageSize: PAGE_BYTES,
        columnIndex: false,
        offsetIndex: false,
        // The library's dictionary takes -0 and 0 for one value.
        encoding: isShape || leafValues.some((value) => Object.is(value, -0)) ? 'PLAIN' : undefined,
      } as Parameters<typeof writeColumn>[0]['column'],
      pageData: leaf.type === 'INT96' ? { ...pageData, values: leafValues.map(toInt96) } : pageData,
    });
    Object.assign(chunk.meta_data ?? {}, { type: leaf.type });
    return chunk;
  });
}
