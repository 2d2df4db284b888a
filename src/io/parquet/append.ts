// Adds the owner column to a Parquet file. The other columns' pages are copied as they are, so whatever their types,
// encodings and compression, nothing about them can change.
import { type ColumnChunk, type FileMetaData, parquetSchema, type SchemaElement, type SchemaTree } from 'hyparquet';
import type { ByteWriter } from 'hyparquet-writer';
import { withColumnDescribed } from '../metadata/schemas.js';
import { fileError, type Source } from '../table/source.js';
import type { Chunks, OwnerColumn, Table, TextOptions } from '../table/table.js';
import { writeChunks } from './chunks.js';
import { schemaElements } from './encode-schema.js';
import { ParquetFile, parquetCompression } from './file.js';

interface StoredFile {
  source: Source;
  footer: FileMetaData;
  table: Table;
}

const COPY_BYTES = 2 ** 23;

const flatten = ({ element, children }: SchemaTree): SchemaElement[] => [element, ...children.flatMap(flatten)];

/** The library reads these statistics as rounded numbers, and wrong ones would make readers skip rows. */
function hasLossyStatistics({ type, converted_type, logical_type }: SchemaElement): boolean {
  return type === 'INT96' || converted_type === 'DECIMAL' || logical_type?.type === 'FLOAT16';
}

/** Copies a chunk's pages and describes them at their new place. Page indexes and Bloom filters are left behind. */
async function* copyChunk(
  { table: { name }, source }: StoredFile,
  chunk: ColumnChunk,
  leaf: SchemaElement,
  writer: ByteWriter,
): AsyncGenerator<Uint8Array, ColumnChunk> {
  const stored = chunk.meta_data;
  if (!stored) throw fileError(name, 'has a column that its footer does not describe');
  const start = Number(stored.dictionary_page_offset || stored.data_page_offset);
  const end = start + Number(stored.total_compressed_size);
  const shift = BigInt(writer.offset - start);
  for (let at = start; at < end; at += COPY_BYTES) {
    yield new Uint8Array(await source.slice(at, Math.min(end, at + COPY_BYTES)).arrayBuffer());
  }
  writer.offset += end - start;
  const moved = {
    ...stored,
    data_page_offset: stored.data_page_offset + shift,
    dictionary_page_offset: stored.dictionary_page_offset ? stored.dictionary_page_offset + shift : undefined,
    index_page_offset: undefined,
    bloom_filter_offset: undefined,
    bloom_filter_length: undefined,
    statistics: hasLossyStatistics(leaf) ? undefined : stored.statistics,
  };
  return { file_offset: BigInt(start) + shift, meta_data: moved };
}

export async function* appendToParquet(stored: StoredFile, owner: OwnerColumn, options: TextOptions): Chunks {
  const { footer, table } = stored;
  const root = parquetSchema(footer);
  const subtrees = root.children.map(flatten);
  const leaves = subtrees.flatMap((subtree, index) =>
    subtree.filter(({ type }) => type).map((leaf) => ({ leaf, index })),
  );
  subtrees[owner.index] = schemaElements(owner);
  // The other columns keep their compression whatever it is, so there is nothing to tell of.
  const compression = await parquetCompression(table, {});
  const file = new ParquetFile(
    [{ ...root.element, num_children: subtrees.length }, ...subtrees.flat()],
    Number.POSITIVE_INFINITY,
  );
  yield file.drain();

  let row = 0;
  for (const group of footer.row_groups.filter(({ num_rows }) => num_rows > 0n)) {
    const count = Number(group.num_rows);
    const chunks: ColumnChunk[] = [];
    for (let index = 0, at = 0; index < subtrees.length; index++) {
      for (; leaves[at]?.index === index; at++) {
        if (index !== owner.index)
          chunks.push(yield* copyChunk(stored, group.columns[at], leaves[at].leaf, file.writer));
      }
      if (index !== owner.index) continue;
      chunks.push(...writeChunks(file.writer, owner, owner.slice(row, row + count), compression));
      yield file.drain();
    }
    file.addGroup(chunks, count);
    row += count;
    options.onProgress?.(row / Number(footer.num_rows));
  }
  const columns = table.columns.toSpliced(owner.index, 1, owner);
  yield await file.finish(columns, withColumnDescribed(table.metadata, columns, owner, options));
}
