// A column's values, held compactly in numbered slots.
import { arrayTypeOf, isVaried, type NumberArray, type NumberArrayType, toNumberArray } from '../table/arrays.js';
import { isMissing, type ValueType } from '../table/table.js';

/** Values are joined into pieces of about this length, far below the longest that a string may be. */
const PIECE_LENGTH = 2 ** 20;

export interface Store {
  /** Puts `values[rows[at]]` in `slots[at]`. */
  put(values: ArrayLike<unknown>, rows: Int32Array, slots: Int32Array): void;
  take(slots: Int32Array): ArrayLike<unknown>;
}

const wordsOf = ({ buffer, byteOffset, byteLength }: NumberArray) => new Int32Array(buffer, byteOffset, byteLength / 4);

/** Copying words keeps every bit, and lets one compiled loop serve every type. */
function numberStore(Type: NumberArrayType, length: number): Store {
  const width = Type.BYTES_PER_ELEMENT / 4;
  const stored = new Int32Array(width * length);
  let missing: Uint8Array | undefined;
  return {
    put(values, rows, slots) {
      const { numbers, present } = toNumberArray(values, Type);
      const words = wordsOf(numbers);
      if (present) missing ??= new Uint8Array(length);
      for (let at = 0; at < rows.length; at++) {
        stored[slots[at] * width] = words[rows[at] * width];
        if (width === 2) stored[slots[at] * 2 + 1] = words[rows[at] * 2 + 1];
        if (present && missing) missing[slots[at]] = 1 - present[rows[at]];
      }
    },
    take(slots) {
      const numbers = new Type(slots.length);
      const words = wordsOf(numbers);
      for (let at = 0; at < slots.length; at++) {
        words[at * width] = stored[slots[at] * width];
        if (width === 2) words[at * 2 + 1] = stored[slots[at] * 2 + 1];
      }
      const gaps = missing;
      return gaps ? Array.from(slots, (slot, at) => (gaps[slot] ? null : numbers[at])) : numbers;
    },
  };
}

/** How values of one kind are joined into a piece, and cut from it. */
interface Joining<Value> {
  join(values: Value[], length: number): Value;
  cut(piece: Value, start: number, end: number): Value;
}

const TEXTS: Joining<string> = {
  // Joining a lone text would not copy it.
  join: (texts) => (texts.length === 1 ? structuredClone(texts[0]) : texts.join('')),
  cut: (piece, start, end) => piece.slice(start, end),
};

const BYTES: Joining<Uint8Array> = {
  join(values, length) {
    const piece = new Uint8Array(length);
    for (let at = 0, end = 0; at < values.length; end += values[at++].length) piece.set(values[at], end);
    return piece;
  },
  cut: (piece, start, end) => piece.subarray(start, end),
};

/** Millions of small objects keep the garbage collector busier than all the rest of a split, so they are held joined. */
function joinedStore<Value extends string | Uint8Array>({ join, cut }: Joining<Value>, length: number): Store {
  const pieces: Value[] = [];
  /** For each slot: its piece, or -1 if it has no value, and where in the piece it starts and ends. */
  const spans = new Int32Array(3 * length).fill(-1);
  return {
    put(values, rows, slots) {
      for (let at = 0; at < rows.length; ) {
        const joining: Value[] = [];
        let end = 0;
        for (; at < rows.length && end < PIECE_LENGTH; at++) {
          const value = values[rows[at]] as Value;
          if (isMissing(value)) continue;
          spans[3 * slots[at]] = pieces.length;
          spans[3 * slots[at] + 1] = end;
          end += value.length;
          spans[3 * slots[at] + 2] = end;
          joining.push(value);
        }
        pieces.push(join(joining, end));
      }
    },
    take(slots) {
      const values = new Array(slots.length);
      for (let at = 0; at < slots.length; at++) {
        const span = 3 * slots[at];
        values[at] = spans[span] < 0 ? null : cut(pieces[spans[span]], spans[span + 1], spans[span + 2]);
      }
      return values;
    },
  };
}

function objectStore(length: number): Store {
  const stored: unknown[] = new Array(length);
  return {
    put(values, rows, slots) {
      for (let at = 0; at < rows.length; at++) stored[slots[at]] = values[rows[at]];
    },
    take(slots) {
      const values = new Array(slots.length);
      for (let at = 0; at < slots.length; at++) values[at] = stored[slots[at]];
      return values;
    },
  };
}

/**
 * Values that repeat in a typed file are one object, which is best left as it is.
 * @param isCut the values were cut from blocks of a text file, and would keep those alive unless they were copied
 */
export function createStore(type: ValueType, length: number, sample: ArrayLike<unknown>, isCut: boolean): Store {
  const Type = arrayTypeOf(type);
  if (Type) return numberStore(Type, length);
  if (type.kind === 'text' && (isCut || isVaried(sample))) return joinedStore(TEXTS, length);
  return type.kind === 'binary' && isVaried(sample) ? joinedStore(BYTES, length) : objectStore(length);
}
