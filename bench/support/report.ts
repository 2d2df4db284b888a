export type Cell = string | number | undefined;

/** Three significant figures, or all the whole ones. */
export function figure(value: number): string {
  return Number.isInteger(value) || Math.abs(value) >= 100
    ? Math.round(value).toLocaleString('en-US')
    : value.toPrecision(3);
}

export const percent = (share: number): string => `${figure(share * 100)}%`;

/** A result beside its target, such as "12.1 (at least 10: met)". */
export function against(value: number | undefined, side: 'at least' | 'at most', target: number): string {
  if (value === undefined) return 'missing';
  const isMet = side === 'at least' ? value >= target : value <= target;
  return `${figure(value)} (${side} ${target}: ${isMet ? 'met' : 'MISSED'})`;
}

/** A result beside its upper limit, where it has one. */
export const atMost = (value: number, target: number | undefined): Cell =>
  target === undefined ? value : against(value, 'at most', target);

export type Row = Record<string, Cell>;

/**
 * Gives a function that prints the next row of a Markdown table, whose columns are the first row's keys. An undefined
 * cell is a peer that is missing.
 */
export function startTable(title: string): (row: Row) => void {
  let columns: string[] | undefined;
  const text = (cell: Cell): string => (typeof cell === 'number' ? figure(cell) : (cell ?? 'missing'));
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return (row) => {
    if (!columns) {
      columns = Object.keys(row);
      console.log(`\n${title}\n\n${line(columns)}\n${line(columns.map(() => '---'))}`);
    }
    console.log(line(columns.map((column) => text(row[column]))));
  };
}

export function printTable(title: string, rows: Row[]): void {
  rows.forEach(startTable(title));
}
