// What a simulation's box does to its atoms: it makes lengths of fractions, and makes axes periodic.
import { CurvecutError, expected } from '../../core/errors.js';
import type { Box } from '../../core/types.js';
import { isObject } from '../table/json.js';
import { fileError } from '../table/source.js';
import type { SimulationBox, Table } from '../table/table.js';
import type { Choice, Chosen } from './choose-columns.js';

/** What a reading keeps of the box. */
export interface BoxReading {
  /** Which coordinates wrap around the box that the file declares: none, those that it says, or one flag for each. */
  periodic?: boolean | boolean[];
  /** @internal The box of which the coordinates were fractions, for a later file that has the fractions alone. */
  box?: SimulationBox;
}

/** The edge of the box along which a column measures. */
interface Edge {
  edge: number;
  isFraction: boolean;
}

/** LAMMPS marks coordinates that are fractions of the box with s, and those that are not wrapped with u. */
const COORDINATE = /^([xyz])(s?)u?$/i;

export function checkPeriodicOption(name: string, periodic: unknown): void {
  if ([periodic ?? true].flat().every((flag) => typeof flag === 'boolean')) return;
  throw expected('INVALID_OPTION', name, 'true, false or an array of them', periodic);
}

export function checkBoxReading({ periodic, box }: Record<string, unknown>): void {
  checkPeriodicOption('reading.periodic', periodic);
  const isTriple = (value: unknown, test: (one: unknown) => boolean = Number.isFinite): boolean =>
    Array.isArray(value) && value.length === 3 && value.every((one) => test(one));
  if (box === undefined || (isObject(box) && isTriple(box.min) && isTriple(box.max) && isTriple(box.tilts, isTriple)))
    return;
  throw expected('INVALID_OPTION', 'reading.box', 'the box of an earlier reading', box);
}

function edgeOf({ named }: Table, { index, column }: Chosen): Edge | undefined {
  // Extended XYZ that lists no properties has the species and then the position.
  if (!named) return index >= 1 && index <= 3 ? { edge: index - 1, isFraction: false } : undefined;
  const [, letter, mark] = COORDINATE.exec(column.name.trim()) ?? [];
  return letter ? { edge: 'xyz'.indexOf(letter.toLowerCase()), isFraction: mark !== '' } : undefined;
}

/** An edge that no column measures is left out, so --no-z looks along the third edge. */
function scaled(name: string, fractions: Float64Array, edges: (Edge | undefined)[], box: SimulationBox): Float64Array {
  const { min, max, tilts } = box;
  const dimensions = edges.length;
  const positions = fractions.slice();
  for (const [axis, own] of edges.entries()) {
    if (!own?.isFraction) continue;
    const steps = edges.map((other, at) => {
      if (at === axis) return max[own.edge] - min[own.edge];
      const tilt = other ? tilts[other.edge][own.edge] : 0;
      if (tilt === 0 || other?.isFraction) return tilt;
      throw fileError(name, 'has a tilted box, so its coordinates must all be fractions, such as xs, or all lengths');
    });
    for (let start = 0; start < positions.length; start += dimensions) {
      let length = min[own.edge];
      for (let at = 0; at < dimensions; at++) length += fractions[start + at] * steps[at];
      positions[start + axis] = length;
    }
  }
  return positions;
}

/** One flag for each coordinate. They are all false for a box that cannot be periodic. */
function periodicAxes(table: Table, box: SimulationBox, edges: (Edge | undefined)[], wanted: true | boolean[]) {
  const axes = edges.map((own, axis) =>
    wanted === true ? own !== undefined && box.periodic[own.edge] : wanted[axis] === true,
  );
  const isUpright = (own: Edge | undefined): boolean =>
    own !== undefined && box.max[own.edge] > box.min[own.edge] && box.tilts[own.edge].every((tilt) => tilt === 0);
  if (axes.every((isPeriodic, axis) => !isPeriodic || isUpright(edges[axis]))) return axes;
  if (wanted !== true) throw needsBounds();
  table.notices.push('the box is not upright, so it is not taken as periodic');
  return axes.fill(false);
}

const needsBounds = (): CurvecutError =>
  new CurvecutError(
    'INVALID_OPTION',
    '--periodic needs --bounds, or a file that declares an upright box on those axes',
  );

/**
 * The items' positions, and their periodic box, whose open axes `fitToExtent` then bounds.
 * @param earlier how the file of a plan was read. Its places must mean what they meant then.
 */
export function placeInBox(
  table: Table,
  { axes }: Choice,
  coordinates: Float64Array,
  given: BoxReading['periodic'],
  earlier?: BoxReading & { x?: string; y?: string },
): { positions: Float64Array; periodic?: boolean[]; bounds?: Box; reading: BoxReading } {
  const declared = table.snapshot?.box;
  if (!declared && Array.isArray(given)) throw needsBounds();
  const edges = axes.map((chosen) => edgeOf(table, chosen));
  const tookFractionsAsLengths = !earlier?.box && /^[xyz]su?$/i.test(earlier?.x ?? '');
  const box = tookFractionsAsLengths || !edges.some((own) => own?.isFraction) ? undefined : (declared ?? earlier?.box);
  const positions = box ? scaled(table.name, coordinates, edges, box) : coordinates;

  const wanted = given ?? (earlier ? earlier.periodic : true);
  if (wanted === undefined && declared?.periodic.includes(true))
    table.notices.push("the plan did not take its periodic box from a file, so this file's is not used");
  if (!declared || !wanted) return { positions, reading: { periodic: declared ? wanted : earlier?.periodic, box } };
  const periodic = periodicAxes(table, declared, edges, wanted);
  const reading = { periodic: wanted, box };
  // A plan that followed the box must be told that it no longer wraps.
  if (!periodic.includes(true)) return { positions, reading, ...(earlier && { periodic }) };
  const [min, max] = [declared.min, declared.max].map((corner) => edges.map((own) => (own ? corner[own.edge] : 0)));
  return { positions, periodic, bounds: { min, max }, reading };
}
