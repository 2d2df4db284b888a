// Treats load as a fluid: plans on a draft how it is to flow, and then snaps the draft to the items.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { type Goals, sumOf } from '../../rebalancing/goals.js';
import { REPAIR_OF_GROUPS, type RepairEffort } from '../../rebalancing/tuning.js';
import { allot } from './allot.js';
import { Draft } from './draft.js';
import { betweenGroups, growthOfGroups, territoriesOf, withinTerritories } from './groups.js';
import { loadsOf, movedLoad } from './layout.js';
import type { Groups, Problem } from './problem.js';
import { adopt, repair } from './repair.js';
import { snap } from './snap.js';
import { transfer } from './transfer.js';

export interface FlowOrder {
  /** The level that parts are to come down to. */
  level: number;
  /** Which parts are to be filled. */
  growth: Uint8Array;
  effort: RepairEffort;
  /** The most load to move. */
  budget: number;
  /** Loads that parts are to be brought back to, having lost some to another group's territory. */
  restored?: Float64Array;
}

/** What each part must shed to come down to `level`. */
function excessAt(goals: Goals, level: number, loads: Float64Array): Float64Array {
  const { ceilings, targets, grain, limit } = goals;
  return goals.capsAt(level).map((cap, part) => {
    if (loads[part] <= cap) return 0;
    // A donor sheds a little more, since the item under each of its cuts stays with it; but not if moves are scarce.
    const margin = Math.min(2 * grain, cap - ceilings[part], (ceilings[part] - targets[part]) / 4);
    return loads[part] - cap + (level > limit ? 0 : Math.max(0, Math.ceil(margin)));
  });
}

/** Makes the moves that are needed, each of them once. */
function* shedAndFill(problem: Problem, draft: Draft, { level, growth, restored }: FlowOrder): Task<void> {
  const { goals, groups } = problem;
  const { loads } = draft;
  const roomUpTo = (bounds: Float64Array): Float64Array => bounds.map((bound, part) => bound - loads[part]);
  const excess = excessAt(goals, level, loads);
  const [orphaned, left] = [goals.total - sumOf(loads), draft.budgetLeft];
  const { fromFreed, promised } = allot(
    goals,
    loads,
    growth,
    orphaned + Math.min(sumOf(excess), left),
    orphaned + left,
  );
  restored?.forEach((load, part) => {
    fromFreed[part] = Math.max(fromFreed[part], load);
    promised[part] = Math.max(promised[part], load);
  });
  // Only what no part of its group can take, or give, crosses to another.
  for (const within of groups ? [groups, undefined] : [undefined]) {
    // The load that is freed anyway goes to the parts that grow, and the rest of it to any with room.
    const allotted = roomUpTo(goals.capsAt(level)).map((room, part) => Math.min(room, fromFreed[part] - loads[part]));
    yield* transfer(problem, draft, excess, allotted, within);
    yield* transfer(problem, draft, excess, roomUpTo(goals.ceilings), within);
    // Claimants that are still short draw on any part that is over its floor.
    const spare = loads.map((load, part) => load - Math.max(goals.floors[part], promised[part]));
    yield* transfer(problem, draft, spare, roomUpTo(promised), within);
  }
}

function* flowOn(problem: Problem, draft: Draft, order: FlowOrder): Task<Ranges> {
  const { view, goals } = problem;
  const { level, effort, budget } = order;
  const orphaned = goals.total - sumOf(draft.loads);
  yield;
  yield* adopt(draft, goals, effort, Math.min(orphaned, budget - sumOf(excessAt(goals, level, draft.loads))));
  yield* shedAndFill(problem, draft, order);
  yield* repair(draft, goals, effort, orphaned + draft.moved);
  yield;
  return yield* snap(view, draft, goals);
}

/** Between the groups, and then within each. It may move any amount. */
function* flowByGroups(problem: Problem, layout: Ranges, order: FlowOrder, groups: Groups): Task<Ranges> {
  const outer = betweenGroups(problem, groups);
  const territories = yield* flow(outer, territoriesOf(problem, layout, groups), {
    level: outer.goals.limit,
    growth: growthOfGroups(order.growth, groups),
    effort: problem.isTraced ? order.effort : REPAIR_OF_GROUPS,
    budget: Infinity,
  });
  const { ranges, rangeGroups } = withinTerritories(layout, territories, groups);
  yield;
  const draft = new Draft(ranges, problem.parts.length, Infinity, groups.groupOf, rangeGroups);
  const { floors, partCount } = problem.goals;
  const restored = loadsOf(layout, partCount).map((load, part) => Math.min(load, floors[part]));
  return yield* flowOn(problem, draft, { ...order, restored, budget: Infinity });
}

/** Sheds the load over a level and all that departed parts hold, and fills the parts that grow. */
export function* flow(problem: Problem, layout: Ranges, order: FlowOrder): Task<Ranges> {
  const { parts, groups, goals } = problem;
  if (groups && order.level === goals.limit) {
    const flowed = yield* flowByGroups(problem, layout, order, groups);
    if (movedLoad(layout, flowed) <= order.budget) return flowed;
  }
  return yield* flowOn(problem, new Draft(layout, parts.length, order.budget, groups?.groupOf), order);
}
