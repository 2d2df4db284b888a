// Fields as the text of a row, safe to open in a spreadsheet.
import Papa from 'papaparse';
import { CurvecutError, describe } from '../../core/errors.js';
import { looksNumeric } from '../numbers.js';
import type { TextOptions } from '../table.js';
import { escapeForPattern, WHITE_SPACE } from './records.js';

/** A lone sign is how people write "none", and no spreadsheet runs it. */
const FORMULA_START = /^\s*(=|[+@-]\s*\S)/;
/** Marks a missing value where an empty field would shift the ones after it. */
const SPACED_BLANK = 'NA';
const ESCAPE_NOTICE =
  "escaped text that a spreadsheet would run as a formula, by putting a ' before it; --no-escape-formulas turns this off";

export class FieldWriter {
  private readonly escapes: boolean;
  private readonly needsQuotes: RegExp;
  private readonly suspect: RegExp;
  private hasEscaped = false;

  constructor(
    private readonly delimiter: string,
    private readonly options: TextOptions,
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
    return this.escapes && FORMULA_START.test(text) && !looksNumeric(text) && text !== '-Infinity';
  }

  field(text: string): string {
    if (this.delimiter === WHITE_SPACE) {
      if (!/\s/.test(text.trim())) return text.trim() || SPACED_BLANK;
      throw new CurvecutError('INVALID_OPTION', `.xyz cannot hold ${describe(text)}, which has a space; write .csv`);
    }
    let safe = text;
    if (this.isFormula(text)) {
      if (!this.hasEscaped) this.options.onNotice?.(ESCAPE_NOTICE);
      this.hasEscaped = true;
      safe = `'${text}`;
    }
    return this.needsQuotes.test(safe) ? Papa.unparse([[safe]], { quotes: true }) : safe;
  }

  row(fields: string[]): string {
    if (this.delimiter === WHITE_SPACE && fields[0].trimStart().startsWith('#')) {
      const problem = `.xyz cannot start a row with ${describe(fields[0])}, which would make it a comment`;
      throw new CurvecutError('INVALID_OPTION', `${problem}; write .csv`);
    }
    return fields.map((text) => this.field(text)).join(this.delimiter);
  }
}
