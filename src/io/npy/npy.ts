// NumPy's .npy: a row of the array is an item.
import { dump, parse } from 'npyjs';
import { messageOf } from '../../core/errors.js';
import { fileError, type Input } from '../table/source.js';
import { BATCH_ROWS, type Batch, type Table, unnamedColumn, type ValueType } from '../table/table.js';

const ADVICE = 'save an array of shape (items, columns) with numpy.save(path, array.astype("<f8"))';

function parseArray(bytes: ArrayBuffer, name: string): ReturnType<typeof parse> {
  try {
    return parse(bytes);
  } catch (error) {
    const problem = `is not an .npy file of plain little-endian numbers (${messageOf(error)})`;
    throw fileError(name, `${problem}; ${ADVICE}`, error);
  }
}

export async function openNpy(input: Input): Promise<Table> {
  const { data, shape, dtype, fortranOrder } = parseArray(await input.whole(), input.name);
  if (shape.length !== 2 || !shape.every(Number.isInteger) || !/^[iuf]\d$/.test(dtype)) {
    throw fileError(input.name, `holds an array of shape (${shape.join(', ')}) and type ${dtype}; ${ADVICE}`);
  }
  const numbers = data as unknown as ArrayLike<number | bigint>;
  const [rows, width] = shape;
  if (numbers.length < rows * width) {
    throw fileError(input.name, `is cut short: it has ${numbers.length} of its ${rows * width} values`);
  }
  if (numbers.length > rows * width)
    throw fileError(input.name, 'has more after its array; save each array to a file of its own');
  const bits = (8 * Number(dtype[1])) as 8 | 16 | 32 | 64;
  const type: ValueType =
    dtype[0] === 'f'
      ? { kind: 'float', bits: bits === 64 ? 64 : 32 }
      : { kind: 'integer', bits, signed: dtype[0] === 'i' };
  const [rowStride, columnStride] = fortranOrder ? [1, rows] : [width, 1];
  const indices = Array.from({ length: width }, (_, index) => index);

  return {
    name: input.name,
    format: 'npy',
    columns: indices.map((index) => ({ name: unnamedColumn(index), type })),
    named: false,
    numericColumns: indices,
    notices: [],
    place: (row) => `row ${row + 1}`,
    async *batches(wanted, onProgress): AsyncGenerator<Batch> {
      for (let start = 0; start < rows; start += BATCH_ROWS) {
        const length = Math.min(BATCH_ROWS, rows - start);
        const values = wanted.map((column) =>
          Array.from({ length }, (_, at) => numbers[(start + at) * rowStride + column * columnStride]),
        );
        yield { length, values };
        onProgress?.((start + length) / rows);
      }
    },
  };
}

export function ownersAsNpy(owners: Int32Array): Uint8Array {
  return new Uint8Array(dump(owners, [owners.length]));
}
