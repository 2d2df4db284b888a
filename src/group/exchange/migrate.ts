import { isInBuffer } from '../../core/check-items.js';
import { checkOwnersTask } from '../../core/check-owners.js';
import { checkWhole, isRecord } from '../../core/fields.js';
import { checkOptionKeys, type OptionKeys } from '../../core/option-keys.js';
import { runAsync } from '../../core/task.js';
import type { Partition } from '../../core/types.js';
import type { BufferColumn, RecordedCount } from '../../gpu/resident/types.js';
import {
  checkMaxCount,
  checkOverlaps,
  checkSpans,
  checkWordSpan,
  needRoom,
  type RowColumn,
  withRoom,
} from '../../gpu/rows/columns.js';
import { DROPPED, listLeavers } from '../../gpu/rows/leavers.js';
import { noteMoved } from '../../gpu/rows/moved.js';
import { RowMover } from '../../gpu/rows/mover.js';
import { type AnyArray, newArray } from '../messaging/converters.js';
import { type Group, Member } from '../messaging/group.js';
import { checkAgreement, type RankSettings, type Session } from '../messaging/session.js';
import { checkColumns, layoutOf, nameColumns, type StridedArray } from './columns.js';
import {
  bytesOf,
  deviceOf,
  FOR_BUFFERS,
  fieldsOf,
  type Hold,
  holdWorkspace,
  type RoomOnDevice,
  type Staged,
  writeOnSuccess,
} from './device-call.js';
import { exchange, routesTo } from './exchange.js';
import { checkPlacement, describePlacement, heldBy, type PartsOrPlan, type PlacementOptions } from './placement.js';

/** The options of `migrate`. */
export type MigrateOptions = PlacementOptions;

const MIGRATE_KEYS: OptionKeys<MigrateOptions> = { partRanks: true, signal: true };

/** The items that a rank holds after `migrate`. */
export interface Migration<Columns> {
  /** How many items this rank now holds. They are in the order of the ranks that they came from, then as they were. */
  count: number;
  owners: Int32Array;
  columns: Columns;
  /** The items from rank r are those from sources[r] up to sources[r + 1]. */
  sources: Float64Array;
}

/** The owners of items in GPU buffers. A count in a buffer is read on the device, and receives the new count. */
export type ResidentPlacement = PartsOrPlan & { owners: BufferColumn; count: RecordedCount };

/** The owners and the columns of items in GPU buffers are rewritten where they are. */
export type ResidentMigration = Pick<Migration<never>, 'count' | 'sources'>;

/** @param fields undefined on a rank that has no say in the columns' types and widths */
function agreeOnColumns(
  session: Session,
  ranks: Int32Array,
  names: string[],
  fields?: StridedArray[],
): Promise<RankSettings> {
  return checkAgreement(session, {
    'the columns': JSON.stringify(names),
    ...Object.fromEntries(names.map((name, index) => [`columns.${name}`, fields && layoutOf(fields[index])])),
    "the parts' ranks": describePlacement(ranks),
  });
}

async function migrateArrays<Columns extends Record<string, AnyArray>>(
  session: Session,
  result: PartsOrPlan & Pick<Partition, 'owners'>,
  columns: Columns,
  options: MigrateOptions,
): Promise<Migration<Columns>> {
  checkOptionKeys(options, MIGRATE_KEYS, FOR_BUFFERS);
  const ranks = checkPlacement(session, result, options.partRanks);
  await runAsync(checkOwnersTask('owners', result.owners, result.owners?.length, ranks.length, DROPPED));
  const owners = result.owners instanceof Int32Array ? result.owners : Int32Array.from(result.owners);
  const given = checkColumns('columns', columns, owners.length, 'owners');
  // A shard with no items takes the others' types and widths.
  const agreed = await agreeOnColumns(
    session,
    ranks,
    [...given.keys()],
    owners.length > 0 ? [...given.values()] : undefined,
  );
  const fields = Array.from(given, ([name, field]) => {
    const [type, , width] = (agreed[`columns.${name}`] ?? layoutOf(field)).split(' ');
    return owners.length > 0 ? field : { values: newArray(type, 0), width: Number(width) };
  });

  const routes = await runAsync(routesTo(owners, ranks, session.size));
  const { sources, columns: arrived } = await exchange(session, routes, [...fields, { values: owners, width: 1 }]);
  return {
    count: sources[session.size],
    owners: arrived[fields.length] as Int32Array,
    columns: nameColumns(columns, arrived),
    sources,
  };
}

