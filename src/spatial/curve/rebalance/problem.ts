import { groupsOf } from '../../../core/parts.js';
import { each, type Task } from '../../../core/task.js';
import type { Dimensions, PlanPart } from '../../../core/types.js';
import type { CurveView } from '../../../core/view.js';
import type { LoadLimits } from '../../../partition/levels.js';

/** The parts of each node. */
export interface Groups {
  members: number[][];
  groupOf: Int32Array;
}

/** Undefined if groups make no difference: each part is alone, or all are in one. */
export function* findGroups(parts: readonly PlanPart[]): Task<Groups | undefined> {
  if (parts.every(({ group }) => group === undefined)) return undefined;
  const members = yield* groupsOf(parts);
  if (members.length === 1 || members.length === parts.length) return undefined;
  const groupOf = new Int32Array(parts.length);
  yield* each(members, (list, group) => {
    for (const part of list) groupOf[part] = group;
  });
  return { members, groupOf };
}

/** What stays the same from one step to the next. */
export interface Problem {
  view: CurveView;
  /** Whether the view is a `TiedView`. */
  keepsTies: boolean;
  parts: readonly PlanPart[];
  limits: LoadLimits;
  groups: Groups | undefined;
  /** Undefined for keyed items, whose places in space are not known. */
  dimensions: Dimensions | undefined;
  /** Whether the layout was just drawn in a new frame, which has already weighed its ranges against moves. */
  isReframed: boolean;
}
