// The expected amounts are worked out from Kubernetes' rules for a pod's effective request.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseNodes, partsFromNodes, rankNodes } from '../../src/entries/cluster.ts';
import { expectError } from './errors.js';

const GPU = 'nvidia.com/gpu';
const node = (name, more) => ({
  kind: 'Node',
  metadata: { name },
  status: { allocatable: { cpu: '16', memory: '64Gi', pods: '110', [GPU]: '4', ...more } },
});
const container = (cpu, memory, more) => ({ name: 'app', resources: { requests: { cpu, memory, ...more } } });
const sidecar = (cpu, memory) => ({ ...container(cpu, memory), restartPolicy: 'Always' });
const pod = (spec, status) => ({
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop' },
  spec: { nodeName: 'a', containers: [container('2', '1Gi')], ...spec },
  status: { phase: 'Running', ...status },
});
const read = (...items) => parseNodes({ kind: 'List', metadata: { resourceVersion: '' }, items });
const resizing = (cpu, reason) => ({
  containerStatuses: [{ ...container(cpu, '1Gi'), allocatedResources: { cpu } }],
  conditions: [{ type: 'PodResizePending', status: 'True', reason }],
});

test.each([
  ['containers add up', pod({ containers: [container('2', '1Gi'), container('1', '512Mi'), {}] }), 3, 1536],
  [
    'the largest init container counts, for each resource',
    pod({ initContainers: [container('5', '1Mi'), container('3', '1Mi')] }),
    5,
    1024,
  ],
  ['a sidecar runs beside the containers', pod({ initContainers: [sidecar('1', '1Gi')] }), 3, 2048],
  [
    'a sidecar runs beside a later init container',
    pod({ initContainers: [sidecar('1', '0'), container('5', '0')] }),
    6,
    1024,
  ],
  ['but not beside an earlier one', pod({ initContainers: [container('5', '0'), sidecar('1', '0')] }), 5, 1024],
  [
    'overhead is added last',
    pod({ initContainers: [container('5', '0')], overhead: { cpu: 1, memory: '120Mi' } }),
    6,
    1144,
  ],
  [
    "a pod's own request replaces its containers'",
    pod({ resources: { requests: { cpu: '7' } }, overhead: { cpu: '1' } }),
    8,
    1024,
  ],
  ['a pod that is starting on its node counts', pod({}, { phase: 'Pending' }), 2, 1024],
  ['a container that is shrinking still holds its old request', pod({}, resizing('4', 'Deferred')), 4, 1024],
  ['one that is waiting to grow holds the new', pod({}, resizing('1', 'Deferred')), 2, 1024],
  ['unless it never can', pod({}, resizing('1', 'Infeasible')), 1, 1024],
])('%s', (_, one, vcores, memory) => {
  expect(read(node('a'), one).nodes[0].allocated).toEqual({ vcores, memory, pods: 1, [GPU]: 0 });
});

test('pods that have finished, have no node or are on another hold nothing', () => {
  const idle = [
    pod({}, { phase: 'Succeeded' }),
    pod({}, { phase: 'Failed' }),
    pod({ nodeName: undefined }),
    pod({ nodeName: 'z' }),
  ];
  expect(read(...idle, node('a')).nodes).toEqual(read(node('a')).nodes);
});

test('requests are summed before they are rounded, and shares follow what is free', () => {
  const small = Array.from({ length: 10 }, () => pod({ containers: [container('110m', '100M')] }));
  const { nodes } = read(node('a', { cpu: '3920m', memory: '14660348Ki' }), node('b'), ...small);
  const { ranked } = rankNodes(nodes, { demand: { vcores: 0.01 } });
  // 3,920 less 1,100 millicores, and 15,012,196,352 less 10^9 bytes.
  expect(ranked[1]).toMatchObject({ id: 'a', share: 282, available: { vcores: 2.82, memory: 13363, pods: 100 } });
  expect(partsFromNodes(nodes, { demand: { vcores: 1 } })).toEqual([
    { id: 'b', share: 16 },
    { id: 'a', share: 2 },
  ]);
});

test('GPUs in use get no part, and too few of them keep no other work out', () => {
  const training = pod({ containers: [container('1', '1Gi', { [GPU]: '3', 'example.com/gone': '1' })] });
  expect(partsFromNodes(read(node('a'), training).nodes, { partPer: GPU })).toHaveLength(1);
  const { nodes } = read(node('a', { [GPU]: '2' }), training);
  expect(partsFromNodes(nodes, { demand: { vcores: 1 } })).toEqual([{ id: 'a', share: 15 }]);
});

test('a node with no room for another pod is left out', () => {
  expect(read(node('a', { pods: '2' }), pod(), pod())).toMatchObject({
    nodes: [],
    excluded: [{ id: 'a', reason: 'unschedulable', detail: 'full, with 2 pods' }],
  });
});

test('one page of a list, pods alone and a bad request are refused by name', () => {
  const page = readFileSync('test/fixtures/nodes/k8s-page.json', 'utf8');
  expectError(() => parseNodes(page), 'INVALID_NODES', 'one page of a Kubernetes list');
  expect(parseNodes(page.replace('"abc"', '""')).nodes).toHaveLength(1);
  expectError(() => read(pod()), 'INVALID_NODES', 'pods but no nodes');
  const bad = pod({ containers: [container('1', '1GB')] });
  expectError(
    () => read(node('a'), bad),
    'INVALID_NODES',
    'pod "web": spec.containers[0].resources.requests.memory must',
  );
});
