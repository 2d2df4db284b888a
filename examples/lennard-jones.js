// A slab of Lennard-Jones liquid that drifts through a periodic box, on any number of ranks.
//   node examples/lennard-jones.js --threads 4
//   mpiexec -n 4 node examples/lennard-jones.js --mpi
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import {
  createGhostExchange,
  joinGroup,
  linkPorts,
  migrate,
  mpiTransport,
  portTransport,
  shardedBalance,
  shardedRebalance,
} from 'curvecut/group';

const { values: flags } = parseArgs({
  options: {
    threads: { type: 'string', default: '2' },
    mpi: { type: 'boolean' },
    side: { type: 'string', default: '16' }, // particles along each edge of the slab
    steps: { type: 'string', default: '200' },
    out: { type: 'string' }, // a JSON file for the last positions and forces
  },
});
const [SIDE, STEPS] = [Number(flags.side), Number(flags.steps)];
const [SPACING, CUTOFF, SKIN, TIME_STEP, DRIFT] = [1.1, 2.5, 0.5, 0.005, 3];
const BOX = [2 * SIDE * SPACING, SIDE * SPACING, SIDE * SPACING];
const SPACE = { dimensions: 3, periodic: true, bounds: { min: [0, 0, 0], max: BOX } };

/** Each rank makes every size-th particle of a lattice, wherever it lies. */
function makeParticles({ rank, size }) {
  const ids = Uint32Array.from({ length: SIDE ** 3 }, (_, id) => id).filter((id) => id % size === rank);
  const vectors = (value) =>
    Float64Array.from({ length: 3 * ids.length }, (_, at) => value(ids[Math.floor(at / 3)], at % 3));
  return {
    ids,
    positions: vectors((id, axis) => BOX[axis] - SPACING * (0.5 + (Math.floor(id / SIDE ** axis) % SIDE))),
    velocities: vectors((id, axis) => Math.sin((3 * id + axis) ** 2) + (axis === 0 ? DRIFT : 0)),
    costs: new Float64Array(ids.length).fill(1),
  };
}

/** A column of this rank's particles, followed by that of its ghosts. */
function join(own, ghosts) {
  const all = new own.constructor(own.length + ghosts.length);
  all.set(own);
  all.set(ghosts, own.length);
  return all;
}

const squaredDistance = (a, i, b, j) =>
  (a[3 * i] - b[3 * j]) ** 2 + (a[3 * i + 1] - b[3 * j + 1]) ** 2 + (a[3 * i + 2] - b[3 * j + 2]) ** 2;

/** For each of the first `count` particles, those near it with a higher id. So one rank alone computes each pair. */
function findPartners(positions, ids, count) {
  const cellOn = (axis, i) => Math.floor(positions[3 * i + axis] / (CUTOFF + SKIN));
  const cellNumber = (x, y, z) => 1e6 * x + 1e3 * y + z;
  const cellOf = (i) => cellNumber(cellOn(0, i), cellOn(1, i), cellOn(2, i));
  const cells = new Map();
  for (const i of ids.keys()) {
    if (!cells.has(cellOf(i))) cells.set(cellOf(i), []);
    cells.get(cellOf(i)).push(i);
  }
  const steps = [-1, 0, 1];
  const around = steps.flatMap((x) => steps.flatMap((y) => steps.map((z) => cellNumber(x, y, z))));
  return Array.from({ length: count }, (_, i) => {
    const isPartner = (j) => ids[j] > ids[i] && squaredDistance(positions, i, positions, j) < (CUTOFF + SKIN) ** 2;
    const cell = cellOf(i);
    return around.flatMap((step) => cells.get(cell + step)?.filter(isPartner) ?? []);
  });
}

