// Moves load as if it were a fluid, and only then looks at the items.
//
//   1. Parts in many pieces exchange their small ones for a range of a departed part.
//   2. Work out what each part must shed, and what each growing part is to get.
//   3. Transfer that load.
//   4. Spend a few more moves on dissolving islands.
//   5. Round the new cuts to the edges of items.
//
// The fluid layout stays within the budget, and rounding moves only items that it moves whole, so the result does too.

import { clamp } from '../../../core/clamp.js';
import { assert } from '../../../core/errors.js';
import { sumOf } from '../../../core/parts.js';
import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import { each, filled, filtered, isPauseDue, mapped, type Task } from '../../../core/task.js';
import type { CoveringItem } from '../../../core/view.js';
import { LoadLimits } from '../../../partition/levels.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import { fetchWithKeys, itemsCovering } from '../../view/look-ups.js';
import { FluidLayout, NEW_CUT, type Piece } from './fluid-layout.js';
import { dissolveIslands, REPAIR_OF_GROUPS, type RepairEffort, takeOverOrphans } from './islands.js';
import { forEachOverlap, loadsOf, movedLoad, toLayout } from './layout.js';
import type { Groups, Problem } from './problem.js';
import { transfer } from './transfer.js';

/** An item over this share of its receiver's target stays put when a cut falls in it, and is left to packing. */
const HEAVY_ITEM = 0.25;

const changed = (values: Float64Array, change: (value: number, part: number) => number): Task<Float64Array> =>
  filled(new Float64Array(values.length), (part) => change(values[part], part));

interface FlowRequest {
  /** The level that parts are to come down to. */
  level: number;
  /** Which parts are to be filled. */
  growth: Uint8Array;
  effort: RepairEffort;
  /** The most load to move. */
  budget: number;
}

/** Sheds the load over a level and all that departed parts hold, and fills the parts that grow. */
export function* flow(problem: Problem, layout: Ranges, request: FlowRequest): Task<Ranges> {
  const { parts, groups, limits } = problem;
  // Going by groups moves more, so it is only for where moves are not scarce.
  if (groups && request.level === limits.level) {
    const flowed = yield* flowByGroups(problem, layout, request, groups);
    if ((yield* movedLoad(layout, flowed)) <= request.budget) return flowed;
  }
  return yield* flowAmongParts(
    problem,
    yield* FluidLayout.of(layout, parts.length, request.budget, groups?.groupOf),
    request,
  );
}

/** @param owed loads that parts are to be brought back to, having lost some to another group */
function* flowAmongParts(
  problem: Problem,
  fluid: FluidLayout,
  request: FlowRequest,
  owed?: Float64Array,
): Task<Ranges> {
  const { limits, groups } = problem;
  const { level, growth, effort } = request;
  const { loads } = fluid;

  // 1. This may use only what the budget leaves once the excess has been shed.
  const orphaned = limits.total - sumOf(loads);
  const spareBudget = fluid.budget - sumOf(yield* excessAt(limits, level, fluid));
  yield* takeOverOrphans(fluid, limits, effort, Math.min(orphaned, spareBudget));

  // 2. The excess and the load of departed parts are *freed*: they have to move in any case.
  const excess = yield* excessAt(limits, level, fluid);
  const stillOrphaned = limits.total - sumOf(loads);
  const freed = stillOrphaned + Math.min(sumOf(excess), fluid.budgetLeft);
  const { fromFreed, fromAnyone } = yield* quotasOf(limits, loads, growth, freed, stillOrphaned + fluid.budgetLeft);
  yield* each(owed ?? [], (load, part) => {
    fromFreed[part] = Math.max(fromFreed[part], load);
    fromAnyone[part] = Math.max(fromAnyone[part], load);
  });

  // 3. Inside each group first, so that only what no part of its group can take, or give, crosses to another.
  const roomUpTo = (bounds: Float64Array): Task<Float64Array> => changed(bounds, (bound, part) => bound - loads[part]);
  const cappedQuotas = yield* changed(limits.capsAt(level), (cap, part) => Math.min(cap, fromFreed[part]));
  for (const within of groups ? [groups, undefined] : [undefined]) {
    // Freed load goes to the parts that grow, and the rest of it to any with room.
    yield* transfer(problem, fluid, excess, yield* roomUpTo(cappedQuotas), within);
    yield* transfer(problem, fluid, excess, yield* roomUpTo(limits.ceilings), within);
    // If that was too little for a part that joined or had its share raised, others give what they have over their floors.
    const spare = yield* changed(loads, (load, part) => load - Math.max(limits.floors[part], fromAnyone[part]));
    yield* transfer(problem, fluid, spare, yield* roomUpTo(fromAnyone), within);
  }

  // 4 and 5.
  yield* dissolveIslands(fluid, limits, effort, orphaned + fluid.moved);
  yield;
  return yield* roundToItems(problem, fluid);
}

