// Turns the chosen columns into typed arrays, and says which row is bad and why.
import { describe } from '../core/errors.js';
import { checkLimit, MAX_ITEMS } from '../core/limits.js';
import type { Choice } from './choose-columns.js';
import { centreOf, decodeGeometry, type Geometry } from './geometry.js';
import { WrittenNumber } from './json.js';
import type { NumberReader } from './numbers.js';
import { fileError } from './source.js';
import { type Batch, type Column, isMissing, type OnProgress, type Table } from './table.js';
import { decimalText, toText } from './values.js';

export interface Gathered {
  positions: Float64Array;
  loads: Float64Array | undefined;
  rows: number;
  skippedRows: number[];
  firstProblem: string | undefined;
}

const TOTAL_LABEL = /^\s*(grand\s+)?(totals?|sum|summe|gesamt)\b/i;

function withRoom(array: Float64Array, length: number): Float64Array {
  if (length <= array.length) return array;
  const grown = new Float64Array(Math.max(length, 2 * array.length));
  grown.set(array);
  return grown;
}

function toNumber({ type }: Column, value: unknown): number {
  if (isMissing(value)) return Number.NaN;
  if (type.kind === 'decimal') return Number(decimalText(value as bigint, type.scale));
  if (type.kind === 'integer' || type.kind === 'float') return Number(value);
  return type.kind === 'json' && (typeof value === 'number' || value instanceof WrittenNumber) ? +value : Number.NaN;
}

/** Why a value gave no coordinate or load. */
function explain(column: Column, value: unknown, number: number, role: string): string {
  if (column.geometry) return `the geometry is missing or empty, or its ${role} is not a number`;
  const text = toText(column, value).trim();
  if (text === '') return `the ${role} is blank`;
  if (number < 0 && Number.isFinite(number)) return `the load must not be negative, got ${text}`;
  return `the ${role} must be a finite number, got ${describe(text)}`;
}

/** Whether the last value is the sum of the others, to the digits that a spreadsheet shows. */
function endsWithSum(values: Float64Array, count: number, stride: number): boolean {
  let sum = 0;
  for (let item = 0; item < count - 1; item++) sum += values[item * stride];
  return sum !== 0 && Math.abs(values[(count - 1) * stride] - sum) <= 1e-3 * Math.abs(sum);
}

export async function gatherItems(
  table: Table,
  name: string,
  { axes, load }: Choice,
  numbers: NumberReader,
  { skipInvalid, onProgress }: { skipInvalid?: boolean; onProgress?: OnProgress },
): Promise<Gathered> {
  const dimensions = axes.length;
  const sources = load === undefined ? axes : [...axes, load];
  const roles = [...['x', 'y', 'z'].slice(0, dimensions).map((axis) => `${axis} coordinate`), 'load'];
  // A spreadsheet's row of totals has its label in the first column.
  const wanted = [...new Set(table.dialect ? [...sources, 0] : sources)];
  let positions: Float64Array = new Float64Array(0);
  let loads: Float64Array = new Float64Array(0);
  let [rows, count] = [0, 0];
  const skippedRows: number[] = [];
  let firstProblem: string | undefined;
  let lastLabel = '';

  function reject(row: number, describeProblem: () => [column: string, problem: string]): void {
    skippedRows.push(row);
    if (firstProblem) return;
    const [column, problem] = describeProblem();
    const place = table.place(row) + column;
    if (!skipInvalid) throw fileError(`${name}, ${place}`, `${problem}; --skip-invalid keeps such rows, with no owner`);
    firstProblem = `${place}: ${problem}`;
  }

  function convert({ values, length }: Batch): Float64Array[] {
    const decoded = new Map<number, (Geometry | null)[]>();
    return sources.map((source, role) => {
      const column = table.columns[source];
      const fields = values[wanted.indexOf(source)];
      const converted = new Float64Array(length);
      const encoding = role < dimensions && column.geometry?.encoding;
      if (encoding) {
        const geometries = decoded.get(source) ?? Array.from(fields, (field) => decodeGeometry(encoding, field));
        decoded.set(source, geometries);
        return converted.map((_, at) => centreOf(geometries[at], role));
      }
      for (let at = 0; at < length; at++) {
        const field = fields[at];
        converted[at] = typeof field === 'string' ? numbers.read(field, rows + at, source) : toNumber(column, field);
      }
      return converted;
    });
  }

  function keepValid({ length, values, faults }: Batch, converted: Float64Array[]): void {
    for (let at = 0; at < length; at++) {
      let role = 0;
      for (; role < sources.length; role++) {
        const value = converted[role][at];
        if (!Number.isFinite(value) || (role === dimensions && value < 0)) break;
        if (role < dimensions) positions[count * dimensions + role] = value;
        else loads[count] = value;
      }
      const fault = faults?.get(at);
      if (fault) reject(rows + at, () => ['', `the row ${fault}`]);
      else if (role === sources.length) count++;
      else {
        const column = table.columns[sources[role]];
        const [field, number, what] = [values[wanted.indexOf(sources[role])][at], converted[role][at], roles[role]];
        reject(rows + at, () => [`, column ${describe(column.name)}`, explain(column, field, number, what)]);
      }
    }
  }

  for await (const batch of table.batches(wanted, onProgress)) {
    checkLimit('items', count + batch.length, MAX_ITEMS);
    positions = withRoom(positions, (count + batch.length) * dimensions);
    if (load !== undefined) loads = withRoom(loads, count + batch.length);
    keepValid(batch, convert(batch));
    rows += batch.length;
    if (table.dialect && batch.length > 0) lastLabel = batch.values[wanted.indexOf(0)][batch.length - 1] as string;
  }

  const mayBeTotals = TOTAL_LABEL.test(lastLabel) && skippedRows.at(-1) !== rows - 1;
  if (mayBeTotals && (endsWithSum(positions, count, dimensions) || endsWithSum(loads, count, 1))) {
    reject(rows - 1, () => ['', `the row ${describe(lastLabel)} holds the totals of the rows above it`]);
    count--;
  }
  return {
    positions: positions.subarray(0, count * dimensions),
    loads: load === undefined ? undefined : loads.subarray(0, count),
    rows,
    skippedRows,
    firstProblem,
  };
}