/** To the other ranks this looks like a rank with arrays that hold only its leavers. */
async function migrateBuffers(
  session: Session,
  hold: Hold,
  placed: ResidentPlacement,
  given: Record<string, RowColumn>,
  options: MigrateOptions & RoomOnDevice,
): Promise<Staged<ResidentMigration>> {
  const { rank, size } = session;
  checkOptionKeys(options, { ...MIGRATE_KEYS, balancer: true, maxCount: true });
  const [device, maxCount] = [deviceOf(options.balancer), checkMaxCount(options.maxCount)];
  const ranks = checkPlacement(session, placed, options.partRanks);
  const named = checkSpans(given);
  const spans = [...named.values(), checkWordSpan('owners', placed.owners)];
  const counters = isRecord(placed.count) ? [checkWordSpan('count', placed.count as BufferColumn)] : [];
  checkOverlaps([...spans, ...counters]);
  const columns = spans.map((span) => withRoom(device, span, [...spans, ...counters], maxCount));
  const [counter] = counters.map((span) => withRoom(device, span, [], 1));
  if (counter) needRoom([counter], 1, 'number');
  const count = counter ?? checkWhole('INVALID_ITEMS', 'count', placed.count, 0);
  await agreeOnColumns(session, ranks, [...named.keys()], fieldsOf(columns));

  const trips = await holdWorkspace(options.balancer, hold);
  const { staying, leaving, dropped } = await listLeavers(trips, columns, count, heldBy(rank, ranks));
  const chosen = { list: 'rowOrder' as const, count: staying + leaving, ownFrom: 0, ownTo: staying };
  const mover = new RowMover(trips, columns, chosen);
  const fields = fieldsOf(columns, await mover.pack());
  const arrived = await exchange(
    session,
    await runAsync(routesTo(fields[named.size].values as Int32Array, ranks, size)),
    fields,
  );

  const sources = arrived.sources.map((first, from) => (from > rank ? first + staying : first));
  const result = { count: sources[size], sources };
  if (leaving + dropped + arrived.sources[size] === 0) return { result };
  needRoom(columns, result.count, 'items');
  await mover.stage(arrived.columns.map(bytesOf), sources[rank]);
  const write = () => {
    noteMoved(columns);
    return mover.write(0, counter);
  };
  return { result, write };
}

/**
 * For columns in GPU buffers, which it rewrites, as it does the owners. Only the items that change rank cross the bus.
 * If any rank has too little room, all reject, and no buffer has changed.
 */
export function migrate(
  group: Group,
  placed: ResidentPlacement,
  columns: Record<string, RowColumn>,
  options: MigrateOptions & RoomOnDevice,
): Promise<ResidentMigration>;
/**
 * Sends every item to the rank that holds its part, and drops those whose owner is -1. The inputs are left as they are.
 * @param columns arrays or typed arrays with a whole number of elements an item, such as three for positions
 */
export function migrate<Columns extends Record<string, AnyArray>>(
  group: Group,
  result: PartsOrPlan & Pick<Partition, 'owners'>,
  columns: Columns,
  options?: MigrateOptions,
): Promise<Migration<Columns>>;
export async function migrate(
  group: Group,
  placed: ResidentPlacement | (PartsOrPlan & Pick<Partition, 'owners'>),
  columns: Record<string, RowColumn | AnyArray>,
  options: MigrateOptions = {},
): Promise<ResidentMigration> {
  const member = Member.of(group);
  // The overloads pair the kinds of the arguments, and each kind of call checks its own.
  return writeOnSuccess<Session, ResidentMigration>(
    member.channel,
    (stage, commit) => member.session('migrate', options?.signal, stage, commit),
    async (session, hold) => {
      const staged = isInBuffer(placed?.owners)
        ? await migrateBuffers(session, hold, placed as never, columns as never, options as never)
        : { result: await migrateArrays(session, placed as never, columns as never, options) };
      // A rank with arrays too, since the rows that it has been sent may be leaving another's buffers.
      session.channel.beginVote();
      return staged;
    },
  );
}
