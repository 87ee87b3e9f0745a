import type { Colibri } from "../../test/support/colibri.ts";
import { until } from "../../test/support/until.ts";

/** The milliseconds from intake to a sandboxed command's own reading of the clock. */
export async function untilRunning(colibri: Colibri, repo?: string): Promise<number> {
  await until(() => colibri.runners().length === 0);
  const sent = performance.timeOrigin + performance.now();
  const { id } = await colibri.finished(colibri.intake({ repo, command: ["/usr/bin/date", "+%s%6N"] }));
  const running = Number(await colibri.output(id)) / 1000 - sent;
  await until(() => colibri.runners().length === 0);
  return running;
}
