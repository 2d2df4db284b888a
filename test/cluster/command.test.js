import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { createProgram } from '../../src/cli/program.js';

const [OWN, YARN, KUBECTL] = ['own', 'yarn', 'kubectl'].map((name) => `test/fixtures/nodes/${name}.json`);
const DEMAND = ['--demand', 'memory=2048,vcores=1'];

const folder = mkdtempSync(join(tmpdir(), 'curvecut-nodes-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function run(...args) {
  const spies = ['log', 'error'].map((method) => vi.spyOn(console, method).mockImplementation(() => {}));
  const program = createProgram();
  for (const command of program.commands) command.configureOutput({ writeErr() {} });
  const error = await program.parseAsync(args, { from: 'user' }).then(
    () => undefined,
    (failure) => failure,
  );
  const [stdout, stderr] = spies.map((spy) => spy.mock.calls.join('\n'));
  vi.restoreAllMocks();
  return { stdout, stderr, error };
}

describe('curvecut nodes', () => {
  test('shows the ranking, the shares and who was left out', async () => {
    expect((await run('nodes', YARN, ...DEMAND)).stdout.split('\n')).toEqual([
      `input   ${YARN} (yarn)`,
      'demand  memory=2048,vcores=1',
      'nodes   2 in use, 2 left out',
      '',
      'rank  node     share  of all  free MB  free vcores',
      '1     w1:8041  6      46.2%   12288    14',
      '2     w2:8041  7      53.8%   30720    7',
      '',
      'left out  why',
      'w3:8041   short of vcores (has -2, needs 1)',
      'w4:8041   in state DECOMMISSIONING',
    ]);
  });

  test.each([
    [[KUBECTL], 'pool-a=7 pool-b=4'],
    [['test/fixtures/nodes/millicores.json', '--demand', 'cpu=500m,memory=256Mi'], 'e2-medium=1 four=7 two=3'],
    [[YARN, '--part-per', 'yarn.io/gpu'], 'w2:8041=3'],
    [[KUBECTL, '--tolerate', 'a, nvidia.com/gpu', '--partition-label', 'pool', '--partition', 'gpu'], 'gpu-a=16'],
    [[OWN, '--demand', 'memory=8Gi', '--demand', 'cpu=1', '--partition', ''], 'small:8041=2 big:8041=6'],
    [[OWN, '--calculator', 'default', '--comparators', 'TOTAL_VCORES:DESC', '--max-nodes', '1'], 'big:8041=48'],
  ])('%j gives %s', async (args, shares) => {
    const { ranked } = JSON.parse((await run('nodes', ...args, '--json')).stdout);
    expect(ranked.map(({ id, share }) => `${id}=${share}`).join(' ')).toBe(shares);
  });

  test('reads UTF-16 as PowerShell saves it, and says what to do if the byte order mark is missing', async () => {
    const text = readFileSync(KUBECTL, 'utf8');
    const { stdout } = await run('nodes', KUBECTL, '--json');
    const little = () => Buffer.from(`\ufeff${text}`, 'utf16le');
    for (const bytes of [little(), little().swap16()]) {
      expect(await run('nodes', save('utf16.json', bytes), '--json')).toMatchObject({ stdout, error: undefined });
    }
    const { error } = await run('nodes', save('bare.json', little().subarray(2)));
    expect(error.message).toMatch(/bare\.json: seems to be UTF-16.*iconv -f UTF-16LE -t UTF-8/);
  });

  test('still says why when no node fits, and then fails', async () => {
    const { stdout, error } = await run('nodes', KUBECTL, '--demand', 'gpu=1');
    expect(stdout).toContain('short of gpu (has 0, needs 1)');
    expect(error.code).toBe('NO_NODE_FITS');
  });

  test('names the file, the node and the field of a bad file', async () => {
    const file = save('bad.json', '[{ "id": "a", "total": { "memory": "lots", "vcores": 1 } }]');
    expect((await run('nodes', file)).error.message).toContain(`${file}: node "a": total.memory must`);
  });

  test('warns of a misspelled field, and keeps control codes from the terminal', async () => {
    const node = { id: '\x1b[2Ja', total: { memory: 1024, vcores: 1 }, alocated: {} };
    const { stdout, stderr } = await run('nodes', save('typo.json', JSON.stringify([node])));
    expect(stderr).toContain('"alocated" is ignored');
    expect(stdout).toContain('\\x1b[2Ja');
  });
});

describe('--nodes', () => {
  const points = save('points.csv', `x,y\n${Array.from({ length: 400 }, (_, i) => `${i % 20},${i}\n`).join('')}`);
  const out = join(folder, 'out.csv');

  function countOwners() {
    const counts = {};
    for (const line of readFileSync(out, 'utf8').trim().split('\n').slice(1)) {
      const owner = line.split(',')[2];
      counts[owner] = (counts[owner] ?? 0) + 1;
    }
    return counts;
  }

  test('balance writes node ids as owners, in proportion to the shares', async () => {
    const { stderr } = await run('balance', points, '--nodes', OWN, ...DEMAND, '--out', out);
    expect(countOwners()).toEqual({ 'small:8041': 40, 'zürich-gpu': 120, 'big:8041': 240 });
    expect(stderr).toContain('using 3 of 4 nodes');
  });

  test('rebalance hands the rows of a node that has gone to the others', async () => {
    const plan = join(folder, 'plan.json');
    await run('balance', points, '--nodes', OWN, ...DEMAND, '--plan', plan);
    const fewer = ['--nodes', OWN, ...DEMAND, '--partition', ''];
    await run('rebalance', points, '--previous', plan, ...fewer, '--out', out);
    const counts = countOwners();
    expect(Object.keys(counts).sort()).toEqual(['big:8041', 'small:8041']);
    expect(Math.max(counts['small:8041'] / 4, counts['big:8041'] / 24)).toBeLessThanOrEqual((1.05 * 400) / 28);
  });

  test.each([
    [['--nodes', OWN, '--parts', '2'], 'cannot be used with'],
    [['--parts', '2', ...DEMAND], '--demand needs --nodes'],
    [['--nodes', OWN, '--demand', 'memory=1Ti'], 'no node can take the demand'],
  ])('balance refuses %j', async (args, message) => {
    expect((await run('balance', points, ...args)).error.message).toContain(message);
  });

  test('an output never replaces the node file', async () => {
    const file = save('kept.json', readFileSync(OWN));
    expect((await run('balance', points, '--nodes', file, '--plan', file)).error.message).toContain('replace an input');
  });
});

describe('groups on the command line', () => {
  const points = save('few.csv', 'x,y\n0,0\n1,0\n0,1\n1,1\n');
  async function partsWith(...flags) {
    const { error } = await run('balance', points, '--plan', join(folder, 'grouped.json'), ...flags);
    return error ?? JSON.parse(readFileSync(join(folder, 'grouped.json'), 'utf8')).parts;
  }

  test('--part-per gives a part for each GPU', async () => {
    expect(await partsWith('--nodes', KUBECTL, '--tolerate', 'nvidia.com/gpu', '--part-per', 'nvidia.com/gpu')).toEqual(
      [0, 1].map((index) => ({ id: `gpu-a/${index}`, share: 1, group: 'gpu-a' })),
    );
    expect((await partsWith('--parts', '2', '--part-per', 'gpu')).message).toBe('--part-per needs --nodes FILE');
  });

  test('--shares names a group after the share, and an @ before it is part of the id', async () => {
    expect(await partsWith('--shares', 'a=1@n1, 2 @ n2,me@host=3,c=1@me@host')).toEqual([
      { id: 'a', share: 1, group: 'n1' },
      { id: '1', share: 2, group: 'n2' },
      { id: 'me@host', share: 3 },
      { id: 'c', share: 1, group: 'me@host' },
    ]);
    expect((await partsWith('--shares', 'a=1@')).message).toContain('a=1@node1');
  });
});
