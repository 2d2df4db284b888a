// `rebalance` with sets or pins: the options are put in terms of the units, and the moves in terms of the items.
import type { Backend } from '../../backend/backend.js';
import { relativeShares, sumOf } from '../../core/parts.js';
import { sortValues } from '../../core/rows.js';
import { columnOf, each, isPauseDue, type Task } from '../../core/task.js';
import type { HostItems } from '../../core/view.js';
import { budgetOf } from '../../partition/levels.js';
import { DEPARTED, Growth } from '../../partition/match-parts.js';
import { isTolerated } from '../../partition/metrics.js';
import type { RebalanceResult } from '../../partition/rebalance-types.js';
import { movesBetween } from '../rebalancing/call.js';
import type { RebalanceRequest } from '../rebalancing/options.js';
import { type Constrained, constrain } from './constrain.js';

export type Rebalance = (backend: Backend, items: HostItems, request: RebalanceRequest) => Task<RebalanceResult>;

/** A set whose members are apart is taken to be where most of them are; of several such parts, in the first. */
function* commonestOwner(owners: Int32Array): Task<number> {
  yield* sortValues(owners);
  let [best, most] = [-1, 0];
  for (let at = 0; at < owners.length; at++) {
    if (isPauseDue(at)) yield;
    if (owners[at] < 0 || owners[at - most] !== owners[at]) continue;
    best = owners[at];
    most++;
  }
  return best;
}

/** The units are within this request's tolerance just when the items are within `level`, or what the pins allow. */
function* atLevel({ partsAt, pinnedLevel, freeLoad, total }: Constrained, request: RebalanceRequest, level: number) {
  const parts = yield* partsAt(Math.max(level, pinnedLevel));
  if (parts === request.parts) return request;
  const tolerance = Math.max(1, sumOf(relativeShares(parts, 1)) / freeLoad);
  const maxMoved = Math.min(1, budgetOf({ total }, request.maxMoved) / freeLoad);
  return { ...request, parts, tolerance, restoreTo: tolerance, maxMoved };
}

/** Where the units were, by the moves of a result. */
function* ownersBefore({ owners, moves }: RebalanceResult, { successors, parts }: RebalanceRequest): Task<Int32Array> {
  const predecessors = new Int32Array(parts.length);
  successors.forEach((successor, part) => {
    if (successor !== DEPARTED) predecessors[successor] = part;
  });
  const before = yield* columnOf(owners.length, (unit) => predecessors[owners[unit]]);
  yield* each(moves.item, (unit, move) => {
    before[unit] = moves.from[move];
  });
  return before;
}

export function* rebalanceUnits(
  backend: Backend,
  items: HostItems,
  request: RebalanceRequest,
  rebalance: Rebalance,
): Task<RebalanceResult> {
  const { tolerance, restoreTo, secondTolerance, growth, successors } = request;
  const constrained = yield* constrain(backend, items, request.parts, request.fresh);
  const { units } = constrained;
  const given = request.previousOwners as ArrayLike<number> | undefined;
  const forUnits = { ...request, previousOwners: given && (yield* units.reduce(given, commonestOwner)), order: false };
  const run = (options: RebalanceRequest) =>
    rebalance(constrained.backend as Backend, request.fresh ? constrained.unitsToCut : units.items, options);

  // With pins the tolerance and the target give other shares, so a call that moves nothing says which of them applies.
  let options = yield* atLevel(constrained, forUnits, tolerance);
  if (options !== forUnits && restoreTo < tolerance) {
    const isSameParts = !request.fresh && !growth.includes(Growth.Requested) && !successors.includes(DEPARTED);
    const isEven = isSameParts && (yield* run({ ...options, maxMoved: 0 })).metrics.imbalance <= options.tolerance;
    if (!isEven) options = yield* atLevel(constrained, forUnits, restoreTo);
  }
  const cut = yield* run(options);

  const result = yield* constrained.expand(cut, request.order);
  const before = given ?? (yield* units.spread(yield* ownersBefore(cut, request)));
  result.moves = yield* movesBetween(backend.passes(items), request, constrained, before, result.owners);
  if (cut.limitedBy !== 'max-moved') {
    result.limitedBy = isTolerated(result.metrics, tolerance, secondTolerance) ? null : 'heavy-items';
  }
  return result;
}
