// Decides how much each part that joins or grows is to receive.

import { Growth } from '../../../partition/match-parts.js';
import { type Goals, sumOf } from '../../rebalancing/goals.js';

export interface Allotment {
  /** The load that each part is to reach from what others give up anyway. */
  fromFreed: Float64Array;
  /** The load that each claimant is to reach, from any donor if need be; 0 for other parts. */
  promised: Float64Array;
}

/** The share of a need that a supply covers. */
const coverage = (supply: number, need: number): number => Math.max(0, Math.min(1, supply / need || 0));

/**
 * Three needs are met in turn: claimants reach their floors, heirs reach theirs, and both rise on to their targets.
 * Where there is too little, all with one kind of need get the same share of it.
 * @param freed the load of departed parts, and that over the caps
 * @param affordable the most that claimants may get in all
 */
export function allot(
  { floors, targets, grain }: Goals,
  loads: Float64Array,
  growth: Uint8Array,
  freed: number,
  affordable: number,
): Allotment {
  // A little over the floor, since the item under a new cut stays with its donor.
  const enough = floors.map((floor, part) => Math.min(floor + grain, Math.max(floor, Math.floor(targets[part]))));
  const needsOf = (kind: Growth): Float64Array =>
    loads.map((load, part) => (growth[part] === kind && load < floors[part] ? enough[part] - load : 0));
  const claimed = needsOf(Growth.Claims);
  const inherited = needsOf(Growth.Inherits);
  const toTarget = enough.map((load, part) =>
    claimed[part] || inherited[part] ? Math.max(0, targets[part] - load) : 0,
  );

  const ofClaimed = coverage(affordable, sumOf(claimed));
  const ofInherited = coverage(freed - sumOf(claimed), sumOf(inherited));
  const ofToTarget = coverage(freed - sumOf(claimed) - sumOf(inherited), sumOf(toTarget));
  return {
    fromFreed: loads.map(
      (load, part) =>
        load + Math.ceil(ofClaimed * claimed[part] + ofInherited * inherited[part] + ofToTarget * toTarget[part]),
    ),
    promised: loads.map((load, part) => (claimed[part] ? load + Math.ceil(ofClaimed * claimed[part]) : 0)),
  };
}
