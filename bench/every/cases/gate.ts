import { outsideWrite } from "../ledger/sample.ts";
import type { Case } from "../scene.ts";
import { timedNode } from "./attempts.ts";

export const gateCases: Record<string, Case> = {
  async verdicts(on, round) {
    const question = { tool: "bash", input: { command: `grep -rn name${round} src | head` }, workspace: on.repo };
    await on.call("gate.check", question);
    await on.call("gate.advise", question);
  },

  async "approvals and grants"(on) {
    await using node = await timedNode(on);
    const { task, ask, end } = await node.attempt({ repo: "shop" });
    const open = async (): Promise<string> =>
      (await ask(outsideWrite(crypto.randomUUID()), "gate.ask for approval")).approvalId;
    await on.call("approval.decide", { id: await open(), decision: "approve" });
    const { grants } = await on.call("approval.decide as a grant", {
      id: await open(),
      decision: "approve",
      widen: "repo",
    });
    await on.call("grant.revoke", { id: grants[0].id });
    await on.cli("approve --task", await open());
    await on.cli("grants revoke", (await on.colibri.call("grant.list")).grants[0].id);
    await on.cli("deny", await open());
    // It would otherwise start again, to be told the answers.
    await on.colibri.call("task.cancel", { id: task.id });
    await end({ kind: "stopped" });
  },

  async routines(on) {
    await on.colibri.finished((await on.call("routine.run", { name: "lint" })).task);
    await on.colibri.finished(JSON.parse(await on.cli("run-routine lint --json")).task);
  },
};
