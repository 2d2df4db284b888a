// Parts in groups, such as the processes of one node. Load first flows between whole groups, which gives each its
// *territory* on the curve. The parts of a group then share out its territory.
import type { Ranges } from '../../../core/ranges.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { Goals } from '../../rebalancing/goals.js';
import { toLayout } from './layout.js';
import type { Groups, Problem } from './problem.js';

/** The same problem with each group as one part, which may hold only what its members can be filled to. */
export function betweenGroups(problem: Problem, { members }: Groups): Problem {
  const { view, goals } = problem;
  const parts = members.map((list, group) => ({
    id: String(group),
    share: list.reduce((sum, part) => sum + goals.shares[part], 0),
  }));
  return { ...problem, parts, goals: new Goals(view, parts, goals.ceilingLevel), groups: undefined };
}

/** Each group grows in the strongest way that any of its members does. */
export const growthOfGroups = (growth: Uint8Array, { members }: Groups): Uint8Array =>
  Uint8Array.from(members, (list) => list.reduce((most, part) => Math.max(most, growth[part]), 0));

export function territoriesOf({ view }: Problem, { bounds, prefixes, owners }: Ranges, { groupOf }: Groups): Ranges {
  return toLayout(
    Array.from(owners, (owner, range) => ({
      curveIndex: bounds[range],
      prefix: prefixes[range],
      owner: groupOf[owner] ?? DEPARTED,
    })),
    view,
  );
}

/**
 * The layout cut at the territories' edges, with the group of each range. What a part holds outside its own group's
 * territory is treated like the load of a departed part.
 */
export function withinTerritories(layout: Ranges, territories: Ranges, { groupOf }: Groups) {
  const [bounds, prefixes, owners, rangeGroups] = [[0], [0n], [] as number[], [] as number[]];
  for (let [range, territory] = [0, 0]; range < layout.owners.length; ) {
    const [owner, group] = [layout.owners[range], territories.owners[territory]];
    owners.push(groupOf[owner] === group ? owner : DEPARTED);
    rangeGroups.push(group);
    const order = layout.bounds[range + 1] - territories.bounds[territory + 1];
    bounds.push(order < 0 ? layout.bounds[range + 1] : territories.bounds[territory + 1]);
    prefixes.push(order < 0 ? layout.prefixes[range + 1] : territories.prefixes[territory + 1]);
    if (order <= 0) range++;
    if (order >= 0) territory++;
  }
  const ranges = {
    bounds: new Float64Array(bounds),
    prefixes: new BigUint64Array(prefixes),
    owners: new Int32Array(owners),
  };
  return { ranges, rangeGroups };
}
