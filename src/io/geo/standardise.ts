// Geometry columns in the encodings that a format's readers expect, and the rows whose geometries are too broken for that.
import { describe } from '../../core/errors.js';
import type { Derived } from '../table/derive.js';
import {
  type Column,
  familyOf,
  type InputFormat,
  isMissing,
  mainGeometry,
  type Rows,
  type ValueType,
} from '../table/table.js';
import { decodeGeometry, isSound, NATIVE_TYPES } from './geometry.js';
import { isExtended, writeWkb } from './wkb.js';

/** GeoArrow may keep a position's numbers in a list. GeoParquet has only a structure for them, and no M there. */
function suitsGeoParquet(type: ValueType): boolean {
  if (type.kind === 'struct') return type.fields.every(({ name }) => name !== 'm');
  return type.kind === 'list' && suitsGeoParquet(type.item.type);
}

/** The geometry columns whose values the format cannot hold as they are stored. */
export function columnsToConvert(rows: Rows, format: InputFormat): number[] {
  const [from, to] = [familyOf(rows.format), familyOf(format)];
  if (from === to) return [];
  if (to === 'geojson') return [mainGeometry(rows)].filter((index) => index >= 0);
  if (to !== 'parquet' && to !== 'arrow') return [];
  return rows.columns.flatMap(({ geometry, type }, index) => {
    const isUnsuited = from === 'arrow' && NATIVE_TYPES.has(geometry?.encoding ?? '') && !suitsGeoParquet(type);
    return geometry?.encoding === 'geojson' || isUnsuited ? [index] : [];
  });
}

export const isBroken = (column: Column, value: unknown): boolean =>
  !isMissing(value) && value !== '' && !isSound(decodeGeometry(column, value));

/** To follow "the row". */
export const brokenProblem = ({ name }: Column, format: string): string =>
  `has a broken geometry in column ${describe(name)}, which cannot be converted to ${format}`;

/**
 * A column that must be converted: as WKB, or for GeoJSON's writer as it is. A broken geometry is left out.
 * @param onBroken told of its row
 */
export function converted({ column, from }: Derived, isToWkb: boolean, onBroken: (row: number) => void): Derived {
  const make: Derived['make'] = ([values], start) =>
    Array.from(values, (value, at) => {
      const shape = decodeGeometry(column, value);
      if (isSound(shape)) return isToWkb ? writeWkb(shape) : value;
      if (isBroken(column, value)) onBroken(start + at);
      return null;
    });
  const wkb = { type: { kind: 'binary' }, geometry: { ...column.geometry, encoding: 'wkb' } } as const;
  return { column: { ...column, required: false, ...(isToWkb && wkb) }, from, make };
}

/** GeoArrow allows PostGIS's extended WKB, and GeoParquet does not. */
export function withIsoWkb(derived: Derived): Derived {
  const { column, from } = derived;
  const { geometry } = column;
  if (geometry?.encoding !== 'wkb' || geometry.isGuessed) return derived;
  const toIso = (value: unknown): unknown => {
    const shape = !isMissing(value) && isExtended(value as Uint8Array) ? decodeGeometry(column, value) : null;
    // An SRID that the column's system does not repeat must stay in its row.
    return isSound(shape) && !(geometry.crs === null && shape.srid) ? writeWkb(shape) : value;
  };
  return { column, from, make: ([values]) => Array.from(values, toIso) };
}
