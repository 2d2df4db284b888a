// Fields as the text of a row, safe to open in a spreadsheet.
import Papa from 'papaparse';
import { CurvecutError, describe } from '../../core/errors.js';
import type { WriterOptions } from '../table/table.js';
import { looksNumeric } from '../values/numbers.js';
import { escapeForPattern, WHITE_SPACE } from './records.js';

/** A lone sign is how people write "none", and no spreadsheet runs it. */
const FORMULA_START = /^\s*(=|[+@-]\s*\S)/;
/** A phone number, a range or a date. At worst a spreadsheet does the arithmetic, which can run nothing. */
const HARMLESS = /^[\d +\-().,/]*$/;
/** Marks a missing value where an empty field would shift the ones after it. */
const SPACED_BLANK = 'NA';

export class FieldWriter {
  private readonly escapes: boolean;
  private readonly needsQuotes: RegExp;
  private readonly suspect: RegExp;

  constructor(
    private readonly delimiter: string,
    private readonly names: string[],
    private readonly options: WriterOptions,
  ) {
    const separator = escapeForPattern(delimiter);
    this.escapes = options.escapeFormulas !== false && delimiter !== WHITE_SPACE;
    this.needsQuotes = new RegExp(`["\\r\\n${separator}]`);
    const number = `\\d+(?:${delimiter === ',' ? '\\.' : '[.,]'}\\d+)?(?:[eE][+-]?\\d+)?`;
    const unlessNumberUpTo = (end: string): string => `(?:[=@]|[+-](?!${number}${end}))`;
    const bare = `(?:^|[${separator}\\r\\n])[^\\S\\r\\n${separator}]*${unlessNumberUpTo(`(?:${separator}|\\r?\\n)`)}`;
    this.suspect = new RegExp(`${bare}|"\\s*${unlessNumberUpTo('"(?!")')}`);
  }

  /** False only if no field of these whole lines needs escaping, which spares parsing them. */
  mayHoldFormula(lines: string): boolean {
    return this.escapes && this.suspect.test(lines);
  }

  isFormula(text: string): boolean {
    if (!this.escapes || !FORMULA_START.test(text)) return false;
    return !HARMLESS.test(text) && !looksNumeric(text) && text !== '-Infinity';
  }

  /** @param column by default the last, which is where an owner is added */
  field(text: string, column = this.names.length - 1): string {
    if (this.delimiter === WHITE_SPACE) {
      if (!/\s/.test(text.trim())) return text.trim() || SPACED_BLANK;
      throw new CurvecutError('INVALID_OPTION', `.xyz cannot hold ${describe(text)}, which has a space; write .csv`);
    }
    let safe = text;
    if (this.isFormula(text)) {
      const { escaped } = this.options;
      escaped?.set(this.names[column], (escaped.get(this.names[column]) ?? 0) + 1);
      safe = `'${text}`;
    }
    return this.needsQuotes.test(safe) ? Papa.unparse([[safe]], { quotes: true }) : safe;
  }

  row(fields: string[]): string {
    if (this.delimiter === WHITE_SPACE && fields[0].trimStart().startsWith('#')) {
      const problem = `.xyz cannot start a row with ${describe(fields[0])}, which would make it a comment`;
      throw new CurvecutError('INVALID_OPTION', `${problem}; write .csv`);
    }
    return fields.map((text, column) => this.field(text, column)).join(this.delimiter);
  }
}
