import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CurvecutError } from '../../src/core/errors.js';
import { parseNodes, rankNodes } from '../../src/entries/cluster.js';
import kubectl from '../fixtures/nodes/kubectl.json';
import own from '../fixtures/nodes/own.json';
import yarn from '../fixtures/nodes/yarn.json';
import { runs } from '../support/arbitraries.js';
import { expectError } from './errors.js';

const reasonsOf = ({ excluded }) => excluded.map(({ id, reason, detail }) => `${id} ${reason}: ${detail}`);

/** A copy of a document with the value at a dotted path replaced. */
function edited(document, path, value) {
  const copy = structuredClone(document);
  const keys = Array.isArray(path) ? path : path.split('.');
  keys.slice(0, -1).reduce((parent, key) => parent[key], copy)[keys.at(-1)] = value;
  return copy;
}

describe('our own format', () => {
  test('is a list of nodes, bare or under "nodes", as text or parsed', () => {
    for (const source of [own, { nodes: own }, `\ufeff${JSON.stringify(own)}\r\n`]) {
      expect(parseNodes(source)).toEqual({ format: 'curvecut', nodes: own, excluded: [], ignoredFields: [] });
    }
  });

  test('takes amounts as people type them, and reports fields that it does not know', () => {
    const file = parseNodes([
      { id: 7, total: { memory: '32Gi', cpu: '8' }, allocated: { vcores: 1 }, partition: null },
      { id: 'b', total: { memory: 1, vcores: 1 }, alocated: {}, state: 'fine' },
    ]);
    expect(file.nodes[0]).toEqual({
      id: '7',
      total: { memory: 32768, vcores: 8 },
      allocated: { memory: 0, vcores: 1 },
    });
    expect(file.ignoredFields).toEqual(['alocated', 'state']);
  });
});

describe("YARN's format", () => {
  test('gives the running nodes, with extras, labels and overcommitment', () => {
    const file = parseNodes(yarn);
    expect(file.format).toBe('yarn');
    expect(file.nodes).toEqual([
      { id: 'w1:8041', total: { memory: 16384, vcores: 16 }, allocated: { memory: 4096, vcores: 2 } },
      {
        id: 'w2:8041',
        total: { memory: 32768, vcores: 8, 'yarn.io/gpu': 4 },
        allocated: { memory: 2048, vcores: 1, 'yarn.io/gpu': 1 },
        partition: 'gpu',
      },
      { id: 'w3:8041', total: { memory: 8192, vcores: 8 }, allocated: { memory: 4096, vcores: 10 } },
    ]);
    expect(reasonsOf(file)).toEqual(['w4:8041 not-running: in state DECOMMISSIONING']);
  });

  test('a state may be in any case, and a number may be text', () => {
    expect(parseNodes(edited(yarn, 'nodes.node.0.state', ' Running'))).toEqual(parseNodes(yarn));
    expect(parseNodes(edited(yarn, 'nodes.node.2.availableVirtualCores', '-2'))).toEqual(parseNodes(yarn));
  });

  test('may hold one node or none, and amounts in objects alone', () => {
    const node = { ...yarn.nodes.node[1], nodeLabels: 'gpu', usedMemoryMB: undefined, availableVirtualCores: null };
    for (const source of [{ node }, { nodes: { node } }, [node]]) {
      expect(parseNodes(source).nodes).toEqual([parseNodes(yarn).nodes[1]]);
    }
    for (const nodes of [null, {}, { node: [] }]) expect(parseNodes({ nodes }).nodes).toEqual([]);
  });
});

