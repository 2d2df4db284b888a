// Columns of items as they travel: their layout, and the copying of chosen rows.
import { expected } from '../../core/errors.js';
import { type AnyArray, arrayType, newArray, type TypedArray } from '../messaging/converters.js';

/** `width` elements an item. */
export interface StridedArray {
  values: AnyArray;
  width: number;
}

/** Named columns of `count` items, in the order of their names. With no items, the width is given as 1. */
export function checkColumns(
  name: string,
  columns: Record<string, AnyArray>,
  count: number,
  counted: string,
): Map<string, StridedArray> {
  if (typeof columns !== 'object' || columns === null || Array.isArray(columns) || ArrayBuffer.isView(columns)) {
    throw expected('INVALID_VALUE', name, 'an object of named arrays', columns);
  }
  const fields = new Map<string, StridedArray>();
  for (const key of Object.keys(columns).sort()) {
    const values = columns[key];
    arrayType(`${name}.${key}`, values);
    if (count === 0 ? values.length > 0 : values.length === 0 || values.length % count !== 0) {
      const wanted =
        count === 0 ? `0, as there are no ${counted}` : `a positive multiple of the number of ${counted} (${count})`;
      throw expected('INVALID_VALUE', `${name}.${key}.length`, wanted, values.length);
    }
    fields.set(key, { values, width: count === 0 ? 1 : values.length / count });
  }
  return fields;
}

export const typeOf = (values: AnyArray): string => arrayType('a column', values);

export const layoutOf = ({ values, width }: StridedArray): string => `${typeOf(values)} with ${width} an item`;

/** Empty columns of the same types and widths, for `count` items. */
export const columnsLike = (fields: StridedArray[], count: number): AnyArray[] =>
  fields.map(({ values, width }) => newArray(typeOf(values), count * width));

/** Gives columns that are in the order of their names the keys, and the order, of `like`. */
export function nameColumns<Columns extends object>(like: Columns, columns: AnyArray[]): Columns {
  const names = Object.keys(like).sort();
  return Object.fromEntries(Object.keys(like).map((name) => [name, columns[names.indexOf(name)]])) as Columns;
}

/** Wider types go as 32-bit words, which keeps every bit of a NaN and makes no BigInts. */
function asWords(values: AnyArray): [words: Int32Array, wordsAnElement: number] {
  const { buffer, byteOffset, byteLength, BYTES_PER_ELEMENT: bytes } = values as TypedArray;
  if (Array.isArray(values) || bytes < 4) return [values as Int32Array, 1];
  return [new Int32Array(buffer, byteOffset, byteLength / 4), bytes / 4];
}

/** From this many words up, one block copy is faster than a loop. */
const LEAST_BLOCK = 48;

/** @param runs pairs of a first item and a count */
function copyRuns({ values, width }: StridedArray, runs: Uint32Array, target: AnyArray, firstRow: number): void {
  const [[source, words], [destination]] = [asWords(values), asWords(target)];
  const stride = width * words;
  const leastBlock = Array.isArray(values) ? Infinity : LEAST_BLOCK;
  for (let at = 0, to = firstRow * stride; at < runs.length; at += 2) {
    const from = runs[at] * stride;
    const length = runs[at + 1] * stride;
    if (length >= leastBlock) destination.set(source.subarray(from, from + length), to);
    else for (let word = 0; word < length; word++) destination[to + word] = source[from + word];
    to += length;
  }
}

function endOfRise(items: Uint32Array, first: number): number {
  let end = first + 1;
  while (end < items.length && items[end] === items[end - 1] + 1) end++;
  return end;
}

/** The items as runs of consecutive ones, of which those that stay on a rank have few. */
function runsOf(items: Uint32Array): Uint32Array {
  const runs = new Uint32Array(2 * items.length);
  let used = 0;
  for (let first = 0, end = 0; first < items.length; first = end) {
    end = endOfRise(items, first);
    runs[used++] = items[first];
    runs[used++] = end - first;
  }
  return runs.subarray(0, used);
}

/** Copies these items' rows into `targets`, from row `firstRow` on. */
export function copyRows(fields: StridedArray[], items: Uint32Array, targets: AnyArray[], firstRow = 0): AnyArray[] {
  const runs = runsOf(items);
  for (const [index, field] of fields.entries()) copyRuns(field, runs, targets[index], firstRow);
  return targets;
}
