// The columns of a balancer's `balance` or `rebalance` on resident items.
import type { CheckedItems } from '../../core/backend.js';
import { expected } from '../../core/errors.js';
import { isRecord, refuseSlips } from '../../core/fields.js';
import { checkLimit, MAX_ITEMS } from '../../core/limits.js';
import { type DeviceColumn, proxyFor } from '../columns.js';
import { ColumnChecker, checkTarget, checkWhole } from './check-columns.js';
import type { BufferTarget, MoveTargets, ResidentItems, ResidentRebalanceOptions } from './types.js';

export interface Outputs {
  owners: DeviceColumn;
  order: Required<BufferTarget> | undefined;
}

export type CheckedMoveTargets = Partial<Record<keyof MoveTargets, Required<BufferTarget>>>;

function optionalTarget(
  name: string,
  target: BufferTarget | undefined,
  count: number,
): Required<BufferTarget> | undefined {
  return target === undefined ? undefined : checkTarget(name, target, count * 4, 'COPY_DST');
}

export function checkMoveTargets(count: number, moves: MoveTargets = {}): CheckedMoveTargets {
  if (!isRecord(moves) || 'buffer' in moves || 'mapAsync' in moves)
    throw expected('INVALID_OPTION', 'moves', '{ item, from, to }, each { buffer }', moves);
  const target = (name: keyof MoveTargets) => optionalTarget(`moves.${name}`, (moves as MoveTargets)[name], count);
  return { item: target('item'), from: target('from'), to: target('to') };
}

export function checkResidentItems(
  { limits }: GPUDevice,
  given: ResidentItems,
): { items: CheckedItems; outputs: Outputs } {
  const count = checkWhole('INVALID_ITEMS', 'count', given.count, 0);
  checkLimit('items', count, MAX_ITEMS);
  refuseSlips(
    'INVALID_ITEMS',
    'items',
    given,
    ['partLoads', 'partStarts', 'status'],
    'to read the result, or to use prepareBalance',
  );
  const checker = new ColumnChecker(limits, count);
  refuseSlips('INVALID_ITEMS', 'items', given, ['moves'], 'the options of rebalance');
  return {
    items: checker.items(given),
    outputs: {
      owners: checker.column('owners', given.owners, 'u32'),
      order: optionalTarget('order', given.order, count),
    },
  };
}

/** `previous`, with a proxy for its owners. All else about it is the task's to check. */
export function checkPreviousColumn(
  { limits }: GPUDevice,
  count: number,
  previous: ResidentRebalanceOptions['previous'],
): { plan: unknown; owners?: Int32Array } {
  if (previous?.owners === undefined) return previous as { plan: unknown };
  const column = new ColumnChecker(limits, count).column('previous.owners', previous.owners, 'u32');
  return { plan: previous.plan, owners: proxyFor(column, Int32Array) };
}
