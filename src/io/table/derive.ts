// Rows made from other rows: with a column added, changed or left out.
import type { Batch, Column, OwnerColumn, Rows } from './table.js';

/** A column, and how to make its values from a batch of the source's columns. */
export interface Derived {
  column: Column;
  from: number[];
  make(values: ArrayLike<unknown>[], start: number, length: number): ArrayLike<unknown>;
}

export function unchanged({ columns }: Rows): Derived[] {
  return columns.map((column, index) => ({ column, from: [index], make: ([values]) => values }));
}

export function derive(rows: Rows, derived: Derived[]): Rows {
  return {
    ...rows,
    columns: derived.map(({ column }) => column),
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      const needed = [...new Set(wanted.flatMap((index) => derived[index].from))];
      const slots = new Map(needed.map((index, slot) => [index, slot]));
      let start = 0;
      for await (const { length, values } of rows.batches(needed, onProgress)) {
        const made = wanted.map((index) => {
          const { from, make } = derived[index];
          return make(
            from.map((source) => values[slots.get(source) as number]),
            start,
            length,
          );
        });
        yield { length, values: made };
        start += length;
      }
    },
  };
}

export function withOwner(rows: Rows, owner: OwnerColumn): Rows {
  const added: Derived = { column: owner, from: [], make: (_, start, length) => owner.slice(start, start + length) };
  return derive(rows, unchanged(rows).toSpliced(owner.index, 1, added));
}
