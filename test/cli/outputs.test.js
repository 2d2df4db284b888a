import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { CLI, scratch } from '../support/cli.js';
import { onPosix } from '../support/posix.js';

const CSV = 'x,y,name\n0,0,a b\n9,0,c\n';
const OWNED = 'x,y,name,owner\n0,0,a b,0\n9,0,c,1\n';

onPosix.each([
  ['--out ./in.csv', 'would replace an input'],
  ['--out soft.csv', 'would replace an input'],
  ['--out hard.csv', 'would replace an input'],
  ['--plan in.csv --force', 'would replace an input'],
  ['--out a.json --plan a.json', 'both name a.json'],
  ['--out a.xlsx', 'its extension names no format'],
  ['--plot a.png', '--plot writes SVG'],
  ['--out gone/a.csv', 'there is no folder gone'],
  ['--out - --json', 'both need standard output'],
  ['--out-format parquet', '--out-format needs --out'],
  ['--out /dev/stdout --json', 'both need standard output'],
  ['--split . --force', 'a folder of its own'],
  ['--split parts --out a.xyz', 'cannot hold "a b"'],
  ['--out a.csv --split parts --out-format part', 'must be one of csv'],
])('%s is refused, and changes nothing', (flags, message) => {
  const { run, read, list, path } = scratch({ 'in.csv': CSV });
  symlinkSync('in.csv', path('soft.csv'));
  linkSync(path('in.csv'), path('hard.csv'));
  expect(run(`balance in.csv -p 2 ${flags}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect([list(), read('in.csv')]).toEqual([['hard.csv', 'in.csv', 'soft.csv'], CSV]);
});

onPosix('the file on standard input is an input too', () => {
  const { run, path } = scratch({ 'in.csv': CSV });
  const { stderr } = run('balance - -p 2 --out in.csv', { stdio: [openSync(path('in.csv')), 'pipe', 'pipe'] });
  expect(stderr).toContain('would replace an input');
});

onPosix('--force replaces the input, and keeps its link and its permissions', () => {
  const { json, read, path } = scratch({ 'in.csv': CSV });
  chmodSync(path('in.csv'), 0o600);
  symlinkSync('in.csv', path('soft.csv'));
  json('balance in.csv -p 2 --out soft.csv --force');
  expect([read('in.csv'), statSync(path('in.csv')).mode & 0o777, lstatSync(path('soft.csv')).isSymbolicLink()]).toEqual(
    [OWNED, 0o600, true],
  );
});

test('an earlier output survives a failure', () => {
  const { run, read } = scratch({ 'in.csv': OWNED, 'out.csv': 'earlier' });
  expect(run('balance in.csv -p 2 --out out.csv')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--overwrite-owner'),
  });
  expect(read('out.csv')).toBe('earlier');
});

test('.gz is zipped, and a formula is escaped with a notice', () => {
  const { run, path } = scratch({ 'in.csv': CSV.replace('c', '=c') });
  expect(run('balance in.csv -p 2 --out out.csv.gz').stderr).toMatch(
    /^note: escaped text.*1 field in column "name".*--no-escape-formulas/,
  );
  expect(String(gunzipSync(readFileSync(path('out.csv.gz'))))).toBe(OWNED.replace('c', "'=c"));
  expect(run('balance in.csv -p 2 --out - --no-escape-formulas').stdout).toBe(OWNED.replace('c', '=c'));
});

test('--split names files after parts, and replaces only an earlier split, on request', () => {
  const { json, run, list, read, path } = scratch({ 'in.csv': `${CSV},,bad\n` });
  mkdirSync(path('parts'));
  json('balance in.csv --shares ../a=1,b=1 --split parts --skip-invalid');
  expect(list('parts')).toEqual(['part-0-.._a.csv', 'part-1-b.csv', 'unassigned.csv']);
  expect(read('parts/part-1-b.csv')).toBe('x,y,name,owner\n9,0,c,b\n');
  expect(run('balance in.csv -p 1 --split parts/ --skip-invalid').stderr).toContain('--force replaces it');
  json('balance in.csv -p 1 --split parts/ --skip-invalid --force --out-format parquet');
  expect([list(), list('parts')]).toEqual([
    ['in.csv', 'parts'],
    ['part-0.parquet', 'unassigned.parquet'],
  ]);
});

onPosix('a write that fails half way exits with 1 and leaves nothing', () => {
  const { path, list } = scratch({ 'in.csv': `x,y\n${'1,2\n'.repeat(5000)}` });
  const line = [
    '-c',
    'ulimit -f 4; exec "$@"',
    'sh',
    process.execPath,
    CLI,
    'balance',
    'in.csv',
    '-p',
    '2',
    '--out',
    'out.csv',
  ];
  const { status, stderr } = spawnSync('sh', line, { cwd: path('.'), encoding: 'utf8' });
  expect([status, stderr, list()]).toEqual([1, 'error: cannot write out.csv: file too large\n', ['in.csv']]);
});

onPosix('an interrupted run leaves nothing', async () => {
  const { path, list } = scratch({ 'in.csv': `x,y\n${'1,2\n'.repeat(300_000)}` });
  // Nobody reads its standard output, so it cannot get as far as renaming the plan.
  const child = spawn(process.execPath, [CLI, 'balance', 'in.csv', '-p', '2', '--out', '-', '--plan', 'plan.json'], {
    cwd: path('.'),
  });
  await vi.waitFor(() => expect(list()).toHaveLength(2), 60_000);
  child.kill('SIGINT');
  expect([(await once(child, 'exit'))[1], list()]).toEqual(['SIGINT', ['in.csv']]);
});

onPosix('the other outputs still appear when a reader stops listening', () => {
  const { path, list } = scratch({ 'in.csv': `x,y\n${'1,2\n'.repeat(100_000)}` });
  const line = ['-c', '"$@" balance in.csv -p 2 --out - --plan plan.json | head -n 1', 'sh', process.execPath, CLI];
  const { stdout, stderr } = spawnSync('sh', line, { cwd: path('.'), encoding: 'utf8' });
  expect([stdout, stderr, list()]).toEqual(['x,y,owner\n', expect.stringMatching(/^input/), ['in.csv', 'plan.json']]);
});

onPosix('a rename that fails takes back the ones before it', async () => {
  const { path, list, read } = scratch({ 'in.csv': `x,y\n${'1,2\n'.repeat(300_000)}`, 'plan.json': 'earlier' });
  mkdirSync(path('parts'));
  writeFileSync(path('parts/part-0.csv'), 'earlier');
  const line = 'balance in.csv -p 2 --out - --split parts --force --plan plan.json --plot late.svg';
  const child = spawn(process.execPath, [CLI, ...line.split(' ')], { cwd: path('.') });
  // Standard output goes first, and holds up the renames until it is read.
  await once(child.stdout, 'readable');
  mkdirSync(path('late.svg'));
  child.stdout.resume();
  expect((await once(child, 'exit'))[0]).toBe(1);
  expect([list(), list('parts')]).toEqual([['in.csv', 'late.svg', 'parts', 'plan.json'], ['part-0.csv']]);
  expect([read('plan.json'), read('parts/part-0.csv')]).toEqual(['earlier', 'earlier']);
});

onPosix.each(['/dev/stdout', '/dev/fd/3'])('--out %s adds to a file that the shell has opened', (target) => {
  const { run, read, path } = scratch({ 'in.csv': CSV, log: 'earlier\n' });
  const log = openSync(path('log'), 'a');
  run(`balance in.csv -p 2 --out ${target}`, {
    stdio: target === '/dev/stdout' ? ['pipe', log, 'pipe'] : ['pipe', 'pipe', 'pipe', log],
  });
  expect(read('log')).toBe(`earlier\n${OWNED}`);
});

onPosix('a link to a file that is yet to be stays a link', () => {
  const { json, run, read, path } = scratch({ 'in.csv': CSV });
  symlinkSync('real.csv', path('link.csv'));
  expect(run('balance in.csv -p 2 --out link.csv --plan real.csv').stderr).toContain('both name');
  json('balance in.csv -p 2 --out link.csv');
  expect([read('real.csv'), lstatSync(path('link.csv')).isSymbolicLink()]).toEqual([OWNED, true]);
});

onPosix('--split fills the folder that is there, and spares hidden files and an input behind a link', () => {
  const { json, run, list, path } = scratch({ 'in.csv': CSV });
  json('balance in.csv -p 2 --split parts');
  writeFileSync(path('parts/.DS_Store'), '');
  symlinkSync('parts/part-0.csv', path('first.csv'));
  expect(run('balance first.csv -p 2 --split parts --force --overwrite-owner').stderr).toContain(
    'first.csv is in parts',
  );
  const { ino } = statSync(path('parts'));
  json('balance ../in.csv --shares Köln=1,東京=1 --split . --force', { cwd: path('parts') });
  expect([list('parts'), statSync(path('parts')).ino]).toEqual([
    ['.DS_Store', 'part-0-Köln.csv', 'part-1-東京.csv'],
    ino,
  ]);
});

// Root may write anywhere.
test.skipIf(!process.getuid?.()).each(['--out locked.csv', '--out shut/a.csv', '--split shut'])(
  '%s is read-only, which is said before the input is read',
  (flags) => {
    const { run, read, path } = scratch({ 'locked.csv': 'earlier' });
    chmodSync(path('locked.csv'), 0o444);
    mkdirSync(path('shut'), 0o555);
    expect(run(`balance missing.csv -p 2 ${flags}`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('permission denied'),
    });
    expect(read('locked.csv')).toBe('earlier');
  },
);

test('a plan can be piped, but only one input can', () => {
  const { run } = scratch({ 'in.csv': CSV });
  const input = run('balance in.csv -p 2 --plan -').stdout;
  expect(run('locate in.csv --plan - --out -', { input }).stdout).toBe(OWNED);
  expect(run('locate - --plan -', { input })).toMatchObject({ status: 2, stderr: expect.stringContaining('only one') });
});

onPosix('a pipe that cannot be copied is no fault of the input', () => {
  const { run, path } = scratch();
  expect(run('balance - -p 2', { input: CSV, env: { ...process.env, TMPDIR: path('gone') } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('TMPDIR'),
  });
});
