// A chunk of plain numbers or text. Most values are in such chunks, and the library's writer, which checks and copies
// each value several times, takes five times as long over them.
import type { ColumnChunk, Encoding, SchemaElement } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer';
import { arrayTypeOf, isVaried, type NumberArray, sliceValues, toNumberArray } from '../table/arrays.js';
import type { Compression } from '../table/codecs.js';
import { type Column, isMissing } from '../table/table.js';
import { type Statistics, writePageHeader, writeRleBitPackedHybrid } from './internals.js';
import { encodeTexts, extremeTexts } from './plain-text.js';

type PageHeader = Parameters<typeof writePageHeader>[1];
type Values = NumberArray | string[];

const PAGE_ROWS = 2 ** 15;
/** A dictionary is kept if at most this share of the values are distinct. */
const DISTINCT_SHARE = 0.45;
/** More categories than this are not repeated in every chunk, unless their order has a meaning. */
const MOST_CATEGORIES = 2 ** 12;

export const isFlat = ({ type }: Column, element: SchemaElement): boolean =>
  type.kind === 'text' || (arrayTypeOf(type) !== undefined && element.type !== 'FIXED_LEN_BYTE_ARRAY');

/** The values that are there, and if any is not, a 1 for each row that has one. */
function withoutMissing({ type }: Column, given: ArrayLike<unknown>): { values: Values; present?: Uint8Array } {
  const Type = arrayTypeOf(type);
  if (Type) {
    const { numbers, present } = toNumberArray(given, Type);
    return { values: present ? (numbers as Float64Array).filter((_, at) => present[at]) : numbers, present };
  }
  const texts = given as string[];
  if (!texts.some(isMissing)) return { values: texts };
  const present = Uint8Array.from(texts, (text) => Number(!isMissing(text)));
  return { values: texts.filter((_, at) => present[at]), present };
}

function plainBytes(values: Values): Uint8Array {
  return Array.isArray(values)
    ? encodeTexts(values)
    : new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}

function boundsOf(values: Values): Pick<Statistics, 'min_value' | 'max_value'> {
  if (Array.isArray(values)) {
    const [min_value, max_value] = extremeTexts(encodeTexts(values));
    return { min_value, max_value };
  }
  const first = (values as Float64Array).findIndex((value) => !Number.isNaN(value));
  let [min, max] = [values[first], values[first]];
  for (let at = first + 1; at < values.length; at++) {
    const value = values[at];
    if (value < min) min = value;
    else if (value > max) max = value;
  }
  // Parquet's bounds must hold both zeros.
  return { min_value: min === 0 ? -0 : min, max_value: max === 0 ? 0 : max };
}

/** Undefined if it would not pay. A Map takes -0 for 0, so a chunk that holds -0 has none. */
function toDictionary(values: Values, { type }: Column): { entries: Values; indices: Int32Array } | undefined {
  const isSeeded = type.kind === 'text' && (type.isOrdered || (type.categories?.length ?? 0) <= MOST_CATEGORIES);
  const seed = isSeeded ? (type.categories as string[] | undefined) : undefined;
  if (!seed?.length && isVaried(values)) return undefined;

  const known = new Map<Values[number], number>(seed?.map((text, index) => [text, index]));
  const most = seed?.length ? Number.POSITIVE_INFINITY : DISTINCT_SHARE * values.length;
  const indices = new Int32Array(values.length);
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    if (value === 0 && 1 / value < 0) return undefined;
    const index = at > 0 && value === values[at - 1] ? indices[at - 1] : known.get(value);
    indices[at] = index ?? known.size;
    if (index === undefined && known.set(value, known.size).size > most) return undefined;
  }
  const Type = arrayTypeOf(type);
  return { entries: Type ? toNumberArray([...known.keys()], Type).numbers : ([...known.keys()] as string[]), indices };
}

/** Parquet's mixture of runs and packed bits. Dictionary indices start with their width. */
function packed(values: ArrayLike<number>, width: number, statesWidth: boolean): Uint8Array {
  const writer = new ByteWriter();
  if (statesWidth) writer.appendUint8(width);
  writeRleBitPackedHybrid(writer, values as number[], width);
  return writer.getBytes();
}

export function writeFlatChunk(
  writer: ByteWriter,
  column: Column,
  element: SchemaElement,
  given: ArrayLike<unknown>,
  { codec, compress }: Compression,
): ColumnChunk {
  const start = writer.offset;
  const { values, present } = withoutMissing(column, given);
  if (present && column.required) throw new Error(`column ${column.name} must have a value in every row`);
  const dictionary = toDictionary(values, column);
  const encoding: Encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
  let saved = 0;
  function writePage(header: Omit<PageHeader, `${string}_page_size`>, levels: Uint8Array, bytes: Uint8Array): void {
    const compressed = compress(bytes);
    writePageHeader(writer, {
      ...header,
      uncompressed_page_size: levels.length + bytes.length,
      compressed_page_size: levels.length + compressed.length,
    });
    writer.appendBytes(levels);
    writer.appendBytes(compressed);
    saved += bytes.length - compressed.length;
  }

  if (dictionary) {
    const header = { num_values: dictionary.entries.length, encoding: 'PLAIN' } as const;
    writePage(
      { type: 'DICTIONARY_PAGE', dictionary_page_header: header },
      new Uint8Array(),
      plainBytes(dictionary.entries),
    );
  }
  const dataStart = writer.offset;
  const pageExtremes: string[] = [];
  for (let row = 0, first = 0; row < given.length; row += PAGE_ROWS) {
    const rows = Math.min(PAGE_ROWS, given.length - row);
    const flags = present?.subarray(row, row + rows);
    const count = flags?.reduce((sum, flag) => sum + flag, 0) ?? rows;
    const levels = column.required ? new Uint8Array() : packed(flags ?? new Uint8Array(rows).fill(1), 1, false);
    const bytes = dictionary
      ? packed(
          dictionary.indices.subarray(first, first + count),
          32 - Math.clz32((dictionary.entries.length - 1) | 1),
          true,
        )
      : plainBytes(sliceValues(values, first, first + count) as Values);
    if (!dictionary && Array.isArray(values)) pageExtremes.push(...extremeTexts(bytes));
    const header = {
      num_values: rows,
      num_nulls: rows - count,
      num_rows: rows,
      encoding,
      definition_levels_byte_length: levels.length,
      repetition_levels_byte_length: 0,
      is_compressed: true,
    };
    writePage({ type: 'DATA_PAGE_V2', data_page_header_v2: header }, levels, bytes);
    first += count;
  }
  // A dictionary that starts with the categories may hold some that no row has.
  const distinct =
    dictionary && (column.type.categories && Array.isArray(values) ? [...new Set(values)] : dictionary.entries);
  const bounds = boundsOf(distinct ?? (Array.isArray(values) ? pageExtremes : values));
  return {
    file_offset: BigInt(start),
    meta_data: {
      type: element.type as NonNullable<SchemaElement['type']>,
      encodings: dictionary ? ['PLAIN', 'RLE', encoding] : ['RLE', encoding],
      path_in_schema: [element.name],
      codec,
      num_values: BigInt(given.length),
      total_compressed_size: BigInt(writer.offset - start),
      total_uncompressed_size: BigInt(writer.offset - start + saved),
      data_page_offset: BigInt(dataStart),
      dictionary_page_offset: dictionary && BigInt(start),
      statistics: { ...bounds, null_count: BigInt(given.length - values.length) },
    },
  };
}
