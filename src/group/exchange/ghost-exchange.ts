// Ghosts across ranks. All ranks set an exchange up together:
//
// 1. Each finds which of its own items, and of their periodic images, every rank needs. These lists are its routes.
// 2. It sends each receiver the shifts of its copies, and with them learns how many it will get itself.
//
// `forward` then sends rows along the routes and `reverse` sends them back, so both involve only a rank's neighbours.
// The order of the rows is fixed, so floating-point sums repeat exactly.
import type { GhostKernels } from '../../backend/ghost-kernels.js';
import { isResident } from '../../core/check-items.js';
import { CurvecutError, expected } from '../../core/errors.js';
import { checkOptionKeys, type OptionKeys } from '../../core/option-keys.js';
import { inSlices, pausing, runAsync, type Task } from '../../core/task.js';
import type { Plan, PositionedItems } from '../../core/types.js';
import type { CheckedItems } from '../../core/view.js';
import { CpuBackend } from '../../cpu/backend.js';
import { type Found, listGhosts, searchGhosts } from '../../ghosts/ghosts-task.js';
import { checkGhostQuery, GHOST_KEYS, type GhostQuery } from '../../ghosts/query.js';
import type { GhostOptions, Ghosts } from '../../ghosts/types.js';
import type { BufferColumn } from '../../gpu/resident/types.js';
import { checkMaxCount, checkSpan, checkWordSpan } from '../../gpu/rows/columns.js';
import type { Abortable } from '../../runtime/balancer.js';
import {
  checkResidentGhostQuery,
  type ResidentGhostOptions,
  type ResidentOwnership,
  type ResidentPositions,
} from '../../runtime/resident-ghosts.js';
import { periodsOf } from '../../space/periodic.js';
import type { Channel } from '../messaging/channel.js';
import type { AnyArray, TypedArray } from '../messaging/converters.js';
import { describePlan } from '../messaging/fingerprint.js';
import { type Group, Member } from '../messaging/group.js';
import { agreeAndGather, type Session } from '../messaging/session.js';
import { checkColumns, layoutOf, nameColumns, type StridedArray, typeOf } from './columns.js';
import { backendOf, deviceOf, FOR_BUFFERS, type RoomOnDevice } from './device-call.js';
import { exchange, makeRoom, routesInOrder, transfer } from './exchange.js';
import { describeGhosts, type GhostPattern, type GhostSources, operationOf } from './ghost-pattern.js';
import { checkPlacement, describePlacement, heldBy, type PlacementOptions } from './placement.js';
import { exchangeOnDevice, listOnDevice, type ResidentGhostExchange } from './resident-ghosts.js';
import { zoneSharer } from './share-zones.js';

/** The options of `createGhostExchange`. */
export interface GhostExchangeOptions extends GhostOptions, PlacementOptions {}

/** Every rank makes the same calls in the same order, but waits only for its neighbours. */
export interface GhostExchange extends GhostSources {
  /**
   * Takes columns of this rank's items, and gives those of its ghosts. It shifts the one named `positions`, and the very
   * array that the exchange was set up with.
   */
  forward<Columns extends Record<string, AnyArray>>(columns: Columns, options?: Abortable): Promise<Columns>;
  /** Adds the values in the ghosts' columns to their items' in `totals`, in an order that is the same each time. */
  reverse<Columns extends Record<string, TypedArray>>(
    gathered: Columns,
    totals: Columns,
    options?: Abortable,
  ): Promise<void>;
}

const EXCHANGE_KEYS: OptionKeys<GhostExchangeOptions> = { ...GHOST_KEYS, partRanks: true, signal: true };

/** Two views of the same bytes count as one array, since `subarray` makes a new object each time. */
function isSameArray(first: unknown, second: unknown): boolean {
  if (!ArrayBuffer.isView(first) || !ArrayBuffer.isView(second)) return first === second;
  return (['constructor', 'buffer', 'byteOffset', 'byteLength'] as const).every((key) => first[key] === second[key]);
}

function checkPositions(
  name: string,
  { values, width }: StridedArray,
  dimensions: number,
  { periods, itemCount }: GhostPattern,
): void {
  if (itemCount > 0 && width !== dimensions) {
    throw expected('INVALID_VALUE', `${name}.length`, `${dimensions} for each of ${itemCount} items`, values.length);
  }
  const type = typeOf(values);
  if (periods.some(Boolean) && !['Float32Array', 'Float64Array', 'Array'].includes(type)) {
    throw new CurvecutError('INVALID_VALUE', `${name} must hold floats, to be shifted by a period, but is a ${type}`);
  }
}

