// Parsing is most of the work of converting a text file, so the first pass keeps the fields that it has parsed.
import type { Batch, Table } from '../table/table.js';

/** The fields of a larger file are dropped, and parsed again. */
const MOST_BYTES = 2 ** 29;

/** A batch of one column. A string for each field would take several times the memory. */
interface PackedFields {
  text: string;
  ends: Int32Array;
}

function join(fields: string[]): PackedFields {
  const ends = new Int32Array(fields.length);
  for (let at = 0, end = 0; at < fields.length; at++) {
    end += fields[at].length;
    ends[at] = end;
  }
  return { text: fields.join(''), ends };
}

function separate({ text, ends }: PackedFields): string[] {
  const fields = new Array<string>(ends.length);
  for (let at = 0; at < ends.length; at++) fields[at] = text.slice(at > 0 ? ends[at - 1] : 0, ends[at]);
  return fields;
}

export class KeptFields {
  private batches: { length: number; columns: PackedFields[] }[] | undefined = [];
  private bytes = 0;

  constructor(private readonly columns: number[]) {}

  /** @param given the columns that the batch has */
  add({ length, values }: Batch, given: number[]): void {
    if (!this.batches) return;
    const columns = this.columns.map((index) => join(values[given.indexOf(index)] as string[]));
    this.batches.push({ length, columns });
    for (const { text, ends } of columns) this.bytes += text.length + ends.byteLength;
    if (this.bytes > MOST_BYTES) this.batches = undefined;
  }

  /** The table, which now reads its file only for columns that were not kept. */
  serve(table: Table): Table {
    const { batches, columns } = this;
    if (!batches) return table;
    return {
      ...table,
      async *batches(wanted, onProgress): AsyncGenerator<Batch> {
        if (wanted.some((index) => !columns.includes(index))) return yield* table.batches(wanted, onProgress);
        for (const [at, batch] of batches.entries()) {
          yield {
            length: batch.length,
            values: wanted.map((index) => separate(batch.columns[columns.indexOf(index)])),
          };
          onProgress?.((at + 1) / batches.length);
        }
      },
    };
  }
}
