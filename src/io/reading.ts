// How a file was read, so that a later one can be read the same way.
import { CurvecutError, describe, expected } from '../core/errors.js';
import { type Choice, COUNT, hasColumn, referenceTo } from './choose-columns.js';
import type { ColumnOptions } from './column-names.js';
import { isObject } from './json.js';
import { type BoxReading, checkBoxReading } from './simulation-box.js';
import type { Table } from './table.js';

/** Plain JSON, which the command keeps in a plan. */
export interface Reading extends ColumnOptions, BoxReading {
  /** Takes x and y as longitude and latitude in degrees, and places the items on a globe. */
  sphere?: boolean;
  /** The option of `balance`. It is kept with the second load that it limits, so that a later step keeps to it. */
  secondTolerance?: number;
}

const ROLES = ['x', 'y', 'z', 'load', 'secondLoad'] as const;
const flagOf = (role: string): string => (role === 'secondLoad' ? '--second-load' : `--${role}`);

export function checkReading(reading: unknown): void {
  if (reading === undefined) return;
  if (!isObject(reading)) throw expected('INVALID_OPTION', 'reading', 'an object', reading);
  for (const role of ROLES) {
    const name = reading[role];
    if (name === undefined || typeof name === 'string' || (name === false && role !== 'x' && role !== 'y')) continue;
    throw expected('INVALID_OPTION', `reading.${role}`, "a column's name", name);
  }
  if (reading.sphere !== undefined && typeof reading.sphere !== 'boolean')
    throw expected('INVALID_OPTION', 'reading.sphere', 'true or false', reading.sphere);
  checkBoxReading(reading);
  const { secondTolerance = 1 } = reading;
  if (!(typeof secondTolerance === 'number' && secondTolerance >= 1))
    throw expected('INVALID_OPTION', 'reading.secondTolerance', 'a number from 1 up', secondTolerance);
}

/** A load is recorded as absent only if it was turned off, so that a file which gains a `load` column has it used. */
export function readingOf(table: Table, { axes, load, secondLoad }: Choice, options: Reading): Reading {
  const [x, y, z = false] = axes.map((chosen) => referenceTo(table, chosen));
  const loadName = load ? referenceTo(table, load) : options.load === false ? false : undefined;
  const secondName = secondLoad ? referenceTo(table, secondLoad) : options.secondLoad || undefined;
  if (secondName === undefined && options.secondTolerance !== undefined)
    throw new CurvecutError('INVALID_OPTION', '--second-tolerance needs --second-load, the cost that it limits');
  const isMistakable = secondLoad && secondName === COUNT;
  return {
    x,
    y,
    z,
    load: loadName,
    secondLoad: isMistakable ? String(secondLoad.index + 1) : secondName,
    secondTolerance: options.secondTolerance,
    sphere: options.sphere || undefined,
  };
}

/**
 * The options, with an earlier reading's columns where they name none. A column that this file lacks is found in the
 * usual way, since the same places may come in another format.
 */
export function withEarlierColumns(table: Table, file: string, options: Reading, earlier: Reading = {}): Reading {
  const merged = { ...options };
  const groups = [['x', 'y'], ['z'], ['load'], ['secondLoad']] as const;
  for (const group of groups) {
    const roles = group.filter((role) => options[role] === undefined && earlier[role] !== undefined);
    const isColumn = (role: (typeof ROLES)[number]) =>
      earlier[role] && !(role === 'secondLoad' && earlier[role] === COUNT);
    const lacking = roles.filter(
      (role) => isColumn(role) && !hasColumn(table, file, flagOf(role), String(earlier[role])),
    );
    if (lacking.length === 0) Object.assign(merged, ...roles.map((role) => ({ [role]: earlier[role] })));
    // Places that are typed in have no names to miss.
    else if (table.named || /load/i.test(lacking[0])) {
      const [role] = lacking;
      table.notices.push(
        `the plan took its ${role === 'secondLoad' ? 'second load' : role} from column ${describe(earlier[role])}, which this file lacks; ${flagOf(role)} names another`,
      );
    }
  }
  if (merged.secondLoad) merged.secondTolerance ??= earlier.secondTolerance;
  return merged;
}
