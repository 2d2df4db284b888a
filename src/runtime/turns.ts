function ignore(): void {}

/** Runs asynchronous calls one at a time, in the order given. */
export class Turns {
  private last: Promise<void> = Promise.resolve();

  take<T>(call: () => Promise<T>): Promise<T> {
    const turn = this.last.then(call);
    this.last = turn.then(ignore, ignore);
    return turn;
  }
}