function shiftPositions(positions: number[], { periods, shifts }: GhostPattern): void {
  for (let at = 0; at < shifts.length; at++) {
    if (shifts[at] !== 0) positions[at] += shifts[at] * periods[at % periods.length];
  }
}

/** The ghosts' columns, each with the width of its total. */
function checkGathered(
  gathered: Map<string, StridedArray>,
  totals: Map<string, StridedArray>,
  ghostCount: number,
): StridedArray[] {
  const [given, wanted] = [gathered, totals].map((fields) => JSON.stringify([...fields.keys()]));
  if (given !== wanted)
    throw new CurvecutError('INVALID_VALUE', `gathered has the columns ${given}, and totals has ${wanted}`);
  return Array.from(totals, ([name, total]) => {
    if (Array.isArray(total.values)) throw expected('INVALID_VALUE', `totals.${name}`, 'a typed array', total.values);
    if (ghostCount === 0) return total;
    const field = gathered.get(name) as StridedArray;
    if (layoutOf(field) === layoutOf(total)) return field;
    throw new CurvecutError(
      'INVALID_VALUE',
      `gathered.${name} is a ${layoutOf(field)}, and totals.${name} a ${layoutOf(total)}`,
    );
  });
}

function addRows(rows: AnyArray, items: Uint32Array, { values, width }: StridedArray): void {
  const [terms, sums] = [rows as Float64Array, values as Float64Array];
  for (let row = 0, from = 0; row < items.length; row++) {
    for (let to = items[row] * width, end = to + width; to < end; ) sums[to++] += terms[from++];
  }
}

function exchangeInArrays(
  channel: Channel,
  pattern: GhostPattern,
  order: Uint32Array,
  { positions, dimensions }: PositionedItems,
): GhostExchange {
  const { itemCount, starts, sources } = pattern;
  const routes = { order, starts };
  const count = sources[channel.size];
  const back = routesInOrder(sources);
  return {
    ...describeGhosts(channel, pattern),
    forward(columns, options = {}) {
      const names = Object.keys(columns ?? {}).sort();
      const holdsPositions = names.map((name) => name === 'positions' || isSameArray(columns[name], positions));
      return channel.call(operationOf(pattern, 'forward', names, holdsPositions), options?.signal, async () => {
        checkOptionKeys(options, { signal: true });
        const fields = [...checkColumns('columns', columns, itemCount, 'items').values()];
        for (const [index, name] of names.entries()) {
          if (holdsPositions[index]) checkPositions(`columns.${name}`, fields[index], dimensions, pattern);
        }
        const arrived = makeRoom(fields, count);
        await transfer(channel, routes, fields, { sources, columns: arrived });
        for (const [index, values] of arrived.entries())
          if (holdsPositions[index]) shiftPositions(values as number[], pattern);
        return nameColumns(columns, arrived);
      });
    },
    async reverse(gathered, totals, options = {}) {
      const receive = async () => {
        checkOptionKeys(options, { signal: true });
        const sums = checkColumns('totals', totals, itemCount, 'items');
        const fields = checkGathered(checkColumns('gathered', gathered, count, 'ghosts'), sums, count);
        const arrived = makeRoom(fields, routes.order.length);
        await transfer(channel, back, fields, { sources: routes.starts, columns: arrived });
        return { arrived, sums: [...sums.values()] };
      };
      const names = Object.keys(totals ?? {}).sort();
      await channel.call(operationOf(pattern, 'reverse', names), options?.signal, receive, ({ arrived, sums }) => {
        for (const [index, total] of sums.entries()) addRows(arrived[index], routes.order, total);
      });
    },
  };
}

function refuseMisplaced(item: number, owner: number, ranks: Int32Array): never {
  const problem = `item ${item} is in part ${owner}, which rank ${ranks[owner]} holds`;
  throw new CurvecutError('INVALID_OWNERS', `${problem}; migrate first, with the same partRanks, and pass its owners`);
}

/** Steps 1 and 2, for items in either place. `order` is the routes' items, as `list` leaves them. */
async function findPattern<Query extends GhostQuery & { items: CheckedItems }, Kernels extends GhostKernels, Order>(
  session: Session,
  openKernels: (input: NoInfer<Query>) => Kernels,
  list: (found: Found<Kernels>) => Task<Omit<Ghosts, 'items'> & { items: Order }>,
  query: Query,
  ranks: Int32Array,
  { radius, signal }: ResidentGhostOptions & Abortable,
): Promise<Omit<GhostPattern, 'number'> & { order: Order }> {
  const itemCount = query.items.count;
  const settings = {
    'the plan': await runAsync(describePlan(query.plan)),
    "the parts' ranks": describePlacement(ranks),
    radius: query.radii ? 'one for each item' : String(radius),
  };
  const { gathered: itemCounts } = await agreeAndGather(session, settings, [itemCount]);
  // A rank with no items needs no ghosts.
  const holders = { ofPart: ranks.map((rank) => (itemCounts[rank] > 0 ? rank : -1)), count: session.size };
  const shareZones = zoneSharer(session, query.lattice, signal);
  const copies = await runAsync(searchGhosts(openKernels, query, list, shareZones, holders), signal);
  const starts = Float64Array.from(copies.starts);
  const periods = periodsOf(query.plan.frame);
  const shifts = { values: copies.shifts, width: periods.length };
  const { sources, columns } = await exchange(session, routesInOrder(starts), [shifts]);
  return { itemCount, periods, starts, sources, shifts: columns[0] as Int8Array, order: copies.items };
}

