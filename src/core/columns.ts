// A *column* holds one value for each item, in an array or on a GPU. The methods only pass columns along, and ask a
// backend for whatever needs their values. The columns of one call, given and made, are all in the same place.

export type ColumnFormat = 'u32' | 'u64' | 'f32' | 'f64';

/** A column in a GPU's memory. It has no elements and no length, so code that reads one does not compile. */
export class DeviceColumn {
  /**
   * @param binding undefined with no items, since a binding cannot be empty
   * @param offset bytes from the start of the binding to the first value
   * @param stride bytes from one item to the next
   */
  constructor(
    readonly binding: GPUBufferBinding | undefined,
    readonly format: ColumnFormat = 'u32',
    readonly offset = 0,
    readonly stride = 4,
  ) {}
}

/** A column that may be in either place. */
export type HostOrDevice<Values> = Values | DeviceColumn;

/** Each item's part, as an index. */
export type Owners = HostOrDevice<ArrayLike<number>>;

/** A result whose `owners` and `order` may be on a GPU, or with `DeviceColumn` for both, surely are. */
export type WithColumns<Result, OwnerColumn = HostOrDevice<Int32Array>, OrderColumn = HostOrDevice<Uint32Array>> = Omit<
  Result,
  'owners' | 'order'
> & { owners: OwnerColumn; order?: OrderColumn };

export function onHost<Values>(column: HostOrDevice<Values>): Values {
  if (column instanceof DeviceColumn) throw new Error('a column on a GPU reached code for arrays');
  return column;
}

export function onDevice(column: HostOrDevice<object>): DeviceColumn {
  if (column instanceof DeviceColumn) return column;
  throw new Error('an array reached code for columns on a GPU');
}
