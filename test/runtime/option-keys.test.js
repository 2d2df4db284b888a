import { expect, test } from 'vitest';
import { checkOptionKeys } from '../../src/core/option-keys.ts';

const KNOWN = { previous: true, maxMoved: true, tolerance: true };

test.each([
  [{ maxMove: 0.01 }, 'options.maxMove is not an option; did you mean maxMoved?'],
  [{ tolerence: undefined }, 'options.tolerence is not an option; did you mean tolerance?'],
  [{ 'max moved': 1 }, 'options["max moved"] is not an option; did you mean maxMoved?'],
  [{ constructor: 1 }, 'options.constructor is not an option'],
  [{ weights: [] }, 'options.weights is not an option; did you mean items.loads?'],
  [null, 'options must be an object, got null'],
])('the options %j are refused', (options, message) => {
  expect(() => checkOptionKeys(options, KNOWN, { weights: 'items.loads' })).toThrow(message);
});
