import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { removeTree, writeDurably } from "../../ground/host/files.ts";
import { syncTree } from "../../ground/host/power-cuts.ts";
import { unseal } from "../../ground/host/sealing.ts";
import type { EventOfType, Outcome } from "../../ground/protocol/attempt-event.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import { type Attempt, Ending, failure } from "./attempt.ts";
import { type Box, openBox } from "./box.ts";
import { runCommand } from "./commands.ts";
import { setDeadline } from "./deadline.ts";
import { forwardPorts } from "./forwards.ts";
import { isShortOfDisk, parkIfShortOfDisk, untilRoom } from "./full-disk.ts";
import { Guard } from "./gate/guard.ts";
import { removeCgroup } from "./limits/cgroup.ts";
import { enforceLimits, type Watchdog } from "./limits/watchdog.ts";
import { endStrays } from "./strays.ts";
import { runCommitHooks } from "./workspace/commit-hooks.ts";
import { withoutSecrets } from "./workspace/copies.ts";
import { serveDiffs } from "./workspace/diffs.ts";
import { prepareWorkspace } from "./workspace/preparing.ts";
import { saveWork } from "./workspace/saving.ts";

type Ended = Omit<EventOfType<"ended">, "type">;

const LOST: Outcome = { kind: "failed", reason: "lost", detail: "Its runner was lost before it finished." };

const savesWork = ({ check, review, plan }: AttemptSpec): boolean => !check && !review && !plan;

function outcomeOf(error: unknown): Outcome {
  return (error instanceof Ending ? error : failure("runner_failed", messageOf(error))).outcome;
}

/** The course of an attempt: prepare, then work and save, or check, or review. Work is saved however the steps before it went. */
export async function carryOut(attempt: Attempt): Promise<void> {
  const { spec, task, directory, signal } = attempt;
  const ended: Ended = { outcome: { kind: "done" }, bundled: false };
  if (spec.agent.harness === "command" && savesWork(spec)) ended.unbegun = true;
  let watchdog: Watchdog | undefined;
  const step = async (action: () => Promise<void>): Promise<void> => {
    try {
      signal.throwIfAborted();
      await action();
    } catch (error) {
      // A process that the kernel stopped at a limit looks like any other that failed.
      watchdog?.check();
      parkIfShortOfDisk(attempt);
      ended.outcome = outcomeOf(signal.aborted ? signal.reason : error);
    }
  };
  if (spec.timeoutMs !== undefined) {
    const detail = `It ran past its deadline of ${spec.timeoutMs / 1000} seconds.`;
    setDeadline(spec.timeoutMs, () => attempt.interrupt({ kind: "failed", reason: "timeout", detail }));
  }

  let box: Box | undefined;
  let guard: Guard | undefined;
  await step(async () => {
    for (const path of [task.workspace, task.home]) mkdirSync(path, { recursive: true });
    // A runner that died before its start mark has left its sockets.
    clearSandboxFiles(attempt);
    box = await openBox(attempt);
    guard = new Guard(attempt, box);
    forwardPorts(attempt, box);
    watchdog = enforceLimits(attempt, box);
    writeDurably(directory.started, "");
    attempt.emit({ type: "started", confinement: box.confinement });
    unseal(task);
    if (spec.check) return (await import("./check/running.ts")).runCheck(attempt, box, spec.check);
    if (spec.review && spec.repo) {
      ended.review = await (await import("./review/reviewing.ts")).review(attempt, box, guard, spec.repo, spec.review);
      return;
    }
    const aboutWorkspace = await prepareWorkspace(attempt, box);
    // It ends with the link to the daemon.
    serveDiffs(attempt, box).catch(() => {});
    if (spec.visit) {
      await (await import("./visit/hosting.ts")).host(attempt, box, guard, spec.visit);
    } else if (spec.plan) {
      Object.assign(ended, await (await import("./planning.ts")).draftPlan(attempt, box, guard, spec.plan));
    } else if (spec.agent.harness === "command") {
      signal.throwIfAborted();
      ended.unbegun = undefined;
      ended.exitCode = await runCommand(attempt, box);
      if (ended.exitCode !== 0) throw failure("exit_code", `The command exited with code ${ended.exitCode}.`);
    } else {
      const aboutBase = spec.verify && (await (await import("./check/baseline.ts")).newsOfBase(attempt, box));
      const about = [aboutWorkspace, aboutBase].filter(Boolean).join("\n\n");
      const ending = await (await import("./last-words.ts")).work(attempt, box, guard, about);
      Object.assign(ended, ending === "waits" ? { waits: true } : { closing: ending });
    }
    if (!ended.waits && savesWork(spec)) Object.assign(ended, await runCommitHooks(attempt, box, ended.closing));
  });

  const { closing, review, plan, complaint } = ended;
  if (closing || review || plan)
    Object.assign(ended, await withoutSecrets(attempt, { closing, review, plan, complaint }));
  if (box && savesWork(spec)) await save(attempt, box, ended);
  guard?.close();
  watchdog?.stop();
  await finish(attempt, box, ended);
}

/** An earlier runner started this attempt and died. What it left is saved, and nothing is run again. */
export async function salvage(attempt: Attempt): Promise<void> {
  const ended: Ended = { outcome: LOST, bundled: false };
  endStrays(attempt.directory.groups);
  const box = await openBox(attempt);
  const { saved, bundle } = attempt.directory;
  if (existsSync(saved)) {
    ended.bundled = existsSync(bundle);
    ended.checkpoint = JSON.parse(readFileSync(saved, "utf8") || "null") ?? undefined;
  } else if (savesWork(attempt.spec)) {
    await save(attempt, box, ended);
  }
  await finish(attempt, box, ended);
}

async function save(attempt: Attempt, box: Box, ended: Ended): Promise<void> {
  try {
    const handsIn = ended.outcome.kind === "done" && !ended.waits && !attempt.spec.visit;
    const message = handsIn ? (ended.closing?.message ?? attempt.spec.title) : undefined;
    const { leftIn, ...saved } = await untilRoom(
      () => saveWork(attempt, box, message),
      () => isShortOfDisk(attempt),
    );
    Object.assign(ended, saved);
    if (leftIn.length > 0) {
      const detail =
        `Changes inside a submodule cannot go on the task's branch, which has the rest. They are still in ` +
        `${attempt.task.workspace}, under: ${leftIn.join(", ")}. Copy the files from there, or have them undone.`;
      ended.outcome = failure("save_failed", detail).outcome;
    }
  } catch (error) {
    const detail = `The work could not be saved, and is still in ${attempt.task.workspace}: ${messageOf(error)}`;
    ended.outcome = failure("save_failed", detail).outcome;
  }
}

async function finish(attempt: Attempt, box: Box | undefined, ended: Ended): Promise<void> {
  await box?.close();
  // Work that no mirror has is in these files alone.
  const isUnsaved = ended.outcome.kind === "failed" && ended.outcome.reason === "save_failed";
  if (isUnsaved || (!attempt.spec.repo && savesWork(attempt.spec)))
    await syncTree(attempt.task.workspace).catch(() => {});
  attempt.emit({ type: "ended", ...ended });
  clearSandboxFiles(attempt);
  if (attempt.spec.check && attempt.spec.repo) removeTree(attempt.task.root);
  await removeCgroup(attempt.id);
}

function clearSandboxFiles({ directory: { control, sockets, scratch, temp } }: Attempt): void {
  for (const path of [control, sockets, scratch, temp]) removeTree(path);
}
