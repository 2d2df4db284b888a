export interface CliffRow {
  name: string;
  items: number;
  parts: number;
  milliseconds: number;
  /** What the time is compared with, and how long that took in the same run; undefined for a missing peer. */
  beside: string;
  besideMs: number | undefined;
  /** The target for their ratio. */
  mostTimes?: number;
}

/** The default export of each file in bench/cliffs. Sizes over `maxItems` are scaled down. */
export type Cliff = (maxItems: number) => Promise<CliffRow[]>;
