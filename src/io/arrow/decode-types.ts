// From Arrow's types and values to ours.
import * as arrow from '@uwdata/flechette/src/index.js';
import { decodeUtf8 } from '../metadata/bytes.js';
import { stringify } from '../table/json.js';
import { DAY_MILLISECONDS, type TimeUnit, type ValueType } from '../table/table.js';
import { mergeCategories } from '../values/categories.js';
import { type Convert, convertMembers, type Decoder, orNull } from '../values/converters.js';

const { Type } = arrow;

/** By Arrow's number for each. Its seconds, number 0, become milliseconds. */
export const UNITS: TimeUnit[] = ['MILLIS', 'MILLIS', 'MICROS', 'NANOS'];
const UNIT_NAMES = ['seconds', 'milliseconds', 'microseconds', 'nanoseconds'];
const HALF_FLOAT = {
  name: '',
  type: 'FIXED_LEN_BYTE_ARRAY',
  type_length: 2,
  logical_type: { type: 'FLOAT16' },
} as const;

/** Has the library give 64-bit values exactly. */
export const EXACT = { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true };

function toDays(milliseconds: number): number {
  if (milliseconds % DAY_MILLISECONDS === 0) return milliseconds / DAY_MILLISECONDS;
  throw new Error('a date with a time of day is not supported; cast it to a timestamp');
}

type Batches = arrow.Batch<unknown>[];
type Decoded = [type: ValueType, convert?: Convert, members?: Decoder[]];

/** A stream may add to a dictionary or replace it, and each time it has another batch. */
function decodeDictionary({ dictionary, ordered }: arrow.DictionaryType, batches: Batches): Decoded {
  const stored = new Set(batches.map((batch) => (batch as { dictionary?: arrow.Column<unknown> }).dictionary));
  const pieces = [...new Set([...stored].flatMap((column) => column?.data ?? []))];
  const [type, convert] = decodeType(dictionary, pieces);
  const lists = pieces.map((piece) => Array.from(piece, orNull(convert)).filter((value) => value !== null));
  const categories = mergeCategories(lists, ordered);
  if (!categories) throw new Error('ordered categories that change their order are not supported');
  return [
    { ...type, categories: pieces.length > 0 ? categories : undefined, isOrdered: ordered || undefined },
    convert,
  ];
}

/** The library would put U+FFFD in the place of bytes that are not UTF-8, so it is asked for the bytes. */
function decodeText(sameLayout: arrow.DataType, batches: Batches): Decoded {
  const bytesAt = arrow.batchType(sameLayout).prototype.value;
  for (const batch of batches) batch.value = (index) => decodeUtf8(bytesAt.call(batch, index));
  return [{ kind: 'text' }];
}

