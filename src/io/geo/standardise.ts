// Geometry columns in the encodings that Parquet's and Arrow's readers expect.
import type { Derived } from '../derive.js';
import { type Column, isMissing, type ValueType } from '../table.js';
import { hasPlace } from './extent.js';
import { decodeGeometry, NATIVE_TYPES } from './geometry.js';
import { isExtended, writeWkb } from './wkb.js';

/** GeoArrow may keep a position's numbers in a list. GeoParquet has only a structure for them, and no M there. */
function suitsGeoParquet(type: ValueType): boolean {
  if (type.kind === 'struct') return type.fields.every(({ name }) => name !== 'm');
  return type.kind === 'list' && suitsGeoParquet(type.item.type);
}

function encoded(column: Column, value: unknown): Uint8Array | null {
  const shape = decodeGeometry(column, value);
  try {
    return shape && (column.geometry?.encoding !== 'geojson' || hasPlace(shape)) ? writeWkb(shape) : null;
  } catch {
    return null;
  }
}

/**
 * GeoJSON's geometries become WKB. From Arrow to Parquet, so does whatever GeoParquet does not allow.
 * @param onBroken told of a geometry that has to become null
 */
export function standardised(derived: Derived, isArrowToParquet: boolean, onBroken: () => void): Derived {
  const { column, from } = derived;
  const { geometry } = column;
  if (!geometry || geometry.isGuessed) return derived;
  if (isArrowToParquet && geometry.encoding === 'wkb') {
    const toIso = (value: unknown): unknown => {
      if (isMissing(value) || !isExtended(value as Uint8Array)) return value;
      // An SRID that the column's system does not repeat must stay in its row.
      const isSridNeeded = geometry.crs === null && decodeGeometry(column, value)?.srid;
      return (!isSridNeeded && encoded(column, value)) || value;
    };
    return { column, from, make: ([values]) => Array.from(values, toIso) };
  }
  const isUnsuited = isArrowToParquet && NATIVE_TYPES.has(geometry.encoding) && !suitsGeoParquet(column.type);
  if (geometry.encoding !== 'geojson' && !isUnsuited) return derived;
  const toWkb = (value: unknown): Uint8Array | null => {
    const bytes = encoded(column, value);
    if (!bytes && !isMissing(value)) onBroken();
    return bytes;
  };
  return {
    column: { ...column, required: false, type: { kind: 'binary' }, geometry: { ...geometry, encoding: 'wkb' } },
    from,
    make: ([values]) => Array.from(values, toWkb),
  };
}
