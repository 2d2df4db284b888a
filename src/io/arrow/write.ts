import * as arrow from '@uwdata/flechette';
import { metadataToWrite } from '../geo-metadata.js';
import type { Chunks, Column, OnProgress, Rows } from '../table.js';
import { encodeField } from './types.js';

type ArrowFormat = 'arrow' | 'arrows';

/** @param batches for each field, its batches */
export function toIpc(schema: arrow.Schema, batches: arrow.Batch<unknown>[][], format: ArrowFormat): Uint8Array {
  const columns = schema.fields.map(({ type }, index) => new arrow.Column(batches[index], type));
  return arrow.tableToIPC(new arrow.Table(schema, columns), {
    format: format === 'arrow' ? 'file' : 'stream',
  }) as Uint8Array;
}

function geoArrowMetadata({ geometry }: Column): Map<string, string> | undefined {
  if (!geometry) return undefined;
  const crs = geometry.crs === undefined ? 'OGC:CRS84' : (geometry.crs ?? undefined);
  return new Map([
    ['ARROW:extension:name', `geoarrow.${geometry.encoding}`],
    ['ARROW:extension:metadata', JSON.stringify({ crs })],
  ]);
}

export async function* writeArrow(rows: Rows, format: ArrowFormat, onProgress?: OnProgress): Chunks {
  const encoders = rows.columns.map(encodeField);
  const batches: arrow.Batch<unknown>[][] = encoders.map(() => []);
  for await (const { length, values } of rows.batches([...encoders.keys()], onProgress)) {
    if (length === 0) continue;
    for (const [at, { field, convert }] of encoders.entries()) {
      const column = Array.from(values[at]);
      batches[at].push(...arrow.columnFromArray(convert ? column.map(convert) : column, field.type).data);
    }
  }
  const metadata = metadataToWrite(rows);
  metadata.delete('ARROW:schema');
  const fields = encoders.map(({ field }, at) => ({
    ...field,
    metadata: geoArrowMetadata(rows.columns[at]) ?? field.metadata,
  }));
  yield toIpc({ version: arrow.Version.V5, endianness: arrow.Endianness.Little, fields, metadata }, batches, format);
}
