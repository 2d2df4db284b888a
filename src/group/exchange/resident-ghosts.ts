// `forward` and `reverse` for columns in GPU buffers, whose ghosts lie behind the rank's own items.
//
// Rows for other ranks are packed on the device and travel as those of arrays do. They pass through the host, which
// shifts them. The rank's images of its own items are gathered and shifted on the device, with the same rounding.
import { CurvecutError } from '../../core/errors.js';
import { checkOptionKeys } from '../../core/option-keys.js';
import { inSlices, type Task, wait } from '../../core/task.js';
import { type Found, listGhosts } from '../../ghosts/ghosts-task.js';
import type { Ghosts } from '../../ghosts/types.js';
import type { GpuGhosts } from '../../gpu/ghosts.js';
import {
  checkOverlaps,
  checkSpans,
  type FieldColumn,
  needRoom,
  ROW_FORMATS,
  type RowColumn,
  type RowSpan,
  type Rows,
  withRoom,
} from '../../gpu/rows/columns.js';
import { watchRows } from '../../gpu/rows/moved.js';
import { type ChosenRows, type Coordinates, RowMover } from '../../gpu/rows/mover.js';
import { keepRoutes } from '../../gpu/rows/routes.js';
import type { Abortable, Balancer } from '../../runtime/balancer.js';
import type { Channel } from '../messaging/channel.js';
import { bytesOf, deviceOf, fieldsOf, holdWorkspace, writeOnSuccess } from './device-call.js';
import { makeRoom, routesInOrder, transfer } from './exchange.js';
import { describeGhosts, type GhostPattern, type GhostSources, operationOf } from './ghost-pattern.js';

/** For items in GPU buffers. In each column, the ghosts' rows follow those of the rank's own items. */
export interface ResidentGhostExchange extends GhostSources {
  /**
   * Writes the ghosts' rows. It shifts the positions that the exchange was set up with, in any column that holds them,
   * and those at the start of a column named `positions`. Whatever is submitted after it resolves sees the ghosts.
   */
  forward(columns: Record<string, RowColumn>, options?: Abortable): Promise<void>;
  /** Adds the values in the ghosts' rows to those in their items' rows, in the order and with the rounding of arrays. */
  reverse(columns: Record<string, FieldColumn>, options?: Abortable): Promise<void>;
}

interface ResidentSetUp {
  balancer: Balancer;
  positions: RowSpan;
  owners: RowSpan;
  maxCount: number | undefined;
}

/** Lists the ghosts as `listGhosts` does, but their items stay on the device. */
export const listOnDevice = (periods: number[]) =>
  function* (found: Found<GpuGhosts>): Task<Omit<Ghosts, 'items'> & { items: GPUBuffer | undefined }> {
    const { kernels, candidates, destinations } = found;
    // If an item goes that far, this throws and names it.
    if (destinations.haveLongShift) yield* listGhosts(found);
    const lengths = destinations.lengthsOf(periods);
    const kept = candidates && (yield* wait(keepRoutes(kernels, candidates, destinations.parts.view(), lengths)));
    const numbers = kept?.destinations ?? [];
    // The starts and shifts need only the destinations, so every pair has item 0.
    const pairs = new Uint32Array(2 * numbers.length);
    yield* inSlices(numbers.length, (first, end) => {
      for (let ghost = first; ghost < end; ghost++) pairs[2 * ghost + 1] = numbers[ghost];
    });
    return { ...(yield* destinations.toGhosts([pairs])), items: kept?.buffer };
  };

/** Where a column holds these positions, if it does. */
function coordinatesIn(column: RowSpan, positions: RowSpan): Coordinates | undefined {
  const at = positions.start - column.start;
  const isBeside = at >= column.rowBytes || at + positions.rowBytes <= 0;
  if (column.buffer !== positions.buffer || column.stride !== positions.stride || isBeside) return undefined;
  if (at >= 0 && at + positions.rowBytes <= column.rowBytes) {
    return { at, format: positions.format as Coordinates['format'], dimensions: positions.width };
  }
  throw new CurvecutError(
    'INVALID_VALUE',
    `${column.name} must hold all of an item's coordinates or none, to be shifted`,
  );
}

/** The coordinates at the start of the column named `positions`. */
function namedPositions(column: RowSpan, { format: usual, width }: RowSpan): RowSpan {
  const format = column.isStruct ? usual : column.format;
  if (format === 'f32' || format === 'f64')
    return { ...column, format, width, rowBytes: width * ROW_FORMATS[format].bytes };
  throw new CurvecutError(
    'INVALID_VALUE',
    `${column.name} must hold floats, to be shifted by a period, but has ${format}`,
  );
}

/** For each column, the coordinates that a periodic exchange shifts in it. */
function findCoordinates(spans: Map<string, RowSpan>, positions: RowSpan): (Coordinates | undefined)[] {
  const named = spans.get('positions');
  const other = named && !coordinatesIn(named, positions) ? namedPositions(named, positions) : undefined;
  const columns = [...spans.values()];
  const found = columns.map((column) => coordinatesIn(column, positions) ?? (other && coordinatesIn(column, other)));
  // A simulation that swaps two buffers would otherwise get ghosts on the wrong side of the box.
  const alike = columns.find(({ isStruct, stride }) => isStruct && stride === positions.stride);
  if (!alike || found.some(Boolean)) return found;
  const problem = `${alike.name} has the stride of the exchange's positions, in another place`;
  const advice = 'pass its positions as the column named positions or, if it holds none, give it a format and a width';
  throw new CurvecutError('INVALID_VALUE', `${problem}; ${advice}`);
}

