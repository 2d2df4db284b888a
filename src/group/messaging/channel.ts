// Ordered chunks between the members of one group. Each call is one round.
//
// 1. A chunk carries its round, operation and index, so members that differ in their calls find out at once.
// 2. A sender needs credit, which the receiver returns as it reads, so no inbox holds more than WINDOW chunks.
// 3. A member that is kept waiting probes the other, whose answer shows whether it has left, has gone past the round or
//    is itself in a call. At most one probe to a member is unanswered, however long the wait.
// 4. The first failure breaks the channel for good and is sent to all. It takes effect on a member when that reaches
//    the round in which it happened, so earlier rounds can still succeed.
import { abortedError, CurvecutError, expected, messageOf } from '../../core/errors.js';
import { errorOf, type Fault, faultOf, GroupError } from './errors.js';
import { fingerprint } from './fingerprint.js';
import { type ChunkMessage, hubOf, type Message, type Subscriber, type Subscription } from './hub.js';
import type { Transport } from './transport.js';

/** The most chunks from one sender that a member ever holds unread. */
const WINDOW = 8;
const CREDIT = WINDOW / 2;
const LONGEST_TICK_MS = 500;

/** The round that is running. */
interface Round {
  operation: string;
  reject(error: unknown): void;
  /** Set by `beginVote`, and 'cast' once this member has sent anything since. */
  vote?: 'open' | 'cast';
  /** An abort that came after that. */
  deferred?: { error: unknown };
}

class Peer {
  readonly inbox: ChunkMessage[] = [];
  credit = WINDOW;
  taken = 0;
  /** Chunks of the current round. */
  sent = 0;
  received = 0;
  /** The last round that it is known to have finished. */
  finished = -1;
  left = false;
  silentTicks = 0;
  isProbed = false;
  sleepers: (() => void)[] = [];

  wake(): void {
    for (const sleeper of this.sleepers.splice(0)) sleeper();
  }
}

export class Channel implements Subscriber {
  readonly rank: number;
  readonly size: number;
  private readonly peers: Peer[];
  private readonly membersHash: string;
  private readonly subscription: Subscription;
  private queue: Promise<unknown> = Promise.resolve();
  private current: Round | undefined;
  /** Once set, every call throws it. */
  private broken: { error: unknown } | undefined;
  /** The earliest failure that another member has reported. */
  private reported: { round: number; fault: Fault } | undefined;
  private closed = false;
  pendingCalls = 0;

  /** @param round the number of the first call */
  constructor(
    transport: Transport,
    name: string,
    members: readonly number[],
    private readonly timeout: number,
    private round: number,
  ) {
    this.rank = members.indexOf(transport.rank);
    this.size = members.length;
    this.peers = members.map(() => new Peer());
    this.membersHash = fingerprint(members);
    this.subscription = hubOf(transport).subscribe(name, members, this);
    this.subscription.start();
  }

  get isBroken(): boolean {
    return this.broken !== undefined;
  }

  /**
   * Runs one round, after those called before it. If the body throws or the signal fires, the group fails everywhere.
   * @param operation must be the same on every member
   * @param body may run on after the call has rejected, so it must change nothing that the caller can see
   * @param commit makes those changes, and runs only if the call resolves
   */
  call<T>(
    operation: string,
    signal: AbortSignal | undefined,
    body: () => Promise<T>,
    commit?: (value: T) => void,
  ): Promise<T> {
    const isSignal = typeof signal?.addEventListener === 'function';
    const onAbort = (): void =>
      this.abort(isSignal ? abortedError(signal) : expected('INVALID_OPTION', 'signal', 'an AbortSignal', signal));
    if (isSignal && !signal.aborted) signal.addEventListener('abort', onAbort);
    else if (signal !== undefined) onAbort();
    this.pendingCalls++;
    const result = this.queue
      .then(() => this.runRound(operation, body, commit))
      .finally(() => {
        this.pendingCalls--;
        if (isSignal) signal.removeEventListener('abort', onAbort);
      });
    this.queue = result.catch(() => {});
    return result;
  }

  /**
   * Makes the round's last step, an all-reduce whose root is rank 0, a two-phase commit. The others may commit once this
   * member has sent its share, so from then on it can only ask the root to abort. If the root has answered already, the
   * round succeeds everywhere, and the abort breaks the group after it.
   */
  beginVote(): void {
    if (this.current) this.current.vote = 'open';
  }

  async send(to: number, data: unknown, last = true): Promise<void> {
    const peer = this.peers[to];
    while (peer.credit === 0) await this.sleep(to);
    const operation = this.operation();
    const { membersHash, round } = this;
    peer.credit--;
    if (this.current?.vote) this.current.vote = 'cast';
    try {
      this.subscription.post(to, { kind: 'chunk', membersHash, round, operation, index: peer.sent++, last, data });
    } catch (cause) {
      if (cause instanceof CurvecutError) throw cause;
      throw new CurvecutError('INVALID_VALUE', `the value cannot be sent: ${messageOf(cause)}`, { cause });
    }
  }

  async receive<T>(from: number): Promise<{ data: T; last: boolean }> {
    const peer = this.peers[from];
    while (peer.inbox.length === 0) await this.sleep(from);
    const chunk = peer.inbox.shift() as ChunkMessage;
    const operation = this.operation();
    if (chunk.round !== this.round || chunk.operation !== operation || chunk.index !== peer.received) {
      const sent = `chunk ${chunk.index} of ${chunk.operation} in round ${chunk.round}`;
      const due = `chunk ${peer.received} of ${operation} in round ${this.round}`;
      throw new GroupError(
        'GROUP_MISMATCH',
        `rank ${from} sent ${sent}, where rank ${this.rank} expected ${due}`,
        from,
      );
    }
    peer.received++;
    if (++peer.taken % CREDIT === 0) this.subscription.post(from, { kind: 'credit' });
    return { data: chunk.data as T, last: chunk.last };
  }