/** What each part must shed to come down to `level`. */
function* excessAt(limits: LoadLimits, level: number, { loads, budgetLeft }: FluidLayout): Task<Float64Array> {
  const { ceilings, targets, grain } = limits;
  const caps = limits.capsAt(level);
  const least = yield* changed(caps, (cap, part) => Math.max(0, loads[part] - cap));
  // A donor sheds a little more, since the item under each of its cuts stays with it; but not if moves are scarce.
  const ample = yield* changed(least, (excess, part) => {
    const margin = Math.min(2 * grain, caps[part] - ceilings[part], (ceilings[part] - targets[part]) / 4);
    return excess && excess + Math.max(0, Math.ceil(margin));
  });
  return level > limits.level || sumOf(ample) > budgetLeft ? least : ample;
}

/**
 * The loads that growing parts are to reach: from the freed load, and from any donor if need be. Three needs are met in
 * turn, and where there is too little, all parts with one kind of need get the same share of it.
 * @param affordable the most that the first need may get
 */
function* quotasOf(limits: LoadLimits, loads: Float64Array, growth: Uint8Array, freed: number, affordable: number) {
  if (!growth.includes(Growth.Requested) && !growth.includes(Growth.Inherited))
    return { fromFreed: loads.slice(), fromAnyone: new Float64Array(loads.length) };
  const { floors, targets, grain } = limits;
  // A little over the floor, since the item under a new cut stays with its donor.
  const enough = yield* changed(floors, (floor, part) =>
    Math.min(floor + grain, Math.max(floor, Math.floor(targets[part]))),
  );
  const shortfalls = (kind: Growth): Task<Float64Array> =>
    changed(loads, (load, part) => (growth[part] === kind && load < floors[part] ? enough[part] - load : 0));
  const granted = (needs: Float64Array, supply: number): Task<Float64Array> => {
    const share = clamp(supply / sumOf(needs) || 0, 0, 1);
    return changed(needs, (need) => share * need);
  };
  // Parts that joined or were raised reach their floors, then those that grew as others left, and then both their targets.
  const [requested, inherited] = [yield* shortfalls(Growth.Requested), yield* shortfalls(Growth.Inherited)];
  const rest = yield* changed(enough, (load, part) =>
    requested[part] || inherited[part] ? Math.max(0, targets[part] - load) : 0,
  );
  const first = yield* granted(requested, affordable);
  const second = yield* granted(inherited, freed - sumOf(requested));
  const third = yield* granted(rest, freed - sumOf(requested) - sumOf(inherited));
  return {
    fromFreed: yield* changed(loads, (load, part) => load + Math.ceil(first[part] + second[part] + third[part])),
    fromAnyone: yield* changed(loads, (load, part) => (requested[part] ? load + Math.ceil(first[part]) : 0)),
  };
}

