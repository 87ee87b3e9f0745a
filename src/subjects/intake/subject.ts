import { expandHome } from "../../ground/config/paths.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Cost } from "../cost/cost.ts";
import { planWarnings } from "../cost/outlook.ts";
import { onTask } from "../tasks/subject.ts";
import { submit } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { intakeDraft, requireScopeFor } from "./drafts.ts";
import { planningDraft } from "./planning.ts";
import { preparePlan } from "./plans.ts";
import { sessionDraft, stopSession } from "./sessions.ts";

/** The ways in for work that Colibri runs itself. */
export function intakeSubject(tasks: Tasks, cost: Cost): Subject {
  return {
    handlers: {
      "task.intake": {
        async prepare(params, caller) {
          requireScopeFor(params, caller);
          const draft = await intakeDraft(tasks, params);
          return (tx) => submit(tasks, tx, draft);
        },
      },
      "task.plan": {
        async prepare(plan, caller) {
          const submitAll = await preparePlan(tasks, plan, caller);
          return (tx) => {
            const result = submitAll(tx);
            return { ...result, warnings: [...result.warnings, ...planWarnings(cost)] };
          };
        },
      },
      "plan.draft": {
        async prepare(params, caller) {
          requireScopeFor(params, caller);
          const draft = await planningDraft(tasks, params);
          return (tx) => submit(tasks, tx, draft);
        },
      },
      "plan.read": {
        async read({ text, settings }) {
          const { readPlan } = await import("../../ground/plans/read.ts");
          return readPlan({ text, name: "The list", settings, locate: expandHome });
        },
      },
      "agent.spawn": {
        async prepare(params, caller) {
          requireScopeFor({ budgetUsd: params.budgetUsd }, caller);
          const draft = await sessionDraft(tasks, params);
          return (tx) => submit(tasks, tx, draft);
        },
      },
      "agent.stop": onTask(tasks, (tx, task, { allowedPrograms }) => stopSession(tasks, tx, task, allowedPrograms)),
    },
  };
}
