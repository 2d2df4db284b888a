// Shares one transport among named groups.
import { CurvecutError } from '../../core/errors.js';
import type { Fault } from './errors.js';
import type { Transport } from './transport.js';

export interface ChunkMessage {
  kind: 'chunk';
  /** The fingerprint of the sender's list of members. */
  membersHash: string;
  /** The number of the call on the group, and which call it is. */
  round: number;
  operation: string;
  /** Counts the chunks from this sender to this receiver in the round. */
  index: number;
  last: boolean;
  data: unknown;
}

export type Message =
  | ChunkMessage
  /** The receiver has taken some chunks off its queue. */
  | { kind: 'credit' }
  /** From a member that has been kept waiting; the answer is 'status' or 'left'. */
  | { kind: 'probe'; membersHash: string; round: number; operation: string }
  | { kind: 'status'; finished: number; inCall: boolean }
  | { kind: 'left' }
  /** 'abort' asks rank 0 to fail a round that it has not yet decided; see `Channel.beginVote`. */
  | { kind: 'failed' | 'abort'; round: number; fault: Fault };

/** `generation` counts the groups of this name that the two ranks have shared, so that a name can be used again. */
type Envelope = [name: string, generation: number, message: Message];

export interface Subscriber {
  readonly pendingCalls: number;
  /** @param member a rank in the group */
  deliver(member: number, message: Message): void;
  /** The transport has closed or failed. */
  end(error: Error): void;
}

export interface Subscription {
  /** Delivers what came early, and from then on what comes. */
  start(): void;
  post(member: number, message: Message): void;
  giveUpOn(member: number): void;
  leave(): void;
}

/** What this rank knows of another under one group name. */
interface Link {
  generation: number;
  deliver?: (message: Message) => void;
  /** What came before this rank joined; it is at most a window of chunks and one probe. */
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

  get isInCall(): boolean {
    return [...this.subscribers.values()].some(({ pendingCalls }) => pendingCalls > 0);
  }

  subscribe(name: string, members: readonly number[], subscriber: Subscriber): Subscription {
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
    if (generation === link.generation && link.deliver) link.deliver(message);
    else if (generation > link.generation && !this.ended) link.early.push(envelope);
    else if (message.kind === 'probe') this.transport.send(from, [name, generation, { kind: 'left' }]);
  }

  private lose(rank: number): void {
    this.gone.add(rank);
    for (const links of this.links.values()) links[rank]?.deliver?.({ kind: 'left' });
  }

  private end(error: Error = new CurvecutError('DESTROYED', 'the transport is closed')): void {
    this.ended ??= error;
    for (const subscriber of [...this.subscribers.values()]) subscriber.end(error);
    // Those who wait in a group that this rank never joined now get their answer.
    for (const links of this.links.values()) {
      links.forEach(({ early }, rank) => {
        for (const envelope of early.splice(0)) this.route(rank, envelope);
      });
    }
  }
}

const hubs = new WeakMap<Transport, Hub>();

export function hubOf(transport: Transport): Hub {
  const hub = hubs.get(transport) ?? new Hub(transport);
  hubs.set(transport, hub);
  return hub;
}
