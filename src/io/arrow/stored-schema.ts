// The Arrow schema that a Parquet file stores in base 64.
import type * as arrow from '@uwdata/flechette/src/index.js';
import { type Column, type Field, membersOf, ownTypeText } from '../table/table.js';
import { decodeField } from './decode-types.js';
import { fieldOf } from './encode-types.js';
import { decodeMessages, encodeMessages } from './ipc.js';

/** None if it is damaged, since the file can be read without. */
function storedFields(stored: string): arrow.Field[] {
  try {
    return decodeMessages(Uint8Array.from(atob(stored), (character) => character.charCodeAt(0))).schema.fields;
  } catch {
    return [];
  }
}

/** Tells a Parquet type, and those inside it, what Arrow knows of it besides. */
function addArrowType({ type }: Field, { type: known }: Field): void {
  const [members, knownMembers] = [membersOf(type), membersOf(known)];
  if (members.length !== knownMembers.length || (members.length > 0 && type.kind !== known.kind)) return;
  Object.assign(type, { arrow: known.arrow, isOrdered: known.isOrdered });
  if ('zone' in type && 'zone' in known && type.zone) type.zone = known.zone ?? type.zone;
  if (members.length > 0 || ownTypeText(type) === ownTypeText(known)) type.subtype = known.subtype ?? type.subtype;
  for (const [at, member] of members.entries()) addArrowType(member, knownMembers[at]);
}

export function addArrowTypes(columns: Column[], stored: string): void {
  for (const [index, field] of storedFields(stored).entries())
    if (columns[index]?.name === field.name) addArrowType(columns[index], decodeField(field).field);
}

/** pyarrow takes a file's metadata from here too, so the two must agree. */
export function schemaToStore(columns: Column[], metadata: Map<string, string>): string {
  const fields = columns.map((column) =>
    fieldOf(column.type.arrow ? { ...column, geometry: undefined } : column, true),
  );
  const bytes = encodeMessages(
    { fields, metadata },
    fields.map(() => []),
    { format: 'stream' },
  );
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}
