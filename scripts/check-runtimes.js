// The built command in Deno and in Bun: it must give the files and messages that it gives in Node.
import { deepStrictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** It lacks parts of node:util that later versions have, and so stands for the older Denos too. */
const BUN_VERSION = '1.3.0';

/** @type {(path: string) => string} */
export const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/**
 * Installs a package into .cache, once, and gives the path of a file in its node_modules.
 * @type {(name: string, version: string, file: string) => string}
 */
export function installed(name, version, file) {
  const prefix = fromRoot(`.cache/${name.replace(/^@.*\//, '')}-${version}`);
  const path = `${prefix}/node_modules/${file}`;
  const flags = ['--no-save', '--no-audit', '--no-fund', '--ignore-scripts'];
  if (!existsSync(path))
    execFileSync('npm', ['install', '--prefix', prefix, ...flags, `${name}@${version}`], { stdio: 'inherit' });
  return path;
}

const STOPS = fromRoot('test/fixtures/released/command/stops.csv');
/** Each with its exit status. Standard input is the stops. */
const RUNS = /** @type {const} */ ([
  ['balance - --parts 5 --load minutes --threads 2 --out owned.csv --plan plan.json --plot plot.svg', 0],
  ['rebalance owned.csv --previous plan.json --parts 6 --split parts --plan plan.json', 0],
  ['locate parts --plan plan.json --overwrite-owner --out located.parquet', 0],
  ['balance located.parquet --parts 3 --strategy boxes --out owners.part', 0],
  ['balance missing.csv --parts 2', 2],
  ['balance owned.csv --parts 2 --out owned.csv/inside.csv', 2],
]);

/** @param {string[]} runtime the program, and its arguments before the script */
function outcomeIn([program, ...flags]) {
  const cwd = mkdtempSync(join(tmpdir(), 'curvecut-runtime-'));
  try {
    const options = { cwd, input: readFileSync(STOPS), env: { ...process.env, DENO_NO_UPDATE_CHECK: '1' } };
    const messages = RUNS.map(([line, wanted]) => {
      const { status, stderr } = spawnSync(program, [...flags, fromRoot('dist/cli.js'), ...line.split(' ')], options);
      deepStrictEqual(status, wanted, `${program}: ${line} ended with ${status}: ${stderr}`);
      return String(stderr);
    });
    const names = readdirSync(cwd, { recursive: true, encoding: 'utf8' }).filter((name) => name.includes('.'));
    return { messages, files: names.sort().map((name) => [name, readFileSync(join(cwd, name), 'latin1')]) };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** @param {string} deno its path */
export function checkRuntimes(deno) {
  const bunPackage = `@oven/bun-${process.platform}-${process.arch === 'arm64' ? 'aarch64' : 'x64-baseline'}`;
  const bun = installed(bunPackage, BUN_VERSION, `${bunPackage}/bin/bun`);
  const wanted = outcomeIn([process.execPath]);
  for (const runtime of [[deno, 'run', '--allow-all', '--no-lock'], [bun]]) deepStrictEqual(outcomeIn(runtime), wanted);
  console.log(`the command gives the same ${wanted.files.length} files in Node, Deno and Bun`);
}
