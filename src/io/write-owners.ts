import { expected } from '../core/errors.js';
import { encodeRows, prepareRows, type RowFormat } from './convert.js';
import { type Dataset, originOf } from './dataset.js';
import { OUTPUT_FORMATS } from './formats.js';
import { type Assignment, type OwnerOptions, ownerColumn, ownersOfRows } from './owners.js';
import { BATCH_ROWS, type Chunks, type OutputFormat, type OwnerColumn, type TextOptions } from './table.js';

export interface WriteOptions extends OwnerOptions, TextOptions {
  /** By default the input's. 'part' and 'npy' hold only the owners, as indices into the parts. */
  format?: OutputFormat;
}

function toStream<T>(chunks: AsyncIterable<T>): ReadableStream<T> {
  const iterator = chunks[Symbol.asyncIterator]();
  return new ReadableStream<T>(
    {
      async pull(controller) {
        const { done, value } = await iterator.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: async () => void (await iterator.return?.()),
    },
    { highWaterMark: 0 },
  );
}

export function toByteStream(chunks: Chunks): ReadableStream<Uint8Array> {
  async function* bytes(): AsyncGenerator<Uint8Array> {
    const encoder = new TextEncoder();
    for await (const chunk of chunks)
      if (chunk.length > 0) yield typeof chunk === 'string' ? encoder.encode(chunk) : chunk;
  }
  return toStream(bytes());
}

/** Writers tell of a loss at each value or part that has it, and the user needs to hear it once. */
export function withSingleNotices(options: WriteOptions): WriteOptions {
  const told = new Set<string>();
  const onNotice = (notice: string): void => {
    if (!told.has(notice)) options.onNotice?.(notice);
    told.add(notice);
  };
  return { ...options, onNotice };
}

async function* ownersOnly(owners: Int32Array, format: 'part' | 'npy'): Chunks {
  if (format === 'npy') return yield (await import('./npy.js')).ownersAsNpy(owners);
  for (let start = 0; start < owners.length; start += BATCH_ROWS)
    yield `${owners.subarray(start, start + BATCH_ROWS).join('\n')}\n`;
}

async function* wholeRows(dataset: Dataset, owner: OwnerColumn, format: RowFormat, options: WriteOptions): Chunks {
  const { table } = originOf(dataset);
  // Replacing a column of text means taking each line apart.
  const canCopy = format === table.format && !(table.dialect && owner.index < table.columns.length);
  if (table.append && canCopy) yield* table.append(owner, options);
  else yield* encodeRows(await prepareRows(dataset, owner, format, options), format, options);
}

/** The dataset's rows, in their order, with an owner column. The source is read again as the stream is. */
export function writeOwners(
  dataset: Dataset,
  assignment: Assignment,
  options: WriteOptions = {},
): ReadableStream<Uint8Array> {
  const { format = originOf(dataset).table.format } = options;
  if (!OUTPUT_FORMATS.includes(format))
    throw expected('INVALID_OPTION', 'format', `one of ${OUTPUT_FORMATS.join(', ')}`, format);
  const chunks =
    format === 'part' || format === 'npy'
      ? ownersOnly(ownersOfRows(dataset, assignment), format)
      : wholeRows(dataset, ownerColumn(dataset, assignment, options), format, withSingleNotices(options));
  return toByteStream(chunks);
}
