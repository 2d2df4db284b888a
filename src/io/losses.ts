// What a conversion cannot keep, in sentences for the user.
import { describe } from '../core/errors.js';
import { codeOf, isWgs84 } from './geo/crs.js';
import { describesColumns } from './metadata/schemas.js';
import { type Column, familyOf, type InputFormat, type Rows } from './table.js';

/** By Arrow's number for each. */
const DURATION_TYPE = 18;
const DURATION_UNITS = ['seconds', 'milliseconds', 'microseconds', 'nanoseconds'];

function lossesOfColumn({ name, type, geometry }: Column, format: InputFormat): string[] {
  const label = `column ${describe(name)}`;
  const losses = [];
  const arrow = type.arrow?.type;
  if (arrow?.typeId === DURATION_TYPE)
    losses.push(`${label} holds durations, written as ${DURATION_UNITS[arrow.unit]}`);
  if (geometry?.edges) losses.push(`${format} cannot say that the edges in ${label} are ${geometry.edges}`);
  const code = codeOf(geometry?.crs);
  if (geometry?.crs && !isWgs84(geometry.crs) && !(format === 'geojson' && code)) {
    const system = `${label} is in ${code ?? 'a coordinate system of its own'}`;
    losses.push(`${format} cannot say that ${system}; its coordinates are unchanged`);
  }
  return losses;
}

export function lossesOf(rows: Rows, format: InputFormat): string[] {
  const [from, to] = [familyOf(rows.format), familyOf(format)];
  // Text that stays text is copied as typed, with any SRID in it.
  if (rows.format === format || (from === 'text' && to === 'text')) return [];
  const isTyped = to === 'parquet' || to === 'arrow';
  const losses = isTyped ? [] : rows.columns.flatMap((column) => lossesOfColumn(column, format));
  for (const { name, type } of rows.columns) {
    if (type.parquet?.logical_type?.type === 'VARIANT')
      losses.push(
        `column ${describe(name)} is a VARIANT, which only Parquet has, so it is written as its stored parts`,
      );
  }
  const keys = isTyped ? [] : [...(rows.metadata?.keys() ?? [])].filter((key) => !describesColumns(key));
  const members = Object.keys(rows.members ?? {}).filter((key) => !['type', 'crs', 'bbox'].includes(key));
  const lost = [...keys, ...members, ...(to === 'geojson' ? [] : (rows.featureMembers ?? []))];
  if (lost.length > 0)
    losses.push(`${format} has no place for the metadata ${lost.map((key) => describe(key)).join(', ')}`);
  return losses;
}
