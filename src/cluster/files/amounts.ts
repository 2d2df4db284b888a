// Amounts as people type them: in a demand, and in curvecut's own node files.
import { CurvecutError, describe, type ErrorCode, expected } from '../../core/errors.js';
import { isRecord } from '../../core/fields.js';
import { checkCores } from '../millicores.js';
import { checkAmount, MILLICORES_PER_CORE } from '../node.js';
import { type Resource, resourceName } from '../resource.js';
import { BYTES_PER_MB, parseQuantity } from './quantity.js';
import { countedIn, sizeOf, UNIT_NAMES, type Units, unitOf } from './units.js';

const isBare = (text: string): boolean => /^\+?[\d.]+$/.test(text);

function parseMemory(text: string): ReturnType<typeof parseQuantity> {
  const unit = /([KMGT])(iB?|B)$/i.exec(text);
  if (unit) return parseQuantity(`${text.slice(0, unit.index).trimEnd()}${unit[1].toUpperCase()}i`, BYTES_PER_MB);
  // A bare G is 2^30 to Java and 10^9 to Kubernetes, so it is refused.
  return /[\d.]$/.test(text) ? parseQuantity(text) : undefined;
}

/** 16.000 may be sixteen or sixteen thousand. */
const AMBIGUOUS = /^[1-9]\d{0,2}\.\d{3}$/;

function readCores(code: ErrorCode, where: string, value: unknown): number {
  if (typeof value !== 'string') return checkCores(code, where, value);
  const millicores = parseQuantity(value.trim(), 1n, BigInt(MILLICORES_PER_CORE));
  if (!millicores?.exact || AMBIGUOUS.test(value.trim())) {
    throw expected(code, where, 'a whole number of cores or millicores, like 2, 0.5 or 500m', value);
  }
  return checkCores(code, where, millicores.whole / MILLICORES_PER_CORE);
}

/** As in YARN, a bare number is in the resource's own unit. */
function parseExtra(text: string, unit: string): ReturnType<typeof parseQuantity> {
  return parseQuantity(isBare(text) ? text + unit : text, sizeOf(countedIn(unit)), sizeOf(''));
}

function readAmount(code: ErrorCode, where: string, name: string, value: unknown, unit: string): number {
  if (name === 'vcores') return readCores(code, where, value);
  if (typeof value !== 'string') return checkAmount(code, where, value);
  const text = value.trim();
  const quantity = name === 'memory' ? parseMemory(text) : parseExtra(text, unit);
  if (!quantity?.exact || AMBIGUOUS.test(text)) {
    const form =
      name === 'memory' ? 'a whole number of MB, like 2048, 512Mi or 1.5Gi' : `a whole number, like 2${unit}`;
    throw expected(code, where, form, value);
  }
  return checkAmount(code, where, quantity.whole);
}

/** Amounts under our names and in our units. `where` names the whole set in a message. */
export function readAmounts(
  code: ErrorCode,
  where: string,
  entries: [string, unknown][],
  units: Units = {},
): Record<string, number> {
  const amounts = new Map<string, number>();
  for (const [given, value] of entries) {
    const name = resourceName(given.trim());
    if (amounts.has(name)) throw new CurvecutError(code, `${where} gives ${describe(name)} twice`);
    amounts.set(name, readAmount(code, `${where}.${given}`, name, value, unitOf(units, name)));
  }
  return Object.fromEntries(amounts);
}

/**
 * Reads `memory=2048,vcores=1` or `memory=2Gi,cpu=500m,nvidia.com/gpu=1`. A missing amount is 0.
 * @param units those of the node file that the demand is for
 */
export function parseDemand(text: string, units: Units = {}): Resource {
  if (!isRecord(units) || !Object.values(units).every((unit) => UNIT_NAMES.includes(unit))) {
    throw expected('INVALID_OPTION', 'units', 'the units that parseNodes gave', units);
  }
  const form = 'NAME=AMOUNT pairs, like memory=2048,vcores=1';
  const parts = typeof text === 'string' ? text.split(',').filter((part) => part.trim() !== '') : [];
  if (parts.length === 0) throw expected('INVALID_RESOURCE', 'demand', form, text);
  const entries = parts.map((part): [string, string] => {
    const [name, amount, ...rest] = part.split('=').map((field) => field.trim());
    if (!name || amount === undefined || rest.length > 0) throw expected('INVALID_RESOURCE', 'demand', form, part);
    return [name, amount];
  });
  return { memory: 0, vcores: 0, ...readAmounts('INVALID_RESOURCE', 'demand', entries, units) };
}
