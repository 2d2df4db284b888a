// Ghosts beside a balance and beside Zoltan's query for each item, and the locator's look-ups.
import { balance, createBalancer, createLocator, findGhosts, locate } from 'curvecut';
import { runBoxAssign } from '../peers/native.js';
import { ghostScenes, itemsOf, ownerships } from '../support/ghost-scenes.js';
import { type GhostScene, ghostChecker } from '../support/needed-ghosts.js';
import { against, printTable } from '../support/report.js';
import type { Suite } from '../support/suite.js';
import { checkSame, timeWarm } from '../support/timing.js';

const PARTS = 256;
const RUNS = { runs: 5, warmUps: 2 };

type PlanKind = keyof typeof ownerships;

const CASES: [keyof typeof ghostScenes, PlanKind[]][] = [
  ['uniform', ['curve', 'boxes']],
  ['periodic', ['curve', 'fragmented', 'boxes']],
  ['periodic, sorted', ['curve']],
  ['uniform, 2D', ['curve']],
  ['Plummer', ['curve', 'boxes']],
  ['Plummer, radii by density', ['curve', 'boxes']],
  ['uniform, two radii', ['curve']],
];

async function timeGhosts(count: number): Promise<void> {
  const [rows, peerRows] = [[], []] as Parameters<typeof printTable>[1][];
  const balancer = await createBalancer({ backend: 'cpu' });
  for (const [input, kinds] of CASES) {
    const scene: GhostScene = ghostScenes[input](count);
    const { points, radius } = scene;
    const [items, check] = [itemsOf(scene), ghostChecker(scene)];
    const curve = balance(items, { parts: PARTS });
    const balanceTime = await timeWarm(
      () => balance(items, { parts: PARTS }),
      ({ owners }) => checkSame('owners', owners, curve.owners),
    );
    for (const kind of kinds) {
      const ownership = ownerships[kind](items, PARTS);
      const ghosts = findGhosts(items, ownership, { radius });
      const checkAgain = (again: typeof ghosts): void => checkSame('ghosts', again.items, ghosts.items);
      const milliseconds = await timeWarm(() => findGhosts(items, ownership, { radius }), checkAgain, RUNS);
      const threaded = await timeWarm(() => balancer.findGhosts(items, ownership, { radius }), checkAgain, RUNS);
      const { neighbours, listedOverNeeded } = check(ownership.owners, ghosts);
      rows.push({
        input,
        plan: kind,
        neighbours,
        'ghosts an item': ghosts.items.length / count,
        'listed / needed': against(listedOverNeeded, 'at most', 1.5),
        ms: milliseconds,
        'balances on the curve': against(milliseconds / balanceTime, 'at most', 8),
        [`times faster on ${balancer.info.threads} threads`]: milliseconds / threaded,
      });
      // Zoltan knows neither periods nor the radii of other items.
      if (scene.isPeriodic || typeof radius !== 'number') continue;
      const method = kind === 'boxes' ? 'RCB' : 'HSFC';
      const peer = runBoxAssign(method, points, PARTS, radius);
      peerRows.push({
        input,
        plan: `${kind}, and ${method}`,
        ms: milliseconds,
        "Zoltan's ms": peer?.milliseconds,
        'times faster': peer && peer.milliseconds / milliseconds,
        "ghosts / Zoltan's": peer && ghosts.items.length / peer.ghosts,
      });
    }
  }
  balancer.destroy();
  printTable(`findGhosts, ${count.toLocaleString('en-US')} items on ${PARTS} parts, one thread`, rows);
  printTable('Beside Zoltan_LB_Box_Assign for each item', peerRows);
}

async function timeLocator(count: number): Promise<void> {
  const scene = ghostScenes.periodic(count);
  const { points, radius } = scene;
  const placeAt = (item: number): Float64Array => points.positions.subarray(3 * item, 3 * item + 3);
  const places = Array.from({ length: count }, (_, item) => [...placeAt(item)]);
  const rows = [];
  for (const [kind, own] of Object.entries(ownerships)) {
    const { plan } = own(itemsOf(scene), 1024);
    const locator = createLocator(plan);
    const wanted = locate(plan, points.positions);
    const found = new Int32Array(count);
    const ownerTime = await timeWarm(
      () => {
        for (let item = 0; item < count; item++) found[item] = locator.owner(places[item]);
      },
      () => checkSame('owners', found, wanted),
    );
    const few = places.slice(0, 1000);
    const nearTime = await timeWarm(
      () => few.map((place) => locator.near(place, radius)),
      (near) => {
        if (near.some((parts, item) => !parts.includes(wanted[item]))) throw new Error('near left out an owner');
      },
      RUNS,
    );
    rows.push({
      plan: kind,
      ranges: plan.ranges.length,
      'owner, µs': against((1000 * ownerTime) / count, 'at most', 1),
      'near, µs': (1000 * nearTime) / few.length,
    });
  }
  printTable('The locator, on 1,024 parts of a periodic box', rows);
}

const suite: Suite = async ({ maxItems = Infinity }) => {
  await timeGhosts(Math.min(1e6, maxItems));
  await timeLocator(Math.min(1e5, maxItems));
};

export default suite;
