// A geometry from any of its encodings.
import { wktToGeoJSON } from 'betterknown';
import { type Column, isMissing, type ValueType } from '../table/table.js';
import { GEOMETRY_TYPES, type Geometry, readWkb, widthOf } from './wkb.js';

/** GeoArrow's layouts, which GeoParquet shares, and the GeoJSON type of each. */
export const NATIVE_TYPES = new Map(GEOMETRY_TYPES.slice(0, -1).map((type) => [type.toLowerCase(), type]));

const WKT = /^\s*(SRID=\d+;)?((MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)(Z?M?)\b/i;
/** As PostGIS prints a geometry, or with \x before it, a bytea. */
const HEX_WKB = /^\s*(?:\\x)?(0[01][\da-f]{16,})\s*$/i;
const TOKEN = /^([a-z]*|[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?)$/i;
/** How many lists lie around a position. */
const DEPTHS = new Map(GEOMETRY_TYPES.slice(0, -1).map((type, at) => [type, [0, 1, 2, 1, 2, 3][at]]));

export const isHexWkb = (text: string | undefined): boolean => HEX_WKB.test(text ?? '');
export const isGeometryText = (text: string | undefined): boolean => WKT.test(text ?? '') || isHexWkb(text);

/** The names of a native position's numbers, as in 'xyz'. A list of them is named after them. */
function nativeAxes(type: ValueType): string {
  if (type.kind === 'struct') return type.fields.map(({ name }) => name).join('');
  if (type.kind !== 'list') return '';
  return type.item.type.kind === 'float' ? type.item.name : nativeAxes(type.item.type);
}

function nativeCoordinates(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if ('length' in value) return Array.from(value as ArrayLike<unknown>, nativeCoordinates);
  const { x, y, z, m } = value as Record<string, number>;
  return [x, y, z, m].filter((number) => number !== undefined);
}

/** The library reads as much of a number as makes sense, and ignores whatever follows a geometry. */
function isWellFormed(text: string): boolean {
  let depth = 0;
  for (let at = 0; at < text.length - 1; at++) {
    if (text[at] === '(') depth++;
    if (text[at] !== ')') continue;
    depth--;
    if (depth === 0) return false;
  }
  return text.split(/[ (),]+/).every((token) => TOKEN.test(token)) && (depth > 0 || /^\w+( \w+)? EMPTY$/i.test(text));
}

/** The library refuses an SRID, line breaks and a third coordinate that no Z announces, and it drops a lone M. */
function readWkt(text: string): Geometry | null {
  const [, srid, body] = /^\s*(?:SRID=(\d+);)?(.*)$/is.exec(text) as RegExpExecArray;
  let hasM = false;
  const tagged = /(POINT|LINESTRING|POLYGON|COLLECTION) ?(Z?M?)(?= ?\([( ]*([^,()]*))/gi;
  const plain = body
    .trim()
    .replace(/\s+/g, ' ')
    .replace(tagged, (_, type: string, tag: string, position: string) => {
      const count = /^collection/i.test(type) ? 2 + tag.length : position.trim().split(' ').length;
      hasM ||= count === 4 || /m/i.test(tag);
      return type + (count === 3 ? ' Z' : count === 4 ? ' ZM' : '');
    });
  const geometry = isWellFormed(plain) ? wktToGeoJSON(plain, { emptyAsNull: false } as never) : null;
  return geometry && { ...geometry, hasM, srid: srid ? Number(srid) : undefined };
}

function decode({ geometry, type }: Column, value: unknown): Geometry | null {
  if (isMissing(value) || value === '') return null;
  const encoding = geometry?.encoding ?? '';
  if (encoding === 'geojson') return value as Geometry;
  if (encoding === 'wkb') return readWkb(value as Uint8Array);
  if (encoding === 'wkt') {
    const hex = HEX_WKB.exec(value as string)?.[1].match(/../g);
    return hex ? readWkb(Uint8Array.from(hex, (pair) => Number.parseInt(pair, 16))) : readWkt(value as string);
  }
  const hasM = /^xyz?m$/.test(nativeAxes(type));
  return { type: NATIVE_TYPES.get(encoding) as string, coordinates: nativeCoordinates(value), hasM };
}

/** Null if the value is missing, or is not of the column's encoding. */
export function decodeGeometry(column: Column, value: unknown): Geometry | null {
  try {
    return decode(column, value);
  } catch {
    return null;
  }
}

/** WKB has no other way to say that a point is empty than by NaN. */
const isEmptyPoint = (position: unknown[]): boolean => position.every(Number.isNaN);

/** Whether every encoding can hold it. An empty geometry is sound, though it has no place. */
export function isSound(geometry: Geometry | null): geometry is Geometry {
  if (geometry?.type === 'GeometryCollection')
    return Array.isArray(geometry.geometries) && geometry.geometries.every(isSound);
  const holds = (value: unknown, depth: number): boolean => {
    if (!Array.isArray(value)) return false;
    if (depth > 0) return value.every((inner) => holds(inner, depth - 1));
    if (isEmptyPoint(value)) return geometry?.type.endsWith('Point') === true;
    const areNumbers = value.length <= 4 && value.every((number) => typeof number?.valueOf() === 'number');
    return areNumbers && Number.isFinite(Number(value[0])) && Number.isFinite(Number(value[1]));
  };
  const depth = DEPTHS.get(geometry?.type ?? '');
  return depth !== undefined && holds(geometry?.coordinates, depth);
}

/**
 * Of a sound geometry. The library's writer has no M, and writes what no reader takes for an empty member, an empty
 * point from WKB, or positions of unlike lengths.
 */
export function toWkt(geometry: Geometry): string {
  const { type, coordinates, geometries, hasM } = geometry;
  const group = (members: string[]) => (members.length > 0 ? `(${members.join(',')})` : 'EMPTY');
  if (type === 'GeometryCollection')
    return `GEOMETRYCOLLECTION ${group((geometries ?? []).map((one) => toWkt({ ...one, hasM: one.hasM ?? hasM })))}`;
  const width = widthOf(geometry);
  const position = (numbers: unknown[]) =>
    Array.from({ length: width }, (_, at) => String(numbers[at] ?? Number.NaN)).join(' ');
  const text = (value: unknown[], depth: number): string => {
    if (depth > 0) return group((value as unknown[][]).map((inner) => text(inner, depth - 1)));
    if (!type.endsWith('Point')) return position(value);
    return isEmptyPoint(value) ? 'EMPTY' : `(${position(value)})`;
  };
  const tag = width === 4 ? ' ZM' : width === 2 ? '' : hasM ? ' M' : ' Z';
  return `${type.toUpperCase()}${tag} ${text(coordinates as unknown[], DEPTHS.get(type) ?? 0)}`;
}

/** Of a sound geometry, only what GeoJSON can hold: its third number is a height, and it has no NaN. */
export function toGeoJson({ type, coordinates, geometries, hasM }: Geometry): Geometry {
  if (geometries) return { type, geometries: geometries.map((one) => toGeoJson({ ...one, hasM: one.hasM || hasM })) };
  const held = (value: unknown[]): unknown[] => {
    if (Array.isArray(value[0])) return (value as unknown[][]).map(held);
    const position = hasM ? value.slice(0, Math.max(2, value.length - 1)) : value;
    return position.includes(Number.NaN) ? position.slice(0, position.findIndex(Number.isNaN)) : position;
  };
  return { type, coordinates: held(coordinates as unknown[]) };
}
