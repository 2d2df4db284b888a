// A node in the output of `kubectl get nodes -o json`.
import { inWholeCores } from '../millicores.js';
import { type ClusterNode, MILLICORES_PER_CORE } from '../node.js';
import { type ExcludedNode, exclusion } from '../rank-nodes.js';
import type { Fields } from './fields.js';
import { BYTES_PER_MB, parseQuantity } from './quantity.js';

export interface KubernetesOptions {
  /** The label whose value is a Kubernetes node's partition. */
  partitionLabel?: string;
  /** Keys of the taints that do not keep a Kubernetes node out. */
  tolerate?: readonly string[];
}

const STATUSES = ['True', 'False', 'Unknown'];
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

/** Rounded down to whole units, and to the largest amount that a resource holds. */
function quantityAt(fields: Fields, key: string, unit?: bigint, divisor?: bigint): number {
  const value = fields.get(key);
  const quantity =
    typeof value === 'string' || typeof value === 'number' ? parseQuantity(`${value}`, unit, divisor) : undefined;
  return quantity
    ? Math.min(quantity.whole, Number.MAX_SAFE_INTEGER)
    : fields.refuse(key, 'a quantity, like 32Gi or 7500m');
}

function findExclusion(node: Fields, tolerate: readonly string[]): ExcludedNode | undefined {
  const conditions = node.object('status').objects('conditions');
  const ready =
    conditions.find((condition) => condition.text('type') === 'Ready')?.choice('status', STATUSES) ?? 'True';
  if (ready !== 'True') return exclusion(node.id, 'not-running', `not ready (Ready is ${ready})`);

  const spec = node.object('spec');
  const cordoned = spec.get('unschedulable') ?? false;
  if (typeof cordoned !== 'boolean') spec.refuse('unschedulable', 'true or false');
  if (cordoned) return exclusion(node.id, 'unschedulable', 'cordoned');

  const taint = spec
    .objects('taints')
    .find((one) => one.choice('effect', EFFECTS) !== 'PreferNoSchedule' && !tolerate.includes(one.text('key')));
  return taint && exclusion(node.id, 'unschedulable', `tainted ${taint.text('key')}:${taint.text('effect')}`);
}

export function readKubernetesNode(node: Fields, options: KubernetesOptions): ClusterNode | ExcludedNode {
  const { partitionLabel, tolerate = [] } = options;
  if (node.text('kind', 'Node') !== 'Node') node.refuse('kind', '"Node"');
  const excluded = findExclusion(node, tolerate);
  if (excluded) return excluded;

  const allocatable = node.object('status').object('allocatable');
  const extras = Object.keys(allocatable.values).filter((name) => name !== 'memory' && name !== 'cpu');
  const total = {
    ...Object.fromEntries(extras.map((name) => [name, quantityAt(allocatable, name)])),
    memory: quantityAt(allocatable, 'memory', BYTES_PER_MB),
    vcores: quantityAt(allocatable, 'cpu', 1n, BigInt(MILLICORES_PER_CORE)) / MILLICORES_PER_CORE,
  };
  const partition = partitionLabel && node.object('metadata').object('labels').text(partitionLabel, '');
  return inWholeCores({ id: node.id, total, ...(partition && { partition }) });
}
