// The objects of a FeatureCollection, of an array, or of one a line, without holding the file in memory.
import { Tokenizer, TokenParser, TokenType } from '@streamparser/json';
import { CurvecutError, messageOf } from '../../core/errors.js';
import { MAX_JSON_DEPTH, MAX_LINE_LENGTH } from '../../core/limits.js';
import { isObject, tooDeep, WrittenNumber } from '../table/json.js';
import { fileError, type Input } from '../table/source.js';
import type { OnProgress } from '../table/table.js';
import { lineTooLong } from '../text/records.js';

export type JsonObject = Record<string, unknown>;

export interface ObjectBatch {
  objects: JsonObject[];
  /** The line on which each starts. */
  lines: number[];
  /** The file is one array. */
  isArray?: boolean;
  /** The objects are a FeatureCollection's. */
  areCollected?: boolean;
  /** A FeatureCollection's other members, once it has ended. */
  members?: JsonObject;
}

/** RFC 8142 starts each feature with one. */
const RECORD_SEPARATOR = '\x1e';

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(text: string): number {
    const value = Number(text);
    return String(value) === text ? value : (new WrittenNumber(text) as unknown as number);
  }
}

/** The library words its complaints in terms of its own states. */
function syntaxProblem(error: unknown): string {
  const message = messageOf(error);
  const [, found] = /^Unexpected (?:\w+ \()?(".*?")\)? (?:at chunk|in state)/.exec(message) ?? [];
  if (found === undefined) return message;
  // Python's json module writes them by default.
  const isNotFinite = /^"[NI]"$/.test(found);
  return `it has ${found} out of place${isNotFinite ? '; JSON has no NaN or Infinity, so write null for those' : ''}`;
}

/** Undefined for a plain record. A bare geometry is given a feature around it. */
export function asFeature(value: unknown): JsonObject | undefined {
  if (!isObject(value)) return undefined;
  if (value.type === 'Feature' || value.geometry === null || isObject(value.geometry)) return value;
  const isGeometry = Array.isArray(value.coordinates) || Array.isArray(value.geometries);
  return isGeometry ? { type: 'Feature', geometry: value } : undefined;
}

/** @param mayCollect whether an object with `features` may be a FeatureCollection, as it may unless records were asked for */
export async function* readObjects(
  input: Input,
  mayCollect: boolean,
  onProgress?: OnProgress,
): AsyncGenerator<ObjectBatch> {
  const tokenizer = new ExactTokenizer();
  let parser: TokenParser | undefined;
  let batch: ObjectBatch = { objects: [], lines: [] };
  let [line, depth, sinceToken, collected] = [1, 0, 0, 0];
  let isArray = false;
  const openedOn = [1, 1, 1];

  const onValue: TokenParser['onValue'] = ({ value, parent, stack }) => {
    if (stack.length === 2) {
      // A plain record may have a list that is called features.
      if (!Array.isArray(parent) || !asFeature(value)) return;
      collected++;
    } else if (mayCollect && !isArray && isObject(value) && Array.isArray(value.features)) {
      const { features, ...members } = value;
      if (collected > 0 || /^FeatureCollection$/i.test(String(value.type)) || Object.keys(members).length === 0) {
        if (features.length > 0) throw new Error('its list of features holds something that is not a Feature');
        batch.members = members;
        return;
      }
    }
    if (!isObject(value)) throw new Error('expected an object for each row, as in {"x": 1, "y": 2}');
    batch.objects.push(value);
    batch.lines.push(openedOn[stack.length]);
    if (Array.isArray(parent)) parent.pop();
  };
  tokenizer.onToken = (token) => {
    sinceToken = 0;
    if (token.token === TokenType.LEFT_BRACE || token.token === TokenType.LEFT_BRACKET) openedOn[depth++] = line;
    else if (token.token === TokenType.RIGHT_BRACE || token.token === TokenType.RIGHT_BRACKET) depth--;
    if (depth > MAX_JSON_DEPTH) throw tooDeep(`${input.name}, line ${line}`);
    if (!parser) {
      isArray = token.token === TokenType.LEFT_BRACKET;
      const paths = isArray ? ['$.*'] : mayCollect ? ['$', '$.features.*'] : ['$'];
      parser = Object.assign(new TokenParser({ paths, separator: '' }), { onValue });
    }
    parser.write(token);
  };
  const feed = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (error instanceof CurvecutError) throw error;
      throw fileError(
        `${input.name}, line ${line}`,
        `is not valid GeoJSON or JSON records: ${syntaxProblem(error)}`,
        error,
      );
    }
  };

  for await (const text of input.text(onProgress)) {
    for (const piece of text.replaceAll(RECORD_SEPARATOR, '').split(/(?<=\n)/)) {
      sinceToken += piece.length;
      feed(() => tokenizer.write(piece));
      if (sinceToken > MAX_LINE_LENGTH) throw lineTooLong(`${input.name}, line ${line}`, 'a value');
      if (piece.endsWith('\n')) line++;
    }
    yield { ...batch, isArray, areCollected: collected > 0 };
    batch = { objects: [], lines: [] };
  }
  feed(() => {
    if (depth > 0) throw new Error('it ends in the middle of a value');
    tokenizer.end();
  });
}