function shiftArrivals(
  rows: DataView,
  rowBytes: number,
  { at, format }: Coordinates,
  shifts: Int8Array,
  periods: number[],
): void {
  for (let index = 0; index < shifts.length; index++) {
    if (shifts[index] === 0) continue;
    const axis = index % periods.length;
    const place = ((index - axis) / periods.length) * rowBytes + at + axis * ROW_FORMATS[format].bytes;
    const length = shifts[index] * periods[axis];
    if (format === 'f32') rows.setFloat32(place, rows.getFloat32(place, true) + length, true);
    else rows.setFloat64(place, rows.getFloat64(place, true) + length, true);
  }
}

/** One end of the exchange on this rank: its rows by rank, and the same without those of its own images. */
function endOf(starts: Float64Array, rank: number, where: Pick<ChosenRows, 'list' | 'firstRow'>) {
  const [ownFrom, ownTo] = [starts[rank], starts[rank + 1]];
  const foreign = routesInOrder(starts.map((start, other) => (other > rank ? start - (ownTo - ownFrom) : start)));
  return { chosen: { ...where, count: starts[starts.length - 1], ownFrom, ownTo }, foreign };
}

/** @param routes from `keepRoutes` */
export function exchangeOnDevice(
  channel: Channel,
  pattern: GhostPattern,
  routes: GPUBuffer | undefined,
  setUp: ResidentSetUp,
): ResidentGhostExchange {
  const { itemCount, periods, starts, sources, shifts } = pattern;
  const { balancer, positions, owners, maxCount } = setUp;
  const { rank, size } = channel;
  const [ownFrom, ownTo] = [sources[rank], sources[rank + 1]].map((ghost) => ghost * periods.length);
  const foreignShifts = shifts.slice(0, shifts.length - (ownTo - ownFrom));
  foreignShifts.set(shifts.subarray(ownTo), ownFrom);
  const list = routes && { buffer: routes };
  const watched = watchRows(positions, routes);
  const ofItems = endOf(starts, rank, { list });
  const ofGhosts = endOf(sources, rank, { firstRow: itemCount });

  function checkRoom(spans: RowSpan[]): Rows[] {
    const columns = spans.map((span) => withRoom(deviceOf(balancer), span, [...spans, positions, owners], maxCount));
    needRoom(columns, itemCount + sources[size], 'items and ghosts');
    return columns;
  }
  if (maxCount !== undefined) checkRoom([positions]);

  function check(direction: 'forward' | 'reverse', given: Record<string, RowColumn>, options: Abortable) {
    checkOptionKeys(options, { signal: true });
    const spans = checkSpans(given);
    checkOverlaps([...spans.values(), { ...positions, name: "the exchange's positions" }]);
    const struct = direction === 'reverse' && [...spans.values()].find(({ isStruct }) => isStruct);
    if (struct) throw new CurvecutError('INVALID_OPTION', `${struct.name} needs a format and a width, to be summed`);
    const coordinates = direction === 'forward' && periods.some(Boolean) ? findCoordinates(spans, positions) : [];
    const operation = operationOf(pattern, direction, [...spans.keys()], coordinates);
    return { operation, columns: checkRoom([...spans.values()]), coordinates };
  }

  async function send(
    direction: 'forward' | 'reverse',
    given: Record<string, RowColumn>,
    options: Abortable = {},
  ): Promise<void> {
    let checked: ReturnType<typeof check>;
    try {
      checked = check(direction, given, options);
    } catch (error) {
      // Within a call, so that the other ranks hear of it.
      return channel.call(direction, undefined, () => Promise.reject(error));
    }
    const { operation, columns, coordinates } = checked;
    const [from, to] = direction === 'forward' ? [ofItems, ofGhosts] : [ofGhosts, ofItems];
    return writeOnSuccess<void, void>(
      channel,
      (stage, commit) => channel.call(operation, options.signal, stage, commit),
      async (_, hold) => {
        if (watched.haveMoved) {
          const problem = 'migrate has moved the items since this ghost exchange was set up';
          throw new CurvecutError('INVALID_VALUE', `${problem}; call createGhostExchange again`);
        }
        const mover = new RowMover(await holdWorkspace(balancer, hold), columns, from.chosen);
        const fields = fieldsOf(columns, await mover.pack());
        const arrived = makeRoom(fields, to.foreign.order.length);
        await transfer(channel, from.foreign, fields, { sources: to.foreign.starts, columns: arrived });
        const arrivals = arrived.map(bytesOf);
        for (const [index, where] of coordinates.entries()) {
          if (where)
            shiftArrivals(new DataView(arrivals[index]), columns[index].rowBytes, where, foreignShifts, periods);
        }
        await mover.stage(arrivals, to.chosen.ownFrom, { coordinates, firstListed: starts[size] + starts[rank] });
        const write = () =>
          direction === 'forward' ? mover.write(itemCount) : mover.addTo(list, [...new Set(starts)]);
        return { result: undefined, write };
      },
    );
  }

  return {
    ...describeGhosts(channel, pattern),
    forward: (columns, options) => send('forward', columns, options),
    reverse: (columns, options) => send('reverse', columns, options),
  };
}
