// Functions between the values that a library gives or takes and ours.
import { type Field, isMissing } from '../table/table.js';

// biome-ignore lint/suspicious/noExplicitAny: a value's shape is known only from the schema, at run time
export type Convert = (value: any) => unknown;

export interface Decoder {
  field: Field;
  /** Absent if the library's value is already right. */
  convert?: Convert;
  /** Of a struct. */
  members?: Decoder[];
}

export const orNull =
  (convert: Convert | undefined): Convert =>
  (value) =>
    isMissing(value) || !convert ? value : convert(value);

export function convertMembers(members: { field: { name: string }; convert?: Convert }[]): Convert {
  const converts = new Map(members.map(({ field, convert }) => [field.name, orNull(convert)]));
  return (value: Record<string, unknown>) => {
    if (converts.size < members.length) throw new Error('a struct with two members of one name is not supported');
    return Object.fromEntries(members.map(({ field: { name } }) => [name, converts.get(name)?.(value[name])]));
  };
}
