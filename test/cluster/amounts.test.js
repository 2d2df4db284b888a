import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseQuantity } from '../../src/cluster/files/quantity.js';
import { CurvecutError } from '../../src/core/errors.js';
import { parseDemand } from '../../src/entries/cluster.js';
import { runs } from '../support/arbitraries.js';
import { expectError } from './errors.js';

describe('a quantity', () => {
  test.each([
    ['7500m', 7, false],
    ['8000m', 8, true],
    ['1.5Gi', 1610612736, true],
    ['1.001k', 1001, true],
    ['+.5Ki', 512, true],
    ['5.', 5, true],
    ['129e6', 129_000_000, true],
    ['12E-1', 1, false],
    ['0.001E', 1e15, true],
    ['999999999n', 0, false],
  ])('%s holds %d', (text, whole, exact) => {
    expect(parseQuantity(text)).toEqual({ whole, exact });
  });

  test.each(['', '.', 'Gi', '-1', '1K', '1ki', '1GB', '1 Gi', '1e', '1e3Gi', '0x10', '1,5', '1e999999', '1\n'])(
    '%j is none',
    (text) => expect(parseQuantity(text)).toBeUndefined(),
  );

  test('fuzz: every spelling is rounded down exactly', () => {
    const billionths = { n: 1n, u: 10n ** 3n, m: 10n ** 6n, '': 10n ** 9n, 'e-4': 10n ** 5n, 'E+2': 10n ** 11n };
    for (const [index, prefix] of [...'kMGTPE'].entries()) {
      billionths[prefix] = 1000n ** BigInt(index + 4);
      billionths[`${prefix.toUpperCase()}i`] = 1024n ** BigInt(index + 1) * 10n ** 9n;
    }
    const suffixes = fc.constantFrom(...Object.keys(billionths));
    fc.assert(
      fc.property(
        fc.bigInt(0n, 10n ** 12n),
        fc.nat(12),
        suffixes,
        fc.constantFrom(1n, 2n ** 20n),
        (digits, places, suffix, unit) => {
          const padded = String(digits).padStart(13, '0');
          const text = `${padded.slice(0, 13 - places)}.${padded.slice(13 - places)}${suffix}`;
          const [value, one] = [digits * billionths[suffix], unit * 10n ** BigInt(9 + places)];
          expect(parseQuantity(text, unit)).toEqual({ whole: Number(value / one), exact: value % one === 0n });
        },
      ),
      runs(3000),
    );
  });

  test('fuzz: unsigned text without a suffix is a quantity just when it is a number', () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...'019.e+'), minLength: 1, maxLength: 4 }), (text) => {
        const value = Number(text);
        if (Number.isNaN(value)) expect(parseQuantity(text)).toBeUndefined();
        else expect(parseQuantity(text)).toEqual({ whole: Math.floor(value), exact: Number.isInteger(value) });
      }),
      runs(3000),
    );
  });
});

describe('a demand', () => {
  test.each([
    'memory=2048,vcores=1',
    ' vcores = 1 , memory = 2048 ,',
    'memory-mb=2048,vCores=1',
    'memory=2Gi,cpu=1000m',
    'Memory=2 GB,cpus=1.0',
    'memory=2048mb,vcores=1',
  ])('%j', (text) => expect(parseDemand(text)).toEqual({ memory: 2048, vcores: 1 }));

  test('may hold extras alone', () => {
    const extras = { 'nvidia.com/gpu': 1, 'ephemeral-storage': 2 ** 30 };
    expect(parseDemand('nvidia.com/gpu=1,ephemeral-storage=1Gi')).toEqual({ memory: 0, vcores: 0, ...extras });
  });

  test.each([
    ['', 'NAME=AMOUNT'],
    [undefined, 'NAME=AMOUNT'],
    ['memory=2,048', 'got "048"'],
    ['memory=1;vcores=1', 'NAME=AMOUNT'],
    ['=1', 'NAME=AMOUNT'],
    ['memory=', 'demand.memory must'],
    ['memory=2G', 'like 2048, 512Mi or 1.5Gi'],
    ['memory=16.000', 'demand.memory must'],
    ['memory=100Ki', 'a whole number of MB'],
    ['cpu=0.0005', 'demand.cpu must be a whole number of cores or millicores'],
    ['cpu=1.500', 'demand.cpu must'],
    ['gpu=500m', 'demand.gpu must be a whole number'],
    ['gpu=-1', 'demand.gpu must'],
    ['gpu=1e20', '2^53'],
    ['cpu=1,vcores=2', '"vcores" twice'],
  ])('%j is refused', (text, message) => expectError(() => parseDemand(text), 'INVALID_RESOURCE', message));

  test('fuzz: any text is refused, or gives whole amounts that read back the same', () => {
    const noise = fc.string({ unit: fc.constantFrom(...'012.e-=, ', 'Gi', 'm', 'MB', '\u{1f600}'), maxLength: 3 });
    const pair = fc.tuple(fc.oneof(fc.constantFrom('memory', 'cpu', 'gpu', '__proto__'), noise), fc.nat(9), noise);
    let accepted = 0;
    fc.assert(
      fc.property(fc.array(pair, { maxLength: 3 }), (pairs) => {
        let demand;
        try {
          demand = parseDemand(pairs.map(([name, digit, rest]) => `${name}=${digit}${rest}`).join());
        } catch (error) {
          return error instanceof CurvecutError;
        }
        accepted++;
        const entries = Object.entries(demand);
        expect(Object.entries(parseDemand(entries.map((entry) => entry.join('=')).join()))).toEqual(entries);
        const isWhole = ([name, amount]) =>
          Number.isSafeInteger(name === 'vcores' ? Number((1000 * amount).toFixed(6)) : amount);
        return entries.every((entry) => isWhole(entry) && entry[1] >= 0);
      }),
      runs(5000),
    );
    expect(accepted).toBeGreaterThan(300);
  });
});
