// From Arrow's types and values to ours.
import * as arrow from '@uwdata/flechette/src/index.js';
import { stringify } from '../json.js';
import { type Field, isMissing, type TimeUnit, type ValueType } from '../table.js';

const { Type } = arrow;

// biome-ignore lint/suspicious/noExplicitAny: a value's shape is known only from the schema, at run time
export type Convert = (value: any) => unknown;

/** By Arrow's number for each. Its seconds, number 0, become milliseconds. */
export const UNITS: TimeUnit[] = ['MILLIS', 'MILLIS', 'MICROS', 'NANOS'];
export const DAY_MILLISECONDS = 86_400_000;
const HALF_FLOAT = {
  name: '',
  type: 'FIXED_LEN_BYTE_ARRAY',
  type_length: 2,
  logical_type: { type: 'FLOAT16' },
} as const;

/** Has the library give 64-bit values exactly. */
export const EXACT = { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true };

export const orNull =
  (convert: Convert | undefined): Convert =>
  (value) =>
    isMissing(value) || !convert ? value : convert(value);

function decodeType(type: arrow.DataType): [ValueType, Convert?] {
  switch (type.typeId) {
    case Type.Dictionary:
      return decodeType(type.dictionary);
    case Type.RunEndEncoded:
      return decodeType(type.children[1].type);
    case Type.Bool:
      return [{ kind: 'boolean' }];
    case Type.Int:
      return [{ kind: 'integer', bits: type.bitWidth, signed: type.signed }];
    case Type.Duration:
      return [{ kind: 'integer', bits: 64, signed: true }];
    case Type.Float:
      if (type.precision === arrow.Precision.HALF) return [{ kind: 'float', bits: 32, parquet: HALF_FLOAT }];
      return [{ kind: 'float', bits: type.precision === arrow.Precision.DOUBLE ? 64 : 32 }];
    case Type.Decimal:
      return [{ kind: 'decimal', precision: type.precision, scale: type.scale }, BigInt];
    case Type.Date:
      return [{ kind: 'date' }, (milliseconds: number) => Math.floor(milliseconds / DAY_MILLISECONDS)];
    case Type.Time:
      return [
        { kind: 'time', unit: UNITS[type.unit], zone: null },
        type.unit ? undefined : (seconds) => seconds * 1000,
      ];
    case Type.Timestamp: {
      const convert = type.unit ? undefined : (seconds: bigint) => seconds * 1000n;
      return [{ kind: 'timestamp', unit: UNITS[type.unit], zone: type.timezone || null }, convert];
    }
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return [{ kind: 'binary' }];
    case Type.FixedSizeBinary:
      return [{ kind: 'binary', parquet: { name: '', type: 'FIXED_LEN_BYTE_ARRAY', type_length: type.stride } }];
    case Type.Null:
      return [{ kind: 'text', parquet: { name: '', type: 'INT32', logical_type: { type: 'NULL' } } }];
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
      return [{ kind: 'text' }];
    case Type.List:
    case Type.LargeList:
    case Type.ListView:
    case Type.LargeListView:
    case Type.FixedSizeList: {
      const { field, convert } = decodeField(type.children[0]);
      return [{ kind: 'list', item: field }, (items: unknown[]) => Array.from(items, orNull(convert))];
    }
    case Type.Map: {
      const [key, value] = (type.children[0].type as arrow.StructType).children.map(decodeField);
      const fields = [
        { ...key.field, name: 'key', required: true },
        { ...value.field, name: 'value' },
      ];
      const convert = (pairs: unknown[][]) =>
        pairs.map((pair) => ({ key: orNull(key.convert)(pair[0]), value: orNull(value.convert)(pair[1]) }));
      return [{ kind: 'map', item: { name: 'entries', type: { kind: 'struct', fields }, required: true } }, convert];
    }
    case Type.Struct: {
      const members = type.children.map(decodeField);
      return [{ kind: 'struct', fields: members.map(({ field }) => field) }, convertMembers(members)];
    }
    default:
      return [
        { kind: 'text' },
        (value) => (ArrayBuffer.isView(value) || typeof value !== 'object' ? String(value) : stringify(value)),
      ];
  }
}

export function convertMembers(members: { field: { name: string }; convert?: Convert }[]): Convert {
  return (value: Record<string, unknown>) =>
    Object.fromEntries(members.map(({ field, convert }) => [field.name, orNull(convert)(value[field.name])]));
}

export function decodeField({ name, type, nullable }: arrow.Field): { field: Field; convert?: Convert } {
  const [decoded, convert] = decodeType(type);
  return { field: { name: name ?? '', type: decoded, required: !nullable }, convert: convert && orNull(convert) };
}
