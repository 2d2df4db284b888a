// The consistent hash ring that says which part keeps an item's record, and its picture.
import { ConsistentHashRing } from 'curvecut/cluster';
import { find } from '../dom.js';
import type { Part } from '../job.js';
import { cssColour } from '../palette.js';

export type Ring = ConsistentHashRing<string>;

/** Fewer than the default, so that single arcs can be seen. */
const POINTS_A_MEMBER = 24;
/** The share that has a weight of 1. It is fixed, so that a change to one member leaves the others' points alone. */
const UNIT_SHARE = 16;

export function ringOf(parts: Part[]): Ring {
  const ring = new ConsistentHashRing<string>(POINTS_A_MEMBER);
  for (const { id, share } of parts) ring.insert(id, share / UNIT_SHARE);
  return ring;
}

export function drawRing(ring: Ring, parts: Part[]): void {
  const colours = new Map(parts.map(({ id, colour }) => [id, cssColour(colour)]));
  const stops = ring.arcs().map(({ start, end, member }) => `${colours.get(member)} ${start}turn ${end}turn`);
  find('#ring-arcs').style.background = `conic-gradient(${stops.join()})`;
}

export function markKey(ring: Ring, key: string | undefined): void {
  const mark = find('#ring-mark');
  mark.hidden = key === undefined;
  if (key !== undefined) mark.style.rotate = `${ring.positionOf(key)}turn`;
}
