// A column's values, straight from its pages. The library's scan would copy typed arrays into plain ones.

import crc32 from 'crc-32';
import { type AsyncBuffer, type ColumnData, type FileMetaData, parquetRead, type RowGroup } from 'hyparquet';
import { decompressLz4Raw, compressors as decompressors } from 'hyparquet-compressors';
import { decodeUtf8 } from '../metadata/bytes.js';
import { concatValues, sliceValues } from '../table/arrays.js';
import { decompressPage, parquetHeader, readPlain } from './internals.js';

const compressors = {
  ...decompressors,
  // The library refuses an empty block, which is what a column of nulls has.
  LZ4_RAW: (bytes: Uint8Array, length: number) => (length > 0 ? decompressLz4Raw(bytes, length) : new Uint8Array()),
};

const parsers = {
  // INT96 has no annotation to take away, so the library always converts it.
  timestampFromNanoseconds: (nanoseconds: bigint) => nanoseconds,
  // The library would put U+FFFD in the place of bytes that are not UTF-8.
  stringFromBytes: (bytes: Uint8Array) => bytes && decodeUtf8(bytes),
};

/** The library passes over the checksums of pages. What it reads of a chunk is whole pages, which are checked here. */
function withChecksums(file: AsyncBuffer, { columns }: RowGroup, column: string): AsyncBuffer {
  const chunks = columns.flatMap(({ meta_data: chunk }) => (chunk?.path_in_schema[0] === column ? [chunk] : []));
  async function slice(start: number, end?: number): Promise<ArrayBuffer> {
    const bytes = await file.slice(start, end);
    for (const chunk of chunks) {
      const first = Number(chunk.dictionary_page_offset || chunk.data_page_offset) - start;
      const last = Math.min(bytes.byteLength, first + Number(chunk.total_compressed_size));
      for (const reader = { view: new DataView(bytes), offset: Math.max(0, first) }; reader.offset < last - 1; ) {
        const { crc, compressed_page_size: size } = parquetHeader(reader);
        const page = new Uint8Array(bytes, reader.offset, size);
        if (crc !== undefined && crc !== crc32.buf(page))
          throw new Error(`a checksum in column ${column} does not match`);
        reader.offset += page.length;
      }
    }
    return bytes;
  }
  return { byteLength: file.byteLength, slice };
}

/** Reads rows of one row group, and gives a function for any range of them. */
export async function readPages(
  file: AsyncBuffer,
  footer: FileMetaData,
  group: RowGroup,
  column: string,
  range: { rowStart: number; rowEnd: number },
): Promise<(start: number, end: number) => ArrayLike<unknown>> {
  const pages: ColumnData[] = [];
  await parquetRead({
    file: withChecksums(file, group, column),
    metadata: { ...footer, row_groups: [group], num_rows: group.num_rows },
    columns: [column],
    ...range,
    compressors,
    parsers,
    utf8: false,
    useOffsetIndex: true,
    onChunk: (page) => pages.push(page),
  });
  if ((pages.at(-1)?.rowEnd ?? 0) < range.rowEnd) throw new Error(`column ${column} has too few values`);
  return (start, end) =>
    concatValues(
      pages
        .filter(({ rowStart, rowEnd }) => rowStart < end && rowEnd > start)
        .map(({ columnData, rowStart }) => sliceValues(columnData, Math.max(0, start - rowStart), end - rowStart)),
    );
}

/** Arrow's readers take a column's categories, and their order, from its dictionary pages. */
export async function readCategories(
  file: AsyncBuffer,
  footer: FileMetaData,
  column: string,
): Promise<string[] | undefined> {
  const categories = new Set<string>();
  for (const { columns } of footer.row_groups) {
    const chunk = columns.find(({ meta_data }) => meta_data?.path_in_schema[0] === column)?.meta_data;
    if (!chunk?.dictionary_page_offset || chunk.dictionary_page_offset >= chunk.data_page_offset) return undefined;
    const stored = await file.slice(Number(chunk.dictionary_page_offset), Number(chunk.data_page_offset));
    const reader = { view: new DataView(stored), offset: 0 };
    const header = parquetHeader(reader);
    const compressed = new Uint8Array(stored, reader.offset, header.compressed_page_size);
    const page = decompressPage(compressed, header.uncompressed_page_size, chunk.codec, compressors);
    const view = new DataView(page.buffer, page.byteOffset, page.byteLength);
    const count = header.dictionary_page_header?.num_values ?? 0;
    for (const bytes of readPlain({ view, offset: 0 }, 'BYTE_ARRAY', count, undefined))
      categories.add(decodeUtf8(bytes));
  }
  return [...categories];
}
