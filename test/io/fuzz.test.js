// The parts of reading that are our own: numbers, the layout of a text file, and copying its lines.
import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { readItems } from '../../src/entries/io.js';
import { NumberReader } from '../../src/io/values/numbers.js';
import { runs } from '../support/arbitraries.js';
import { file, fixture, rewrite, rewriteText } from '../support/files.js';

const textOf = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' });

test('a number is read exactly as JavaScript reads it, with either decimal mark', () => {
  const digits = (maxLength) => textOf([...'0123456789'], maxLength);
  const typed = fc
    .tuple(fc.constantFrom('', '-', '+'), digits(12), digits(12))
    .map(([sign, a, b]) => `${sign}${a}.${b}`);
  fc.assert(
    fc.property(fc.oneof(typed, fc.double({ noNaN: true, noDefaultInfinity: true }).map(String)), (text) => {
      expect(new NumberReader().read(text)).toBe(Number(text));
      expect(new NumberReader(',').read(` ${text.replace('.', ',')}`)).toBe(Number(text));
    }),
    runs(3000),
  );
});

test('a number is read as it is printed in any of these locales, or the reader says that it is in doubt', () => {
  const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'sv-SE', 'en-IN');
  const value = fc.tuple(fc.integer(), fc.integer({ min: 0, max: 9 })).map(([digits, power]) => digits / 10 ** power);
  fc.assert(
    fc.property(locale, fc.array(value, { minLength: 1, maxLength: 4 }), (name, values) => {
      const texts = values.map((one) => one.toLocaleString(name, { maximumFractionDigits: 9 }));
      const reader = new NumberReader();
      const first = texts.map((text) => reader.read(text));
      const { reread, doubt } = reader.verdict(false);
      if (doubt) expect(doubt.text).toMatch(/^-?\d{1,3}[.,]\d{3}$/);
      else expect(reread ? texts.map((text) => new NumberReader(reread).read(text)) : first).toEqual(values);
    }),
    runs(1000),
  );
});

test('any cells, in any dialect and across block boundaries, come back the same with the right owners', async () => {
  const cell = textOf(['a', 'é', '😀', '1', ',', ';', '\t', '"', '\n', '\r\n', ' ', '=', '-', '#'], 6);
  const row = fc.tuple(cell, fc.integer(), fc.integer(), cell, fc.boolean());
  const dialect = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t', '|'),
    newline: fc.constantFrom('\n', '\r\n'),
    quotes: fc.boolean(),
  });
  const isFormula = (text) => /^\s*(=|-\s*\S)/.test(text) && /[^\d\s+\-().,/]/.test(text);
  await fc.assert(
    fc.asyncProperty(fc.array(row, { maxLength: 12 }), dialect, fc.nat(120), async (given, config, slack) => {
      // The first row ends just before the first 64 KiB do.
      const rows = [['p'.repeat(65_400 + slack), 0, 0, '', false], ...given];
      const lines = rows.map((cells) => Papa.unparse([cells.slice(0, 4)], config) + (cells[4] ? config.newline : ''));
      const source = file([['a', 'x', 'y', 'b'].join(config.delimiter), ...lines].join(config.newline));
      expect([...(await readItems(source)).items.positions]).toEqual(rows.flatMap(([, x, y]) => [x, y]));
      const parsed = async (options) => Papa.parse(await rewriteText(source, options), config).data.slice(1, -1);
      const wanted = rows.map((cells, at) => [...cells.slice(0, 4), at % 2].map(String));
      expect(await parsed({ escapeFormulas: false })).toEqual(wanted);
      expect((await parsed({})).flat().filter(isFormula)).toEqual([]);
    }),
    runs(150),
  );
});

async function expectReadOrRefused(source, format) {
  try {
    await rewrite(source, { read: { skipInvalid: true }, format });
  } catch (error) {
    expect(error.name).toBe('CurvecutError');
    return error;
  }
}

test('any text is read and written back, or refused with a message of ours', async () => {
  const text = textOf(
    ['x', 'y', '1', '2.5', ',', ',', ';', '\t', ' ', '"', '\n', '\n', '\r', '#', '-', 'sep=', '\n1,2\n'],
    30,
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom('', 'x,y\n', 'x y\n'),
      text,
      fc.constantFrom('in.csv', 'in.xyz'),
      async (head, body, name) => {
        const error = await expectReadOrRefused(file(head + body, name));
        // A cause is an exception that the reader did not foresee.
        expect(error?.cause).toBeUndefined();
        expect(error?.message ?? '').not.toContain('changed while');
      },
    ),
    runs(600),
  );
});

test('a damaged GeoJSON or .npy file is read or refused, and never crashes', async () => {
  const geojson = await rewrite(fixture('geo.parquet'), { format: 'geojson' });
  const npy = Buffer.from(await fixture('fortran.npy').arrayBuffer());
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(geojson, npy),
      fc.nat(),
      fc.constantFrom(...Buffer.from('09"[]{},e-\n\0')),
      async (bytes, at, byte) => {
        await expectReadOrRefused(file(Uint8Array.from(bytes).with(at % bytes.length, byte), 'in'), 'csv');
      },
    ),
    runs(300),
  );
});
