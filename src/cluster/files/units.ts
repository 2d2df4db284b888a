// The units that YARN gives its extra resources, as its UnitsConversionUtil defines them.

/** The size of each unit, in trillionths. */
const UNIT_SIZES = new Map([
  ...['p', 'n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P'].map((unit, index) => [unit, 1000n ** BigInt(index)] as const),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi'].map((unit, index) => [unit, 1024n ** BigInt(index + 1) * 10n ** 12n] as const),
]);

export const UNIT_NAMES = [...UNIT_SIZES.keys()];

/** The unit of each extra resource that has one. */
export type Units = Readonly<Record<string, string>>;

export const unitOf = (units: Units, name: string): string => (Object.hasOwn(units, name) ? units[name] : '');

export const sizeOf = (unit: string): bigint => UNIT_SIZES.get(unit) as bigint;

export const finerOf = (a: string, b: string): string => (sizeOf(a) <= sizeOf(b) ? a : b);

/** Amounts are whole, so a resource is counted in ones, or in its own unit if that is finer. */
export const countedIn = (unit: string): string => finerOf(unit, '');
