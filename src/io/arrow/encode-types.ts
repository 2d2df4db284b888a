// From our types and values to Arrow's. A column that came with an Arrow type keeps it.
import * as arrow from '@uwdata/flechette/src/index.js';
import { CurvecutError, describe } from '../../core/errors.js';
import { type Column, type Field, typeText, type ValueType } from '../table.js';
import { type Convert, convertMembers, DAY_MILLISECONDS, decodeField, orNull, UNITS } from './decode-types.js';

const { Type } = arrow;
const EXTENSION_NAME = 'ARROW:extension:name';

function usualType(type: ValueType): arrow.DataType {
  switch (type.kind) {
    case 'boolean':
      return arrow.bool();
    case 'integer':
      return arrow.int(type.bits, type.signed);
    case 'float':
      return type.bits === 32 ? arrow.float32() : arrow.float64();
    case 'decimal':
      return arrow.decimal(type.precision, type.scale, type.precision > 38 ? 256 : 128);
    case 'date':
      return arrow.dateDay();
    case 'time':
      return arrow.time(UNITS.lastIndexOf(type.unit) as arrow.TimeUnit_);
    case 'timestamp':
      return arrow.timestamp(UNITS.lastIndexOf(type.unit) as arrow.TimeUnit_, type.zone);
    case 'binary':
      return arrow.binary();
    case 'list':
      return arrow.list(usualField(type.item));
    case 'map': {
      const [key, value] = (type.item.type as { fields: Field[] }).fields.map(usualField);
      return arrow.map(key, value);
    }
    case 'struct':
      return arrow.struct(type.fields.map(usualField));
    default:
      return arrow.utf8();
  }
}

const usualField = ({ name, type, required }: Field): arrow.Field => arrow.field(name, usualType(type), !required);

/** The column's field, with GeoArrow's description if it holds geometries and came without one. */
export function fieldOf(column: Column): arrow.Field {
  const stored = column.type.arrow;
  const { name, required, geometry } = column;
  const field = stored ? { ...stored, name, nullable: !required } : usualField(column);
  if (!geometry || geometry.isGuessed || field.metadata?.has(EXTENSION_NAME)) return field;
  const crs = geometry.crs === undefined ? 'OGC:CRS84' : (geometry.crs ?? undefined);
  const metadata = new Map(field.metadata)
    .set(EXTENSION_NAME, `geoarrow.${geometry.encoding}`)
    .set('ARROW:extension:metadata', JSON.stringify({ crs, edges: geometry.edges }));
  return { ...field, metadata };
}

/** How to give a column's values to the library's builder. */
export interface Encoder {
  field: arrow.Field;
  convert?: Convert;
}

interface Context {
  column: Column;
  onChange(from: string, to: string): void;
}

/** The nearest type that the library can build, which is the same one but for views, intervals and unions. */
function buildable(type: arrow.DataType, context: Context): [arrow.DataType, Convert?] {
  const encodeChild = (child: arrow.Field): Encoder => {
    const [built, convert] = buildable(child.type, context);
    return { field: { ...child, type: built }, convert: convert && orNull(convert) };
  };
  const instead = (from: string, to: string, built: arrow.DataType): [arrow.DataType, Convert?] => {
    context.onChange(from, to);
    return buildable(built, context);
  };
  switch (type.typeId) {
    case Type.Utf8View:
      return instead('string_view', 'large_string', arrow.largeUtf8());
    case Type.BinaryView:
      return instead('binary_view', 'large_binary', arrow.largeBinary());
    case Type.ListView:
    case Type.LargeListView:
      return instead('list_view', 'large_list', arrow.largeList(type.children[0]));
    case Type.RunEndEncoded:
      return instead('run-end encoding', 'plain values', type.children[1].type);
    case Type.Interval:
    case Type.Union:
      return instead(type.typeId === Type.Union ? 'a union' : 'an interval', 'text', arrow.utf8());
    case Type.Null:
      return type === context.column.type.arrow?.type ? [type] : instead('null', 'text', arrow.utf8());
    case Type.Dictionary: {
      const [dictionary, convert] = buildable(type.dictionary, context);
      // Several files, or a file's row groups, may together have more categories than one had room for.
      const count = context.column.type.categories?.length ?? Number.POSITIVE_INFINITY;
      const indices =
        type.indices.bitWidth >= 32 || count <= 2 ** (type.indices.bitWidth - 1) ? type.indices : arrow.int32();
      return [{ ...type, dictionary, indices }, convert];
    }
    case Type.Date:
      return [type, (days: number) => days * DAY_MILLISECONDS];
    case Type.Time:
      return [type, type.unit ? undefined : (milliseconds: number) => milliseconds / 1000];
    case Type.Timestamp:
      return [
        type,
        type.unit ? (ticks: bigint) => inRange(ticks, context) : (milliseconds: bigint) => milliseconds / 1000n,
      ];
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList: {
      const { field, convert } = encodeChild(type.children[0]);
      // The builder leaves a gap for a missing list, which only items of one width can have.
      if (type.typeId === Type.FixedSizeList && ('offsets' in field.type || field.type.typeId === Type.Struct))
        return instead('fixed_size_list', 'list', arrow.list(type.children[0]));
      return [{ ...type, children: [field] }, convert && ((items: unknown[]) => items.map(convert))];
    }
    case Type.Map: {
      const [entries] = type.children;
      const pair = (entries.type as arrow.StructType).children.map(encodeChild);
      const toPair = (entry: object) => Object.values(entry).map((value, at) => orNull(pair[at].convert)(value));
      const built = { ...entries, type: arrow.struct(pair.map(({ field }) => field)) };
      return [{ ...type, children: [built] }, (items: object[]) => items.map(toPair)];
    }
    case Type.Struct: {
      const members = type.children.map(encodeChild);
      return [arrow.struct(members.map(({ field }) => field)), convertMembers(members)];
    }
    default:
      return [type];
  }
}

/** Parquet's INT96 holds dates such as 9999-12-31, which 64 bits of nanoseconds do not. */
function inRange(ticks: bigint, { column }: Context): bigint {
  if (BigInt.asIntN(64, ticks) === ticks) return ticks;
  const problem = `column ${describe(column.name)} has a time outside the years 1677 to 2262 that Arrow's nanoseconds hold`;
  throw new CurvecutError('INVALID_OPTION', `${problem}; write Parquet or CSV`);
}

export function encodeColumn(column: Column, onNotice?: (notice: string) => void): Encoder {
  const { arrow: stored } = column.type;
  // Parquet may hold the values of an Arrow type in another unit.
  const isSame = stored && typeText(decodeField(stored).field.type, false) === typeText(column.type, false);
  const field = fieldOf(isSame ? column : { ...column, type: { ...column.type, arrow: undefined } });
  const onChange = (from: string, to: string) =>
    onNotice?.(`in column ${describe(column.name)}, ${from} is written as ${to}`);
  const [type, convert] = buildable(field.type, { column, onChange });
  return { field: { ...field, type }, convert: convert && orNull(convert) };
}
