import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseDemand, parseNodes, partsFromNodes, rankNodes } from '../../src/entries/cluster.js';
import { expectError } from './errors.js';

function sharesOf(source, demand, options) {
  const { nodes, units } = parseNodes(source);
  const parts = partsFromNodes(nodes, { demand: parseDemand(demand, units), ...options });
  return parts.map(({ id, share }) => `${id}=${share}`).join(' ');
}

describe('fractions of a core', () => {
  const kubectl = readFileSync('test/fixtures/nodes/millicores.json', 'utf8');

  test.each([
    ['cpu=500m,memory=256Mi', 'e2-medium=1 four=7 two=3'],
    ['cpu=0.5', 'e2-medium=1 four=7 two=3'],
    ['cpu=940m', 'e2-medium=1 four=4 two=2'],
    ['cpu=941m', 'four=4 two=2'],
    ['cpu=1960m', 'four=2'],
    ['cpu=1', 'four=3 two=1'],
  ])('%s on nodes of 940m, 1930m and 3920m gives %s', (demand, shares) => {
    expect(sharesOf(kubectl, demand)).toBe(shares);
    expect(sharesOf(JSON.stringify(parseNodes(kubectl).nodes), demand)).toBe(shares);
  });

  test('are reported in cores, but only for a fractional demand', () => {
    const rank = (vcores) => rankNodes(parseNodes(kubectl).nodes, { demand: { vcores } });
    expect(rank(1.5).ranked.map(({ available }) => available.vcores)).toEqual([3.92, 1.93]);
    expect(rank(1.5).excluded[0].detail).toBe('short of vcores (has 0.94, needs 1.5)');
    expect(rank(1).ranked.map(({ available }) => available.vcores)).toEqual([3, 1]);
  });

  test.each([
    ['3920m', '850m', 'a=30', 'a=3'],
    [4, 0.25, 'a=37', 'a=3'],
    [2.3, '1200m', 'a=11', 'a=1'],
  ])('in our own format, %s less %s holds %s tenths and %s cores', (total, allocated, tenths, cores) => {
    const nodes = [{ id: 'a', total: { memory: 1, cpu: total }, allocated: { cpu: allocated } }];
    expect([sharesOf(nodes, 'cpu=100m'), sharesOf(nodes, 'cpu=1')]).toEqual([tenths, cores]);
  });

  test('take part in the ranking', () => {
    const nodes = ['1100m', '1900m'].map((cpu) => ({ id: cpu, total: { memory: 1, cpu } }));
    expect(sharesOf(nodes, 'cpu=100m', { comparators: 'UNALLOCATED_VCORES:DESC', maxNodes: 1 })).toBe('1900m=19');
  });

  test('finer than a millicore, or of a whole core as spare, are refused', () => {
    const node = { id: 'a', total: { memory: 1, vcores: 1 } };
    expectError(() => rankNodes([node], { demand: { vcores: 1 / 3 } }), 'INVALID_RESOURCE', 'steps of 0.001');
    expectError(() => parseNodes([{ ...node, spareMillicores: 1000 }]), 'INVALID_NODES', 'spareMillicores must');
  });
});

describe("YARN's units", () => {
  const resource = (value, units) => ({
    memory: 0,
    vCores: 0,
    resourceInformations: { resourceInformation: [{ name: 'disk', units, value }] },
  });
  const node = (id, available, used = [0, available[1]]) => ({
    id,
    state: 'RUNNING',
    availableResource: resource(...available),
    usedResource: resource(...used),
  });

  test.each([
    ['', 3],
    ['k', 3000],
    ['M', 3e6],
    ['P', 3e15],
    ['Ki', 3072],
    ['Gi', 3 * 2 ** 30],
    ['m', 3],
  ])('3 of %j is counted as %d', (unit, amount) => {
    expect(parseNodes([node('a', [3, unit])]).nodes[0].total.disk).toBe(amount);
  });

  test.each([
    ['disk=10Gi', 'a=10'],
    ['disk=10', 'a=10'],
    ['disk=512Mi', 'a=200'],
    ['disk=10G', 'a=10'],
  ])('%s fits in 100 Gi as %s', (demand, shares) => expect(sharesOf([node('a', [100, 'Gi'])], demand)).toBe(shares));

  test('may differ between nodes, and between what is used and what is available', () => {
    const nodes = [node('a', [1, 'Ti']), node('b', [2048, 'Mi'], [1, 'Gi'])];
    expect(sharesOf(nodes, 'disk=1Gi')).toBe('a=1024 b=2');
    expect(parseNodes(nodes)).toMatchObject({ units: { disk: 'Mi' }, nodes: [{}, { total: { disk: 3 * 2 ** 30 } }] });
  });

  test('under 1 lose nothing', () => {
    const nodes = [node('a', [1500, 'm']), node('b', [2, ''])];
    for (const demand of ['disk=500m', 'disk=500']) expect(sharesOf(nodes, demand)).toBe('a=3 b=4');
  });

  test('that YARN does not know, or that overflow, are refused by name', () => {
    expectError(() => parseNodes([node('a', [1, 'GB'])]), 'INVALID_NODES', 'resourceInformation[0].units must');
    expectError(() => parseNodes([node('a', [8, 'Pi'])]), 'INVALID_NODES', 'under 2^53 when its unit, Pi,');
    expectError(() => parseDemand('disk=1', { disk: 'GB' }), 'INVALID_OPTION', 'units must');
  });
});

test('UTF-16 that was decoded as UTF-8 is named, and the advice works', () => {
  const bytes = Buffer.from('\ufeff[{ "id": "a", "total": { "memory": 1, "vcores": 1 } }]', 'utf16le');
  expectError(() => parseNodes(bytes.toString('utf8')), 'INVALID_NODES', 'UTF-16, as PowerShell saves it');
  expect(parseNodes(bytes.toString('utf16le')).nodes).toHaveLength(1);
});
