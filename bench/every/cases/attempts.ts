import { readFileSync } from "node:fs";
import { join } from "node:path";
import { randomId } from "../../../src/ground/host/ids.ts";
import { WORK_REF } from "../../../src/ground/protocol/attempt-spec.ts";
import { NO_TOKENS } from "../../../src/ground/protocol/tokens.ts";
import { commit, git } from "../../../test/support/repo.ts";
import { scratch } from "../../../test/support/scratch.ts";
import { playNode } from "../played-node.ts";
import type { Case, Scene } from "../scene.ts";

// What a node, a runner and an agent call.

export const timedNode = (on: Scene) => playNode(on.colibri, on.call.bind(on));

/** One commit on top of the repository, as a runner would hand it back. */
function bundleOfWork({ repo }: Scene): string {
  const clone = scratch();
  git(clone, "clone", "--quiet", "--single-branch", repo, ".");
  git(clone, "update-ref", WORK_REF, commit(clone, { "pushed.txt": "x" }));
  git(clone, "bundle", "create", "work.bundle", WORK_REF);
  return readFileSync(join(clone, "work.bundle"), "base64");
}

async function callModel(on: Scene, { runner, report }, fault?: object): Promise<void> {
  const callId = randomId(12);
  await on.call("meter.admit", { callId, inputTokens: 2000, outputTokens: 500 }, runner);
  await on.call("meter.progress", { callId, tokens: { ...NO_TOKENS, input: 1000 }, inputIsFinal: true }, runner);
  await report({ type: "usage", callId, tokens: { ...NO_TOKENS, input: 1000, output: 100 }, estimated: false, fault });
}

export const attemptCases: Record<string, Case> = {
  async "a runner's methods"(on, round) {
    await using node = await timedNode(on);
    const attempt = await node.attempt({ repo: "shop" });
    const { runner, task } = attempt;
    await on.call("attempt.pack", { have: [] }, runner);
    await on.call("attempt.download", { file: "commits.pack", offset: 0 }, runner);
    await on.colibri.call("task.reply", { id: task.id, text: "More" });
    const { messages } = await on.call("attempt.orders", { after: 0 }, runner);
    await attempt.report({ type: "prompt", text: "More", upTo: messages.at(-1).no });
    await callModel(on, attempt);
    await attempt.ask(`grep -rn name${round} src | head`);
    await attempt.report({ type: "message", text: "Done." });
    await on.call("gate.settled", {}, runner);
    await on.call("attempt.waits", {}, runner);
    await on.call("skill.own", {}, runner);

    const push = `git push origin HEAD:bench-${round}`;
    await on.colibri.call("approval.decide", {
      id: (await attempt.ask(push, "gate.ask for approval")).approvalId,
      decision: "approve",
    });
    const { ask } = await attempt.ask(push, "gate.ask once approved");
    const bundle = { file: "work.bundle.push", offset: 0, base64: on.once(bundleOfWork), last: true };
    await on.call("attempt.upload", bundle, runner);
    const { exitCode, output } = await on.call("gate.push", { ask }, runner);
    if (exitCode !== 0) throw new Error(output);
    const action = { name: "go", surfaceId: "s", sourceComponentId: "b", context: {} };
    await on.call("node.action", { action, order: "none" }, node.line);
    const asked = on.call("attempt.diff", {}, runner);
    await runner.call("gate.settled");
    const shown = on.call("task.diff of a running task", { id: task.id });
    await asked;
    runner.call("attempt.diff", { diff: { diff: "", truncated: false } }).catch(() => {});
    await shown;
    await attempt.end({ kind: "failed", reason: "agent_error", detail: `Fault ${randomId(8)}` });
    await on.call("pane.dismiss", { id: task.id });
    await on.cli("pane dismiss", task.id);
    await on.colibri.call("dispatch.resume");
  },

  async "an agent's methods"(on) {
    await using node = await timedNode(on);
    const { agent, task, end } = await node.attempt({ repo: "shop" });
    await on.call("tool.list", {}, agent);
    await on.call("subtask.create", { title: "A part", capabilities: ["none"] }, agent);
    await on.call("subtask.list", {}, agent);
    await on.call("operator.ask", { question: "Which?" }, agent);
    await end({ kind: "stopped" });
    await on.colibri.call("task.cancel", { id: task.id });
  },

  async "a paused provider"(on) {
    await using node = await timedNode(on);
    for (const resume of [
      () => on.call("provider.resume", { provider: "flaky" }),
      () => on.cli("resume-provider flaky"),
    ]) {
      const attempt = await node.attempt({ agent: "unlucky" });
      await callModel(on, attempt, { reason: "outage", detail: "Overloaded", retryAt: Date.now() + 60_000 });
      await resume();
      await callModel(on, attempt);
      await attempt.end();
    }
  },
};
