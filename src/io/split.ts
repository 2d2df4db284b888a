// One file a part, with its rows in curve order.
import { expected } from '../core/errors.js';
import { encodeRows, prepareRows, type RowFormat } from './convert.js';
import { type Dataset, itemsOfRows, originOf } from './dataset.js';
import { INPUT_FORMATS } from './formats.js';
import { withoutBoxes } from './geo-metadata.js';
import { type Assignment, ownerColumn } from './owners.js';
import { BATCH_ROWS, type Batch, type Rows } from './table.js';
import { toByteStream, type WriteOptions } from './write-owners.js';

export interface PartFile {
  /** An index into the plan's parts, or -1 for the rows that were skipped. */
  part: number;
  rows: number;
  format: RowFormat;
  /** Read it to its end before asking for the next file. */
  stream: ReadableStream<Uint8Array>;
}

/** At most this many values are in memory at once; a larger file is read several times. */
const WINDOW_VALUES = 2 ** 23;

/**
 * Each row's place when rows are sorted by part and then along the curve, and where each part starts. Skipped rows
 * come last.
 */
function rankRows(
  dataset: Dataset,
  { owners, plan }: Assignment,
  order: Uint32Array,
): { ranks: Int32Array; starts: number[] } {
  const starts = new Array<number>(plan.parts.length + 1).fill(0);
  for (const owner of owners) starts[owner + 1]++;
  for (let part = 1; part < starts.length; part++) starts[part] += starts[part - 1];
  const next = [...starts];
  const itemRanks = new Int32Array(owners.length);
  for (const item of order) itemRanks[item] = next[owners[item]]++;
  const ranks = itemsOfRows(dataset).map((item) => (item < 0 ? next[plan.parts.length]++ : itemRanks[item]));
  return { ranks, starts: [...starts, dataset.rows] };
}

/** Serves rows by rank, from a window that moves forward as they are asked for. */
export class RankedRows {
  private start = 0;
  private end = 0;
  private values: unknown[][] = [];

  constructor(
    private readonly rows: Rows,
    private readonly ranks: Int32Array,
    private readonly windowValues = WINDOW_VALUES,
  ) {}

  private async moveTo(start: number, wanted: readonly number[]): Promise<void> {
    const end = Math.min(this.ranks.length, start + Math.ceil(this.windowValues / wanted.length));
    // A string cut from a block of text keeps the whole block alive, unless it is copied.
    const mustCopy = this.rows.dialect !== undefined && end - start < this.ranks.length;
    this.values = wanted.map(() => new Array(end - start));
    let first = 0;
    for await (const { length, values } of this.rows.batches(wanted)) {
      const ranks = this.ranks.subarray(first, first + length);
      const inside: number[] = [];
      for (let at = 0; at < length; at++) if (ranks[at] >= start && ranks[at] < end) inside.push(at);
      for (const [column, fields] of values.entries()) {
        const picked = inside.map((at) => fields[at]);
        const kept = mustCopy ? structuredClone(picked) : picked;
        for (let index = 0; index < inside.length; index++)
          this.values[column][ranks[inside[index]] - start] = kept[index];
      }
      first += length;
    }
    [this.start, this.end] = [start, end];
  }

  /** Every call must want the same columns. */
  async *batches(wanted: readonly number[], from: number, to: number): AsyncGenerator<Batch> {
    for (let rank = from; rank < to; ) {
      if (rank < this.start || rank >= this.end) await this.moveTo(rank, wanted);
      const [offset, length] = [rank - this.start, Math.min(BATCH_ROWS, Math.min(to, this.end) - rank)];
      yield { length, values: this.values.map((fields) => fields.slice(offset, offset + length)) };
      rank += length;
    }
  }
}

/** Gives a file for every part, in the plan's order, and then one of any skipped rows. Balance with `order: true`. */
export async function* splitParts(
  dataset: Dataset,
  result: Assignment & { order?: Uint32Array },
  options: WriteOptions = {},
): AsyncGenerator<PartFile> {
  const { table } = originOf(dataset);
  const { format: given = table.format === 'npy' ? 'csv' : table.format, onProgress } = options;
  const formats: string[] = INPUT_FORMATS.filter((format) => format !== 'npy');
  if (!formats.includes(given))
    throw expected('INVALID_OPTION', "the parts' format", `one of ${formats.join(', ')}`, given);
  const format = given as RowFormat;
  const owners = ownerColumn(dataset, result, options);
  if (result.order?.length !== result.owners.length) {
    throw expected('INVALID_OPTION', 'result.order', 'the order from balancing with order: true', result.order);
  }

  const { rows, owner } = await prepareRows(dataset, owners, format, options);
  const { ranks, starts } = rankRows(dataset, result, result.order);
  const ranked = new RankedRows(rows, ranks);
  const { bbox: _, ...members } = rows.members ?? {};
  const metadata = withoutBoxes(rows.metadata);
  const parts = result.plan.parts.length;
  for (let part = 0; part < parts + Math.sign(dataset.skippedRows.length); part++) {
    const [from, to] = [starts[part], starts[part + 1]];
    const partRows: Rows = {
      ...rows,
      count: to - from,
      members,
      metadata,
      batches: (wanted) => ranked.batches(wanted, from, to),
    };
    const chunks = encodeRows({ rows: partRows, owner }, format, options);
    yield { part: part < parts ? part : -1, rows: to - from, format, stream: toByteStream(dataset, format, chunks) };
    onProgress?.(to / Math.max(1, dataset.rows));
  }
}