  deliver(from: number, message: Message): void {
    const peer = this.peers[from];
    // No step could check this: members that number each other differently may all be waiting for a child.
    if ('membersHash' in message && message.membersHash !== this.membersHash) {
      const problem = `the ranks disagree on members: rank ${from} lists others than rank ${this.rank}, or in another order`;
      this.fail(new GroupError('GROUP_MISMATCH', problem, from));
      return;
    }
    switch (message.kind) {
      case 'probe':
        this.answer(from, message);
        return;
      case 'failed':
        if (!this.reported || message.round < this.reported.round) this.reported = message;
        this.failIfReported();
        return;
      case 'abort':
        if (message.round === this.round && this.current?.vote !== 'cast') this.fail(errorOf(message.fault));
        return;
      case 'chunk':
        peer.inbox.push(message);
        break;
      case 'credit':
        peer.credit += CREDIT;
        break;
      case 'left':
        peer.left = true;
        break;
      case 'status':
        peer.finished = message.finished;
        peer.isProbed = false;
        // A member that runs but has not made the call is as silent as a dead one.
        if (!message.inCall && message.finished < this.round) return;
    }
    peer.silentTicks = 0;
    peer.wake();
  }

  end(error: Error): void {
    if (this.closed) return;
    this.closed = true;
    // Between calls, leaving is no failure unless another member comes to wait for this one.
    if (this.current) this.fail(error);
    this.broken = { error };
    this.subscription.leave();
  }

  private async runRound<T>(operation: string, body: () => Promise<T>, commit?: (value: T) => void): Promise<T> {
    if (this.broken) throw this.broken.error;
    for (const peer of this.peers) peer.sent = peer.received = 0;
    // Silence is counted in ticks, not read off a clock, so that time spent in our own code is not held against others.
    const tick = Math.min(this.timeout / 8, LONGEST_TICK_MS);
    const timer = setInterval(() => this.watch(tick), tick);
    try {
      const value = await new Promise<T>((resolve, reject) => {
        this.current = { operation, reject };
        body().then(resolve, (error) => this.fail(error));
      });
      commit?.(value);
      return value;
    } finally {
      clearInterval(timer);
      const deferred = this.current?.deferred;
      this.current = undefined;
      if (!this.broken) this.round++;
      if (deferred) this.fail(deferred.error);
      this.failIfReported();
    }
  }

  private abort(error: unknown): void {
    const { current } = this;
    if (current?.vote !== 'cast') {
      this.fail(error);
      return;
    }
    current.deferred ??= { error };
    if (this.rank > 0)
      this.subscription.post(0, { kind: 'abort', round: this.round, fault: faultOf(error, this.rank) });
  }

  private operation(): string {
    if (this.broken || !this.current) throw this.broken?.error;
    return this.current.operation;
  }

  /** Waits for news from a member, if any can come. */
  private sleep(member: number): Promise<void> {
    const peer = this.peers[member];
    const what = `${this.operation()} in round ${this.round}`;
    if (peer.finished >= this.round) {
      const message = `rank ${member} made another call, or had fewer chunks, where rank ${this.rank} called ${what}`;
      throw new GroupError('GROUP_MISMATCH', message, member);
    }
    if (peer.left) throw new GroupError('MEMBER_LOST', `rank ${member} died or left before the end of ${what}`, member);
    if (peer.sleepers.length === 0) peer.silentTicks = 0;
    return new Promise((resolve) => peer.sleepers.push(resolve));
  }

  /** A member that is itself waiting answers the probes, so only the one at the end of the chain is blamed. */
  private watch(tick: number): void {
    this.peers.forEach((peer, member) => {
      if (peer.sleepers.length === 0 || !this.current) return;
      const { operation } = this.current;
      if (peer.silentTicks++ * tick >= this.timeout) {
        const message = `rank ${member} was silent for ${this.timeout} ms during ${operation} in round ${this.round}`;
        this.fail(new GroupError('GROUP_TIMEOUT', message, member));
      } else if (!peer.isProbed) {
        peer.isProbed = true;
        this.subscription.post(member, { kind: 'probe', membersHash: this.membersHash, round: this.round, operation });
      }
    });
  }

  private answer(from: number, probe: { round: number; operation: string }): void {
    const { current, round } = this;
    if (current && probe.round === round && probe.operation !== current.operation) {
      const calls = `rank ${from} called ${probe.operation} where rank ${this.rank} called ${current.operation}`;
      this.fail(new GroupError('GROUP_MISMATCH', `${calls}, in round ${round}`, from));
    } else {
      this.subscription.post(from, { kind: 'status', finished: round - 1, inCall: current !== undefined });
    }
  }

  private failIfReported(): void {
    if (this.reported && this.reported.round <= this.round) this.fail(errorOf(this.reported.fault));
  }

  /** Each member passes a failure on, or one that exits on hearing it could be blamed before the cause is known. */
  fail(error: unknown): void {
    if (this.broken) return;
    this.broken = { error };
    this.current?.reject(error);
    const fault = faultOf(error, this.rank);
    if (fault.code === 'GROUP_TIMEOUT') this.subscription.giveUpOn(fault.rank);
    this.peers.forEach((peer, member) => {
      peer.inbox.length = 0;
      peer.wake();
      if (member !== this.rank && !peer.left)
        this.subscription.post(member, { kind: 'failed', round: this.round, fault });
    });
  }
}
