import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Pause } from "../../ground/protocol/methods/tasks.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { Action, LateAction } from "./action.ts";
import { raiseCap } from "./budgets.ts";
import { budgetAmounts, goingOn } from "./wording.ts";

/** Something that keeps work from running, and is no one task's. */
export interface HoldUp {
  id: string;
  /** What kind of thing it is, as the attention bar counts it. */
  kind: string;
  text: string;
  /** It ends without the operator, so the attention bar does not count it. */
  passes?: boolean;
  /** The list that shows it and has its actions. Without one, it is shown above the others, with its own. */
  list?: "nodes" | "schedules";
  actions?: Action[];
}

/** The daemon lifts a general pause together with every repository's. */
function resume({ repo, detail }: Pause, pauses: Pause[]): Action {
  const others = repo === undefined ? pauses.flatMap((other) => other.repo ?? []) : [];
  const note = `${detail}${others.length > 0 ? `\nThis also resumes ${others.join(", ")}.` : ""}`;
  return {
    key: "p",
    label: "Resume",
    on: `pause ${repo ?? ""}`,
    form: { title: `Resume: ${repo ?? "all work"}`, note },
    async run(daemon) {
      const [general] = (await daemon.call("dispatch.resume", { repo, shown: others })).pauses.filter(
        (one) => !one.repo,
      );
      const text = `Resumed ${repo ?? "all work"}.`;
      return general ? { text: `${text} Nothing starts yet, since all work is paused too.`, tone: "warning" } : text;
    },
  };
}

/** Lifts what keeps a task in line: a pause, or the end of today's hours. */
export const resumeFor = ({ id, repo, reason, detail = "" }: Task): LateAction => ({
  key: "p",
  label: "Resume",
  on: id,
  async load(daemon) {
    const { pauses } = await daemon.call("status");
    const pause = reason === "hours" ? { detail } : pauses.find((one) => one.repo === undefined || one.repo === repo);
    if (!pause) throw new ColibriError("CONFLICT", "It has been resumed already.");
    const { form, run } = resume(pause, pauses);
    return {
      form,
      async run(daemon) {
        await run(daemon, {});
        return goingOn((await daemon.call("task.get", { id })).task, "Resumed.");
      },
    };
  },
});

const tryNow = (provider: string): Action => ({
  key: "p",
  label: "Try now",
  on: `provider ${provider}`,
  run: (daemon) => daemon.call("provider.resume", { provider }).then(() => `The next call tries ${provider} again.`),
});

export function holdUpsOf(status: Status): HoldUp[] {
  const { pauses, pausedProviders, budgets, configProblem, brokenSchedules, gateway } = status;
  return [
    ...pauses.map((pause) => ({
      id: `pause ${pause.repo ?? ""}`,
      kind: "pause",
      text: pause.detail,
      actions: [resume(pause, pauses)],
    })),
    ...budgets
      .filter(({ state }) => state === "reached")
      .map((budget) => ({
        id: budget.id,
        kind: "spent cap",
        text: `The ${budget.name} is spent: ${budgetAmounts(budget).text}.`,
        actions: [raiseCap(budget)],
      })),
    ...(configProblem
      ? [{ id: "config", kind: "config error", text: `The config file is not in force. ${configProblem}` }]
      : []),
    ...pausedProviders.map(({ provider, model = "", reason, detail }) => ({
      id: `provider ${provider} ${model}`,
      kind: "paused provider",
      text: `Provider ${provider} is paused (${reason}). ${detail}`,
      passes: true,
      actions: [tryNow(provider)],
    })),
    ...brokenSchedules.map(
      ({ name, problem }): HoldUp => ({ id: name, kind: "broken schedule", text: problem, list: "schedules" }),
    ),
    ...Array.from(
      { length: gateway.listening ? gateway.nodes.pending : 0 },
      (): HoldUp => ({ id: "nodes", kind: "pairing request", text: "A node asks to pair.", list: "nodes" }),
    ),
  ];
}

/** Those that no list of their own shows. */
export const looseHoldUps = (status?: Status): HoldUp[] =>
  status ? holdUpsOf(status).filter(({ list }) => !list) : [];
