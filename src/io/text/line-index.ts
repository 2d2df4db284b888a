/** A row that is not simply one well-formed line, straight after the row before it. */
interface OddRow {
  row: number;
  line: number;
  span: number;
  /** It has more or fewer fields than the header. */
  isRagged: boolean;
}

/** Which lines each row is on. Only the odd rows are stored, so a regular file costs nothing. */
export class LineIndex {
  readonly oddRows: OddRow[] = [];
  rows = 0;
  private nextLine: number;

  constructor(readonly firstLine: number) {
    this.nextLine = firstLine;
  }

  add(line: number, span: number, isRagged: boolean): void {
    if (line !== this.nextLine || span > 1 || isRagged) this.oddRows.push({ row: this.rows, line, span, isRagged });
    this.nextLine = line + span;
    this.rows++;
  }

  lineOf(row: number): number {
    const odd = this.oddRows.findLast((entry) => entry.row <= row);
    if (!odd) return this.firstLine + row;
    return odd.row === row ? odd.line : odd.line + odd.span + (row - odd.row - 1);
  }
}
