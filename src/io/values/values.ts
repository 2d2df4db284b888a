// Typed values for the formats that have fewer types, with no digit lost.
import { decodeGeometry, isSound, toWkt } from '../geo/geometry.js';
import { stringify, WrittenNumber } from '../table/json.js';
import { type Column, DAY_MILLISECONDS, isMissing, type TimeUnit, type ValueType } from '../table/table.js';

const UNIT_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };

export function decimalText(unscaled: bigint, scale: number): string {
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** ISO 8601 without a zone, or the bare count if it lies beyond the calendar. */
function instantText(ticks: bigint, unit: TimeUnit): string {
  const perSecond = 10n ** BigInt(UNIT_DIGITS[unit]);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const seconds = new Date(Number((ticks - fraction) / perSecond) * 1000).toJSON()?.slice(0, -5);
  if (!seconds) return String(ticks);
  return fraction ? `${seconds}.${String(fraction).padStart(UNIT_DIGITS[unit], '0')}` : seconds;
}

function binaryText(bytes: Uint8Array, meaning: string | undefined): string {
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return meaning === 'UUID' ? hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : hex;
}

/** A value for `stringify`. */
export function toJson(type: ValueType, value: unknown): unknown {
  if (isMissing(value)) return null;
  switch (type.kind) {
    case 'float':
      return Number.isFinite(value) ? value : String(value);
    case 'decimal':
      return new WrittenNumber(decimalText(value as bigint, type.scale));
    case 'date':
      return new Date((value as number) * DAY_MILLISECONDS).toJSON()?.split('T')[0] ?? value;
    case 'timestamp':
      return instantText(value as bigint, type.unit) + (type.zone ? 'Z' : '');
    case 'time':
      return instantText(BigInt(value as number), type.unit).slice('1970-01-01T'.length);
    case 'binary':
      return binaryText(value as Uint8Array, type.parquet?.logical_type?.type);
    case 'list':
    case 'map':
      return Array.from(value as unknown[], (item) => toJson(type.item.type, item));
    case 'struct': {
      const members = value as Record<string, unknown>;
      return Object.fromEntries(type.fields.map((field) => [field.name, toJson(field.type, members[field.name])]));
    }
    default:
      return value;
  }
}

/** One value: geometries as WKT, and lists and structures as JSON. A broken geometry stays as it was stored. */
export function toText(column: Column, value: unknown): string {
  const { type, geometry } = column;
  if (typeof value === 'string') return value;
  if (isMissing(value)) return '';
  if (type.kind === 'float' || type.kind === 'integer') return Object.is(value, -0) ? '-0.0' : String(value);
  const shape = geometry ? decodeGeometry(column, value) : null;
  if (isSound(shape)) return toWkt(shape);
  const json = toJson(type, value);
  return typeof json === 'string' ? json : stringify(json);
}
