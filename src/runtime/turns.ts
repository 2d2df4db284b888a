function ignore(): void {}

/** Runs asynchronous jobs one at a time, in the order given. */
export class Turns {
  private last: Promise<void> = Promise.resolve();

  take<T>(job: () => Promise<T>): Promise<T> {
    const turn = this.last.then(job);
    this.last = turn.then(ignore, ignore);
    return turn;
  }
}
