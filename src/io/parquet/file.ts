// A Parquet file as it is written: row groups, and then the footer that describes them.
import type { ColumnChunk, SchemaElement } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { metadataBytes } from '../metadata/bytes.js';
import { ARROW_SCHEMA } from '../metadata/schemas.js';
import { type Compression, compressionLike } from '../table/codecs.js';
import type { Column, Rows, TextOptions } from '../table/table.js';

/**
 * The library gives an INTEGER annotation's width the wrong Thrift type, and Arrow's readers then refuse the file. The
 * older annotation says the same.
 */
function forWriter(schema: SchemaElement[]): ParquetWriter['schema'] {
  return schema.map((element) => {
    const { logical_type: logical } = element;
    if (logical?.type !== 'INTEGER') return element;
    return {
      ...element,
      logical_type: undefined,
      converted_type: `${logical.isSigned ? '' : 'U'}INT_${logical.bitWidth}`,
    };
  }) as ParquetWriter['schema'];
}

export function parquetCompression({ codec }: Rows, options: TextOptions): Promise<Compression> {
  // Brotli was chosen for its size, and anything else for its speed.
  return compressionLike(codec, codec === 'BROTLI' ? ['ZSTD'] : ['SNAPPY', 'UNCOMPRESSED', 'GZIP', 'ZSTD'], options);
}

export class ParquetFile {
  readonly writer = new ByteWriter();
  private readonly parquet: ParquetWriter;

  /** @param statisticsTruncateLength the most bytes of a text's bounds to keep */
  constructor(schema: SchemaElement[], statisticsTruncateLength?: number) {
    this.parquet = new ParquetWriter({ writer: this.writer, schema: forWriter(schema), statisticsTruncateLength });
  }

  /** Takes what has been written so far. The writer's offset in the file runs on. */
  drain(): Uint8Array {
    const bytes = this.writer.getBytes().slice();
    this.writer.index = 0;
    return bytes;
  }

  /** Records chunks that have been written. */
  addGroup(columns: ColumnChunk[], rows: number): void {
    const total = (size: `total_${'un' | ''}compressed_size`) =>
      columns.reduce((sum, { meta_data }) => sum + (meta_data?.[size] ?? 0n), 0n);
    this.parquet.num_rows += BigInt(rows);
    this.parquet.row_groups.push({
      columns: columns as ParquetWriter['row_groups'][number]['columns'],
      num_rows: BigInt(rows),
      total_byte_size: total('total_uncompressed_size'),
      total_compressed_size: total('total_compressed_size'),
    });
  }

  async finish(columns: Column[], metadata: Map<string, string>): Promise<Uint8Array> {
    const written = new Map(metadata);
    if (columns.some(({ type }) => type.arrow))
      written.set(ARROW_SCHEMA, (await import('../arrow/stored-schema.js')).schemaToStore(columns, metadata));
    // The library writes bytes as it does text, though its types do not say so.
    const pairs = Array.from(written, ([key, value]) => ({ key: metadataBytes(key), value: metadataBytes(value) }));
    this.parquet.kvMetadata = pairs as never;
    await this.parquet.finish();
    return this.drain();
  }
}
