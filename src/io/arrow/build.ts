// Builds a column with the library's builders, in place of three that it lacks or gets wrong: it has none for nulls, it
// leaves a gap under a missing list of a fixed size, and its dictionaries take unlike values for one.
import { builder, builderContext } from '@uwdata/flechette/src/build/builder.js';
import * as arrow from '@uwdata/flechette/src/index.js';
import { CurvecutError, describe } from '../../core/errors.js';
import { isMissing } from '../table/table.js';
import { categoryKey } from '../values/categories.js';
import { capacityOf, type Dictionary } from './encode-types.js';

type ArrowBatch = arrow.Batch<unknown>;
interface Builder {
  init(): Builder;
  set(value: unknown, index: number): unknown;
  batch(): ArrowBatch;
}

function nullBuilder(type: arrow.DataType): Builder {
  let length = 0;
  return {
    init() {
      length = 0;
      return this;
    },
    set: () => length++,
    batch: () => ({ type, length, nullCount: length }) as ArrowBatch,
  };
}

export class ColumnBuilder {
  private readonly batches: ArrowBatch[] = [];
  /** Each builds one dictionary and gives it to the batches that refer to it. Building one may add another. */
  private readonly finishers: (() => void)[] = [];
  private readonly context = {
    ...builderContext(),
    builder: (type: arrow.DataType) => this.builderOf(type),
    dictionary: (type: Dictionary) => this.dictionaryOf(type),
  };
  private readonly root: Builder;

  constructor(private readonly field: arrow.Field) {
    this.root = this.builderOf(field.type);
  }

  private builderOf(type: arrow.DataType): Builder {
    if (type.typeId === arrow.Type.Null) return nullBuilder(type);
    const made = builder(type, this.context as never) as unknown as Builder & { child: Builder };
    if (type.typeId !== arrow.Type.FixedSizeList) return made;
    const set = made.set.bind(made);
    made.set = (value, index) => {
      set(value, index);
      if (isMissing(value)) for (let at = 0; at < type.stride; at++) made.child.set(null, index * type.stride + at);
    };
    return made;
  }

  /** One dictionary serves all the batches. It starts with the input's categories, so that their order is kept. */
  private dictionaryOf(type: Dictionary) {
    const [indices, entries, users] = [new Map<string, number>(), [] as unknown[], [] as ArrowBatch[]];
    const key = (value: unknown): number | bigint => {
      const known = categoryKey(value);
      const index = indices.get(known) ?? entries.length;
      if (index === entries.length) indices.set(known, entries.push(value) - 1);
      return type.indices.bitWidth === 64 ? BigInt(index) : index;
    };
    type.categories?.forEach(key);
    this.finishers.push(() => {
      if (entries.length > capacityOf(type)) {
        const problem = `column ${describe(this.field.name)} has more categories than its type can number`;
        throw new CurvecutError('INVALID_OPTION', `${problem}; write Parquet or CSV`);
      }
      const dictionary = new arrow.Column([this.build(this.builderOf(type.dictionary), entries)], type.dictionary);
      for (const batch of users) Object.assign(batch, { dictionary });
    });
    const add = (batch: ArrowBatch): ArrowBatch => {
      // Polars takes the padding of compressed one-byte indices for more rows.
      users.push(Object.assign(batch, { values: (batch.values as Int8Array).subarray(0, batch.length) }));
      return batch;
    };
    return { key, add };
  }

  private build(using: Builder, values: ArrayLike<unknown>): ArrowBatch {
    using.init();
    for (let at = 0; at < values.length; at++) using.set(values[at], at);
    return using.batch();
  }

  add(values: ArrayLike<unknown>): void {
    this.batches.push(this.build(this.root, values));
  }

  finish(): ArrowBatch[] {
    for (const finisher of this.finishers) finisher();
    return this.batches;
  }
}
