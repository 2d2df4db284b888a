// Several files as one table.
import { describe } from '../../core/errors.js';
import { hasOwnIndex, hasRangeIndex, UNNAMED_INDEX, withDefaultIndex, withIndexColumn } from '../metadata/pandas.js';
import { withColumnDescribed } from '../metadata/schemas.js';
import { crsKey } from '../table/crs.js';
import { fileError } from '../table/source.js';
import { type Batch, type Column, familyOf, ownTypeText, type Table, typeText, UNCONVERTED } from '../table/table.js';
import { commonField, widen, widerType } from './join-types.js';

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

/** One split may have these columns of our making where another has no need of them. */
const isOptional = ({ name }: Column): boolean => name === UNNAMED_INDEX || name.endsWith(UNCONVERTED);

const unlike = (file: string, problem: string): Error =>
  fileError(file, `${problem}; files read together must be alike`);

function checkSameColumns(first: NamedTable, { name, table }: NamedTable): void {
  const family = familyOf(table.format);
  if (family !== familyOf(first.table.format))
    throw unlike(name, `is ${table.format}, and ${first.name} is ${first.table.format}`);
  // In JSON any row may lack a member, and so may a whole file.
  if (family === 'geojson' || family === 'json') return;
  const onlyIn = ({ columns }: Table, other: Table): Column | undefined => {
    const [keys, otherKeys] = [keysOf(columns), new Set(keysOf(other.columns))];
    return columns.find((column, at) => !otherKeys.has(keys[at]) && !isOptional(column));
  };
  const [lacking, extra] = [onlyIn(first.table, table), onlyIn(table, first.table)];
  if (lacking) throw unlike(name, `has no column ${describe(lacking.name)}, which ${first.name} has`);
  if (extra) throw unlike(name, `has a column ${describe(extra.name)}, which ${first.name} lacks`);
}

interface Joined {
  column: Column;
  /** The file that gave it its type. */
  source: string;
  files: number;
  isWidened?: boolean;
}

function joinColumn(known: Joined, own: Column, file: string): Joined {
  const { column, source } = known;
  const label = `column ${describe(column.name)}`;
  const [shape, knownShape] = [own.geometry, column.geometry];
  if (shape && knownShape && crsKey(shape.crs) !== crsKey(knownShape.crs))
    throw unlike(file, `${label} has another coordinate system than in ${source}`);
  if (shape && knownShape && (shape.encoding !== knownShape.encoding || shape.edges !== knownShape.edges))
    throw unlike(file, `${label} has another kind of geometry than in ${source}`);
  const common = commonField(column, own);
  const wider = common ? undefined : widerType(column, own);
  const field = common ?? (wider && { ...column, type: wider, required: column.required && own.required });
  const [type, knownType] = [own, column].map((one) => typeText(one.type));
  if (!field && type === knownType) throw unlike(file, `${label} orders its categories otherwise than ${source} does`);
  if (!field) throw unlike(file, `${label} is ${type}, and in ${source} it is ${knownType}`);
  return {
    column: { ...field, geometry: knownShape ?? shape },
    source: typeText(field.type) === knownType ? source : file,
    files: known.files + 1,
    isWidened: known.isWidened || !common,
  };
}

function joinColumns(files: NamedTable[]): Map<string, Joined> {
  const joined = new Map<string, Joined>();
  for (const { name, table } of files) {
    for (const [at, key] of keysOf(table.columns).entries()) {
      const [known, column] = [joined.get(key), table.columns[at]];
      joined.set(key, known ? joinColumn(known, column, name) : { column, source: name, files: 1 });
    }
  }
  return joined;
}

/** Gives the files one pandas index: their own labels as a column, or else the default one for all their rows. */
function withOneIndex(given: NamedTable[]): { files: NamedTable[]; metadata?: Map<string, string> } {
  const hasColumn = ({ table }: NamedTable) => table.columns.some(({ name }) => name === UNNAMED_INDEX);
  const isLabelled = given.some((file) => hasOwnIndex(file.table) || hasColumn(file));
  const files = given.map((file) => ({ ...file, table: withIndexColumn(file.table, isLabelled) }));
  if (isLabelled || !given.every(({ table }) => hasRangeIndex(table)))
    return { files, metadata: (files.find(hasColumn) ?? files[0]).table.metadata };
  const count = given.reduce((sum, { table }) => sum + (table.count ?? 0), 0);
  return { files, metadata: withDefaultIndex(given[0].table, count) };
}

/** Columns are matched by name, and keep the first file's order. */
export function joinTables(given: NamedTable[]): Table {
  // An empty part of a split may have no columns to compare.
  const filled = given.filter(({ table }) => table.count !== 0);
  let { files, metadata } = withOneIndex(filled.length > 0 ? filled : given.slice(0, 1));
  for (const file of files.slice(1)) checkSameColumns(files[0], file);
  const joined = joinColumns(files);
  const columns = Array.from(joined.values(), ({ column, files: count }) => ({
    ...column,
    required: column.required && count === files.length,
  }));
  const widened = [...joined.values()].map(({ isWidened }) => isWidened);
  const notices: string[] = [];
  for (const column of columns.filter((_, index) => widened[index])) {
    notices.push(
      `the files differ in the type of column ${describe(column.name)}, so it is read as ${typeText(column.type)}`,
    );
    metadata &&= withColumnDescribed(metadata, columns, column, { onNotice: (notice) => notices.push(notice) });
  }
  const keys = [...joined.keys()];
  const starts: number[] = [];
  const { bbox: _, ...members } = files[0].table.members ?? {};

  function asJoined(values: ArrayLike<unknown>, own: Column, index: number, file: string): ArrayLike<unknown> {
    const { name, type } = columns[index];
    if (!widened[index] || ownTypeText(own.type) === ownTypeText(type)) return values;
    return widen(values, own, type, (value) => {
      const other = `in ${joined.get(keys[index])?.source} it is ${typeText(type)}`;
      throw unlike(file, `column ${describe(name)} has ${value}, and ${other}, which cannot hold that`);
    });
  }

  return {
    ...files[0].table,
    columns,
    metadata,
    count: undefined,
    members,
    append: undefined,
    isJoined: true,
    notices,
    place(row) {
      const at = starts.findLastIndex((start) => start <= row);
      return `${files[at].name}, ${files[at].table.place(row - starts[at])}`;
    },
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      let rows = 0;
      for (const [at, { name, table }] of files.entries()) {
        starts[at] = rows;
        const ownKeys = keysOf(table.columns);
        const indices = wanted.map((index) => ownKeys.indexOf(keys[index]));
        const present = indices.filter((index) => index >= 0);
        for await (const batch of table.batches(present, (fraction) => onProgress?.((at + fraction) / files.length))) {
          let slot = 0;
          const values = indices.map((own, place) =>
            own < 0
              ? new Array(batch.length).fill(table.dialect ? '' : null)
              : asJoined(batch.values[slot++], table.columns[own], wanted[place], name),
          );
          yield { ...batch, values };
          rows += batch.length;
        }
        yield { length: 0, values: wanted.map(() => []), endsFile: true };
      }
    },
  };
}
