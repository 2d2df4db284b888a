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

/** A Markdown table whose columns are the first row's keys. An undefined cell is a peer that is missing. */
export function printTable(title: string, rows: Record<string, Cell>[]): void {
  if (rows.length === 0) return;
  const columns = Object.keys(rows[0]);
  const text = (cell: Cell): string => (typeof cell === 'number' ? figure(cell) : (cell ?? 'missing'));
  const lines = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((column) => text(row[column])))];
  console.log(`\n${title}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}
