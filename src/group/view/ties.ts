// The ties that the ranks have learnt of. They travel as one entry for each key, however many items have it.
import { firstWhere } from '../../core/search.js';
import type { Tie } from '../../core/view.js';
import type { ListedTies } from './listing.js';
import { knownItemCovering, knownPrefixAt, type Segment } from './segments.js';

export const knowsTies = ({ start, end, run, listing, ties }: Segment): boolean =>
  end - start === 1 || (run ?? listing ?? ties) !== undefined;

/** The first segment on the way down that knows its ties, going each time to the first child that passes a test. */
function descend(root: Segment, isPast: (segment: Segment) => boolean): Segment | undefined {
  let segment = root;
  while (!knowsTies(segment)) {
    const { children } = segment;
    if (!children) return undefined;
    segment = children[firstWhere(0, children.length, (index) => isPast(children[index]))];
  }
  return segment;
}

function listedTie({ start, startPrefix }: Segment, { ends, prefixes }: ListedTies, tie: number): Tie {
  return { start: ends[tie - 1] ?? start, end: ends[tie], from: prefixes[tie - 1] ?? startPrefix, to: prefixes[tie] };
}

function tieAt(segment: Segment, curveIndex: number): Tie {
  const { ties, listing } = segment;
  if (ties) {
    const tie = firstWhere(0, ties.ends.length, (other) => ties.ends[other] > curveIndex);
    return listedTie(segment, ties, tie);
  }
  let { start, end } = segment;
  if (listing) {
    const keyAt = (item: number): bigint => listing.keys[listing.first + item];
    const key = keyAt(curveIndex - start);
    const edge = (isPast: (item: number) => boolean): number =>
      segment.start + firstWhere(0, segment.end - segment.start, isPast);
    [start, end] = [edge((item) => keyAt(item) >= key), edge((item) => keyAt(item) > key)];
  }
  const from = start === segment.start ? segment.startPrefix : (knownPrefixAt(segment, start) as bigint);
  return { start, end, from, to: knownPrefixAt(segment, end) as bigint };
}

export function knownTieAt(root: Segment, curveIndex: number): Tie | undefined {
  const segment = descend(root, ({ end }) => end > curveIndex);
  return segment && tieAt(segment, curveIndex);
}

export function knownTieCovering(root: Segment, offset: bigint): Tie | undefined {
  const segment = descend(root, ({ endPrefix }) => endPrefix > offset);
  if (!segment) return undefined;
  const { ties } = segment;
  if (ties)
    return listedTie(
      segment,
      ties,
      firstWhere(0, ties.ends.length, (tie) => ties.prefixes[tie] > offset),
    );
  return tieAt(segment, knownItemCovering(segment, offset)?.curveIndex ?? segment.start);
}
