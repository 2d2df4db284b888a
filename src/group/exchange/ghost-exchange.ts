// Ghosts across ranks. The lists are made once by all ranks; each later call involves only a rank's neighbours.

import { CurvecutError, expected } from '../../core/errors.js';
import { runAsync } from '../../core/task.js';
import type { Plan, PositionedItems } from '../../core/types.js';
import { openGhostsOnCpu } from '../../cpu/ghosts.js';
import { ghostsTask } from '../../ghosts/ghosts-task.js';
import { checkGhostQuery } from '../../ghosts/query.js';
import type { GhostOptions } from '../../ghosts/types.js';
import { periodsOf } from '../../space/periodic.js';
import type { Column, TypedArray } from '../messaging/converters.js';
import { describePlan } from '../messaging/fingerprint.js';
import { type Group, Member } from '../messaging/group.js';
import { checkAgreement } from '../messaging/session.js';
import { checkColumns, type Field, layoutOf, nameColumns, typeOf } from './columns.js';
import { exchange, makeRoom, type Routes, ranksIn, routesInOrder, transfer } from './exchange.js';
import { ghostRoutes } from './ghost-routes.js';
import { checkPartRanks, describePartRanks, type PartRankOptions } from './part-ranks.js';

export interface GhostExchangeOptions extends GhostOptions, PartRankOptions {}

type Abortable = { signal?: AbortSignal };

/** Every rank makes the same calls in the same order, but waits only for its neighbours. */
export interface GhostExchange {
  /** How many ghosts this rank has. */
  readonly count: number;
  /** The ghosts of rank r's items are those from sources[r] up to sources[r + 1]. */
  readonly sources: Float64Array;
  /** `dimensions` numbers a ghost: how many periods lie between it and its item. */
  readonly shifts: Int8Array;
  /** The other ranks that this one sends to or hears from, in rising order. */
  readonly neighbours: readonly number[];
  /** Takes columns of this rank's items, and gives those of its ghosts. The one named `positions` is shifted. */
  forward<Columns extends Record<string, Column>>(columns: Columns, options?: Abortable): Promise<Columns>;
  /** Adds the values in the ghosts' columns to their items' in `totals`, in an order that is the same each time. */
  reverse<Columns extends Record<string, TypedArray>>(
    gathered: Columns,
    totals: Columns,
    options?: Abortable,
  ): Promise<void>;
}

/** What the ranks worked out together, as this one needs it. */
interface Lists {
  /** Counts the exchanges made on the group, so that ranks cannot use different ones unawares. */
  number: number;
  itemCount: number;
  periods: number[];
  routes: Routes;
  sources: Float64Array;
  shifts: Int8Array;
}

function checkPositions(positions: Field, { periods, itemCount }: Lists): void {
  if (itemCount > 0 && positions.width !== periods.length) {
    throw expected(
      'INVALID_VALUE',
      'columns.positions.length',
      `${periods.length} for each of ${itemCount} items`,
      positions.values.length,
    );
  }
  const type = typeOf(positions.values);
  if (periods.some(Boolean) && !['Float32Array', 'Float64Array', 'Array'].includes(type)) {
    throw new CurvecutError(
      'INVALID_VALUE',
      `columns.positions must hold floats, to be shifted by a period, but is a ${type}`,
    );
  }
}

function shiftPositions(positions: number[], { periods, shifts }: Lists): void {
  for (let at = 0; at < shifts.length; at++) {
    if (shifts[at] !== 0) positions[at] += shifts[at] * periods[at % periods.length];
  }
}

/** The ghosts' columns, each with the width of its total. */
function checkGathered(gathered: Map<string, Field>, totals: Map<string, Field>, ghostCount: number): Field[] {
  const [given, wanted] = [gathered, totals].map((fields) => JSON.stringify([...fields.keys()]));
  if (given !== wanted)
    throw new CurvecutError('INVALID_VALUE', `gathered has the columns ${given}, and totals has ${wanted}`);
  return Array.from(totals, ([name, total]) => {
    if (Array.isArray(total.values)) throw expected('INVALID_VALUE', `totals.${name}`, 'a typed array', total.values);
    if (ghostCount === 0) return total;
    const field = gathered.get(name) as Field;
    if (layoutOf(field) === layoutOf(total)) return field;
    throw new CurvecutError(
      'INVALID_VALUE',
      `gathered.${name} is a ${layoutOf(field)}, and totals.${name} a ${layoutOf(total)}`,
    );
  });
}

