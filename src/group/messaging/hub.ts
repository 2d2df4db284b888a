// Shares one transport among named groups.
import { CurvecutError } from '../../core/errors.js';
import type { Fault } from './errors.js';
import type { Transport } from './transport.js';

export interface Chunk {
  kind: 'chunk';
  /** The fingerprint of the sender's list of members. */
  roster: string;
  /** The number of the call on the group, and which call it is. */
  round: number;
  operation: string;
  /** Counts the chunks from this sender to this receiver in the round. */
  index: number;
  last: boolean;
  data: unknown;
}

export type Message =
  | Chunk
  /** The receiver has taken some chunks off its queue. */
  | { kind: 'credit' }
  /** From a member that has been kept waiting; the answer is 'status' or 'left'. */
  | { kind: 'probe'; roster: string; round: number; operation: string }
  | { kind: 'status'; finished: number; inCall: boolean }
  | { kind: 'left' }
  | { kind: 'failed'; round: number; fault: Fault };

/** `generation` counts the groups of this name that the two ranks have shared, so that a name can be used again. */
type Envelope = [name: string, generation: number, message: Message];

export interface Subscriber {
  /** @param member a rank in the group */
  deliver(member: number, message: Message): void;
  /** The transport has closed or failed. */
  end(error: Error): void;
}

export interface Subscription {
  post(member: number, message: Message): void;
  giveUpOn(member: number): void;
  leave(): void;
}

/** What this rank knows of another under one group name. */
interface Link {
  generation: number;
  deliver?: (message: Message) => void;
  /** What came before this rank joined; the sender's window bounds it. */
  early: Envelope[];
}

class Hub {
  private readonly links = new Map<string, Link[]>();
  private readonly subscribers = new Map<string, Subscriber>();
  private readonly gone = new Set<number>();
  private ended: Error | undefined;

  constructor(private readonly transport: Transport) {
    transport.listen({
      message: (from, envelope) => this.route(from, envelope as Envelope),
      closed: (rank, error) => (rank === transport.rank ? this.end(error) : this.lose(rank)),
    });
  }

  subscribe(name: string, members: readonly number[], subscriber: Subscriber): Subscription & { start(): void } {
    if (this.ended) throw this.ended;
    if (this.subscribers.has(name)) {
      throw new CurvecutError('INVALID_OPTION', `this rank is in a group named ${JSON.stringify(name)} already`);
    }
    this.subscribers.set(name, subscriber);
    const links = members.map((rank) => this.link(name, rank));
    const generations = links.map((link) => ++link.generation);
    return {
      start: () => {
        links.forEach((link, member) => {
          link.deliver = (message) => subscriber.deliver(member, message);
          for (const envelope of link.early.splice(0)) this.route(members[member], envelope);
          if (this.gone.has(members[member])) link.deliver({ kind: 'left' });
        });
      },
      post: (member, message) => this.transport.send(members[member], [name, generations[member], message]),
      giveUpOn: (member) => this.transport.giveUpOn?.(members[member]),
      leave: () => {
        this.subscribers.delete(name);
        for (const link of links) link.deliver = undefined;
      },
    };
  }

  private link(name: string, rank: number): Link {
    const links = this.links.get(name) ?? [];
    this.links.set(name, links);
    links[rank] ??= { generation: 0, early: [] };
    return links[rank];
  }

  private route(from: number, envelope: Envelope): void {
    const [name, generation, message] = envelope;
    const link = this.link(name, from);
    const future = generation > link.generation;
    if (generation === link.generation && link.deliver) link.deliver(message);
    else if (message.kind === 'probe') {
      if (!future || this.ended) this.transport.send(from, [name, generation, { kind: 'left' }]);
    } else if (future) link.early.push(envelope);
  }

  private lose(rank: number): void {
    this.gone.add(rank);
    for (const links of this.links.values()) links[rank]?.deliver?.({ kind: 'left' });
  }

  private end(error: Error = new CurvecutError('DESTROYED', 'the transport is closed')): void {
    this.ended ??= error;
    for (const subscriber of [...this.subscribers.values()]) subscriber.end(error);
  }
}

const hubs = new WeakMap<Transport, Hub>();

export function hubOf(transport: Transport): Hub {
  const hub = hubs.get(transport) ?? new Hub(transport);
  hubs.set(transport, hub);
  return hub;
}
