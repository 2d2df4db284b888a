import { ConsistentHashRing } from '../../cluster/ring.js';
import { expected } from '../../core/errors.js';
import { checkLimit, MAX_DIRECTORY_RECORDS } from '../../core/limits.js';
import { arrayType, type Column } from '../messaging/converters.js';
import { type Group, Member } from '../messaging/group.js';
import { checkAgreement, type Session } from '../messaging/session.js';
import type { Field } from './columns.js';
import { type Delivery, exchange, type Routes, routesInOrder, routesTo } from './exchange.js';

/** Strings or integers. An integer is the same id as its decimal text: 7, 7n and '7' are one. */
export type Ids = ArrayLike<string | number | bigint>;

export interface DirectoryOptions {
  /** Points on the ring for each rank. Default 128. */
  virtualNodes?: number;
}

/** Records of id -> owner, spread over a group's ranks. Every rank makes each call, with its own ids or with none. */
export interface Directory {
  /** How many records this rank keeps. */
  readonly localSize: number;
  /** Adds or replaces records. Of several for one id, the last of the highest rank stands. */
  update(ids: Ids, owners: ArrayLike<number>, options?: { signal?: AbortSignal }): Promise<void>;
  /** The owner of each id, or -1 where there is no record. */
  lookup(ids: Ids, options?: { signal?: AbortSignal }): Promise<Int32Array>;
  remove(ids: Ids, options?: { signal?: AbortSignal }): Promise<void>;
}

function checkIds(ids: Ids): string[] {
  arrayType('ids', ids);
  return Array.from(ids, (id, index) => {
    if (typeof id === 'string' || typeof id === 'bigint' || Number.isSafeInteger(id)) return String(id);
    throw expected('INVALID_VALUE', `ids[${index}]`, 'a string, a bigint or a safe integer', id);
  });
}

function checkOwners(owners: ArrayLike<number>, count: number): Int32Array {
  if (owners?.length !== count)
    throw expected('INVALID_OWNERS', 'owners', `an array as long as ids (${count})`, owners);
  return Int32Array.from(owners, (owner, index) => {
    if (typeof owner === 'number' && owner >= 0 && (owner | 0) === owner) return owner;
    throw expected('INVALID_OWNERS', `owners[${index}]`, 'a whole number from 0 to 2^31 - 1', owner);
  });
}

const directoriesMade = new WeakMap<Member, number>();

/** Makes an empty directory, without communication. A rank's nth directory on a group pairs with the others' nth. */
export function createDirectory(group: Group, { virtualNodes = 128 }: DirectoryOptions = {}): Directory {
  const member = Member.of(group);
  const ring = new ConsistentHashRing<number>(virtualNodes);
  const allRanks = Int32Array.from({ length: member.size }, (_, rank) => rank);
  for (const rank of allRanks) ring.insert(rank);
  const number = (directoriesMade.get(member) ?? 0) + 1;
  directoriesMade.set(member, number);
  const records = new Map<string, number>();

  async function toKeepers(session: Session, ids: string[], ...others: Column[]): Promise<Delivery & Routes> {
    await checkAgreement(session, { 'the directory': `number ${number}`, virtualNodes: String(virtualNodes) });
    const routes = routesTo(Int32Array.from(ring.findMany(ids)), allRanks, session.size);
    const fields = [ids, ...others].map((values): Field => ({ values, width: 1 }));
    return { ...routes, ...(await exchange(session, routes, fields)) };
  }

  return {
    get localSize() {
      return records.size;
    },
    update: (ids, owners, options) =>
      member.session('directory.update', options?.signal, async (session) => {
        const { columns } = await toKeepers(session, checkIds(ids), checkOwners(owners, ids.length));
        const [kept, keptOwners] = columns as [string[], Int32Array];
        if (records.size + kept.length > MAX_DIRECTORY_RECORDS) {
          const added = kept.reduce((count, id) => count + Number(!records.has(id)), 0);
          checkLimit('directory records on one rank', records.size + added, MAX_DIRECTORY_RECORDS);
        }
        // If any rank refuses, no rank's records change.
        await session.checkpoint('the update');
        for (let index = 0; index < kept.length; index++) records.set(kept[index], keptOwners[index]);
      }),
    lookup: (ids, options) =>
      member.session('directory.lookup', options?.signal, async (session) => {
        const { order, sources, columns } = await toKeepers(session, checkIds(ids));
        const found = Int32Array.from(columns[0] as string[], (id) => records.get(id) ?? -1);
        const back = routesInOrder(sources);
        const [answers] = (await exchange(session, back, [{ values: found, width: 1 }])).columns as Int32Array[];
        const owners = new Int32Array(order.length);
        for (let index = 0; index < order.length; index++) owners[order[index]] = answers[index];
        return owners;
      }),
    remove: (ids, options) =>
      member.session('directory.remove', options?.signal, async (session) => {
        for (const id of (await toKeepers(session, checkIds(ids))).columns[0] as string[]) records.delete(id);
      }),
  };
}
