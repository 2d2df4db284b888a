/**
 * The default export of each file in bench/suites. Sizes over `maxItems` are left out or scaled down. A suite whose rows
 * or tables have names runs just the one that is `only`.
 */
export type Suite = (options: { maxItems: number | undefined; only?: string }) => Promise<void>;

/** All of a suite's names, or the one that `--only` gives. */
export function chosenNames<Name extends string>(named: Record<Name, unknown>, only: string | undefined): Name[] {
  const names = Object.keys(named) as Name[];
  if (only === undefined) return names;
  if (!names.includes(only as Name)) throw new Error(`--only takes one of ${names.join(', ')}`);
  return [only as Name];
}
