// What the pods in a Kubernetes list hold of their nodes, counted as the scheduler counts it.
// https://kubernetes.io/docs/concepts/resource-management/effective-pod-requests-limits/
import type { Fields } from './fields.js';
import { quantityAt } from './quantity.js';

/** By Kubernetes' names: millicores of `cpu`, and whole units of the rest, such as bytes. */
export type Requests = Map<string, number>;

const FINISHED = ['Succeeded', 'Failed'];

function combine(merge: (a: number, b: number) => number, all: Requests[]): Requests {
  const merged: Requests = new Map();
  for (const [name, amount] of all.flatMap((one) => [...one])) merged.set(name, merge(merged.get(name) ?? 0, amount));
  return merged;
}

const sum = (...all: Requests[]): Requests => combine((a, b) => a + b, all);
const most = (...all: Requests[]): Requests => combine(Math.max, all);

const amountsIn = (list: Fields): Requests =>
  new Map(Object.keys(list.values).map((name) => [name, quantityAt(list, name, 'up')]));

/** While a resize is under way the largest request counts, but not one that the node has found it can never grant. */
function requestsIn(spec: Fields, status: Fields | undefined, isInfeasible: boolean): Requests {
  const wanted = amountsIn(spec.object('resources').object('requests'));
  if (!status) return wanted;
  const held = most(
    amountsIn(status.object('resources').object('requests')),
    amountsIn(status.object('allocatedResources')),
  );
  return isInfeasible ? new Map([...wanted, ...held]) : most(wanted, held);
}

function requestsOfPod(pod: Fields): Requests {
  const [spec, status] = [pod.object('spec'), pod.object('status')];
  const isInfeasible = status
    .objects('conditions')
    .some((condition) => condition.get('type') === 'PodResizePending' && condition.get('reason') === 'Infeasible');
  const statuses = [...status.objects('containerStatuses'), ...status.objects('initContainerStatuses')];
  const statusOf = new Map(statuses.map((one) => [one.get('name'), one]));
  const requestsOf = (container: Fields) => requestsIn(container, statusOf.get(container.get('name')), isInfeasible);

  // Init containers run one at a time, each beside the sidecars before it. Sidecars then run on beside the rest.
  let [sidecars, starting] = [sum(), sum()];
  for (const container of spec.objects('initContainers')) {
    const together = sum(sidecars, requestsOf(container));
    if (container.get('restartPolicy') === 'Always') sidecars = together;
    starting = most(starting, together);
  }
  const running = spec.objects('containers').reduce((all, container) => sum(all, requestsOf(container)), sidecars);
  const requests = most(starting, running);
  // A request of the pod's own takes the place of its containers'.
  const own = requestsIn(spec, status, isInfeasible);
  for (const name of Object.keys(spec.object('resources').object('requests').values))
    requests.set(name, own.get(name) ?? 0);
  return sum(requests, amountsIn(spec.object('overhead')), new Map([['pods', 1]]));
}

/** By the node's name. A pod holds nothing before it has a node, or once it has finished. */
export function requestsByNode(pods: readonly Fields[]): Map<string, Requests> {
  const byNode = new Map<string, Requests>();
  for (const pod of pods) {
    const node = pod.object('spec').text('nodeName', '');
    if (node === '' || FINISHED.includes(pod.object('status').text('phase', ''))) continue;
    byNode.set(node, sum(byNode.get(node) ?? sum(), requestsOfPod(pod)));
  }
  return byNode;
}
