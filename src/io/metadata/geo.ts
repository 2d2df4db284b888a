// GeoParquet's `geo` key, which Arrow files from GeoPandas carry too.

import type { Extent } from '../geo/extent.js';
import { NATIVE_TYPES } from '../geo/geometry.js';
import { GEOMETRY_TYPES } from '../geo/wkb.js';
import { type Crs, codeOf, crsOfText } from '../table/crs.js';
import { isObject, parseObject } from '../table/json.js';
import type { Column, GeometryType, Rows, TextOptions } from '../table/table.js';

interface GeoMetadata {
  primary_column?: string;
  columns?: Record<string, { encoding?: unknown; crs?: Crs; edges?: string } | undefined>;
}

/** As GeoParquet and GeoArrow describe a column. Undefined if the encoding is not one of theirs. */
export function geometryType(
  encoding: string,
  { crs, edges }: { crs?: Crs; edges?: string },
): GeometryType | undefined {
  if (!['wkb', 'wkt'].includes(encoding) && !NATIVE_TYPES.has(encoding)) return undefined;
  const text = isObject(crs) ? crs.init : crs;
  return {
    encoding,
    crs: typeof text === 'string' ? crsOfText(text) : crs,
    edges: edges === 'planar' ? undefined : edges,
  };
}

/** Marks the columns that the metadata lists, and gives the index of the primary one. */
export function markGeometries(columns: Column[], metadata: Map<string, string>): number | undefined {
  const geo: GeoMetadata = parseObject(metadata.get('geo')) ?? {};
  for (const column of columns) {
    const listed = geo.columns?.[column.name] ?? {};
    column.geometry = geometryType(String(listed.encoding).toLowerCase(), listed) ?? column.geometry;
  }
  const primary = columns.findIndex(({ name, geometry }) => geometry && name === geo.primary_column);
  return primary < 0 ? undefined : primary;
}

/** Whether `geo` describes the column. */
export const isListed = (column: Column): column is Column & { geometry: GeometryType } =>
  column.geometry !== undefined && column.geometry.encoding !== 'wkt' && !column.geometry.isGuessed;

/**
 * GeoParquet wants a system's whole definition, which a code does not give. GeoPandas refuses an object with only an
 * id, and DuckDB refuses text. Both open PROJ's older `init` form, and GeoPandas looks the code up.
 */
function crsToList(crs: Crs, { onNotice }: TextOptions): Crs {
  if (typeof crs !== 'string' || !codeOf(crs)) return crs;
  onNotice?.(
    `the input names ${crs} without defining it, so the output does too; GeoPandas reads that, but other tools may not`,
  );
  return { init: crs };
}

function typeNames(extent: Extent | undefined): string[] {
  const codes = extent?.types() ?? [];
  // GeoParquet 1 has no names for types with M.
  if (codes.some((code) => code > 2000)) return [];
  return codes.map((code) => GEOMETRY_TYPES[(code % 1000) - 1] + (code > 1000 ? ' Z' : ''));
}

/**
 * The `geo` key for rows that were written anew. Their boxes and types are their own, since those of a larger file
 * would mislead a reader that skips by them.
 * @param extents by column, where they were measured
 */
export function geoKey(rows: Rows, extents: (Extent | undefined)[], options: TextOptions): string | undefined {
  const stored: GeoMetadata | undefined = parseObject(rows.metadata?.get('geo'));
  const entries = rows.columns.flatMap((column, index) => {
    if (!isListed(column)) return [];
    const { encoding, crs, edges } = column.geometry;
    const known = stored?.columns?.[column.name] ?? { crs: crsToList(crs, options), edges: edges && 'spherical' };
    const box = extents[index]?.box(column.geometry);
    const entry = {
      ...known,
      encoding: encoding === 'wkb' ? 'WKB' : encoding,
      geometry_types: typeNames(extents[index]),
      bbox: box && [...box.map(([min]) => min), ...box.map(([, max]) => max)],
    };
    return [[column.name, entry] as const];
  });
  if (entries.length === 0) return rows.metadata?.get('geo');
  const primary = rows.columns[rows.primaryGeometry ?? -1]?.name ?? entries[0][0];
  const columns = { ...stored?.columns, ...Object.fromEntries(entries) };
  return JSON.stringify({ version: '1.1.0', primary_column: primary, ...stored, columns });
}
