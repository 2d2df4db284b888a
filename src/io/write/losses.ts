// What a conversion cannot keep, in sentences for the user.
import { describe } from '../../core/errors.js';
import { describesColumns } from '../metadata/schemas.js';
import { codeOf, isWgs84 } from '../table/crs.js';
import { type Column, familyOf, type InputFormat, membersOf, type Rows, type ValueType } from '../table/table.js';

const subtypesIn = (type: ValueType): string[] => [
  type.subtype ?? '',
  ...membersOf(type).flatMap((member) => subtypesIn(member.type)),
];

function lossesOfType({ name, type }: Column, isTyped: boolean): string[] {
  const label = `column ${describe(name)}`;
  return subtypesIn(type).flatMap((subtype) => {
    const [, kind, unit] = /^(duration|interval|union)(?: in (\w+))?/.exec(subtype) ?? [];
    if (kind === 'duration') return isTyped ? [] : [`${label} holds durations, written as ${unit}`];
    return kind ? [`${label} holds ${kind}s, written as text`] : [];
  });
}

function lossesOfGeometry({ name, geometry }: Column, format: InputFormat): string[] {
  const label = `column ${describe(name)}`;
  const losses = [];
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
  const isTyped = to === 'parquet' || to === 'arrow';
  const losses = rows.columns.flatMap((column) => lossesOfType(column, isTyped));
  // Text that stays text is copied as typed, with any SRID in it.
  if (rows.format === format || (from === 'text' && to === 'text')) return losses;
  if (!isTyped) losses.push(...rows.columns.flatMap((column) => lossesOfGeometry(column, format)));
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
