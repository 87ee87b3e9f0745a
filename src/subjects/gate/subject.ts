import { homedir } from "node:os";
import type { Caller } from "../../ground/protocol/caller.ts";
import type { Ask } from "../../ground/protocol/methods/gate.ts";
import { liveAttemptOf, specOf, taskOfCaller } from "../tasks/attempt-row.ts";
import { isAway } from "../tasks/away.ts";
import type { Lifecycle, Reacting } from "../tasks/lifecycle.ts";
import { findTask, requestOf, type TaskRow, taskByNo } from "../tasks/row.ts";
import { submit } from "../tasks/submit.ts";
import { approvalView, openApprovals, settingsOf } from "./approvals.ts";
import { advise } from "./authorise.ts";
import { decide } from "./deciding.ts";
import { listDecisions } from "./decisions.ts";
import { screenEntries } from "./entry/entry.ts";
import type { Origin } from "./floor/committed.ts";
import { identify } from "./floor/identity.ts";
import type { Gate } from "./gate.ts";
import { listGrants, revokeGrant } from "./grants.ts";
import { retryUnanswered } from "./jev/retrying.ts";
import { push } from "./push.ts";
import { identityOf, type Question, SANDBOXED } from "./question.ts";
import { replay } from "./replay.ts";
import { routineDraft } from "./routines.ts";
import { followApprovals, forgetDenials, untilSettled } from "./waiting.ts";

export function gateSubject(gate: Gate): Reacting<"submitted" | "blocks" | "launching" | "replied" | "changed"> {
  const { tasks } = gate;
  const { ledger, config, clock } = tasks;
  const approvals = followApprovals(gate);
  const entries = screenEntries(gate);
  const parts = [approvals, entries, retryUnanswered(gate)];
  gate.approvalChanged = (tx, approval) => {
    for (const part of parts) part.approvalChanged(tx, approval);
  };

  const launching: Lifecycle["launching"] = (_tx, task, spec) => {
    const { outage_wait, host_wait } = settingsOf(gate);
    spec.gate = { outageMs: outage_wait, hostWaitMs: host_wait, opening: requestOf(task).routine?.opening };
  };

  /** A connection keeps to one attempt, whose task and place stay as they are. The ruling checks that it is live. */
  const askers = new WeakMap<
    Caller,
    { task: TaskRow; away: boolean; node?: string; origin?: Origin; reviews: boolean }
  >();

  const questionOf = ({ callId, tool, input, cwd, waitMs, runner }: Ask, caller: Caller): Question => {
    const { task, away, node, origin, reviews } = askers.getOrInsertComputed(caller, () => {
      const attempt = liveAttemptOf(ledger, caller);
      const away = isAway(attempt);
      const { place, repo } = specOf(attempt);
      const origin = repo && { repository: repo.mirror, commit: repo.base };
      // To policy a reviewer is itself, and not the task's author.
      const task = { ...taskByNo(ledger, attempt.task), agent: attempt.agent };
      return { task, away, node: away ? place?.name : undefined, origin, reviews: attempt.role === "review" };
    });
    const { ask, connection, scene = SANDBOXED } = (caller.scopes.has("runner") && runner) || {};
    // The paths of a runner elsewhere mean nothing on this machine.
    const hostPaths = away ? {} : scene.hostPaths;
    const identity = identityOf(tasks, task, node);
    // Someone is talking to a long-lived agent, and it has no other work to get on with.
    const attended = task.kind === "session";
    return {
      call: { tool, input },
      context: { ...scene, hostPaths, cwd: cwd ?? scene.workspace, disposable: true, identity, origin },
      asker: task.agent ?? caller.name,
      taskId: task.id,
      waitMs,
      from: { attempt: caller.attempt ?? "", callId, ask, connection, attended, reviews },
    };
  };

  return {
    submitted: entries.submitted,
    blocks: entries.blocks,
    launching,
    replied(tx, task, text) {
      forgetDenials(tx, task);
      return entries.replied(tx, task, text);
    },
    changed(tx, task, previous) {
      approvals.changed(tx, task, previous);
      entries.changed(tx, task, previous);
    },
    start() {
      for (const part of parts) part.start();
    },
    stop() {
      for (const part of parts) part.stop();
    },
    status() {
      const { jev } = config.current;
      const open = ledger.get<{ count: number }>("SELECT count(*) AS count FROM approvals WHERE state = 'open'");
      return {
        approvals: open?.count ?? 0,
        jev: jev ? { mode: jev.mode, model: jev.model, problem: gate.jevProblem } : { mode: "off" },
      };
    },
    handlers: {
      "gate.ask": { act: (params, caller) => gate.authorise(questionOf(params, caller), caller.signal) },
      "gate.settled": {
        read: (_params, caller) => untilSettled(gate, taskOfCaller(ledger, caller).id, caller.signal).then(() => ({})),
      },
      "gate.push": { act: ({ ask }, caller) => push(tasks, liveAttemptOf(ledger, caller), ask) },
      "gate.advise": {
        read({ tool, input, cwd, workspace, agent }, caller) {
          const scene = { workspace, cwd, home: homedir(), hostPaths: { "/": "/" } };
          const context = {
            ...scene,
            disposable: false,
            identity: identify(config.current, { agent, repo: workspace }),
          };
          return advise(gate, { call: { tool, input }, context, asker: agent ?? caller.name });
        },
      },
      "gate.replay": { read: (params, caller) => replay(gate, params, caller.signal) },
      "decision.list": { read: (params) => listDecisions(ledger, params) },
      "approval.list": {
        read: ({ taskId }) => ({
          approvals: openApprovals(ledger, taskId && findTask(ledger, taskId).id).map(approvalView),
        }),
      },
      "approval.decide": { write: (tx, params, caller) => decide(gate, tx, params, caller.name) },
      "grant.list": { read: () => ({ grants: listGrants(ledger, clock.now()) }) },
      "grant.revoke": { write: (tx, { id }, caller) => ({ grant: revokeGrant(tx, id, caller.name) }) },
      "routine.list": {
        read: () => ({ routines: Object.entries(config.current.routines).map(([name, rest]) => ({ name, ...rest })) }),
      },
      "routine.run": {
        async prepare(params) {
          const draft = await routineDraft(tasks, params);
          return (tx) => submit(tasks, tx, draft);
        },
      },
    },
  };
}
