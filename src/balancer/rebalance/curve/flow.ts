// Treats load as a fluid: plans on a draft how it is to flow, and then snaps the draft to the items.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { type Goals, sumOf } from '../goals.js';
import { REPAIR_FOR_LOAD, REPAIR_FOR_PARTS } from '../tuning.js';
import { allot } from './allot.js';
import { Draft } from './draft.js';
import type { Problem } from './problem.js';
import { adopt, repair } from './repair.js';
import { snap } from './snap.js';
import { transfer } from './transfer.js';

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

const roomUpTo = (bounds: Float64Array, { loads }: Draft): Float64Array =>
  bounds.map((bound, part) => bound - loads[part]);

/** Sheds the load over `level`, moving at most `budget`. */
export function* flowForLoad(problem: Problem, layout: Ranges, level: number, budget: number): Task<Ranges> {
  const { goals } = problem;
  const draft = new Draft(layout, goals.partCount, budget);
  yield* transfer(problem, draft, excessAt(goals, level, draft.loads), roomUpTo(goals.ceilings, draft));
  yield* repair(draft, goals, REPAIR_FOR_LOAD, layout.owners.length, draft.moved);
  return yield* snap(problem.view, draft, goals);
}

/** Also shares out what departed parts hold, and fills the parts that join or grow. */
export function* flowForParts(
  problem: Problem,
  layout: Ranges,
  growth: Uint8Array,
  level: number,
  budget: number,
): Task<Ranges> {
  const { goals } = problem;
  const draft = new Draft(layout, goals.partCount, budget);
  const { loads } = draft;
  const orphaned = (): number => goals.total - sumOf(loads);
  const orphanedAtFirst = orphaned();
  // When a part leaves a plan that has no islands, nothing but its own load moves.
  const mayRepair = !problem.isTraced && (orphanedAtFirst === 0 || draft.piecesOf.some((pieces) => pieces.length > 1));
  if (mayRepair) yield* adopt(draft, goals, Math.min(orphanedAtFirst, budget - sumOf(excessAt(goals, level, loads))));

  // The load that is freed anyway goes to the parts that grow, and the rest of it to any with room.
  const excess = excessAt(goals, level, loads);
  const left = budget - draft.moved;
  const freed = orphaned() + Math.min(sumOf(excess), left);
  const { fromFreed, promised } = allot(goals, loads, growth, freed, orphaned() + left);
  const allotted = roomUpTo(goals.capsAt(level), draft).map((room, part) => Math.min(room, fromFreed[part]));
  yield* transfer(problem, draft, excess, allotted);
  yield* transfer(problem, draft, excess, roomUpTo(goals.ceilings, draft));

  // Claimants that are still short draw on any part that is over its floor.
  const spare = loads.map((load, part) => load - Math.max(goals.floors[part], promised[part]));
  yield* transfer(problem, draft, spare, roomUpTo(promised, draft));

  if (mayRepair) {
    yield* repair(draft, goals, REPAIR_FOR_PARTS, draft.pieces().length, orphanedAtFirst + draft.moved);
  }
  return yield* snap(problem.view, draft, goals);
}
