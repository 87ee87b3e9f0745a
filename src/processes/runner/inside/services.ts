import { openSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ServiceSpec } from "../../../ground/protocol/attempt-spec.ts";
import { clipStart } from "../../../ground/protocol/clip.ts";

const READY_WITHIN_MS = 120_000;
const ASK_EVERY_MS = 100;
const STOP_WITHIN_MS = 2000;

const started: Bun.Subprocess[] = [];

async function startService(name: string, { command, ready }: ServiceSpec): Promise<string | undefined> {
  const log = join(tmpdir(), `service-${name}.log`);
  const output = openSync(log, "a");
  const service = Bun.spawn(["/bin/sh", "-c", command], { stdio: ["ignore", output, output] });
  started.push(service);
  const deadline = performance.now() + READY_WITHIN_MS;
  const isReady = async (text: string): Promise<boolean> =>
    (await Bun.spawn(["/bin/sh", "-c", text], { stdio: ["ignore", "ignore", "ignore"], timeout: READY_WITHIN_MS })
      .exited) === 0;
  while (ready !== undefined && !(await isReady(ready))) {
    // Exit code 0 may mean that it went into the background.
    const fault = service.exitCode
      ? `exited with code ${service.exitCode}`
      : performance.now() > deadline && "was not ready in time";
    if (fault) return `Service ${name} ${fault}:\n${clipStart(readFileSync(log, "utf8"), 2000)}`;
    await Bun.sleep(ASK_EVERY_MS);
  }
  return undefined;
}

/** Starts each service in turn, and says what went wrong if one does not come up. They end with the sandbox. */
export async function startServices(services: Record<string, ServiceSpec>): Promise<string | undefined> {
  for (const [name, service] of Object.entries(services)) {
    const problem = await startService(name, service);
    if (problem) return problem;
  }
  return undefined;
}

/** Lets the services tidy up. Where shared memory is the host's, a killed PostgreSQL would leave its own behind for good. */
export async function stopServices(): Promise<void> {
  for (const service of started) service.kill("SIGINT");
  await Promise.race([Promise.all(started.map(({ exited }) => exited)), Bun.sleep(STOP_WITHIN_MS)]);
}
