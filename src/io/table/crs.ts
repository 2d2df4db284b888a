// Coordinate systems, which each format names in its own way. Nothing here converts coordinates.
import { isObject, parseObject } from './json.js';

/** Undefined is longitude and latitude on WGS 84, and null is unknown. Text is a code such as 'EPSG:27700', or WKT. */
export type Crs = undefined | null | string | Record<string, unknown>;

const WGS_84 = ['OGC:CRS84', 'EPSG:4326'];
/** EPSG:27700, urn:ogc:def:crs:EPSG::27700 or http://www.opengis.net/def/crs/EPSG/0/27700. */
const CODE = /^(?:urn:ogc:def:crs:|https?:\/\/www\.opengis\.net\/def\/crs\/)?(\w+)[:/](?:[\d.]*[:/])?(\w+)$/i;

/** From a code, PROJJSON or WKT. A bare SRID is taken as EPSG's, as PostGIS's are. */
export function crsOfText(text: string): Crs {
  if (text.trimStart().startsWith('{')) return parseObject(text) ?? null;
  const [, authority, number] = CODE.exec(text.trim().toUpperCase()) ?? [];
  if (!authority) return text;
  if (authority === 'SRID' && number === '0') return null;
  const code = `${authority === 'SRID' ? 'EPSG' : authority}:${number}`;
  return WGS_84.includes(code) ? undefined : code;
}

/** Such as 'EPSG:27700', if it has one. */
export function codeOf(crs: Crs): string | undefined {
  if (crs === undefined) return WGS_84[0];
  if (!isObject(crs)) return crs && CODE.test(crs) ? crs : undefined;
  return isObject(crs.id) ? `${crs.id.authority}:${crs.id.code}` : undefined;
}

export const isWgs84 = (crs: Crs): boolean => WGS_84.includes(codeOf(crs) ?? '');

export const isInDegrees = (crs: Crs): boolean => isWgs84(crs) || (isObject(crs) && crs.type === 'GeographicCRS');

/** The same for two names of one system. */
export const crsKey = (crs: Crs): string => (isWgs84(crs) ? WGS_84[0] : (codeOf(crs) ?? JSON.stringify(crs)));
