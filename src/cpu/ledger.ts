// Whether the helper threads are worth using just now. When other programs hold the other cores, a helper shares the
// caller's core or is suspended in the middle of a task, and a pass takes longer than it would alone.

/** A loss of this much sends the helpers to rest. */
const ACCEPTED_LOSS_MS = 2;
/** Old gains excuse only this much of a later loss. */
const MOST_CREDIT_MS = 10;
const FIRST_REST_MS = 20;
const LONGEST_REST_MS = 1000;

export class HelperLedger {
  private savedMs = 0;
  private restEnd = 0;
  private nextRestMs = FIRST_REST_MS;

  areResting(now: number): boolean {
    return now < this.restEnd;
  }

  /** @param savedMs how much sooner some work ended than it would have without helpers; negative if later */
  record(savedMs: number, now: number): void {
    this.savedMs += savedMs;
    if (this.savedMs >= MOST_CREDIT_MS) {
      this.savedMs = MOST_CREDIT_MS;
      this.nextRestMs = FIRST_REST_MS;
    } else if (this.savedMs < -ACCEPTED_LOSS_MS) {
      // Each try may cost the loss again, so tries become rarer.
      this.restEnd = now + this.nextRestMs;
      this.nextRestMs = Math.min(2 * this.nextRestMs, LONGEST_REST_MS);
      this.savedMs = 0;
    }
  }
}
