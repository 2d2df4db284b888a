// What users of a release stored and wrote. That release made the fixtures: never change one to pass.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { locate, locateBox, rebalance } from '../../src/entries/index.ts';
import { scratch } from '../support/cli.js';

const FOLDER = 'test/fixtures/released';

describe.each(readdirSync(FOLDER).filter((name) => name.endsWith('.json')))('the saved plan in %s', (name) => {
  const { plan, owners, located, boxes, ...saved } = JSON.parse(readFileSync(`${FOLDER}/${name}`, 'utf8'));
  const toKeys = (list) => BigUint64Array.from(list, BigInt);
  const items = plan.frame ? saved.items : { ...saved.items, keys: toKeys(saved.items.keys) };

  test('locates places and boxes as it did', () => {
    expect([...locate(plan, plan.frame ? saved.places : toKeys(saved.places))]).toEqual(located);
    expect(boxes.map(({ box }) => locateBox(plan, box))).toEqual(boxes.map(({ parts }) => parts));
  });

  test('gives its items the owners that it did, tied ones too', () => {
    const result = rebalance(items, { previous: { plan }, tolerance: Infinity });
    expect([...result.owners]).toEqual(owners);
    expect(result.plan).toEqual({ ...plan, version: 3 });
  });
});

test('a TypeScript program written from the first manual compiles and runs', () => {
  const out = '.cache/released-consumer';
  const run = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });
  rmSync(out, { recursive: true, force: true });
  const flags = `--ignoreConfig --strict --target es2023 --module nodenext --rootDir ${FOLDER} --outDir ${out}`;
  run('node_modules/typescript/bin/tsc', ...flags.split(' '), `${FOLDER}/consumer.ts`);
  // The first line ends with the version of a fresh plan, which is always the newest.
  expect(run(`${out}/consumer.js`)).toBe(readFileSync(`${FOLDER}/consumer.txt`, 'utf8').replace(/1\n/, '3\n'));
});

const commandPlans = readdirSync(`${FOLDER}/command`).filter((name) => name.endsWith('.json'));

test.each(commandPlans)('the command gives a file the owners that it did under %s', (name) => {
  const saved = (file) => readFileSync(`${FOLDER}/command/${file}`, 'utf8');
  const { json, read } = scratch({ 'stops.csv': saved('stops.csv'), 'plan.json': saved(name) });
  json('rebalance stops.csv --previous plan.json --max-moved 0 --out owners.part');
  expect(read('owners.part')).toBe(saved(name.replace('.json', '.part')));
});
