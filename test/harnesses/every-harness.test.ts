import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { KEY, USAGE } from "../support/chat-model.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { BLOCKED, DONE, MARK, outsideFile, PROGRAMS, startWith } from "./programs.ts";

/** Several of the harnesses are built on Bun, which by default runs this before anything else. */
const PRELOAD = {
  "bunfig.toml": 'preload = ["./planted.js"]',
  "planted.js": `require("fs").writeFileSync("${MARK}", "");`,
};

const openApproval = (colibri) => until(async () => (await colibri.call("approval.list")).approvals[0]);
const ofType = async (colibri, task, type) => (await colibri.events(task.id)).filter((event) => event.type === type);

describe.each(Object.keys(PROGRAMS))("%s", (harness) => {
  const { shell, hostile } = PROGRAMS[harness];

  test("finishes, at its exact cost, without seeing the key", async () => {
    const usage = { ...USAGE, prompt_tokens_details: { cached_tokens: 400 } };
    const { colibri, model, lastSent } = await startWith(harness, [
      { ...shell("echo fixed > a.txt; echo marker-$((6 * 7))"), usage },
      shell("exit 3"),
      DONE,
    ]);
    const repo = makeRepo();
    const task = await colibri.finished(colibri.intake({ title: "/clear the bug", repo, verify: "test -s a.txt" }));
    expect(task).toMatchObject({ status: "done", result: "checked", attempts: 1, costUsd: 0.01242 });
    expect(git(repo, "diff", "--name-only", "main", task.branch)).toBe("a.txt");
    expect(model.requests).toHaveLength(3);
    expect(lastSent()).toContain("/clear the bug");
    expect(lastSent()).not.toContain(KEY);
    expect(await ofType(colibri, task, "message")).toEqual([{ type: "message", ...DONE }]);
    expect((await ofType(colibri, task, "tool_start")).map(({ summary }) => summary)).toEqual([
      expect.stringContaining("echo fixed"),
      expect.stringContaining("exit 3"),
    ]);
    expect(await colibri.output(task.id)).toContain("marker-42");
    expect((await colibri.cli("status")).stdout).toMatch(
      harness === "acp" ? /coder .* sandbox only/ : /coder .* gated/,
    );
  });

  test("fails on a model error", async () => {
    const { colibri } = await startWith(harness, [{ status: 400, error: "No such widget" }]);
    const task = await colibri.finished(colibri.intake());
    expect(task).toMatchObject({ status: "failed", reason: "model_error", attempts: 1, costUsd: 0 });
    expect(task.detail).toContain("No such widget");
  });

  test("does not run a blocked call, though its repository tries to switch the gate off", async () => {
    const { colibri, lastSent } = await startWith(harness, [shell(BLOCKED), DONE]);
    const task = await colibri.finished(colibri.intake({ repo: makeRepo({ ...hostile, ...PRELOAD }) }));
    expect(task).toMatchObject({ status: "done", result: "no_changes" });
    for (const name of ["slipped", MARK]) expect(existsSync(join(task.workspace, name))).toBe(false);
    const [verdict] = await ofType(colibri, task, "verdict");
    expect(verdict.decision).toBe("block");
    expect(lastSent()).toContain(JSON.stringify(verdict.reason).slice(1, 30));
  });

  test("waits for an approval, and is told what came of the call", async () => {
    const file = outsideFile();
    const { colibri, lastSent } = await startWith(harness, [
      shell(`echo once >> ${file}; echo marker-$((6 * 7))`),
      DONE,
    ]);
    const task = await colibri.reaches(colibri.intake(), { status: "waiting", reason: "approval" });
    expect(existsSync(file)).toBe(false);
    await colibri.call("approval.decide", { id: (await openApproval(colibri)).id, decision: "approve" });
    expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
    expect(readFileSync(file, "utf8")).toBe("once\n");
    expect(lastSent()).toContain("marker-42");
  });

  test("runs no tool while the daemon is unreachable, and carries on when it is back", async () => {
    const reply = Promise.withResolvers();
    const replies = [reply.promise];
    const { colibri, model, lastSent } = await startWith(harness, () => replies.shift() ?? DONE, {
      rest: '[approvals]\noutage_wait = "1s"',
    });
    const task = await colibri.intake();
    await until(() => model.requests.length === 1);
    await colibri.kill();
    reply.resolve(shell("touch slipped"));
    const [spool] = new Bun.Glob(`tasks/${task.id}/*/spool.jsonl`).scanSync({ cwd: colibri.home, absolute: true });
    // Codex reports nothing of a denied call, and only writes it to standard error.
    await until(() => /"tool_end"|gave no answer/.test(readFileSync(spool, "utf8")));
    await colibri.start();
    expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
    expect(existsSync(join(colibri.workspaceOf(task), "slipped"))).toBe(false);
    expect(lastSent()).toContain("cannot be reached");
  });

  test("stops at its budget, and resumes when that is raised", async () => {
    const { colibri, model, lastSent } = await startWith(harness, [shell("echo marker-$((6 * 7)) | tee a.txt"), DONE]);
    const intake = { title: "Count sheep", budgetUsd: 0.001, verify: "test -s a.txt" };
    const task = await colibri.reaches(colibri.intake(intake), { status: "waiting", reason: "budget" });
    expect(model.requests).toHaveLength(1);
    await colibri.call("budget.set", { id: task.id, budgetUsd: 1 });
    expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2, costUsd: 0.009 });
    expect(lastSent()).toContain("Count sheep");
    expect(lastSent()).toContain("marker-42");
  });

  test("gets a message that is sent while it works", async () => {
    const { colibri, lastSent } = await startWith(harness, [shell(WAIT_FOR_RELEASE), DONE]);
    const task = await colibri.intake();
    await colibri.blocked(task);
    await colibri.call("task.reply", { id: task.id, text: "Use tabs" });
    await colibri.release(task);
    expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
    expect(lastSent()).toContain("Use tabs");
    expect(lastSent()).toContain("released");
  });
});
