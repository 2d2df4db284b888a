// Types for columns of text or JSON that go to a typed format. A column becomes numbers only if every value would be
// written back the same, so 00501 and 0E8 stay text.

import { type Derived, derive, unchanged } from '../table/derive.js';
import { WrittenNumber } from '../table/json.js';
import {
  type Batch,
  type Column,
  isMissing,
  type OnProgress,
  type Rows,
  type Table,
  type ValueType,
} from '../table/table.js';
import { KeptFields } from '../text/kept-fields.js';
import { type DecimalMark, NumberReader } from '../values/numbers.js';
import { toText } from '../values/values.js';
import { type Choice, chosenIndices } from './choose-columns.js';

/** The types that a value fits, as bits. */
const [INTEGER, FLOAT, BOOLEAN] = [1, 2, 4];

const isEmpty = (value: unknown, isText: boolean): boolean => isMissing(value) || (isText && value === '');

/** Short enough for a double to hold, and written as it would be written back. */
const SMALL_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;

function fitOfDigits(text: string): number {
  if (SMALL_INTEGER.test(text)) return INTEGER | FLOAT;
  const asFloat = String(Number(text)) === text && Number.isFinite(Number(text)) ? FLOAT : 0;
  if (!/^(0|-?[1-9]\d{0,18})$/.test(text)) return asFloat;
  return asFloat | (text.length < 19 || BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? INTEGER : 0);
}

function fitOfJson(value: unknown): number {
  if (typeof value === 'boolean') return BOOLEAN;
  if (typeof value !== 'number' && !(value instanceof WrittenNumber)) return 0;
  return /[.eE]/.test(String(value)) ? FLOAT : fitOfDigits(String(value));
}

/** Making a bigint of each takes several times as long as setting its two words. The numbers must be safe integers. */
function asIntegers(numbers: Float64Array): BigInt64Array {
  const words = new Int32Array(2 * numbers.length);
  for (let at = 0; at < numbers.length; at++) {
    words[2 * at] = numbers[at];
    words[2 * at + 1] = Math.floor(numbers[at] / 2 ** 32);
  }
  return new BigInt64Array(words.buffer);
}

function toFloats(texts: string[], numbers: NumberReader): Float64Array {
  const floats = new Float64Array(texts.length);
  for (let at = 0; at < texts.length; at++) floats[at] = numbers.read(texts[at]);
  return floats;
}

function toIntegers(texts: string[]): BigInt64Array {
  const floats = toFloats(texts, new NumberReader());
  return floats.every(Number.isSafeInteger) ? asIntegers(floats) : BigInt64Array.from(texts, BigInt);
}

/** The numbers that a column gave the items: one in every `stride`. */
export interface ItemNumbers {
  numbers: Float64Array;
  stride: number;
}

/** Undefined if the numbers may have lost digits of the column's. */
function fromItems(column: Column, { numbers, stride }: ItemNumbers): Derived | undefined {
  const isInteger = column.type.kind === 'integer';
  for (let at = 0; isInteger && at < numbers.length; at += stride)
    if (!Number.isSafeInteger(numbers[at])) return undefined;
  const make: Derived['make'] = (_, start, length) => {
    const floats = new Float64Array(length);
    for (let at = 0; at < length; at++) floats[at] = numbers[(start + at) * stride];
    return isInteger ? asIntegers(floats) : floats;
  };
  return { column, from: [], make };
}

/** Is shown every value of the columns that have no type, and then gives the table with types. */
export class TypeFinder {
  /** The columns that `add` needs, first in its batches and in this order. */
  readonly columns: number[];
  private readonly fits: number[];
  private readonly isText: boolean;
  /** Coordinates and loads are known to be numbers, however they were spelled. */
  private readonly chosen: number[];
  private readonly numbers: NumberReader;
  private kept: KeptFields | undefined;