async function setUpInArrays(
  session: Session,
  number: number,
  items: PositionedItems,
  result: { plan: Plan; owners: Int32Array },
  options: GhostExchangeOptions,
): Promise<GhostExchange> {
  checkOptionKeys(options, EXCHANGE_KEYS, FOR_BUFFERS);
  const ranks = checkPlacement(session, result, options.partRanks);
  const query = await runAsync(checkGhostQuery(items, result, options), options.signal);
  const { owners } = result;
  const checkAtHome = (first: number, end: number): void => {
    for (let item = first; item < end; item++)
      if (ranks[owners[item]] !== session.rank) refuseMisplaced(item, owners[item], ranks);
  };
  await runAsync(inSlices(owners.length, checkAtHome), options.signal);
  const { openGhosts } = new CpuBackend(pausing(options.signal));
  const { order, ...pattern } = await findPattern(session, openGhosts, listGhosts, query, ranks, options);
  return exchangeInArrays(session.channel, { ...pattern, number }, order, items);
}

async function setUpOnDevice(
  session: Session,
  number: number,
  items: ResidentPositions,
  placed: ResidentOwnership,
  options: ResidentGhostOptions & PlacementOptions & RoomOnDevice,
): Promise<ResidentGhostExchange> {
  checkOptionKeys(options, { ...EXCHANGE_KEYS, balancer: true, maxCount: true });
  const { balancer } = options;
  const ranks = checkPlacement(session, placed, options.partRanks);
  const checked = await runAsync(checkResidentGhostQuery(deviceOf(balancer), items, placed, options), options.signal);
  const query = {
    ...checked,
    isHeld: heldBy(session.rank, ranks),
    refuseOwner: (item: number, owner: number) =>
      owner in ranks ? refuseMisplaced(item, owner, ranks) : checked.refuseOwner(item, owner),
  };
  const { format = 'f32' } = items.positions;
  const positions = checkSpan('positions', { ...items.positions, format, width: items.dimensions });
  const setUp = {
    balancer,
    positions,
    owners: checkWordSpan('owners', placed.owners),
    maxCount: checkMaxCount(options.maxCount),
  };
  const { openGhosts } = await backendOf(balancer);
  const list = listOnDevice(periodsOf(query.plan.frame));
  const { order, ...pattern } = await findPattern(session, openGhosts, list, query, ranks, options);
  return exchangeOnDevice(session.channel, { ...pattern, number }, order, setUp);
}

/** For items in GPU buffers. With `maxCount`, all ranks reject if the items and ghosts of any would number more. */
export function createGhostExchange(
  group: Group,
  items: ResidentPositions,
  placed: ResidentOwnership,
  options: ResidentGhostOptions & PlacementOptions & RoomOnDevice,
): Promise<ResidentGhostExchange>;
/**
 * Finds each rank's ghosts: every item of another rank, and every periodic image, within the radius of one of its own.
 * @param items this rank's, each of which must be on the rank that holds its part, as `migrate` leaves them
 */
export function createGhostExchange(
  group: Group,
  items: PositionedItems,
  result: { plan: Plan; owners: Int32Array },
  options: GhostExchangeOptions,
): Promise<GhostExchange>;
export async function createGhostExchange(
  group: Group,
  items: PositionedItems | ResidentPositions,
  placed: { plan: Plan; owners: Int32Array | BufferColumn },
  options: ResidentGhostOptions & PlacementOptions,
): Promise<GhostExchange | ResidentGhostExchange> {
  const member = Member.of(group);
  const number = member.nextNumber('ghostExchanges');
  const setUp = isResident(items) ? setUpOnDevice : setUpInArrays;
  // The overloads pair the kinds of the arguments, and each set-up checks its own.
  return member.session<GhostExchange | ResidentGhostExchange>('createGhostExchange', options?.signal, (session) =>
    setUp(session, number, items as never, placed as never, options as never),
  );
}
