/** The longest time for which a timer could not fire during a call. */
export async function longestHold<T>(call: () => Promise<T>): Promise<{ result: T; milliseconds: number }> {
  let milliseconds = 0;
  let lastTurn = performance.now();
  const turn = (): void => {
    const now = performance.now();
    milliseconds = Math.max(milliseconds, now - lastTurn);
    lastTurn = now;
  };
  const timer = setInterval(turn, 1);
  try {
    const result = await call();
    turn();
    return { result, milliseconds };
  } finally {
    clearInterval(timer);
  }
}
