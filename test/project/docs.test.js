// Every js block of the manual runs against the built package, and every relative link leads somewhere.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { hasGpu } from '../support/gpu.js';
import { brokenLinks } from '../support/links.js';
import { examples, pages, textOf } from '../support/manual.js';

const LOG_WITH_LINES = resolve('test/support/log-with-lines.cjs');

// Inside the checkout, where 'curvecut' names this package.
mkdirSync('.cache', { recursive: true });
const folder = mkdtempSync('.cache/examples-');
afterAll(() => rmSync(folder, { recursive: true }));

test.for(examples)('example $number of $page runs, and prints what its arrows say', async ({ code }, { skip }) => {
  skip(!hasGpu && /webgpu|backend: 'gpu'/.test(code));
  const cwd = mkdtempSync(join(folder, 'run-'));
  writeFileSync(join(cwd, 'example.mjs'), code);
  const { stdout } = await promisify(execFile)(process.execPath, ['--require', LOG_WITH_LINES, 'example.mjs'], { cwd });
  const printed = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  for (const [index, line] of code.split('\n').entries()) {
    const [, expected] = line.match(/\/\/ → (.*)$/) ?? [];
    if (expected === undefined) continue;
    expect(
      printed.filter((entry) => entry.line === index + 1).map(({ text }) => text),
      line,
    ).toEqual([expected]);
  }
});

test.each(pages)('the links of %s lead somewhere', (page) => expect(brokenLinks(page)).toEqual([]));

test('the README lists every page', () => {
  expect(pages.slice(1).filter((page) => !textOf('README.md').includes(`](${page})`))).toEqual([]);
});
