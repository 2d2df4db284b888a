// The Arrow schema that a Parquet file stores in base 64.
import * as arrow from '@uwdata/flechette/src/index.js';
import type { Column } from '../table.js';
import { fieldOf } from './encode-types.js';

/** None if it is damaged, since the file can be read without. */
export function storedFields(stored: string): arrow.Field[] {
  try {
    return arrow.tableFromIPC(Uint8Array.from(atob(stored), (character) => character.charCodeAt(0))).schema.fields;
  } catch {
    return [];
  }
}

/** pyarrow takes a file's metadata from here too, so the two must agree. */
export function schemaToStore(columns: Column[], metadata: Map<string, string>): string {
  const fields = columns.map((column) => fieldOf(column.type.arrow ? { ...column, geometry: undefined } : column));
  const table = new arrow.Table(
    { fields, metadata },
    fields.map(({ type }) => new arrow.Column([], type)),
  );
  const bytes = arrow.tableToIPC(table, { format: 'stream' }) as Uint8Array;
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}
