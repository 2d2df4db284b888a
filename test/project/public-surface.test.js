// The names that users can reach. A line that is dropped from public-surface.txt needs its upgrade step in the changelog.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';
import { createBalancer } from '../../src/entries/index.ts';

function membersOf(value) {
  const holder = typeof value === 'function' ? value.prototype : value;
  const names = typeof holder === 'object' ? Object.getOwnPropertyNames(holder) : [];
  return names.filter((name) => name !== 'constructor').sort();
}

const line = (name, value) => `${name} ${membersOf(value).join(' ')}`.trim();

test('the entries, error codes and flags are the listed ones', async () => {
  const lines = [];
  for (const file of readdirSync('src/entries').sort()) {
    const entry = await import(`../../src/entries/${file.replace('.ts', '')}.ts`);
    for (const name of Object.keys(entry).sort()) lines.push(line(`${file}: ${name}`, entry[name]));
  }
  lines.push(line('Balancer:', await createBalancer({ backend: 'cpu' })));
  for (const [, code] of readFileSync('src/core/errors.ts', 'utf8').matchAll(/\| '(\w+)'/g))
    lines.push(`code: ${code}`);
  for (const command of createProgram().commands) {
    lines.push(`curvecut ${command.name()} ${command.usage()}`);
    for (const { flags } of command.options) lines.push(`curvecut ${command.name()} ${flags}`);
  }
  expect(lines.sort()).toEqual(readFileSync('test/project/public-surface.txt', 'utf8').trimEnd().split('\n'));
});
