// A call that rejects has changed nothing, and a misspelt option on one rank fails all.
import { expect, test } from 'vitest';
import {
  createDirectory,
  createGhostExchange,
  joinGroup,
  migrate,
  shardedBalance,
  shardedRebalance,
} from '../../src/entries/group.js';
import { seededRandom } from '../support/arbitraries.js';
import { errorsOnRanks, onRanks, settleOnTransports, valuesOf } from '../support/group.js';

const SPACE = { dimensions: 2, periodic: true, bounds: { min: [0, 0], max: [1, 1] } };
const add = (left, right) => left + right;

/** Every call on a group, and a copy of all that the calls could change. */
async function callsOn(group) {
  const start = Float64Array.from({ length: 40 }, seededRandom(group.rank + 1));
  const first = await shardedBalance(group, { ...SPACE, positions: start }, { parts: 2 });
  const { owners, columns } = await migrate(group, first, { positions: start });
  const [items, placed] = [
    { ...SPACE, ...columns },
    { plan: first.plan, owners },
  ];
  const exchange = await createGhostExchange(group, items, placed, { radius: 0.3 });
  const totals = { sums: new Float64Array(owners.length) };
  const directory = createDirectory(group);
  const ids = (from) => Array.from({ length: 20 }, (_, id) => from + id);
  await directory.update(ids(0), ids(0));
  return {
    state: () => structuredClone([items, placed, totals, directory.localSize]),
    allReduce: (options) => group.allReduce(1, add, options),
    shardedBalance: (options) => shardedBalance(group, items, { parts: 3, ...options }),
    shardedRebalance: (options) => shardedRebalance(group, items, { previous: placed, parts: 3, ...options }),
    migrate: (options) => migrate(group, placed, columns, { partRanks: [1, 0], ...options }),
    createGhostExchange: (options) => createGhostExchange(group, items, placed, { radius: 0.1, ...options }),
    forward: (options) => exchange.forward(columns, options),
    reverse: (options) => exchange.reverse({ sums: new Float64Array(exchange.count).fill(1) }, totals, options),
    update: (options) => directory.update(ids(100), ids(0), options),
    lookup: (options) => directory.lookup(ids(0), options),
    remove: (options) => directory.remove(ids(0), options),
  };
}

const CHANGING = ['reverse', 'update', 'remove'];
const OTHERS = [
  'allReduce',
  'shardedBalance',
  'shardedRebalance',
  'migrate',
  'createGhostExchange',
  'forward',
  'lookup',
];

/** Aborts on one rank, some microtasks after the nth message that it gets in the call. Gives whether that rank resolved. */
async function abortAt(name, rank, message, microtasks) {
  const use = async (transport) => {
    const controller = new AbortController();
    let received = -Infinity;
    const abort = async () => {
      for (let waited = 0; waited < microtasks; waited++) await undefined;
      controller.abort();
    };
    const listen = (listener) =>
      transport.listen({
        ...listener,
        message(...args) {
          listener.message(...args);
          if (++received === message) abort();
        },
      });
    const calls = await callsOn(await joinGroup({ ...transport, listen }));
    const before = calls.state();
    if (transport.rank === rank) received = 0;
    const call = calls[name]({ signal: controller.signal });
    if (received === message) abort();
    const error = await call.then(
      () => undefined,
      (reason) => reason,
    );
    // What is left of a rejected call gets time to do harm.
    await new Promise(setImmediate);
    if (error) expect([error.code, calls.state()]).toEqual(['ABORTED', before]);
    else if (CHANGING.includes(name)) expect(calls.state()).not.toEqual(before);
    return { hasResolved: !error, received };
  };
  return valuesOf(await settleOnTransports(2, use))[rank];
}

test.each([...CHANGING, ...OTHERS])(
  '%s, aborted at any wait, rejects and changes nothing, or resolves',
  async (name) => {
    let rejections = 0;
    for (const rank of [0, 1]) {
      const { received } = await abortAt(name, rank, -1, 0);
      for (let message = 0; message <= received; message++) {
        // A change is made in the microtasks after one of the last messages.
        const most = CHANGING.includes(name) && message >= received - 2 ? 60 : 0;
        for (let microtasks = 0; microtasks <= most; microtasks++) {
          if ((await abortAt(name, rank, message, microtasks)).hasResolved) break;
          rejections++;
        }
      }
    }
    expect(rejections).toBeGreaterThan(2);
  },
);

const MISSPELT = {
  code: 'INVALID_OPTION',
  message: expect.stringContaining('options.signl is not an option; did you mean signal?'),
};

test.each([...CHANGING, ...OTHERS])('an unknown option of %s on one rank fails all', async (name) => {
  const breaksTheGroup = ['allReduce', 'forward', 'reverse'].includes(name);
  await onRanks(2, async (group) => {
    const calls = await callsOn(group);
    const before = calls.state();
    await expect(calls[name](group.rank === 1 ? { signl: undefined } : {})).rejects.toMatchObject(MISSPELT);
    expect(calls.state()).toEqual(before);
    expect(await group.allReduce(1, add).catch(() => 'broken')).toBe(breaksTheGroup ? 'broken' : 2);
  });
});

test('an unknown option of joinGroup on one rank fails all, and they can join again', async () => {
  const use = async (transport) => {
    await expect(joinGroup(transport, transport.rank === 1 ? { signl: 1 } : {})).rejects.toMatchObject(MISSPELT);
    return (await joinGroup(transport)).allReduce(1, add);
  };
  expect(valuesOf(await settleOnTransports(3, use))).toEqual([3, 3, 3]);
});

test('createDirectory refuses an unknown option', async () => {
  const [error] = await errorsOnRanks(1, (group) => createDirectory(group, { virtualnodes: 4 }));
  expect(error.message).toContain('did you mean virtualNodes?');
});
