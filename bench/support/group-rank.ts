// One rank of the group suite's timings, under mpiexec. Rank 0 prints the milliseconds.
import { balance, createBalancer } from 'curvecut';
import { arrayChunks, createGhostExchange, joinGroup, migrate, mpiTransport, shardedBalance } from 'curvecut/group';
import { firstOfRank, LOADS, SHAPES, shardOf } from './group-inputs.js';
import { lognormalParts, seededRandom } from './inputs.js';
import { checkSame, median } from './timing.js';

export type Job =
  | { kind: 'reduce'; length: number; inChunks: boolean }
  | { kind: 'migrate'; count: number; leaving: number | 'copy' }
  | { kind: 'ghosts'; count: number; parts: number }
  | {
      kind: 'balance';
      shape: keyof typeof SHAPES;
      count: number;
      loads: keyof typeof LOADS;
      parts: number;
      areUneven?: boolean;
    };

const job: Job = JSON.parse(process.argv[2]);
// A simulation migrates hundreds of times, and short calls need more of them to be compiled.
const [WARM_UPS, RUNS] = job.kind === 'migrate' ? [20, 31] : [3, 7];
const transport = await mpiTransport();
const group = await joinGroup(transport);
const barrier = (): Promise<number> => group.allReduce(0, Math.max);

/** The median time between two barriers, which is how the Zoltan driver times. */
async function time<T>(call: () => Promise<T>, check: (result: T) => void): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < WARM_UPS + RUNS; run++) {
    // The second barrier finds every rank awake.
    await barrier();
    await barrier();
    const start = performance.now();
    const result = await call();
    await barrier();
    times.push(performance.now() - start);
    check(result);
  }
  return median(times.slice(WARM_UPS));
}

function timeReduce(length: number, inChunks: boolean): Promise<number> {
  const own: Float64Array = new Float64Array(length);
  for (let index = 0; index < length; index++) own[index] = index + group.rank;
  // What arrives is this rank's to overwrite, so neither way pays for a copy in here.
  const add = (left: Float64Array, right: Float64Array): Float64Array => {
    for (let index = 0; index < right.length; index++) right[index] += left[index];
    return right;
  };
  const ofRanks = (group.size * (group.size - 1)) / 2;
  return time(
    () => group.reduce(own, add, { converter: inChunks ? arrayChunks<Float64Array>() : undefined }),
    (sum) => {
      if (group.rank > 0) return;
      if (sum?.length !== length || sum.some((value, index) => value !== group.size * index + ofRanks))
        throw new Error('wrong sum');
    },
  );
}

async function timeBalance(job: Job & { kind: 'balance' }): Promise<number> {
  const { shape, count, loads } = job;
  const points = { ...SHAPES[shape](count), loads: LOADS[loads](count) };
  const parts = job.areUneven ? lognormalParts(job.parts) : job.parts;
  const [first, end] = [group.rank, group.rank + 1].map((rank) => firstOfRank(count, rank, group.size));
  const wanted = balance(points, { parts }).owners.subarray(first, end);
  const shard = shardOf(points, group);
  const balancer = await createBalancer({ backend: 'cpu', threads: 1 });
  return time(
    () => shardedBalance(group, shard, { parts, balancer }),
    ({ owners }) => checkSame('owners', owners, wanted),
  );
}

/** Each rank has `count` particles, of which a share, scattered through its arrays, leaves for the next rank. */
function timeMigrate({ count, leaving }: Job & { kind: 'migrate' }): Promise<number> {
  const { rank, size } = group;
  const random = seededRandom(1);
  const owners = Int32Array.from({ length: count }, () => (random() < Number(leaving) ? (rank + 1) % size : rank));
  const columns = {
    positions: Float64Array.from({ length: 3 * count }, random),
    velocities: Float64Array.from({ length: 3 * count }, random),
    ids: Uint32Array.from(owners.keys()),
  };
  // All ranks send the same ids, so each ends with every id once.
  const check = (ids: Uint32Array): void => checkSame('ids', ids.slice().sort(), columns.ids);
  const copy = async (): Promise<{ owners: Int32Array; columns: typeof columns }> => ({
    owners: owners.slice(),
    columns: { positions: columns.positions.slice(), velocities: columns.velocities.slice(), ids: columns.ids.slice() },
  });
  const plan = { parts: Array(size).fill({}) };
  return time(leaving === 'copy' ? copy : () => migrate(group, { owners, plan }, columns), (result) =>
    check(result.columns.ids),
  );
}

/** The times of a balance, the set-up of an exchange, a forward and a reverse, with about 50 neighbours an item. */
async function timeGhosts({ count, parts }: Job & { kind: 'ghosts' }): Promise<number[]> {
  const space = { dimensions: 3, periodic: true, bounds: { min: [0, 0, 0], max: [1, 1, 1] } } as const;
  const shard = { ...shardOf(SHAPES.uniform(count), group), ...space };
  const balancer = await createBalancer({ backend: 'cpu', threads: 1 });
  const cut = () => shardedBalance(group, shard, { parts, balancer });
  const result = await cut();
  const { owners, columns } = await migrate(group, result, { positions: Float64Array.from(shard.positions) });
  const radius = Math.min(1, Math.cbrt((3 * 50) / (4 * Math.PI * count)));
  const setUp = () => createGhostExchange(group, { ...space, ...columns }, { plan: result.plan, owners }, { radius });
  const exchange = await setUp();
  const ghosts = await exchange.forward(columns);
  const gathered = { forces: new Float64Array(3 * exchange.count).fill(1) };
  const totals = { forces: new Float64Array(columns.positions.length) };
  const times = [
    await time(cut, (again) => checkSame('owners', again.owners, result.owners)),
    await time(setUp, (again) => checkSame('shifts', again.shifts, exchange.shifts)),
    await time(
      () => exchange.forward(columns),
      (again) => checkSame('ghosts', again.positions, ghosts.positions),
    ),
    await time(
      () => exchange.reverse(gathered, totals),
      () => {},
    ),
  ];
  const unreturned = totals.forces.reduce((left, sum) => left - sum, (WARM_UPS + RUNS) * gathered.forces.length);
  if ((await group.allReduce(unreturned, (a, b) => a + b)) !== 0) throw new Error('wrong totals');
  return times;
}

function timeJob(job: Job): Promise<number | number[]> {
  if (job.kind === 'ghosts') return timeGhosts(job);
  if (job.kind === 'reduce') return timeReduce(job.length, job.inChunks);
  return job.kind === 'migrate' ? timeMigrate(job) : timeBalance(job);
}

const milliseconds = await timeJob(job);
if (group.rank === 0) console.log(JSON.stringify(milliseconds));
await transport.close();
