// Changes a tree's leaves to the new parts. No item of a part that stays changes owner here.
import { groupsOf } from '../../../core/parts.js';
import type { PlanPart } from '../../../core/types.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import type { CheckedOptions } from '../../rebalancing/options.js';
import { type Branch, join } from '../tree.js';
import { TUNING } from '../tuning.js';

/** A branch beside which newcomers can be put. */
interface Host {
  branch: Branch;
  /** The axis and side of each plane above it, as 2 * axis + side, the nearest first. */
  path: number[];
  newcomers: number[];
}

/** The tree with each leaf's part replaced. A departed part's box falls to the other side of its plane. */
export function renameLeaves({ parts, split }: Branch, successors: ArrayLike<number>): Branch | undefined {
  if (!split) return successors[parts[0]] === DEPARTED ? undefined : { parts: [successors[parts[0]]] };
  const [lower, upper] = [renameLeaves(split.lower, successors), renameLeaves(split.upper, successors)];
  return lower && upper ? join(split.axis, split.plane, lower, upper) : (lower ?? upper);
}

/** Gives the boxes of departed parts to newcomers of the same group, and returns the newcomers that are left. */
function takeVacancies(previous: PlanPart[], parts: PlanPart[], heirs: Int32Array): number[] {
  const stayers = new Set(heirs);
  const waiting = new Map<string | undefined, number[]>();
  for (let part = parts.length - 1; part >= 0; part--) {
    if (stayers.has(part)) continue;
    if (!waiting.get(parts[part].group)?.push(part)) waiting.set(parts[part].group, [part]);
  }
  previous.forEach(({ group }, index) => {
    if (heirs[index] === DEPARTED) heirs[index] = waiting.get(group)?.pop() ?? DEPARTED;
  });
  return [...waiting.values()].flat().sort((a, b) => a - b);
}

/** The largest branches that lie within one group, and each group's leaves. */
function findHosts(root: Branch, parts: PlanPart[]): { units: Host[]; leavesOf: Map<string | undefined, Host[]> } {
  const units: Host[] = [];
  const leavesOf = new Map<string | undefined, Host[]>();
  const visit = (branch: Branch, path: number[], isInUnit: boolean): void => {
    const { group } = parts[branch.parts[0]];
    const isUnit = !branch.split || (group !== undefined && branch.parts.every((part) => parts[part].group === group));
    if (isUnit && !isInUnit) units.push({ branch, path, newcomers: [] });
    if (branch.split) {
      const { axis, lower, upper } = branch.split;
      visit(lower, [2 * axis, ...path], isUnit);
      visit(upper, [2 * axis + 1, ...path], isUnit);
    } else if (group !== undefined) {
      const leaf = { branch, path, newcomers: [] };
      if (!leavesOf.get(group)?.push(leaf)) leavesOf.set(group, [leaf]);
    }
  };
  visit(root, [], false);
  return { units, leavesOf };
}

/**
 * Load comes to a newcomer across the planes above its host, and most of it across the nearest. What crosses a plane
 * that the host touches need not be passed on by the boxes in between, so a host counts as busier for each of those.
 */
function preference({ path }: Host): number {
  const firstUntouched = path.findIndex((face, at) => path.indexOf(face) < at);
  return 1 + TUNING.touchedPlane * (firstUntouched < 0 ? path.length : firstUntouched);
}

/** Deals the arrivals out in turn: to the shallowest hosts first, which keeps the tree low, and then to the busiest. */
function deal(hosts: Host[], arrivals: number[][], levelOf: (branch: Branch) => number): void {
  if (arrivals.length === 0) return;
  const inTurn = hosts
    .map((host) => ({ host, level: levelOf(host.branch) * preference(host) }))
    .sort((a, b) => a.host.path.length - b.host.path.length || b.level - a.level);
  arrivals.forEach((arrival, turn) => {
    for (const part of arrival) inTurn[turn % inTurn.length].host.newcomers.push(part);
  });
}

/**
 * A newcomer shares the box of one of its group's parts, and a new group that of a whole group. The planes between them
 * are still to be chosen. Undefined if no part stays or takes a vacancy.
 * @param levels each previous part's load for each unit of its share
 */
export function seatParts(root: Branch, { plan, parts, successors }: CheckedOptions, levels: Float64Array) {
  const heirs = successors.slice();
  const newcomers = takeVacancies(plan.parts, parts, heirs);
  const renamed = renameLeaves(root, heirs);
  if (!renamed || newcomers.length === 0) return renamed;

  const levelOfPart = new Map(Array.from(heirs, (heir, previous) => [heir, levels[previous]]));
  const levelOf = ({ parts }: Branch): number =>
    parts.reduce((sum, part) => sum + (levelOfPart.get(part) as number), 0) / parts.length;
  const { units, leavesOf } = findHosts(renamed, parts);
  const newUnits: number[][] = [];
  for (const indices of groupsOf(newcomers.map((part) => parts[part]))) {
    const members = indices.map((index) => newcomers[index]);
    const leaves = leavesOf.get(parts[members[0]].group);
    if (leaves)
      deal(
        leaves,
        members.map((part) => [part]),
        levelOf,
      );
    else newUnits.push(members);
  }
  deal(units, newUnits, levelOf);

  const [atLeaf, atUnit] = [[...leavesOf.values()].flat(), units].map(
    (hosts) => new Map(hosts.map(({ branch, newcomers }) => [branch, newcomers])),
  );
  const beside = (host: Branch, arrivals: number[] = []): Branch =>
    arrivals.length > 0 ? { parts: host.parts.concat(arrivals), host } : host;
  const seat = (branch: Branch): Branch => {
    const { split } = branch;
    const inside = split
      ? join(split.axis, split.plane, seat(split.lower), seat(split.upper))
      : beside(branch, atLeaf.get(branch));
    return beside(inside, atUnit.get(branch));
  };
  return seat(renamed);
}