/** @param batches that hold its values, where the dictionaries are found */
function decodeType(type: arrow.DataType, batches: Batches): Decoded {
  const decodeChild = (index: number) =>
    decodeField(
      (type as arrow.StructType).children[index],
      batches.map(({ children }) => children?.[index]) as Batches,
    );
  switch (type.typeId) {
    case Type.Dictionary:
      return decodeDictionary(type, batches);
    case Type.RunEndEncoded: {
      const { field, convert } = decodeChild(1);
      return [field.type, convert];
    }
    case Type.Bool:
      return [{ kind: 'boolean' }];
    case Type.Int:
      return [{ kind: 'integer', bits: type.bitWidth, signed: type.signed }];
    case Type.Duration:
      return [{ kind: 'integer', bits: 64, signed: true, subtype: `duration in ${UNIT_NAMES[type.unit]}` }];
    case Type.Float:
      if (type.precision === arrow.Precision.HALF)
        return [{ kind: 'float', bits: 32, parquet: HALF_FLOAT, subtype: 'half' }];
      return [{ kind: 'float', bits: type.precision === arrow.Precision.DOUBLE ? 64 : 32 }];
    case Type.Decimal:
      return [{ kind: 'decimal', precision: type.precision, scale: type.scale }, BigInt];
    case Type.Date:
      return [{ kind: 'date' }, toDays];
    case Type.Time:
      return [
        { kind: 'time', unit: UNITS[type.unit], zone: null, subtype: type.unit ? undefined : 'whole seconds' },
        type.unit ? undefined : (seconds) => seconds * 1000,
      ];
    case Type.Timestamp: {
      const convert = type.unit ? undefined : (seconds: bigint) => seconds * 1000n;
      const subtype = type.unit ? undefined : 'whole seconds';
      return [{ kind: 'timestamp', unit: UNITS[type.unit], zone: type.timezone || null, subtype }, convert];
    }
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return [{ kind: 'binary' }];
    case Type.FixedSizeBinary: {
      const parquet = { name: '', type: 'FIXED_LEN_BYTE_ARRAY', type_length: type.stride } as const;
      return [{ kind: 'binary', parquet, subtype: `${type.stride} bytes` }];
    }
    case Type.Null:
      return [{ kind: 'text', parquet: { name: '', type: 'INT32', logical_type: { type: 'NULL' } }, subtype: 'null' }];
    case Type.Utf8:
      return decodeText(arrow.binary(), batches);
    case Type.LargeUtf8:
      return decodeText(arrow.largeBinary(), batches);
    case Type.Utf8View:
      return decodeText({ typeId: Type.BinaryView }, batches);
    case Type.List:
    case Type.LargeList:
    case Type.ListView:
    case Type.LargeListView:
    case Type.FixedSizeList: {
      const { field, convert } = decodeChild(0);
      const subtype = 'stride' in type ? `${type.stride} items` : undefined;
      return [{ kind: 'list', item: field, subtype }, (items: unknown[]) => Array.from(items, orNull(convert))];
    }
    case Type.Map: {
      const { field: item, members = [] } = decodeChild(0);
      const fields = [
        { ...members[0].field, name: 'key', required: true },
        { ...members[1].field, name: 'value' },
      ];
      const [key, value] = members.map(({ convert }) => orNull(convert));
      const convert = (pairs: unknown[][]) => pairs.map((pair) => ({ key: key(pair[0]), value: value(pair[1]) }));
      return [
        { kind: 'map', item: { ...item, type: { ...item.type, kind: 'struct', fields }, required: true } },
        convert,
      ];
    }
    case Type.Struct: {
      const members = type.children.map((_, index) => decodeChild(index));
      return [{ kind: 'struct', fields: members.map(({ field }) => field) }, convertMembers(members), members];
    }
    default:
      return [
        { kind: 'text', subtype: type.typeId === Type.Interval ? `interval of kind ${type.unit}` : 'union' },
        (value) => (ArrayBuffer.isView(value) || typeof value !== 'object' ? String(value) : stringify(value)),
      ];
  }
}

/** What an extension type, or one of Polars' enums, says that the values mean. Geometries have their own description. */
function extensionOf({ metadata }: arrow.Field): string | undefined {
  if (/^(geoarrow|ogc)\./.test(metadata?.get('ARROW:extension:name') ?? '')) return undefined;
  const said = [...(metadata ?? [])].filter(([key]) => /^(ARROW:extension:|_PL_ENUM_VALUES)/.test(key));
  return (
    said
      .sort()
      .reverse()
      .map(([, value]) => value)
      .join(' ')
      .trim() || undefined
  );
}

export function decodeField(stored: arrow.Field, batches: Batches = []): Decoder {
  const [decoded, convert, members] = decodeType(stored.type, batches);
  const subtype = [decoded.subtype, extensionOf(stored)].filter(Boolean).join(', ') || undefined;
  const field = { name: stored.name ?? '', type: { ...decoded, arrow: stored, subtype }, required: !stored.nullable };
  return { field, convert: convert && orNull(convert), members };
}
