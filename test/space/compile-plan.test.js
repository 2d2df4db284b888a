import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CurvecutError } from '../../src/core/errors.js';
import { compilePlan } from '../../src/space/compile-plan.js';
import { locateTable } from '../../src/space/plan.js';
import { runs } from '../support/arbitraries.js';
import { ownerAt, plansOver, planV1 } from '../support/plans.js';

function withValue(path, value) {
  const plan = planV1();
  const steps = path.split('.');
  const last = steps.pop();
  steps.reduce((inner, step) => inner[step], plan)[last] = value;
  return plan;
}

const refusal = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

test('the version 1 file decodes', () => {
  expect(compilePlan(planV1())).toEqual({
    frame: { dimensions: 2, exponent: -27, min: [-8, 0] },
    parts: planV1().parts,
    keys: BigUint64Array.of(0n, 1n << 60n, 2n << 60n, 3n << 60n),
    ordinals: Float64Array.of(0, 0, 2, 0),
    owners: Int32Array.of(0, 1, 2, 0),
  });
});

test.each([
  ['version', undefined, 'plan.version must be from 1 to 3, got undefined'],
  ['version', '1', 'plan.version must be from 1 to 3, got "1"'],
  ['version', 0, 'plan.version'],
  ['frame', undefined, 'plan.frame must be an object'],
  ['frame.dimensions', 4, 'plan.frame.dimensions'],
  ['frame.exponent', 0.5, 'plan.frame.exponent'],
  ['frame.exponent', -1075, 'plan.frame.exponent'],
  ['frame.exponent', 1e9, 'plan.frame.exponent'],
  ['frame.min', [0, 0, 0], 'plan.frame.min must be an array of 2'],
  ['frame.min.1', null, 'plan.frame.min[1]'],
  ['parts', [], 'plan.parts must be an array that is not empty'],
  ['parts', new Array(3), 'plan.parts[0]'],
  ['parts.1.id', 'west', 'plan.parts[1].id'],
  ['parts.1.id', 7, 'plan.parts[1].id'],
  ['parts.2.share', 0, 'plan.parts[2].share'],
  ['parts.2.share', '1', 'plan.parts[2].share'],
  ['ranges', [], 'plan.ranges must be'],
  ['ranges.0.key', '5', 'plan.ranges[0] must start at key 0, ordinal 0'],
  ['ranges.0.ordinal', 1, 'plan.ranges[0] must start at key 0, ordinal 0'],
  ['ranges.1.key', 2 ** 60, 'plan.ranges[1].key must be a decimal string'],
  ['ranges.1.key', '0x10', 'plan.ranges[1].key'],
  ['ranges.1.key', '-1', 'plan.ranges[1].key'],
  ['ranges.1.key', '', 'plan.ranges[1].key'],
  ['ranges.1.key', '0', 'plan.ranges[1] must start after key 0, ordinal 0'],
  ['ranges.3.key', String(2n << 60n), 'plan.ranges[3] must start after'],
  ['ranges.3.key', '9', 'plan.ranges[3] must start after'],
  ['ranges.3.key', String(1n << 62n), 'under 2^62'],
  ['ranges.2.ordinal', -1, 'plan.ranges[2].ordinal'],
  ['ranges.2.owner', 4, 'plan.ranges[2].owner must be the index of a part, from 0 to 3, got 4'],
  ['ranges.2.owner', -1, 'plan.ranges[2].owner'],
])('a plan whose %s is %j is refused with the reason', (path, value, reason) => {
  expect(() => compilePlan(withValue(path, value))).toThrow(refusal('INVALID_PLAN', reason));
});

test.each([
  ['parts.1.group', 7, 'plan.parts[1].group must be a string, got 7', [1, 2]],
  ['ties', { mine: true }, 'plan.ties must be "together" or left out', [1, 2]],
  ['sphere', 'Earth', 'plan.sphere must be true or left out', [1, 2]],
  ['sphere', true, 'plan.frame.dimensions must be 3 on a sphere', [1, 2]],
  ['tree', 'oak', 'plan.tree must be an array', [1]],
  ['frame.periodic', 'no', 'plan.frame.periodic must be an array', [1]],
])("a %s of %j is damage in a new plan, and was the user's own field in an old one", (path, value, reason, earlier) => {
  const plan = withValue(path, value);
  expect(() => compilePlan({ ...plan, version: 3 })).toThrow(refusal('INVALID_PLAN', reason));
  for (const version of earlier) expect(compilePlan({ ...plan, version })).toEqual(compilePlan(planV1()));
});

test('a newer plan is told apart from a damaged one, whatever else it holds', () => {
  expect(() => compilePlan({ version: 4 })).toThrow(refusal('UNSUPPORTED_PLAN_VERSION', 'version 4'));
});

test('text that was not parsed gets a hint', () => {
  expect(() => compilePlan(JSON.stringify(planV1()))).toThrow(refusal('INVALID_PLAN', 'JSON.parse'));
});

test.each(['parts', 'ranges'])('too many %s are refused before they are read', (list) => {
  expect(() => compilePlan(withValue(list, new Array(2 ** 31)))).toThrow(refusal('LIMIT_EXCEEDED', `plan.${list}`));
});

test('a plan with any value replaced is refused, or else decodes to exactly what it says', () => {
  const paths = (value, prefix) =>
    typeof value !== 'object'
      ? []
      : Object.keys(value).flatMap((key) => [prefix + key, ...paths(value[key], `${prefix}${key}.`)]);
  const value = fc.oneof(
    fc.anything({ withBigInt: true, withTypedArray: true, withSparseArray: true }),
    fc.double(),
    fc.bigInt().map(String),
  );
  const check = (path, replacement) => {
    const plan = withValue(path, replacement);
    let checked;
    try {
      checked = compilePlan(plan);
    } catch (error) {
      expect(error).toBeInstanceOf(CurvecutError);
      return;
    }
    const { frame, parts, keys, ordinals, owners } = checked;
    const ranges = Array.from(keys, (key, at) => ({ key: String(key), ordinal: ordinals[at], owner: owners[at] }));
    expect(
      JSON.stringify({ version: [2, 3].find((version) => version === plan.version) ?? 1, frame, parts, ranges }),
    ).toBe(JSON.stringify(plan));
  };
  fc.assert(fc.property(fc.constantFrom(...paths(planV1(), '')), value, check), runs(3000));
});

test('the locate table gives every key its owner at ordinal 0', () => {
  const near = [0n, 1n << 32n, 1n << 63n, (1n << 64n) - 3n].flatMap((key) => [key, key + 1n, key + 2n]);
  const check = (plan) => {
    const { startKeys, owners } = locateTable(compilePlan(plan));
    expect([...startKeys]).toEqual([...new Set(startKeys.toSorted())]);
    for (const key of near)
      expect(owners[startKeys.findLastIndex((start) => start <= key)]).toBe(ownerAt(plan, key, 0));
  };
  fc.assert(fc.property(plansOver(null, fc.constantFrom(...near)), check), runs(300));
});
