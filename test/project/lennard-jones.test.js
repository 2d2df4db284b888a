import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.js';
import { describeMpi, mpiexec } from '../support/mpi.js';

const EXAMPLE = 'examples/lennard-jones.js';
const SIDE = 7;
const BOX = [2, 1, 1].map((slabs) => slabs * SIDE * 1.1);
const nearestImage = (offset, axis) => offset - BOX[axis] * Math.round(offset / BOX[axis]);

async function runExample(launch) {
  const { path, read } = scratch();
  const args = [EXAMPLE, '--side', `${SIDE}`, '--steps', '80', '--out', path('last.json')];
  const { stdout, stderr, status = 0 } = await launch(args);
  expect([status, stderr]).toEqual([0, '']);
  const lines = [...stdout.matchAll(/energy (\S+), imbalance (\S+), (\S+)% moved/g)];
  const [energies, imbalances, moved] = [1, 2, 3].map((field) => lines.map((line) => Number(line[field])));
  return { particles: JSON.parse(read('last.json')), energies, imbalances, moved };
}

const onThreads = (count) =>
  runExample((args) => promisify(execFile)(process.execPath, [...args, '--threads', `${count}`]));

function forceByAllPairs({ id, position }, particles) {
  const force = [0, 0, 0];
  for (const other of particles) {
    const offsets = position.map((x, axis) => nearestImage(x - other.position[axis], axis));
    const r = Math.hypot(...offsets);
    if (other.id === id || r >= 2.5) continue;
    for (const axis of force.keys()) force[axis] += (48 / r ** 14 - 24 / r ** 8) * offsets[axis];
  }
  return force;
}

const largestDifference = (particles, expectedFor) =>
  Math.max(
    ...particles.flatMap((particle) =>
      expectedFor(particle).map((value, axis) => Math.abs(value - particle.force[axis])),
    ),
  );

let onOneRank;

async function expectSameAsOneRank({ particles, imbalances, moved }) {
  onOneRank ??= await onThreads(1);
  expect(particles.map(({ id }) => id)).toEqual(onOneRank.particles.map(({ id }) => id));
  // Only the order of the sums differs.
  expect(largestDifference(particles, ({ id }) => onOneRank.particles[id].force)).toBeLessThan(1e-8);
  expect(Math.max(...moved)).toBeGreaterThan(0);
  expect(Math.max(...imbalances)).toBeLessThanOrEqual(1.05);
}

test('on one rank the forces are those of all pairs, and energy is kept', async () => {
  onOneRank ??= await onThreads(1);
  const { particles, energies } = onOneRank;
  expect(particles.map(({ id }) => id)).toEqual([...Array(SIDE ** 3).keys()]);
  expect(largestDifference(particles, () => [0, 0, 0])).toBeGreaterThan(10);
  expect(largestDifference(particles, (particle) => forceByAllPairs(particle, particles))).toBeLessThan(1e-10);
  expect(energies.length).toBeGreaterThan(3);
  expect(Math.max(...energies) - Math.min(...energies)).toBeLessThan(0.005);
});

test.each([3, 4])('on %i threads the forces are those of one', async (count) =>
  expectSameAsOneRank(await onThreads(count)),
);

test("the manual's excerpts are lines of the example", () => {
  const linesOf = (text) => text.split('\n').map((line) => line.trim());
  const [walkThrough] = readFileSync('docs/time-steps.md', 'utf8').split('## The exchange');
  const quoted = [...walkThrough.matchAll(/^```ts\n(.*?)^```/gms)].flatMap(([, code]) => linesOf(code));
  const example = linesOf(readFileSync(EXAMPLE, 'utf8'));
  expect(quoted.length).toBeGreaterThan(10);
  expect(quoted.filter((line) => !example.includes(line))).toEqual([]);
});

describeMpi('MPICH', (name) => {
  test('on 3 ranks the forces are those of one', async () =>
    expectSameAsOneRank(await runExample((args) => mpiexec(name, 3, [...args, '--mpi']))));
});
