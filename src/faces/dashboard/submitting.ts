import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import type { Intake } from "../../ground/protocol/task.ts";
import { counted } from "../../ground/protocol/wording.ts";
import { type Action, type Answers, dropDraft, type Field } from "./action.ts";
import { amountIn } from "./budgets.ts";
import { obstacleTo } from "./wording.ts";

type Asked = Pick<Intake, "title" | "description" | "repo" | "verify" | "agent" | "budgetUsd">;

const CHECK_HINT = "must exit 0; else the repository's own";

export const agentNames = (status?: Status): string[] => status?.agents.map(({ name }) => name) ?? [];

const repoField = (initial?: string): Field => ({
  name: "repo",
  label: "Repository",
  initial,
  hint: "a path or a configured name; else a scratch directory",
});

export function taskFields(
  agents: string[],
  { title, description, repo, verify, agent, budgetUsd }: Partial<Asked>,
): Field[] {
  const choices = [...new Set([...agents, ...(agent ? [agent] : [])])];
  return [
    { name: "title", label: "Title", initial: title, required: true, hint: "what is to be done, in a line" },
    { name: "description", label: "Details", initial: description, long: true },
    repoField(repo),
    // A field of one line would run a check's lines together.
    { name: "verify", label: "Check", initial: verify, long: verify?.includes("\n"), hint: CHECK_HINT },
    { name: "agent", label: "Agent", initial: agent, choices, hint: "any that fits" },
    { name: "usd", label: "Budget", initial: budgetUsd?.toString(), hint: "dollars" },
  ];
}

export const intakeFrom = ({ title = "", description, repo, verify, agent, usd }: Answers): Asked => ({
  ...{ title, description, repo, verify, agent },
  budgetUsd: usd === undefined ? undefined : amountIn(usd, "usd"),
});

export const submitAction = (agents: string[], repo?: string): Action => ({
  key: "c",
  label: "New task",
  form: { title: "New task", verb: "Submit", fields: taskFields(agents, { repo }) },
  async run(daemon, answers) {
    const { task, warnings = [] } = await daemon.call("task.intake", intakeFrom(answers));
    const notes = [obstacleTo(task) ?? [], warnings].flat();
    return { text: [`Submitted ${task.id}.`, ...notes].join(" "), tone: notes.length > 0 ? "warning" : "good" };
  },
});

function confirmPlan(first: Action, { tasks, once, leftOut }: Result<"plan.read">): Action {
  const lines = tasks.map(({ title, repo, command, verify, dependsOn = [] }, index) => {
    const facts = [
      repo && `in ${repo}`,
      command && `runs ${command.join(" ")}`,
      verify && `check: ${verify}`,
      dependsOn.length > 0 && `after ${dependsOn.join(", ")}`,
    ].filter(Boolean);
    return `${index + 1}. ${title}${facts.length > 0 ? ` (${facts.join("; ")})` : ""}`;
  });
  return {
    key: first.key,
    label: `Submit ${counted(tasks.length, "task")}`,
    form: { title: `Submit ${counted(tasks.length, "task")}`, verb: "Submit", note: [...leftOut, ...lines].join("\n") },
    async run(daemon) {
      const plan = await daemon.call("task.plan", { tasks, once });
      dropDraft(first);
      const text = [`Submitted ${counted(plan.tasks.length - plan.repeats, "task")}.`, ...plan.warnings].join(" ");
      return { text, tone: plan.warnings.length > 0 ? "warning" : "good" };
    },
  };
}

/** Reads a list of tasks, and shows what it found before anything is submitted. */
export function planAction(repo?: string): Action {
  const hint = "a Markdown checklist, YAML, CSV or JSON lines";
  const action: Action = {
    key: "C",
    label: "New plan",
    form: {
      title: "New plan",
      verb: "Preview",
      note: `Give the tasks as ${hint}. The repository and the check apply to those that name none.`,
      fields: [
        { name: "text", label: "Tasks", required: true, long: true, verbatim: true, hint: "- [ ] Add the page" },
        repoField(repo),
        { name: "verify", label: "Check", hint: CHECK_HINT },
      ],
    },
    async run(daemon, { text = "", repo, verify }) {
      const plan = await daemon.call("plan.read", { text, settings: { repo, verify } });
      if (plan.tasks.length === 0)
        throw new ColibriError("INVALID_PARAMS", ["It has no task to submit.", ...plan.leftOut].join(" "));
      return { text: "", next: confirmPlan(action, plan) };
    },
  };
  return action;
}
