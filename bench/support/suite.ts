/**
 * The default export of each file in bench/suites. Sizes over `maxItems` are left out or scaled down. A suite whose rows
 * have names runs just the one that is `only`.
 */
export type Suite = (options: { maxItems: number | undefined; only?: string }) => Promise<void>;
