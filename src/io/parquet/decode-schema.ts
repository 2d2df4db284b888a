// From a Parquet schema to columns, and from physical values to exact ones. hyparquet's own conversions round decimals
// and timestamps and turn map keys into text, so it is given a schema without the annotations that set them off.
import type { SchemaElement, SchemaTree } from 'hyparquet';
import { decodeUtf8 } from '../metadata/bytes.js';
import type { Field, TimeUnit, ValueType } from '../table/table.js';
import { type Convert, convertMembers, type Decoder, orNull } from '../values/converters.js';

export const meaningOf = ({ logical_type, converted_type }: SchemaElement): string =>
  logical_type?.type ?? converted_type ?? '';

/** Keeps the annotations whose conversions are exact. */
export function withoutLossyAnnotations(element: SchemaElement): SchemaElement {
  const isExact = /^(STRING|UTF8|INTEGER|U?INT_\d+|FLOAT16)$/.test(meaningOf(element));
  return isExact ? element : { ...element, converted_type: undefined, logical_type: undefined };
}

function toUnscaled(value: number | bigint | Uint8Array): bigint {
  if (typeof value !== 'object') return BigInt(value);
  return BigInt.asIntN(
    8 * value.length,
    value.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n),
  );
}

function decodeLeaf(element: SchemaElement): [ValueType, Convert?] {
  const { type, logical_type: logical } = element;
  const meaning = meaningOf(element);
  if (meaning === 'STRING' || meaning === 'UTF8') return [{ kind: 'text' }];
  if (meaning === 'JSON' || meaning === 'ENUM') return [{ kind: 'text', subtype: meaning }, decodeUtf8];
  if (meaning === 'NULL') return [{ kind: 'text', subtype: 'null' }];
  if (meaning === 'DATE') return [{ kind: 'date' }];
  if (meaning === 'DECIMAL') {
    const { precision = 38, scale = 0 } = logical?.type === 'DECIMAL' ? logical : element;
    return [{ kind: 'decimal', precision, scale }, toUnscaled];
  }
  if (meaning.startsWith('TIME')) {
    const kind = meaning.startsWith('TIMESTAMP') ? 'timestamp' : 'time';
    const { unit, isAdjustedToUTC } =
      logical && 'unit' in logical ? logical : { unit: meaning.split('_')[1] as TimeUnit, isAdjustedToUTC: true };
    return [{ kind, unit, zone: isAdjustedToUTC ? 'UTC' : null }];
  }
  if (type === 'INT96') return [{ kind: 'timestamp', unit: 'NANOS', zone: null, subtype: 'INT96' }];
  if (type === 'INT32' || type === 'INT64') {
    const width = logical?.type === 'INTEGER' ? logical.bitWidth : Number(/\d+$/.exec(meaning)?.[0] ?? type.slice(3));
    const signed = logical?.type === 'INTEGER' ? logical.isSigned : !meaning.startsWith('UINT');
    return [{ kind: 'integer', bits: width as 8 | 16 | 32 | 64, signed }];
  }
  if (type === 'BOOLEAN') return [{ kind: 'boolean' }];
  if (meaning === 'FLOAT16') return [{ kind: 'float', bits: 32, subtype: 'half' }];
  if (type === 'FLOAT' || type === 'DOUBLE') return [{ kind: 'float', bits: type === 'FLOAT' ? 32 : 64 }];
  const width = type === 'FIXED_LEN_BYTE_ARRAY' ? `${element.type_length} bytes` : undefined;
  // Geometries have their own description.
  return [{ kind: 'binary', subtype: meaning === '' || meaning.startsWith('GEO') ? width : meaning }];
}

/** One value of a node, whatever its repetition. */
function decodeValue({ element, children }: SchemaTree): Decoder {
  const field = (type: ValueType): Field => ({
    name: element.name,
    type: { ...type, parquet: element },
    required: element.repetition_type !== 'OPTIONAL',
  });
  if (children.length === 0) {
    const [type, convert] = decodeLeaf(element);
    return { field: field(type), convert };
  }
  const meaning = meaningOf(element);
  const [entry] = children;
  if (/^(LIST|MAP)/.test(meaning) && children.length === 1 && entry.element.repetition_type === 'REPEATED') {
    const isList = meaning === 'LIST';
    // Older writers repeat the item itself, and newer ones wrap it in a group (Parquet's LogicalTypes.md).
    const holdsOne = entry.children.length === 1 && entry.children[0].element.repetition_type !== 'REPEATED';
    const isWrapped = isList && holdsOne && !['array', `${element.name}_tuple`].includes(entry.element.name);
    const item = isWrapped ? decodeField(entry.children[0]) : decodeValue(entry);
    const convertItem = orNull(item.convert);
    const convert = (value: Record<string, Record<string, unknown>[]>) =>
      value[entry.element.name].map((one) => convertItem(isWrapped ? one[item.field.name] : one));
    return {
      field: field({ kind: isList || entry.children.length !== 2 ? 'list' : 'map', item: item.field }),
      convert,
    };
  }
  const members = children.map(decodeField);
  return {
    field: field({ kind: 'struct', fields: members.map((member) => member.field) }),
    convert: members.some((member) => member.convert) ? convertMembers(members) : undefined,
  };
}

export function decodeField(node: SchemaTree): Decoder {
  const item = decodeValue(node);
  if (node.element.repetition_type !== 'REPEATED') return item;
  return {
    field: { name: item.field.name, type: { kind: 'list', item: item.field }, required: true },
    convert: (values: unknown[]) => values.map(orNull(item.convert)),
  };
}