/** Moves the new cuts to the edges of items, with one batch of look-ups. */
function* roundToItems({ view, limits }: Problem, fluid: FluidLayout): Task<Ranges> {
  const { original } = fluid;
  // Whatever departed parts still hold weighs nothing, and goes to a neighbour.
  const pieces = yield* fluid.pieces((piece) => piece.owner !== DEPARTED);
  assert(pieces.length > 0, 'some part holds a range');
  const startsAtNewCut = (piece: Piece | undefined): boolean => piece?.range === NEW_CUT && piece.from < limits.total;
  const newCuts = yield* mapped(yield* filtered(pieces, startsAtNewCut), (piece) => piece.from);
  yield* fetchWithKeys(view, newCuts);
  const items = yield* itemsCovering(view, newCuts);

  /** A divided item stays put if it is heavy or its owner keeps any of it. Otherwise the piece with most of it gets it. */
  function ownerOf(item: CoveringItem, sharers: Piece[]): number {
    const [from, to] = [Number(item.start), Number(item.end)];
    const held = (piece: Piece): number => Math.min(piece.to, to) - Math.max(piece.from, from);
    const { owner } = sharers.reduce((best, piece) => (held(piece) > held(best) ? piece : best));
    const holder = original.owners[lastAtMost(original.bounds, item.curveIndex)];
    const isHeavy = sharers.length > 1 && to - from > HEAVY_ITEM * limits.targets[owner];
    const stays = holder !== DEPARTED && (isHeavy || sharers.some((piece) => piece.owner === holder));
    return stays ? holder : owner;
  }

  const [bounds, prefixes, owners] = [[0], [0n], [pieces[0].owner]];
  for (let at = 0, cut = 0, step = 0; at < pieces.length; step++) {
    if (isPauseDue(step)) yield;
    if (startsAtNewCut(pieces[at])) {
      // The item under the cut becomes a range, and the last piece that shares it goes on from there.
      const item = items[cut];
      const sharers = at > 0 && pieces[at].from > Number(item.start) ? [pieces[at - 1]] : [];
      for (; startsAtNewCut(pieces[at]) && items[cut].curveIndex === item.curveIndex; cut++) sharers.push(pieces[at++]);
      bounds.push(item.curveIndex, item.curveIndex + 1);
      prefixes.push(item.start, item.end);
      owners.push(ownerOf(item, sharers), pieces[at - 1].owner);
      continue;
    }
    const { range, owner } = pieces[at++];
    if (range === NEW_CUT) continue;
    bounds.push(original.bounds[range]);
    prefixes.push(original.prefixes[range]);
    owners.push(owner);
  }
  return yield* toLayout({ bounds, prefixes, owners }, view);
}

/** Load flows between whole groups, and then the parts of each share out its ranges. It may move any amount. */
function* flowByGroups(problem: Problem, layout: Ranges, request: FlowRequest, groups: Groups): Task<Ranges> {
  const { view, limits } = problem;
  const { members, groupOf } = groups;

  // Each group acts as one part, which may hold only what its members can be filled to, and grows if any of them does.
  const parts = yield* mapped(members, (list, group) => ({
    id: String(group),
    share: list.reduce((sum, part) => sum + limits.shares[part], 0),
  }));
  const outer = {
    ...problem,
    parts,
    limits: yield* LoadLimits.of(view, parts, limits.ceilingLevel),
    groups: undefined,
  };
  const before = yield* toLayout({ ...layout, owners: layout.owners.map((owner) => groupOf[owner] ?? DEPARTED) }, view);
  const after = yield* flow(outer, before, {
    level: outer.limits.level,
    growth: Uint8Array.from(members, (list) => list.reduce((most, part) => Math.max(most, request.growth[part]), 0)),
    effort: problem.isReframed ? request.effort : REPAIR_OF_GROUPS,
    budget: Infinity,
  });

  // What a part holds in another group's ranges is now handed out like the load of a departed part.
  const [bounds, prefixes, owners, rangeGroups] = [[0], [0n], [] as number[], [] as number[]];
  yield* forEachOverlap(layout, after, (owner, group, load, end) => {
    bounds.push(end);
    prefixes.push(prefixes[owners.length] + load);
    owners.push(groupOf[owner] === group ? owner : DEPARTED);
    rangeGroups.push(group);
  });
  const ranges = {
    bounds: new Float64Array(bounds),
    prefixes: new BigUint64Array(prefixes),
    owners: new Int32Array(owners),
  };
  yield;
  const fluid = yield* FluidLayout.of(ranges, limits.partCount, Infinity, groupOf, rangeGroups);
  const owed = yield* changed(loadsOf(layout, limits.partCount), (load, part) => Math.min(load, limits.floors[part]));
  return yield* flowAmongParts(problem, fluid, request, owed);
}
