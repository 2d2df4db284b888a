// Every strategy with every option on resident items. Each gives the CPU's result, or the CPU's refusal.
import { rejects } from 'node:assert/strict';
import { filled, LOAD_SHAPES } from './inputs.js';
import { checkResidentBalance, checkResidentRebalance, destroyBuffers, residentOf } from './resident.js';

const GROUPED = Array.from({ length: 6 }, (_, part) => ({
  id: `p${part}`,
  share: 1 + (part % 3),
  group: `g${part % 2}`,
}));

const CHOICES = {
  strategy: ['optimal', 'boxes', 'shamrock', 'sweep', 'round-robin'],
  space: ['open', 'periodic'],
  ties: ['split', 'together'],
  second: ['none', 'count', 'column'],
  parts: ['equal', 'grouped'],
};

const COMBINATIONS = Object.entries(CHOICES).reduce(
  (partial, [name, values]) => partial.flatMap((chosen) => values.map((value) => ({ ...chosen, [name]: value }))),
  [{}],
);

/** On a coarse lattice, so that many items share a spot. Some lie outside the periodic box. */
function itemsOf(count, dimensions, { space, second }) {
  const positions = filled(Float32Array, count * dimensions, (random) => Math.floor(random() * 24) / 20);
  const box = { min: Array(dimensions).fill(0), max: Array(dimensions).fill(1) };
  const uneven = filled(Uint32Array, count, (random, item) => random() * (positions[dimensions * item] < 0.5 ? 90 : 9));
  return {
    positions,
    dimensions,
    loads: LOAD_SHAPES['fractional f32'](count),
    ...(space === 'periodic' && { bounds: box, periodic: true }),
    secondLoads: { none: undefined, count: 'count', column: uneven }[second],
  };
}

/** The items drift, and one side of them grows heavier. */
function later(items) {
  const { positions, dimensions, loads } = items;
  return {
    ...items,
    positions: positions.map((value) => value + 0.01),
    loads: loads.map((load, item) => (positions[dimensions * item + 1] < 0.3 ? 3 * load : load)),
  };
}

async function checkCombination({ cpu, balancer, device }, count, turn) {
  const chosen = COMBINATIONS[turn];
  const items = itemsOf(count, turn % 5 < 2 ? 2 : 3, chosen);
  const options = { strategy: chosen.strategy, ties: chosen.ties, parts: chosen.parts === 'equal' ? 7 : GROUPED };
  const first = await cpu.balance(items, options).catch((error) => error);
  if (first instanceof Error) {
    const resident = residentOf(device, items);
    await rejects(balancer.balance(resident, options), { code: first.code, message: first.message });
    return destroyBuffers(resident);
  }
  await checkResidentBalance(balancer, device, items, options, first);
  const changes = [{ target: 1.01 }, { maxMoved: 0.05 }, { parts: GROUPED.slice(1), order: true }];
  const previous = { plan: first.plan, owners: turn % 7 === 0 ? undefined : first.owners };
  const again = { ...changes[turn % 3], tolerance: 1.1, previous };
  await checkResidentRebalance(balancer, device, later(items), again, await cpu.rebalance(later(items), again));
}

/** Pairs of a name and a check, which takes `{ cpu, balancer, device }`. */
export function combinationChecks(count) {
  return COMBINATIONS.map((chosen, turn) => [
    `${count} resident items, ${Object.values(chosen).join(', ')}`,
    (subject) => checkCombination(subject, count, turn),
  ]);
}
