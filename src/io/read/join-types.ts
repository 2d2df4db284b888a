// The one type that holds a column's values from several files.

import { type Column, type Field, isMissing, membersOf, ownTypeText, type ValueType } from '../table/table.js';
import { mergeCategories } from '../values/categories.js';
import { toText } from '../values/values.js';

/** Arrow and Parquet give this type to a column that has no values in one file. */
const isNull = ({ variety }: ValueType): boolean => variety === 'null';

/** A list of a fixed size is also one of any size, which is what Parquet makes of it if some are missing. */
const withRoomFor = (type: ValueType, other: ValueType): ValueType =>
  other.kind === 'list' && !other.variety && /^\d+ items$/.test(type.variety ?? '')
    ? { ...type, arrow: undefined, variety: undefined }
    : type;

/** Undefined if the types differ in more than how they are stored, their categories and what may be missing. */
export function commonField<F extends Field>(first: F, second: Field): F | undefined {
  const [a, b] = [withRoomFor(first.type, second.type), withRoomFor(second.type, first.type)];
  const required = first.required && second.required;
  if (isNull(a) || isNull(b)) return { ...first, type: isNull(a) ? b : a, required: false };
  if (ownTypeText(a) !== ownTypeText(b) || a.variety !== b.variety || a.isOrdered !== b.isOrdered) return undefined;
  const members = membersOf(a).map((member, at) => commonField(member, membersOf(b)[at]));
  const areListed = a.categories && b.categories;
  const categories = areListed && mergeCategories([a.categories ?? [], areListed], a.isOrdered);
  if (members.includes(undefined) || (areListed && !categories)) return undefined;
  const inner = a.kind === 'struct' ? { fields: members } : members.length > 0 && { item: members[0] };
  return { ...first, required, type: { ...a, ...inner, categories, hasJoinedCategories: !categories } };
}

/**
 * Text and JSON get their types from their values, and owners from their ids, so two splits may differ: in one a column
 * has whole numbers, and in the other fractions or text. Undefined for any other difference.
 */
export function widerType(...columns: Column[]): ValueType | undefined {
  const types = columns.map(({ type }) => type);
  const isPlain = (type: ValueType) =>
    ['integer', 'float', 'boolean', 'text'].includes(type.kind) && !type.variety && !type.isOrdered;
  if (columns.some(({ geometry }) => geometry) || !types.every(isPlain)) return undefined;
  if (types.some(({ kind }) => kind === 'text' || kind === 'boolean')) return { kind: 'text' };
  if (types.some(({ kind }) => kind === 'float')) return { kind: 'float', bits: 64 };
  return types.some((type) => ownTypeText(type) === 'uint64') ? undefined : { kind: 'integer', bits: 64, signed: true };
}

/** @param onInexact told of a value that the wider type does not hold */
export function widen(
  values: ArrayLike<unknown>,
  from: Column,
  { kind }: ValueType,
  onInexact: (value: unknown) => never,
): unknown[] {
  return Array.from(values, (value) => {
    if (isMissing(value)) return null;
    if (kind === 'text') return toText(from, value);
    if (kind === 'integer') return BigInt(value as number);
    return typeof value === 'bigint' && BigInt(Number(value)) !== value ? onInexact(value) : Number(value);
  });
}
