// A column's values, straight from its pages. The library's scan would copy typed arrays into plain ones.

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

/** Reads rows of one row group, and gives a function for any stretch of them. */
export async function readPages(
  file: AsyncBuffer,
  footer: FileMetaData,
  group: RowGroup,
  column: string,
  range: { rowStart: number; rowEnd: number },
): Promise<(start: number, end: number) => ArrayLike<unknown>> {
  const pages: ColumnData[] = [];
  await parquetRead({
    file,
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
