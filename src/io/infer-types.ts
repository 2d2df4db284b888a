// Types for columns of text or JSON that go to a typed format. A column becomes numbers only if every value would be
// written back the same, so 00501 and 0E8 stay text.
import { chosenIndices } from './choose-columns.js';
import type { Origin } from './dataset.js';
import { type Derived, derive, unchanged } from './derive.js';
import { WrittenNumber } from './json.js';
import { NumberReader } from './numbers.js';
import { type Column, isMissing, type OnProgress, type Rows, type ValueType } from './table.js';
import { toText } from './values.js';

/** The types that a value fits, as bits. */
const [INTEGER, FLOAT, BOOLEAN] = [1, 2, 4];

const isEmpty = (value: unknown, isText: boolean): boolean => isMissing(value) || (isText && value === '');

function fitOfDigits(text: string): number {
  const asFloat = String(Number(text)) === text && Number.isFinite(Number(text)) ? FLOAT : 0;
  if (!/^(0|-?[1-9]\d{0,18})$/.test(text)) return asFloat;
  return asFloat | (text.length < 19 || BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? INTEGER : 0);
}

function fitOfJson(value: unknown): number {
  if (typeof value === 'boolean') return BOOLEAN;
  if (typeof value !== 'number' && !(value instanceof WrittenNumber)) return 0;
  return /[.eE]/.test(String(value)) ? FLOAT : fitOfDigits(String(value));
}

/** Reads the file once more to see every value. */
export async function withInferredTypes({ table, choice, decimal }: Origin, onProgress?: OnProgress): Promise<Rows> {
  const isText = table.dialect !== undefined;
  const isLoose = ({ type, geometry, role }: Column) =>
    !geometry && role !== 'feature' && (isText || type.kind === 'json');
  const loose = table.columns.flatMap((column, index) => (isLoose(column) ? [index] : []));
  if (loose.length === 0) return table;

  // Coordinates and loads are known to be numbers, however they were spelled.
  const measures = new Set(chosenIndices(choice));
  const numbers = new NumberReader(decimal);
  const fitOfText = (text: string, isMeasure: boolean): number => {
    if (!isMeasure) return fitOfDigits(text);
    return Number.isFinite(numbers.read(text)) ? FLOAT | (/^-?\d+$/.test(text) ? fitOfDigits(text) : 0) : 0;
  };
  const fits = loose.map(() => INTEGER | FLOAT | BOOLEAN);
  for await (const { length, values } of table.batches(loose, onProgress)) {
    for (const [at, fields] of values.entries()) {
      const isMeasure = measures.has(loose[at]);
      for (let row = 0; row < length && fits[at]; row++) {
        if (!isEmpty(fields[row], isText))
          fits[at] &= isText ? fitOfText(fields[row] as string, isMeasure) : fitOfJson(fields[row]);
      }
    }
  }

  const derived: Derived[] = unchanged(table);
  for (const [at, index] of loose.entries()) {
    const column = table.columns[index];
    const retype = (type: ValueType, convert: (value: unknown) => unknown): void => {
      const make = ([fields]: ArrayLike<unknown>[]) =>
        Array.from(fields, (field) => (isEmpty(field, isText) ? null : convert(field)));
      derived[index] = { column: { ...column, type }, from: [index], make };
    };
    const fit = fits[at] === (INTEGER | FLOAT | BOOLEAN) ? 0 : fits[at];
    if (fit & INTEGER) retype({ kind: 'integer', bits: 64, signed: true }, (value) => BigInt(String(value)));
    else if (fit & FLOAT)
      retype({ kind: 'float', bits: 64 }, (value) => (isText ? numbers.read(value as string) : Number(value)));
    else if (fit & BOOLEAN) retype({ kind: 'boolean' }, Boolean);
    else if (!isText) retype({ kind: 'text' }, (value) => toText(column, value));
  }
  return derive(table, derived);
}
