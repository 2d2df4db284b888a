// Arrow's lists of a fixed size, on their way to Parquet.
import { describe } from '../../core/errors.js';
import {
  type Field,
  isMissing,
  membersOf,
  type Rows,
  type TextOptions,
  typeText,
  type ValueType,
} from '../table/table.js';

const isFixedList = ({ kind, arrow }: ValueType): boolean => kind === 'list' && 'stride' in (arrow?.type ?? {});
const holdsFixedList = (type: ValueType): boolean =>
  isFixedList(type) || membersOf(type).some((member) => holdsFixedList(member.type));

/** The type, with any length for each list of a fixed size that is missing from these values. */
function withRoomForMissing(type: ValueType, values: unknown[]): ValueType {
  const inner = (field: Field, held: unknown[]): Field => ({ ...field, type: withRoomForMissing(field.type, held) });
  const members = (name: string) => values.map((value) => (value as Record<string, unknown> | null)?.[name]);
  if ('fields' in type) return { ...type, fields: type.fields.map((field) => inner(field, members(field.name))) };
  if (!('item' in type)) return type;
  const item = holdsFixedList(type.item.type)
    ? inner(
        type.item,
        values.flatMap((list) => list ?? []),
      )
    : type.item;
  return {
    ...type,
    item,
    ...(isFixedList(type) && values.some(isMissing) && { arrow: undefined, subtype: undefined }),
  };
}

/** pyarrow cannot open Parquet in which a list of a fixed size is missing, so such a list loses its size. */
export async function withoutMissingFixedLists(rows: Rows, { onNotice }: TextOptions): Promise<Rows> {
  const columns = [...rows.columns];
  for (const [index, { name, type: given }] of rows.columns.entries()) {
    if (!holdsFixedList(given)) continue;
    let type = given;
    for await (const { values } of rows.batches([index])) type = withRoomForMissing(type, Array.from(values[0]));
    if (typeText(type) === typeText(given)) continue;
    onNotice?.(`column ${describe(name)} has missing lists, so in Parquet its lists have no fixed size`);
    columns[index] = { ...columns[index], type };
  }
  return { ...rows, columns };
}