describe("kubectl's format", () => {
  test('gives what is allocatable, rounded down, on nodes that are ready and schedulable', () => {
    const file = parseNodes(kubectl);
    expect(file.format).toBe('kubernetes');
    expect(file.nodes).toEqual([
      {
        id: 'pool-a',
        total: { memory: 32768, vcores: 7, pods: 110, 'ephemeral-storage': 47093746742 },
        spareMillicores: 500,
      },
      { id: 'pool-b', total: { memory: 15921, vcores: 4 } },
    ]);
    expect(reasonsOf(file)).toEqual([
      'gpu-a unschedulable: tainted nvidia.com/gpu:NoSchedule',
      'drained unschedulable: cordoned',
      'silent not-running: not ready (Ready is Unknown)',
    ]);
    for (const source of [kubectl.items[0], [kubectl.items[0]]])
      expect(parseNodes(source).nodes).toEqual([file.nodes[0]]);
  });

  test('a taint may be tolerated, and a label may be the partition', () => {
    const { nodes } = parseNodes(kubectl, { tolerate: ['nvidia.com/gpu'], partitionLabel: 'pool' });
    expect(nodes.map(({ partition }) => partition)).toEqual(['general', undefined, 'gpu']);
    expect(nodes[2].total).toEqual({ memory: 61035, vcores: 16, 'nvidia.com/gpu': 2 });
    expectError(() => parseNodes(own, { partitionLabel: 'pool' }), 'INVALID_OPTION', 'needs Kubernetes nodes');
    expectError(() => parseNodes(kubectl, { tolerate: 'spot' }), 'INVALID_OPTION', 'tolerate must');
  });

  test('an amount that stands for "no limit" is capped', () => {
    const { nodes } = parseNodes(edited(kubectl, 'items.0.status.allocatable.pods', '8Ei'));
    expect(nodes[0].total.pods).toBe(Number.MAX_SAFE_INTEGER);
  });
});

test.each([
  ['must be JSON', 'NAME STATUS ROLES'],
  ['a node file must be a list of { id, total }', { nodes: { a: own[0] } }],
  ['nodes[1] must be an object', edited(own, '1', 'small')],
  ['nodes[1].id must', edited(own, '1.id', undefined)],
  ['node "big:8041": id must be unique', edited(own, '1.id', 'big:8041')],
  ['node "small:8041": total must be an object', edited(own, '1.total', undefined)],
  ['node "small:8041": total.vcores must', edited(own, '1.total', { memory: 1 })],
  ['node "small:8041": total.memory must', edited(own, '1.total.memory', '16,384')],
  ['node "big:8041": allocated.vcores must', edited(own, '0.allocated.vcores', -1)],
  ['nodes.node[2].id must', edited(yarn, 'nodes.node.2.id', '')],
  ['node "w1:8041": state must', edited(yarn, 'nodes.node.0.state', undefined)],
  ['node "w1:8041": state must be one of NEW, RUNNING', edited(yarn, 'nodes.node.0.state', 'RUNING')],
  ['node "w1:8041": usedMemoryMB must be an integer, got null', edited(yarn, 'nodes.node.0.usedMemoryMB', null)],
  ['node "pool-a": status.conditions[1].status must', edited(kubectl, 'items.0.status.conditions.1.status', 'yes')],
  ['node "w1:8041": availMemoryMB must', edited(yarn, 'nodes.node.0.availMemoryMB', 'lots')],
  ['node "w1:8041": usedMemoryMB must', edited(yarn, 'nodes.node.0.usedMemoryMB', -1)],
  ['node "w2:8041": nodeLabels must', edited(yarn, 'nodes.node.1.nodeLabels', ['a', 'b'])],
  ['items[1].metadata.name must', edited(kubectl, 'items.1.metadata', {})],
  ['node "pool-a": kind must be "Node" or "Pod", got "Service"', edited(kubectl, 'items.0.kind', 'Service')],
  ['node "pool-a": status.allocatable.memory must', edited(kubectl, 'items.0.status.allocatable.memory', '32GB')],
  ['node "pool-a": status.allocatable.cpu must', edited(kubectl, 'items.0.status.allocatable.cpu', undefined)],
  ['node "drained": spec.unschedulable must', edited(kubectl, 'items.3.spec.unschedulable', 'false')],
  ['node "gpu-a": spec.taints[0].effect must', edited(kubectl, 'items.2.spec.taints.0.effect', 1)],
])('a bad file is refused: %s', (message, source) => {
  expectError(() => parseNodes(source), 'INVALID_NODES', message);
});

test('fuzz: a file with any value anywhere is refused with our error, or gives nodes that can be ranked', () => {
  const pathsIn = (value) =>
    Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, child]) => [
      [key],
      ...pathsIn(child).map((path) => [key, ...path]),
    ]);
  const places = [own, yarn, kubectl].flatMap((document) => pathsIn(document).map((path) => [document, path]));
  fc.assert(
    fc.property(fc.constantFrom(...places), fc.oneof(fc.jsonValue(), fc.integer()), ([document, path], value) => {
      let file;
      try {
        file = parseNodes(edited(document, path, value));
      } catch (error) {
        return error instanceof CurvecutError;
      }
      return rankNodes(file.nodes, { demand: { memory: 1 } }).ranked.every(({ share }) => share >= 1);
    }),
    runs(4000),
  );
});