function addRows(rows: Column, items: Uint32Array, { values, width }: Field): void {
  const [terms, sums] = [rows as Float64Array, values as Float64Array];
  for (let row = 0, from = 0; row < items.length; row++) {
    for (let to = items[row] * width, end = to + width; to < end; ) sums[to++] += terms[from++];
  }
}

function exchangeOver({ channel }: Member, lists: Lists): GhostExchange {
  const { number, itemCount, routes, sources, shifts } = lists;
  const count = sources[channel.size];
  const back = routesInOrder(sources);
  const others = new Set([routes.starts, sources].flatMap((starts) => ranksIn(starts, channel.rank, 1)));
  const operation = (direction: string, columns: object): string =>
    `${direction} (${Object.keys(columns ?? {})
      .sort()
      .join(', ')}) of ghost exchange ${number}`;
  return {
    count,
    sources: sources.slice(),
    shifts: shifts.slice(),
    neighbours: [...others].sort((a, b) => a - b),
    forward: (columns, options) =>
      channel.call(operation('forward', columns), options?.signal, async () => {
        const named = checkColumns('columns', columns, itemCount, 'items');
        const [fields, positions] = [[...named.values()], named.get('positions')];
        if (positions) checkPositions(positions, lists);
        const arrived = makeRoom(fields, count);
        await transfer(channel, routes, fields, { sources, columns: arrived });
        if (positions) shiftPositions(arrived[fields.indexOf(positions)] as number[], lists);
        return nameColumns(columns, arrived);
      }),
    reverse: (gathered, totals, options) =>
      channel.call(operation('reverse', totals), options?.signal, async () => {
        const sums = checkColumns('totals', totals, itemCount, 'items');
        const fields = checkGathered(checkColumns('gathered', gathered, count, 'ghosts'), sums, count);
        // Nothing is added until all has come, so a failure leaves the totals as they were.
        const arrived = makeRoom(fields, routes.order.length);
        await transfer(channel, back, fields, { sources: routes.starts, columns: arrived });
        for (const [index, total] of [...sums.values()].entries()) addRows(arrived[index], routes.order, total);
      }),
  };
}

function checkAllAtHome(owners: Int32Array, ranks: Int32Array, rank: number): void {
  const stray = owners.findIndex((owner) => ranks[owner] !== rank);
  if (stray < 0) return;
  const problem = `item ${stray} is in part ${owners[stray]}, which rank ${ranks[owners[stray]]} holds`;
  throw new CurvecutError('INVALID_OWNERS', `${problem}; migrate first, with the same partRanks, and pass its owners`);
}

const exchangesMade = new WeakMap<Member, number>();

/**
 * Finds each rank's ghosts: every item of another rank, and every periodic image, within the radius of one of its own.
 * @param items this rank's, each of which must be on the rank that holds its part, as `migrate` leaves them
 */
export async function createGhostExchange(
  group: Group,
  items: PositionedItems,
  result: { plan: Plan; owners: Int32Array },
  options: GhostExchangeOptions,
): Promise<GhostExchange> {
  const member = Member.of(group);
  const number = (exchangesMade.get(member) ?? 0) + 1;
  exchangesMade.set(member, number);
  const lists = await member.session('createGhostExchange', options?.signal, async (session): Promise<Lists> => {
    const ranks = checkPartRanks(result, options?.partRanks, session.size);
    const query = checkGhostQuery(items, result, options);
    const { owners } = result;
    checkAllAtHome(owners, ranks, session.rank);
    await checkAgreement(session, {
      'the plan': describePlan(query.plan),
      ...describePartRanks(ranks),
      radius: query.radii ? 'one for each item' : String(options.radius),
    });
    const isIdle = await session.step('the idle ranks', [owners.length === 0], (left, right) => left.concat(right));
    const shareReach = (own: Int32Array): Promise<Int32Array> => session.concatenate('the reach of the parts', own);
    const ghosts = await runAsync(ghostsTask(openGhostsOnCpu, query, shareReach), options.signal);
    const periods = periodsOf(query.plan.frame);
    const { shifts, ...routes } = ghostRoutes(ghosts, periods.length, ranks, isIdle, session.rank);
    const { sources, columns } = await exchange(session, routesInOrder(routes.starts), [
      { values: shifts, width: periods.length },
    ]);
    return { number, itemCount: owners.length, periods, routes, sources, shifts: columns[0] as Int8Array };
  });
  return exchangeOver(member, lists);
}
