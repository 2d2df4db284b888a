import { type Remote, wrap } from 'comlink';

/** The page stopped the worker, which is no fault. */
export class Stopped extends Error {}

/** A worker's exposed functions. A call rejects, and never hangs, if the worker fails or is stopped. */
export class RemoteWorker<Api> {
  private readonly api: Remote<Api>;
  private readonly pending = new Set<(error: Error) => void>();
  private failure: Error | undefined;

  constructor(private readonly worker: Worker) {
    this.api = wrap<Api>(worker);
    worker.onerror = (event) =>
      this.end(new Error(`a worker failed: ${event.message ?? 'its script could not be loaded'}`));
  }

  call<T>(use: (api: Remote<Api>) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.pending.add(reject);
      use(this.api)
        .then(resolve, reject)
        .finally(() => this.pending.delete(reject));
    });
  }

  stop(reason = 'stopped'): void {
    this.end(new Stopped(reason));
  }

  private end(failure: Error): void {
    this.worker.terminate();
    this.failure ??= failure;
    for (const reject of this.pending) reject(this.failure);
  }
}
