import { readFileSync } from "node:fs";
import type { Colibri } from "../../test/support/colibri.ts";
import { makeRepo } from "../../test/support/repo.ts";
import { until } from "../../test/support/until.ts";
import { inFlight } from "./measure.ts";

/** Bun's collector takes most of a minute to come to rest. */
export const IDLE_MS = 60_000;

/** Real use: agents with model calls, gate verdicts, checks and branches, and then the morning's commands. */
export async function use(colibri: Colibri): Promise<void> {
  const repo = makeRepo();
  const job = { agent: "coder", repo, verify: "ls made-*" };
  await inFlight(8, 100, (n) => colibri.finished(colibri.script(["model: hi", `run: echo ${n} > made-${n}`], job)));
  for (const command of ["report", "cost", "snapshot", "list-tasks"]) await colibri.cli(command);
}

/** Staging goes on after the last task, and the daemon collects its garbage a while after that. */
export async function comeToRest(colibri: Colibri): Promise<void> {
  await until(() => colibri.runners().length === 0, "staging to end", 600_000);
  await Bun.sleep(2 * IDLE_MS);
}

/** In MiB, the memory that is a process's alone. The rest of what it holds is pages of files, which the kernel can drop. */
export const heapOf = (pid: number): number =>
  Number(/^Pss_Anon:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1]) / 1024;