  constructor(
    private readonly table: Table,
    choice: Choice,
    decimal: DecimalMark | undefined,
  ) {
    this.isText = table.dialect !== undefined;
    const isLoose = ({ type, geometry, role }: Column) =>
      this.isText ? !geometry : type.kind === 'json' && role !== 'feature' && geometry?.encoding !== 'geojson';
    this.columns = table.columns.flatMap((column, index) => (isLoose(column) ? [index] : []));
    this.chosen = chosenIndices(choice);
    this.fits = this.columns.map((index) =>
      table.columns[index].staysText && !this.chosen.includes(index) ? 0 : INTEGER | FLOAT | BOOLEAN,
    );
    this.numbers = new NumberReader(decimal);
    if (this.isText) this.kept = new KeptFields(this.columns.filter((index) => !this.chosen.includes(index)));
  }

  private fitOfChosen(text: string, isValid: boolean): number {
    if (!isValid && !Number.isFinite(this.numbers.read(text))) return 0;
    return FLOAT | (/^-?\d+$/.test(text) ? fitOfDigits(text) : 0);
  }

  /** @param isValid every row's coordinates and load have been found to be numbers */
  add({ length, values }: Batch, isValid = false): void {
    const { isText, fits } = this;
    this.kept?.add({ length, values }, this.columns);
    for (const [at, index] of this.columns.entries()) {
      const isChosen = this.chosen.includes(index);
      const settled = isText && isChosen && isValid ? FLOAT : 0;
      for (let row = 0; row < length && fits[at] & ~settled; row++) {
        const value = values[at][row];
        if (isEmpty(value, isText)) continue;
        if (!isText) fits[at] &= fitOfJson(value);
        else fits[at] &= isChosen ? this.fitOfChosen(value as string, isValid) : fitOfDigits(value as string);
      }
    }
  }

  /** Reads the file once more to see every value. */
  async addAll(onProgress?: OnProgress): Promise<this> {
    // The coordinates will be read again, and so the rest may as well be.
    this.kept = undefined;
    if (this.columns.length > 0)
      for await (const batch of this.table.batches(this.columns, onProgress)) this.add(batch);
    return this;
  }

  /** @param ofItems by column, the numbers that need not be read again */
  typedRows(ofItems = new Map<number, ItemNumbers>()): Rows {
    const { table, isText, numbers } = this;
    const derived: Derived[] = unchanged(table);
    for (const [at, index] of this.columns.entries()) {
      const column = table.columns[index];
      const retype = (
        type: ValueType,
        convert: (value: unknown) => unknown,
        convertAll?: (texts: string[]) => ArrayLike<unknown>,
      ): void => {
        const make = ([values]: ArrayLike<unknown>[]) =>
          convertAll && isText && !(values as string[]).includes('')
            ? convertAll(values as string[])
            : Array.from(values, (value) => (isEmpty(value, isText) ? null : convert(value)));
        const typed = { ...column, type };
        const known = isText ? ofItems.get(index) : undefined;
        derived[index] = (known && fromItems(typed, known)) ?? { column: typed, from: [index], make };
      };
      const fit = this.fits[at] === (INTEGER | FLOAT | BOOLEAN) ? 0 : this.fits[at];
      if (fit & INTEGER)
        retype({ kind: 'integer', bits: 64, signed: true }, (value) => BigInt(String(value)), toIntegers);
      else if (fit & FLOAT) {
        // Only a coordinate or load is spelled in the file's way: any other number has a point, or it would have stayed text.
        const reader = this.chosen.includes(index) ? numbers : new NumberReader('.');
        retype(
          { kind: 'float', bits: 64 },
          (value) => (isText ? reader.read(value as string) : Number(value)),
          (texts) => toFloats(texts, reader),
        );
      } else if (fit & BOOLEAN) retype({ kind: 'boolean' }, Boolean);
      else if (!isText) retype({ kind: 'text' }, (value) => toText(column, value));
    }
    return derive(this.kept?.serve(table) ?? table, derived);
  }
}
