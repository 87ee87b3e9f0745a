import { mkdirSync, mkdtempSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import { type Attempt, Ending } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { excuseFailure } from "../commands.ts";
import type { Lab, LabRunOptions, Run } from "../evidence/lab.ts";
import { checkArgv, PROBES } from "../evidence/results/probes.ts";
import { capture, MOST_BYTES, readResults } from "../evidence/results/reading.ts";
import { Trees } from "../evidence/trees.ts";
import { OutputLog } from "../output.ts";
import { digestOfCopies } from "../workspace/copies.ts";
import { operate } from "../workspace/operate.ts";
import { prepareSite } from "../workspace/preparing.ts";
import { keptOr } from "./kept-runs.ts";

/** What `timeout` exits with. */
const HUNG = 124;

export interface LabSetting {
  command: string;
  /** The most that one run may take, with its setup. */
  timeoutMs: number;
  /** The first run on this commit goes in the task's transcript. */
  logged?: string;
  /** Leave the processor to anything else that wants it. */
  yielding?: boolean;
}

/** Runs a task's check in its sandbox, each time in a fresh workspace. */
export function openLab(attempt: Attempt, box: Box, repo: RepoSpec, setting: LabSetting): Lab {
  const { spec } = attempt;
  const { command } = setting;
  const trees = new Trees(repo.mirror, `refs/tasks/${spec.taskId}/experiment`);
  const [start = ""] = Object.entries(PROBES).map(([path, text]) =>
    box.provide("control", `probes/${path}`, text, 0o755),
  );
  const surroundings = [
    ...[repo.mirror, command, repo.setup, repo.forward, repo.services, digestOfCopies(attempt)],
    ...[spec.env, spec.mounts, box.env.PATH, box.confinement, command.includes("COLIBRI_TASK") && spec.taskId],
  ];

  async function runIn(
    root: string,
    commit: string,
    { unprobed }: LabRunOptions,
    inner: Attempt,
  ): Promise<Omit<Run, "ms">> {
    const site: Site = { workspace: join(root, "workspace"), home: join(root, "home") };
    const temp = `${root}.tmp`;
    await prepareSite(inner, box, site, commit);
    inner.emit({ type: "phase", phase: "verify" });
    mkdirSync(temp);
    // The file system's clock, which may lag the process's.
    const since = statSync(temp).mtimeMs;
    const argv = [
      ...(setting.yielding ? ["nice", "-n", "19"] : []),
      ...checkArgv(command, unprobed ? undefined : dirname(start)),
    ];
    const child = box.start(argv, { site, temp, atTop: true, signal: inner.signal });
    const log = new OutputLog(inner);
    const [{ printed, cut }, aside, exitCode] = await Promise.all([
      capture(child.stdout, (text) => log.write(text)),
      // The check's own two streams are one. This is what a service or the sandbox says.
      capture(child.stderr, (text) => log.write(text)),
      child.exited,
    ]);
    log.close();
    const hung = inner.signal.aborted;
    const found = await operate(box, "readReports", { since, mostBytes: MOST_BYTES }, { site, temp });
    // Where the workspace is differs from run to run, unless the sandbox hides it.
    const output = (printed + aside.printed).replaceAll(
      `${box.relocates ? box.places.workspace : site.workspace}/`,
      "",
    );
    const reading = readResults(output, found.reports, cut || found.cut);
    return {
      ...reading,
      ending: hung ? "hung" : exitCode === 0 ? "passed" : "failed",
      exitCode: hung ? HUNG : exitCode,
    };
  }

  async function runAfresh(commit: string, options: LabRunOptions, logged: boolean): Promise<Run> {
    // Test runners print real paths, and on macOS even /tmp is a link.
    const root = realpathSync(mkdtempSync(join(attempt.directory.temp, "run-")));
    const timeout = AbortSignal.timeout(options.timeoutMs ?? setting.timeoutMs);
    const signal = AbortSignal.any([attempt.signal, timeout]);
    const began = performance.now();
    const run = await runIn(root, commit, options, { ...attempt, signal, emit: logged ? attempt.emit : () => {} })
      .catch((error: unknown): Omit<Run, "ms"> => {
        const setupFailed =
          error instanceof Ending && error.outcome.kind === "failed" && error.outcome.reason === "setup_failed";
        if (!setupFailed && !timeout.aborted) throw error;
        const reading = readResults(setupFailed ? error.message : "Setup did not end.", [], false);
        return { ...reading, ending: "unprepared", exitCode: 1 };
      })
      .finally(() => [root, `${root}.tmp`].forEach(removeTree));
    if (run.ending !== "passed") await excuseFailure(attempt);
    attempt.signal.throwIfAborted();
    return { ...run, ms: Math.max(performance.now() - began, timeout.aborted ? (options.timeoutMs ?? 0) : 0) };
  }

  const made = new Map<string, Run>();
  return {
    trees,
    knownFlaky: new Set(repo.flaky),
    async run(commit, asked) {
      const options = { ...asked, timeoutMs: Math.ceil(Math.min(asked.timeoutMs ?? Infinity, setting.timeoutMs)) };
      const inputs = [surroundings, await trees.treeOf(commit), options.repeat, options.unprobed ?? false];
      const key = Bun.SHA256.hash(JSON.stringify(inputs), "hex").slice(0, 32);
      const logged = commit === setting.logged && options.repeat === 0;
      const make = (): Promise<Run> => runAfresh(commit, options, logged);
      const run = made.get(key) ?? (await keptOr(join(attempt.task.warm, "runs", key), options, attempt.signal, make));
      made.set(key, run);
      return run;
    },
  };
}
