/** Lets callers wait for the next change of something that a key names. */
export class Signals<Key> {
  private readonly waiting = new Map<Key, Set<() => void>>();

  /** Resolves at the next `notify(key)`, and rejects when `signal` aborts. */
  next(key: Key, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const waiters = this.waiting.get(key) ?? new Set();
      const abort = (): void => {
        waiters.delete(wake);
        if (waiters.size === 0) this.waiting.delete(key);
        reject(signal.reason);
      };
      const wake = (): void => {
        signal.removeEventListener("abort", abort);
        resolve();
      };
      this.waiting.set(key, waiters.add(wake));
      signal.addEventListener("abort", abort, { once: true });
    });
  }

  notify(key: Key): void {
    const waiters = this.waiting.get(key);
    if (!waiters) return;
    this.waiting.delete(key);
    for (const wake of waiters) wake();
  }
}
