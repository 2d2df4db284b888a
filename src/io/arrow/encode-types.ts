// From our types and values to Arrow's. A column that came with an Arrow type keeps it.
import * as arrow from '@uwdata/flechette/src/index.js';
import { CurvecutError, describe } from '../../core/errors.js';
import { type Column, DAY_MILLISECONDS, type Field, membersOf, ownTypeText, type ValueType } from '../table/table.js';
import { type Convert, convertMembers, orNull } from '../values/converters.js';
import { decodeField, UNITS } from './decode-types.js';

const { Type } = arrow;
const EXTENSION_NAME = 'ARROW:extension:name';

export type Dictionary = arrow.DictionaryType & { categories?: unknown[] };

export const capacityOf = ({ indices }: Dictionary): number => 2 ** (indices.bitWidth - Number(indices.signed));

/** @param members the fields of the type's members */
function usualType(type: ValueType, members: arrow.Field[]): arrow.DataType {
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
      return arrow.list(members[0]);
    case 'map':
      return arrow.map(...((members[0].type as arrow.StructType).children as [arrow.Field, arrow.Field]));
    case 'struct':
      return arrow.struct(members);
    default:
      return arrow.utf8();
  }
}

const holdsDictionary = (type: arrow.DataType): boolean =>
  'dictionary' in type || ('children' in type && type.children.some((child) => holdsDictionary(child.type)));

/** The stored type, with what has changed inside it since it was read, as it may when files are joined. */
function currentType(type: ValueType, stored: arrow.DataType | undefined, isForParquet: boolean): arrow.DataType {
  if (stored?.typeId === Type.Dictionary) {
    const dictionary = currentType(type, stored.dictionary, isForParquet);
    // Readers of Parquet have no dictionaries of lists or structs, and the library cannot read one inside another.
    if ('children' in dictionary && (isForParquet || holdsDictionary(dictionary))) return dictionary;
    // Several files, or a stream's dictionaries, may together have more categories than one had room for.
    const count = type.categories?.length ?? (isForParquet && !type.hasJoinedCategories ? 0 : 2 ** 31);
    const indices = count <= capacityOf(stored) ? stored.indices : arrow.int32();
    return { ...stored, dictionary, indices, categories: type.categories } as Dictionary;
  }
  if (stored?.typeId === Type.RunEndEncoded) return currentType(type, stored.children[1].type, isForParquet);
  const members = membersOf(type).map((member) => plainField(member, isForParquet));
  // Intervals and unions have become text, and Polars cannot open Parquet that speaks of a list view.
  const dropped: number[] = [Type.Interval, Type.Union, ...(isForParquet ? [Type.ListView, Type.LargeListView] : [])];
  if (!stored || dropped.includes(stored.typeId)) return usualType(type, members);
  if (members.length > 0) return { ...stored, children: members } as arrow.DataType;
  // Parquet may hold the values of an Arrow type in another unit, which its readers allow for.
  const isSame = ownTypeText(decodeField(arrow.field('', stored)).field.type) === ownTypeText(type);
  return isSame || isForParquet ? stored : usualType(type, members);
}

function plainField({ name, type, required }: Field, isForParquet: boolean): arrow.Field {
  const current = arrow.field(name, currentType(type, type.arrow?.type, isForParquet), !required, type.arrow?.metadata);
  return { ...current, name: type.arrow?.name ?? name };
}

/** The column's field, with GeoArrow's description if it holds geometries and came without one. */
export function fieldOf(column: Column, isForParquet = false): arrow.Field {
  const { name, geometry } = column;
  const field = { ...plainField(column, isForParquet), name };
  if (!geometry || geometry.isGuessed || field.metadata?.has(EXTENSION_NAME)) return field;
  const crs = geometry.crs === undefined ? 'OGC:CRS84' : (geometry.crs ?? undefined);
  const metadata = new Map(field.metadata)
    .set(EXTENSION_NAME, `geoarrow.${geometry.encoding}`)
    .set('ARROW:extension:metadata', JSON.stringify({ crs, edges: geometry.edges }));
  return { ...field, metadata };
}

/** How to give a column's values to the library's builder. */
interface Encoder {
  field: arrow.Field;
  convert?: Convert;
}

interface EncodedColumn {
  column: Column;
  onChange(from: string, to: string): void;
}

/** The nearest type that the library can build, which is the same one but for views. */
function buildable(type: arrow.DataType, context: EncodedColumn): [arrow.DataType, Convert?] {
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
    case Type.Dictionary: {
      const [dictionary, convert] = buildable(type.dictionary, context);
      const categories = (type as Dictionary).categories?.map(orNull(convert));
      // The library looks for the fields inside a dictionary's values on the dictionary itself.
      const { children } = dictionary as arrow.StructType;
      return [{ ...type, dictionary, categories, children } as Dictionary, convert];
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
      return [{ ...type, children: [field] }, convert && ((items: unknown[]) => Array.from(items, convert))];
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
function inRange(ticks: bigint, { column }: EncodedColumn): bigint {
  if (BigInt.asIntN(64, ticks) === ticks) return ticks;
  const problem = `column ${describe(column.name)} has a time outside the years 1677 to 2262 that Arrow's nanoseconds hold`;
  throw new CurvecutError('INVALID_OPTION', `${problem}; write Parquet or CSV`);
}

export function encodeColumn(column: Column, onNotice?: (notice: string) => void): Encoder {
  const field = fieldOf(column);
  const onChange = (from: string, to: string) =>
    onNotice?.(`in column ${describe(column.name)}, ${from} is written as ${to}`);
  const [type, convert] = buildable(field.type, { column, onChange });
  return { field: { ...field, type }, convert: convert && orNull(convert) };
}
