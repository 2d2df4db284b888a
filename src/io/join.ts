// Several files as one table.
import { describe } from '../core/errors.js';
import { crsKey } from './geo/crs.js';
import { hasOwnIndex, withIndexColumn } from './metadata/pandas.js';
import { fileError } from './source.js';
import { type Batch, type Column, familyOf, type Table, typeText } from './table.js';

export interface NamedTable {
  name: string;
  table: Table;
}

/** A key for each column that is the same in every file, even where a name is used twice. */
function keysOf(columns: Column[]): string[] {
  const counts = new Map<string, number>();
  return columns.map(({ name, role, geometry }) => {
    // GeoJSON's ids and geometries get their names from the properties that each file happens to have.
    const key = role ?? (geometry?.encoding === 'geojson' ? 'geometry' : `:${name}`);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return `${counts.get(key)}${key}`;
  });
}

function checkAlike(first: NamedTable, { name, table }: NamedTable): void {
  const differs = (problem: string): Error => fileError(name, `${problem}; files read together must be alike`);
  const family = familyOf(table.format);
  if (family !== familyOf(first.table.format))
    throw differs(`is ${table.format}, and ${first.name} is ${first.table.format}`);
  const [keys, firstKeys] = [table, first.table].map(({ columns }) => keysOf(columns));
  // In JSON any row may lack a member, and so may a whole file.
  const isLoose = family === 'geojson' || family === 'json';
  for (const [at, column] of first.table.columns.entries()) {
    const own = table.columns[keys.indexOf(firstKeys[at])];
    const label = `column ${describe(column.name)}`;
    if (!own && isLoose) continue;
    if (!own) throw differs(`has no ${label}, which ${first.name} has`);
    const [type, firstType] = [own.type, column.type].map((one) => typeText(one));
    if (type !== firstType) throw differs(`${label} is ${type}, and in ${first.name} it is ${firstType}`);
    const [crs, firstCrs] = [own, column].map(({ geometry }) => crsKey(geometry?.crs));
    if (own.geometry && column.geometry && crs !== firstCrs)
      throw differs(`${label} has another coordinate system than in ${first.name}`);
  }
  const extra = table.columns.find((_, at) => !firstKeys.includes(keys[at]));
  if (extra && !isLoose) throw differs(`has a column ${describe(extra.name)}, which ${first.name} lacks`);
}

function joinColumns(tables: Table[]): Map<string, Column> {
  const joined = new Map<string, Column>();
  for (const { columns } of tables) {
    for (const [at, key] of keysOf(columns).entries()) {
      const column = joined.get(key) ?? columns[at];
      const categories = [column, columns[at]].flatMap(({ type }) => type.categories ?? []);
      joined.set(key, {
        ...column,
        type: { ...column.type, categories: column.type.categories && [...new Set(categories)] },
        required: column.required && columns[at].required,
        geometry: column.geometry ?? columns[at].geometry,
      });
    }
  }
  return joined;
}

/** Columns are matched by name, and keep the first file's order. */
export function joinTables(given: NamedTable[]): Table {
  // An empty part of a split may have no columns to compare.
  const filled = given.filter(({ table }) => table.count !== 0);
  const isIndexed = filled.some(({ table }) => hasOwnIndex(table));
  const files = (filled.length > 0 ? filled : given.slice(0, 1)).map(({ name, table }) => ({
    name,
    table: withIndexColumn(table, isIndexed),
  }));
  for (const file of files.slice(1)) checkAlike(files[0], file);
  const joined = joinColumns(files.map(({ table }) => table));
  const keys = [...joined.keys()];
  const starts: number[] = [];
  const { bbox: _, ...members } = files[0].table.members ?? {};

  return {
    ...files[0].table,
    columns: [...joined.values()],
    count: undefined,
    members,
    append: undefined,
    isJoined: true,
    notices: [],
    place(row) {
      const at = starts.findLastIndex((start) => start <= row);
      return `${files[at].name}, ${files[at].table.place(row - starts[at])}`;
    },
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      let rows = 0;
      for (const [at, { table }] of files.entries()) {
        starts[at] = rows;
        const ownKeys = keysOf(table.columns);
        const indices = wanted.map((index) => ownKeys.indexOf(keys[index]));
        const present = indices.filter((index) => index >= 0);
        for await (const batch of table.batches(present, (fraction) => onProgress?.((at + fraction) / files.length))) {
          let slot = 0;
          const values = indices.map((index) => (index < 0 ? new Array(batch.length) : batch.values[slot++]));
          yield { ...batch, values };
          rows += batch.length;
        }
        yield { length: 0, values: wanted.map(() => []), endsFile: true };
      }
    },
  };
}
