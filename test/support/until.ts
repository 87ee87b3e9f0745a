/** Waits for `condition` to give something truthy, and gives that. */
export async function until(condition, what = String(condition), timeoutMs = 45_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await Bun.sleep(15);
  }
}

/** The error that a promise rejects with. */
export function refusalOf(promise) {
  return promise.then(
    (value) => {
      throw new Error(`Expected a refusal, and got ${JSON.stringify(value)}`);
    },
    (error) => error,
  );
}
