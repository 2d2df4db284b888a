// What the exchanges of ghosts in arrays and in GPU buffers share, so that a group's ranks may mix the two.
import type { Channel } from '../messaging/channel.js';
import { ranksIn } from './exchange.js';

/** What a rank keeps from setting an exchange up. */
export interface GhostPattern {
  number: number;
  itemCount: number;
  periods: number[];
  /** Where each rank's stretch of the routes starts. A stretch is in rising order of item. */
  starts: Float64Array;
  sources: Float64Array;
  shifts: Int8Array;
}

/** Which ghosts a rank has. */
export interface GhostSources {
  /** How many ghosts this rank has. */
  readonly count: number;
  /** The ghosts of rank r's items are those from sources[r] up to sources[r + 1]. */
  readonly sources: Float64Array;
  /** `dimensions` numbers a ghost: how many periods lie between it and its item. */
  readonly shifts: Int8Array;
  /** The other ranks that this one sends to or hears from, in rising order. */
  readonly neighbours: readonly number[];
}

export function describeGhosts({ rank, size }: Channel, { starts, sources, shifts }: GhostPattern): GhostSources {
  const others = new Set([starts, sources].flatMap((each) => ranksIn(each, rank, 1)));
  return {
    count: sources[size],
    sources: sources.slice(),
    shifts: shifts.slice(),
    neighbours: [...others].sort((a, b) => a - b),
  };
}

/** What every rank must call alike. The receiver shifts, so ranks that differ in what they would shift must fail. */
export function operationOf(
  { number, periods }: GhostPattern,
  direction: 'forward' | 'reverse',
  names: string[],
  holdsPositions: unknown[] = [],
): string {
  const labels = names.map((name, index) =>
    periods.some(Boolean) && holdsPositions[index] ? `${name} shifted` : name,
  );
  return `${direction} (${labels.join(', ')}) of ghost exchange ${number}`;
}
