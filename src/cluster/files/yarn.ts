// A node in the answer of a ResourceManager's /ws/v1/cluster/nodes.
import { type ClusterNode, checkAmount } from '../node.js';
import { type ExcludedNode, exclusion } from '../rank-nodes.js';
import { isExtra, type Resource, Resources, resourceName } from '../resource.js';
import { type Fields, listOf } from './fields.js';
import { countedIn, finerOf, sizeOf, UNIT_NAMES, type Units, unitOf } from './units.js';

const STATES = ['NEW', 'RUNNING', 'UNHEALTHY', 'DECOMMISSIONING', 'DECOMMISSIONED', 'LOST', 'REBOOTED', 'SHUTDOWN'];

function integerAt(fields: Fields, key: string): number {
  const given = fields.get(key);
  const value = typeof given === 'string' && /^-?\d+$/.test(given) ? Number(given) : given;
  return Number.isSafeInteger(value) ? (value as number) : fields.refuse(key, 'an integer');
}

/** Every version has the flat fields for memory and vcores. Hadoop 3 adds an object that holds the extras too. */
function readResource(node: Fields, units: Units, objectKey: string, memoryKey: string, vcoresKey: string): Resource {
  const object = node.object(objectKey);
  const amount = (flatKey: string, key: string): number =>
    node.get(flatKey) === undefined && object.get(key) !== undefined
      ? integerAt(object, key)
      : integerAt(node, flatKey);
  return { ...readExtras(object, units), memory: amount(memoryKey, 'memory'), vcores: amount(vcoresKey, 'vCores') };
}

function extrasIn(resource: Fields): { name: string; unit: string; type: Fields }[] {
  const types = resource.object('resourceInformations').objects('resourceInformation');
  return types
    .filter((type) => isExtra(resourceName(type.text('name'))))
    .map((type) => {
      // Case matters: m is a thousandth, and M a million.
      const unit = type.text('units', '');
      if (!UNIT_NAMES.includes(unit)) type.refuse('units', `empty, or one of ${UNIT_NAMES.filter(Boolean).join(', ')}`);
      return { name: type.text('name'), unit, type };
    });
}

function readExtras(resource: Fields, units: Units): Record<string, number> {
  const amounts = extrasIn(resource).map(({ name, unit, type }) => {
    const amount = Number((BigInt(integerAt(type, 'value')) * sizeOf(unit)) / sizeOf(countedIn(unitOf(units, name))));
    return [
      name,
      Number.isSafeInteger(amount) ? amount : type.refuse('value', `under 2^53 when its unit, ${unit}, is applied`),
    ];
  });
  return Object.fromEntries(amounts);
}

const isRunning = (node: Fields): boolean => node.choice('state', STATES) === 'RUNNING';

/** The finest unit in which each extra resource appears, since a node may report it in a unit of its own. */
export function readYarnUnits(nodes: readonly Fields[]): Units {
  const finest = new Map<string, string>();
  for (const node of nodes.filter(isRunning)) {
    for (const key of ['usedResource', 'availableResource', 'totalResource']) {
      for (const { name, unit } of extrasIn(node.object(key)))
        finest.set(name, finerOf(unit, finest.get(name) ?? unit));
    }
  }
  return Object.fromEntries([...finest].filter(([, unit]) => unit !== ''));
}

export function readYarnNode(node: Fields, units: Units): ClusterNode | ExcludedNode {
  const { id } = node;
  if (!isRunning(node)) return exclusion(id, 'not-running', `in state ${node.choice('state', STATES)}`);

  const allocated = readResource(node, units, 'usedResource', 'usedMemoryMB', 'usedVirtualCores');
  checkAmount('INVALID_NODES', node.nameOf('usedMemoryMB'), allocated.memory);
  checkAmount('INVALID_NODES', node.nameOf('usedVirtualCores'), allocated.vcores);
  // What is available is negative on an overcommitted node.
  const available = readResource(node, units, 'availableResource', 'availMemoryMB', 'availableVirtualCores');
  const total = { ...Resources.add(allocated, available), ...readExtras(node.object('totalResource'), units) };

  const labels = listOf(node.get('nodeLabels'));
  const [partition = ''] = labels;
  if (labels.length > 1 || typeof partition !== 'string') return node.refuse('nodeLabels', 'at most one label');
  return { id, total, allocated, ...(partition && { partition }) };
}