/** Balances by the measured costs, moves the particles to their ranks, and lists their ghosts and partners. */
async function redistribute(group, particles, previous) {
  const positions = particles.positions.map((x, at) => x - BOX[at % 3] * Math.floor(x / BOX[at % 3]));
  const items = { ...SPACE, positions, loads: particles.costs };
  const result = previous
    ? await shardedRebalance(group, items, { previous })
    : await shardedBalance(group, items, { parts: group.size });
  const { owners, columns } = await migrate(group, result, { ...particles, positions });
  const placed = { plan: result.plan, owners };
  const own = { ...SPACE, positions: columns.positions };
  const exchange = await createGhostExchange(group, own, placed, { radius: CUTOFF + SKIN });
  const ghosts = await exchange.forward({ positions: own.positions, ids: columns.ids });
  const partners = findPartners(join(own.positions, ghosts.positions), join(columns.ids, ghosts.ids), owners.length);
  return { particles: columns, placed, exchange, partners, listedAt: columns.positions.slice(), result };
}

/** Also measures each particle's cost, as the pairs that it computes. */
async function computeForces({ particles: { positions, costs }, exchange, partners }) {
  const all = join(positions, (await exchange.forward({ positions })).positions);
  const forces = new Float64Array(all.length);
  let potential = 0;
  for (const [i, near] of partners.entries()) {
    costs[i] = 1;
    for (const j of near) {
      const squared = squaredDistance(all, i, all, j);
      if (squared >= CUTOFF ** 2) continue;
      const sixth = squared ** -3;
      potential += 4 * (sixth * (sixth - 1) - (CUTOFF ** -12 - CUTOFF ** -6));
      for (let axis = 0; axis < 3; axis++) {
        const force = ((24 * sixth * (2 * sixth - 1)) / squared) * (all[3 * i + axis] - all[3 * j + axis]);
        forces[3 * i + axis] += force;
        forces[3 * j + axis] -= force;
      }
      costs[i]++;
    }
  }
  const own = forces.subarray(0, positions.length);
  await exchange.reverse({ forces: forces.subarray(positions.length) }, { forces: own });
  return { forces: own, potential };
}

function addScaled(target, factor, source) {
  for (let at = 0; at < target.length; at++) target[at] += factor * source[at];
}

async function simulate(transport) {
  const group = await joinGroup(transport);
  let state = await redistribute(group, makeParticles(group));
  let { forces, potential } = await computeForces(state);
  for (let step = 1; step <= STEPS; step++) {
    const { particles, listedAt } = state;
    addScaled(particles.velocities, TIME_STEP / 2, forces);
    addScaled(particles.positions, TIME_STEP, particles.velocities);
    // The ghosts and partners hold until some particle has crossed half the skin.
    const isFar = (_, i) => squaredDistance(particles.positions, i, listedAt, i) > (SKIN / 2) ** 2;
    const isStale = await group.allReduce(particles.ids.some(isFar), (a, b) => a || b);
    if (isStale) state = await redistribute(group, particles, state.placed);
    ({ forces, potential } = await computeForces(state));
    addScaled(state.particles.velocities, TIME_STEP / 2, forces);
    if (isStale) await report(group, step, state, potential);
  }
  if (flags.out) await save(group, state.particles, forces);
  await transport.close();
}

async function report(group, step, { particles, result }, potential) {
  const own = particles.velocities.reduce((sum, v) => sum + (v * v) / 2, potential);
  const energy = (await group.allReduce(own, (a, b) => a + b)) / SIDE ** 3;
  const balance = `imbalance ${result.metrics.imbalance.toFixed(3)}, ${(100 * result.moves.share).toFixed(1)}% moved`;
  if (group.rank === 0) console.log(`step ${step}: energy ${energy.toFixed(4)}, ${balance}`);
}

async function save(group, { ids, positions }, forces) {
  const vector = (column, i) => [...column.subarray(3 * i, 3 * i + 3)];
  const own = Array.from(ids, (id, i) => ({ id, position: vector(positions, i), force: vector(forces, i) }));
  const all = await group.allReduce(own, (a, b) => a.concat(b));
  if (group.rank === 0) writeFileSync(flags.out, JSON.stringify(all.sort((a, b) => a.id - b.id)));
}

if (flags.mpi) await simulate(await mpiTransport());
else if (!isMainThread) await simulate(portTransport(workerData));
else {
  for (const links of linkPorts(Number(flags.threads))) {
    new Worker(new URL(import.meta.url), { argv: process.argv.slice(2), workerData: links, transferList: links.ports });
  }
}
