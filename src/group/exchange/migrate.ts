import { checkOptionKeys, type OptionKeys } from '../../core/option-keys.js';
import type { Partition } from '../../core/types.js';
import { type AnyArray, newArray } from '../messaging/converters.js';
import { type Group, Member } from '../messaging/group.js';
import { checkAgreement } from '../messaging/session.js';
import { checkColumns, layoutOf, nameColumns } from './columns.js';
import { exchange, routesTo } from './exchange.js';
import { checkPlacement, describePlacement, type PartsOrPlan, type PlacementOptions } from './placement.js';

export type MigrateOptions = PlacementOptions;

const MIGRATE_KEYS: OptionKeys<MigrateOptions> = { partRanks: true, signal: true };

export interface Migration<Columns> {
  /** How many items this rank now holds. They are in the order of the ranks that they came from, then as they were. */
  count: number;
  owners: Int32Array;
  columns: Columns;
  /** The items from rank r are those from sources[r] up to sources[r + 1]. */
  sources: Float64Array;
}

/**
 * Sends every item to the rank that holds its part. The inputs are left as they are.
 * @param columns arrays or typed arrays with a whole number of elements an item, such as three for positions
 */
export async function migrate<Columns extends Record<string, AnyArray>>(
  group: Group,
  result: PartsOrPlan & Pick<Partition, 'owners'>,
  columns: Columns,
  options: MigrateOptions = {},
): Promise<Migration<Columns>> {
  return Member.of(group).session('migrate', options?.signal, async (session) => {
    checkOptionKeys(options, MIGRATE_KEYS);
    const ranks = checkPlacement(group, result, options.partRanks);
    const owners = result.owners instanceof Int32Array ? result.owners : Int32Array.from(result.owners);
    const given = [...checkColumns('columns', columns, owners.length, 'owners')];
    // A shard with no items has no say in a column's type or width, and takes the others'.
    const layouts = owners.length > 0 ? given.map(([name, field]) => [`columns.${name}`, layoutOf(field)]) : [];
    const agreed = await checkAgreement(session, {
      'the columns': JSON.stringify(given.map(([name]) => name)),
      ...Object.fromEntries(layouts),
      "the parts' ranks": describePlacement(ranks),
    });
    const fields = given.map(([name, field]) => {
      const [type, , width] = (agreed[`columns.${name}`] ?? layoutOf(field)).split(' ');
      return owners.length > 0 ? field : { values: newArray(type, 0), width: Number(width) };
    });

    const routes = routesTo(owners, ranks, session.size);
    const { sources, columns: arrived } = await exchange(session, routes, [...fields, { values: owners, width: 1 }]);
    return {
      count: sources[session.size],
      owners: arrived[fields.length] as Int32Array,
      columns: nameColumns(columns, arrived),
      sources,
    };
  });
}
