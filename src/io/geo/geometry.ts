// A geometry from any of its encodings.
import { geoJSONToWkt, wktToGeoJSON } from 'betterknown';
import { type Column, isMissing, type ValueType } from '../table.js';
import { GEOMETRY_TYPES, type Geometry, readWkb } from './wkb.js';

/** GeoArrow's layouts, which GeoParquet shares, and the GeoJSON type of each. */
export const NATIVE_TYPES = new Map(GEOMETRY_TYPES.slice(0, -1).map((type) => [type.toLowerCase(), type]));

const WKT = /^\s*(SRID=\d+;)?((MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)(Z?M?)\b/i;
/** As PostGIS prints a geometry, or with \x before it, a bytea. */
const HEX_WKB = /^\s*(?:\\x)?(0[01][\da-f]{16,})\s*$/i;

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
  const geometry = wktToGeoJSON(plain);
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

export function toWkt(geometry: Geometry): string {
  const text = geoJSONToWkt(geometry as Parameters<typeof geoJSONToWkt>[0]);
  return geometry.hasM ? text.replace(/ Z\b/g, ' M') : text;
}

/** With only what GeoJSON can hold, whose third number is a height. */
export function toGeoJson({ type, coordinates, geometries, hasM }: Geometry): Geometry {
  if (geometries) return { type, geometries: geometries.map((one) => toGeoJson({ ...one, hasM })) };
  const withoutM = (value: unknown[]): unknown[] =>
    Array.isArray(value[0]) ? (value as unknown[][]).map(withoutM) : value.slice(0, Math.max(2, value.length - 1));
  return { type, coordinates: hasM ? withoutM(coordinates as unknown[]) : coordinates };
}
