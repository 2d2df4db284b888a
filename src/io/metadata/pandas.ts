// pandas stores an index of evenly spaced numbers only as its start and step, which are right only for the rows in
// their first order.
import { type Derived, derive, unchanged } from '../derive.js';
import { isObject, parseObject } from '../json.js';
import type { Field, Rows } from '../table.js';

interface RangeIndex {
  name: unknown;
  start: number;
  stop: number;
  step: number;
}

const KEY = 'pandas';
const UNNAMED_INDEX = '__index_level_0__';

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function rangeOf({ metadata }: Rows): RangeIndex | undefined {
  const [index] = listOf(parseObject(metadata?.get(KEY))?.index_columns);
  return isObject(index) && index.kind === 'range' ? (index as unknown as RangeIndex) : undefined;
}

/** pandas ignores a range of another length than the table's. */
function fits({ start, stop, step }: RangeIndex, count: number | undefined): boolean {
  return [start, stop, step].every(Number.isSafeInteger) && Math.ceil((stop - start) / step) === count;
}

/** Whether pandas has labels for the rows that only the metadata holds. */
export function hasRangeIndex(rows: Rows): boolean {
  const range = rangeOf(rows);
  return range !== undefined && fits(range, rows.count);
}

/** Whether those labels say more than the default ones, which have no name and count the rows from 0. */
export function hasOwnIndex(rows: Rows): boolean {
  const { name = null, start, step } = rangeOf(rows) ?? {};
  return hasRangeIndex(rows) && (name !== null || start !== 0 || step !== 1);
}

function entryOf(fieldName: string, name: unknown, type: Field['type']): Record<string, unknown> {
  const [pandas, numpy] = type.kind === 'integer' ? [`int${type.bits}`, `int${type.bits}`] : ['unicode', 'object'];
  return { name, field_name: fieldName, pandas_type: pandas, numpy_type: numpy, metadata: null };
}

/** The rows without a range in their metadata. If it is to be kept, it becomes a last column, as pandas would store it. */
export function withIndexColumn<R extends Rows>(rows: R, isKept: boolean): R {
  const range = rangeOf(rows);
  if (!range) return rows;
  const stored = parseObject(rows.metadata?.get(KEY));
  const described = (changes: object) => new Map(rows.metadata).set(KEY, JSON.stringify({ ...stored, ...changes }));
  if (!isKept || !fits(range, rows.count)) return { ...rows, metadata: described({ index_columns: [] }) };

  const isFree = typeof range.name === 'string' && rows.columns.every(({ name }) => name !== range.name);
  const name = isFree ? String(range.name) : UNNAMED_INDEX;
  const type = { kind: 'integer', bits: 64, signed: true } as const;
  const index: Derived = {
    column: { name, type },
    from: [],
    make: (_, first, length) =>
      BigInt64Array.from({ length }, (_, at) => BigInt(range.start + (first + at) * range.step)),
  };
  const columns = [...listOf(stored?.columns), entryOf(name, range.name ?? null, type)];
  return {
    ...rows,
    ...derive(rows, [...unchanged(rows), index]),
    metadata: described({ index_columns: [name], columns }),
  };
}

/** An entry that is left from a replaced column would have pandas cast the new one to its type. */
export function describedToPandas(stored: Record<string, unknown>, { name, type }: Field): Record<string, unknown> {
  const others = listOf(stored.columns).filter(
    (entry) => !isObject(entry) || (entry.field_name ?? entry.name) !== name,
  );
  return others.length === listOf(stored.columns).length
    ? stored
    : { ...stored, columns: [...others, entryOf(name, name, type)] };
}
