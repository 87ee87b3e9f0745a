import { until } from "../../../test/support/until.ts";
import type { Case, Scene } from "../scene.ts";

/** No agent has the capability, so it stays queued. */
const UNROUTABLE = { title: "One more", capabilities: ["none"], repo: "shop" };

const queued = async ({ colibri }: Scene): Promise<string> => (await colibri.intake(UNROUTABLE)).id;

/** Runs a task that changes one file, to a checked branch. */
export const finished = ({ colibri }: Scene) =>
  colibri.finished(colibri.script([`write: ${crypto.randomUUID()} x`], { agent: "coder", repo: "shop" }));

export const taskCases: Record<string, Case> = {
  "a whole task": (on) => on.time("A task, from intake to a checked branch", () => finished(on)),

  async "a task with candidates"(on) {
    const params = { agent: "coder", repo: "shop", bestOf: 2 };
    const { id, candidates } = await on.colibri.finished(
      on.colibri.script([`write: ${crypto.randomUUID()} x`], params),
    );
    await on.call("task.compare", { id });
    await on.cli("compare", id);
    await on.tool("compare_candidates", { id });
    await on.tool("choose_candidate", { id, candidate: candidates[1].id });
    await on.call("task.choose", { id, candidate: candidates[0].id });
    await on.cli("choose", id, candidates[1].id);
  },

  async "a review"(on) {
    const steps = [`write: ${crypto.randomUUID()} x`, 'review: say: {"verdict": "approve"}'];
    const { id } = await on.colibri.finished(on.colibri.script(steps, { agent: "coder", repo: "shop" }));
    await on.call("task.review", { id, reviewer: "coder" });
    await on.colibri.finished({ id });
    await on.tool("review_task", { id });
    await on.colibri.finished({ id });
    await on.cli("review --no-wait", id);
    await on.colibri.finished({ id });
  },

  async "a plan"(on) {
    const tasks = [{ name: "one", title: "One", description: "One", verify: "true", files: ["one"] }];
    const goal = `Count\nwrite: colibri-plan.yaml ${JSON.stringify({ tasks })}`;
    const { task } = await on.call("plan.draft", { goal, agent: "coder", repo: "shop" });
    await on.colibri.finished(task);
    await on.cli("plan -o - --task", task.id);
  },

  async "a changed file"(on) {
    const { id, changes } = await finished(on);
    await on.call("task.file", { id, path: changes.paths[0], side: "new" });
  },

  async "the board's methods"(on) {
    const { task } = await on.call("task.create", { title: "One" });
    const { lease } = await on.call("task.claim", { worker: "bench" });
    await on.call("task.transition", { id: task.id, lease: lease.token, status: "done" });
    const { ids } = await on.call("task.createMany", { tasks: Array(100).fill({ title: "Many" }) });
    const claimed = await on.call("task.claimMany", { worker: "bench", count: 100 });
    await on.call("task.transitionMany", { ids, lease: claimed.lease.token, status: "done" });
  },

  async "the board's commands and tool"(on) {
    await on.cli("create-task --title One");
    const { task, lease } = JSON.parse(await on.cli("claim-task --json --worker bench"));
    await on.cli("transition-task --status done --lease", lease.token, task.id);
    await on.colibri.call("task.cancel", { id: (await on.tool("create_task", { title: "One" })).task.id });
  },

  async "steering by methods"(on) {
    const { id } = (await on.call("task.intake", UNROUTABLE)).task;
    const { tasks } = await on.call("task.plan", { tasks: Array(10).fill(UNROUTABLE) });
    await on.call("task.depend", { id, on: [tasks[0].id] });
    await on.call("task.reply", { id, text: "More" });
    await on.call("budget.set", { id, budgetUsd: 5 });
    await on.call("budget.holding", { id });
    await on.call("budget.raise", { limits: [{ id: `task:usd:family:${id}`, to: 6 }] });
    await on.call("task.cancel", { id });
    await on.call("task.retry", { id });
    await on.call("dispatch.pause");
    await on.call("dispatch.resume");
    await on.call("cost.setMode", { mode: "smart" });
    await on.call("config.reload");
  },

  async "steering by commands"(on) {
    const { id } = JSON.parse(await on.cli("intake-task --json --title One --capability none --repo shop")).task;
    await on.cli("depend", id, await queued(on));
    await on.cli("reply", id, "More");
    await on.cli("set-budget --usd 5", id);
    await on.cli("cancel", id);
    await on.cli("retry", id);
    for (const line of ["pause", "resume", "set-cost-mode smart"]) await on.cli(line);
  },

  async "steering by tools"(on) {
    const { id } = (await on.tool("intake_task", UNROUTABLE)).task;
    await on.tool("reply_task", { id, text: "More" });
    await on.tool("cancel_task", { id });
    await on.tool("set_cost_mode", { mode: "smart" });
  },

  async "long-lived agents"(on) {
    const agent = { agent: "coder", repo: "shop" };
    const ways = [
      [() => on.call("agent.spawn", agent), (id: string) => on.call("agent.stop", { id })],
      [() => on.tool("spawn_agent", agent), (id: string) => on.tool("stop_agent", { id })],
      [() => on.cli("spawn-agent coder --json --repo shop").then(JSON.parse), (id: string) => on.cli("stop-agent", id)],
    ];
    for (const [spawn, stop] of ways) {
      const { task } = await spawn();
      await on.colibri.reaches(task, { status: "started" });
      await until(async () => (await on.colibri.call("session.get", { id: task.id })).session.pane.state === "idle");
      await stop(task.id);
      await on.colibri.finished(task);
    }
  },

  async schedules(on) {
    const name = "daily";
    await on.call("schedule.create", { name, cron: "@daily", task: UNROUTABLE });
    for (const verb of ["update", "pause", "resume", "run", "remove"]) await on.call(`schedule.${verb}`, { name });
    await on.cli("schedule add --name daily --cron @daily --title One --capability none");
    for (const verb of ["pause", "resume", "run", "remove"]) await on.cli(`schedule ${verb}`, name);
    await on.tool("schedule_job", { name, cron: "@daily", task: UNROUTABLE });
    await on.tool("run_schedule", { name });
    await on.colibri.call("schedule.remove", { name });
  },
};
