/** The longest delay that a JavaScript timer takes, and so the way to tell a harness never to give up. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Gives undefined when the time is up first. */
export function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  if (ms > LONGEST_TIMER_MS) return promise;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), Math.max(0, ms));
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export const aborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
