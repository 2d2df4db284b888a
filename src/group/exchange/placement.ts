// Which rank holds each part.
//
// A fresh list of parts is dealt out in blocks: part p goes to rank floor(p * size / parts). `shardedRebalance` keeps
// each surviving part on its rank. Where that departs from the blocks, it writes the ranks into the parts, so they
// travel with the result and with a saved plan, and every call reads the same placement from its arguments alone.
// A record made for another number of ranks is ignored.

import { expected } from '../../core/errors.js';
import { checkWhole } from '../../core/fields.js';
import { each, mapped, type Task } from '../../core/task.js';
import type { Partition, PlanPart } from '../../core/types.js';
import { DEPARTED } from '../../partition/match-parts.js';
import { fingerprint } from '../messaging/fingerprint.js';
import type { Group } from '../messaging/group.js';

/** A partition's parts, or its plan, which has them. */
export type PartsOrPlan = Pick<Partition, 'parts'> | { plan: Pick<Partition, 'parts'> };

/** The options of the calls that need to know which rank holds each part. */
export interface PlacementOptions {
  /** The rank that holds each part, in place of what `partRanksOf` gives. */
  partRanks?: ArrayLike<number>;
  signal?: AbortSignal;
}

const inBlocks = (count: number, size: number): Int32Array =>
  new Int32Array(count).map((_, part) => Math.floor((part * size) / count));

/** The rank that holds each part of a result, and to which `migrate` sends its items by default. */
export function partRanksOf({ size }: Pick<Group, 'size'>, result: PartsOrPlan): Int32Array {
  const parts = (result as { plan?: Partition })?.plan?.parts ?? (result as Partition)?.parts;
  if (!Array.isArray(parts)) throw expected('INVALID_OWNERS', 'the result', 'an object with parts or a plan', result);
  if (parts[0]?.placement?.size !== size) return inBlocks(parts.length, size);
  return Int32Array.from(parts, (part, index) =>
    checkWhole('INVALID_PLAN', `parts[${index}].placement.rank`, part?.placement?.rank, 0, size - 1),
  );
}

/** The parts' ranks for a call that moves items. */
export function checkPlacement(group: Pick<Group, 'size'>, result: PartsOrPlan, given?: ArrayLike<number>): Int32Array {
  const ranks = partRanksOf(group, result);
  if (given === undefined) return ranks;
  if (given?.length !== ranks.length) {
    throw expected('INVALID_OPTION', 'partRanks', `one rank for each of ${ranks.length} parts`, given);
  }
  return Int32Array.from(given, (rank, part) =>
    checkWhole('INVALID_OPTION', `partRanks[${part}]`, rank, 0, group.size - 1),
  );
}

/** For each part, 1 if that rank holds it. */
export const heldBy = (rank: number, ranks: Int32Array): Uint32Array =>
  Uint32Array.from(ranks, (holder) => Number(holder === rank));

export function describePlacement(ranks: Int32Array): string {
  const changes: number[] = [];
  for (let part = 0; part < ranks.length; part++)
    if (part === 0 || ranks[part] !== ranks[part - 1]) changes.push(part, ranks[part]);
  return `${ranks.length} parts ${fingerprint(changes)}`;
}

/**
 * Gives `parts` their placement: survivors keep their ranks, and the others go to the ranks that have the fewest.
 * @param oneEach the caller asked for as many parts as there are ranks, and so wants no rank left without one
 */
export function* placeParts(
  group: Group,
  previous: PlanPart[],
  { parts, successors }: { parts: PlanPart[]; successors: Int32Array },
  oneEach: boolean,
): Task<PlanPart[]> {
  const { size } = group;
  const previousRanks = partRanksOf(group, { parts: previous });
  const kept: (number | undefined)[] = new Array(parts.length);
  yield* each(successors, (successor, part) => {
    if (successor !== DEPARTED) kept[successor] = previousRanks[part];
  });
  if (inBlocks(parts.length, size).every((rank, part) => rank === (kept[part] ?? rank))) return parts;

  const held = new Uint32Array(size);
  let joining = 0;
  for (const rank of kept) {
    if (rank === undefined) joining++;
    else held[rank]++;
  }
  if (oneEach && held.some((count) => count > 1)) return parts;
  const vacancies: number[] = [];
  for (let level = 0; vacancies.length < joining; level++) {
    for (let rank = 0; rank < size && vacancies.length < joining; rank++) if (held[rank] <= level) vacancies.push(rank);
  }
  // Parts that follow each other in the list tend to be neighbours, so they fill one rank's vacancies together.
  vacancies.sort((a, b) => b - a);
  return yield* mapped(parts, (part, index) => ({
    ...part,
    placement: { rank: kept[index] ?? (vacancies.pop() as number), size },
  }));
}
