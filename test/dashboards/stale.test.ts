// The actions that both dashboards share, made from what was on the screen and run after that has changed.
import { expect, test } from "bun:test";
import { paneActions, taskActions } from "../../src/faces/dashboard/actions.ts";
import { chooseAction } from "../../src/faces/dashboard/candidates.ts";
import { holdUpsOf } from "../../src/faces/dashboard/hold-ups.ts";
import { scheduleActions } from "../../src/faces/dashboard/schedule-actions.ts";
import { contest } from "../candidates/shop.ts";
import { inRound, objects, reviewed, WRONG } from "../review/scripts.ts";
import { askOnce } from "../support/asking.ts";
import { commitOn, morning } from "../work/morning.ts";

const NO_NOTES = { drafts: () => [], sent() {} };

/** Runs an action, and gives its refusal. `meanwhile` comes just before its write, where no check by a client sees it. */
function refusal(colibri, actions, label, meanwhile = () => {}) {
  const call = async (method, params) => {
    if (method !== "task.get") await meanwhile();
    return colibri.call(method, params);
  };
  return actions
    .find((action) => action.label === label)
    .run({ call }, { text: "Too late", when: "every 2h", title: "Mine" })
    .then(
      () => "It was done.",
      ({ message }) => message,
    );
}

async function onScreen(colibri, { id }) {
  const pane = (await colibri.call("snapshot")).panes.find((one) => one.id === id);
  return { pane: paneActions(pane), task: taskActions(await colibri.task(id), NO_NOTES, pane) };
}

test("finished work is not replied to or decided on once it has changed, from its page or under Agents", async () => {
  const { colibri, repo, done, reply, land } = await morning({ settings: "staging = false" });
  const task = await done(["write: a.txt one"], { verify: undefined });
  const first = await onScreen(colibri, task);
  const newer = () => reply(task, "write: a.txt two");
  expect(await refusal(colibri, first.task, "Ask for changes", newer)).toContain("has changed since revision 1");
  expect(await refusal(colibri, first.pane, "Ask for changes")).toContain("has changed since revision 1");
  for (const label of ["Accept", "Reject"])
    expect(await refusal(colibri, first.task, label)).toContain("has changed since revision 1");

  const second = await onScreen(colibri, task);
  const rejection = () => colibri.call("task.reject", { id: task.id });
  expect(await refusal(colibri, second.task, "Accept", rejection)).toContain("was rejected meanwhile");
  expect(await refusal(colibri, second.pane, "Ask for changes")).toContain("was rejected meanwhile");
  expect(await refusal(colibri, (await onScreen(colibri, task)).task, "Undo rejection")).toBe("It was done.");

  // A commit by hand is newer work too, though the daemon has yet to look at the branch.
  commitOn(repo, task.branch, { "b.txt": "mine" });
  for (const command of [["reject"], ["accept"], ["reply", "More"]]) {
    const { stderr } = await colibri.cli(command[0], task.id, ...command.slice(1), "--revision", "2");
    expect(stderr).toContain("has changed since revision 2");
  }
  expect((await colibri.cli("reject", task.id, task.id, "--revision", "3")).stderr).toContain("one task at a time");

  await colibri.finished(task);
  const third = await onScreen(colibri, task);
  expect(await refusal(colibri, third.pane, "Ask for changes", () => land(task.id))).toContain("was landed meanwhile");
  expect(await refusal(colibri, (await onScreen(colibri, task)).pane, "Ask for changes")).toBe("It was done.");
});

test("an answer reaches no later question, Dismiss and Retry no later failure, and Stop no task that has ended", async () => {
  const { colibri, start } = await morning();
  const asking = await colibri.reaches(start([askOnce("Which?")]), { reason: "question" });
  const asked = await onScreen(colibri, asking);
  await colibri.call("task.reply", { id: asking.id, text: askOnce("Delete it all?") });
  await colibri.reaches(asking, { reason: "question", detail: "Delete it all?" });
  for (const actions of [asked.pane, asked.task])
    expect(await refusal(colibri, actions, "Reply")).toContain("has run again meanwhile");
  const cancel = () => colibri.call("task.cancel", { id: asking.id });
  expect(await refusal(colibri, asked.pane, "Stop", cancel)).toContain("is cancelled now");

  const failing = await colibri.finished(colibri.shell("exit 1", { maxAttempts: 1 }));
  const failed = await onScreen(colibri, failing);
  await colibri.call("task.retry", { id: failing.id });
  await colibri.finished(failing);
  for (const label of ["Dismiss", "Retry"])
    for (const actions of [failed.pane, failed.task])
      expect(await refusal(colibri, actions, label)).toContain("has run again meanwhile");
  expect(await refusal(colibri, (await onScreen(colibri, failing)).pane, "Dismiss")).toBe("It was done.");
});

test("Land does not overrule an objection that came while its form was open", async () => {
  const { colibri, done } = await reviewed({ settings: "review_rounds = 1" });
  const task = await done(["write: a.txt one", ...inRound(0, objects(WRONG))], { reviewer: "none" });
  const form = async () => [{ label: "Land", ...(await (await onScreen(colibri, task)).task[0].load(colibri)) }];
  const opened = await form();
  await colibri.cli("review", task.id, "--reviewer", "critic");
  expect(await refusal(colibri, opened, "Land")).toContain("no longer as it was shown. Its reviewer objects");
  expect(await refusal(colibri, await form(), "Land")).toBe("It was done.");
});

test("Choose takes only the candidate's revision that was shown, in place of the task's that was shown", async () => {
  const { colibri, submit, reply } = await contest({ settings: "staging = false" });
  const task = await colibri.finished(submit({ a: { "a.txt": "a\n" }, b: { "b.txt": "b\nb\n" } }, { verify: "true" }));
  const shown = async () => {
    const { task: now, candidates } = await colibri.call("task.compare", { id: task.id });
    return [chooseAction(now, candidates.at(-1), "b")];
  };
  const other = task.candidates.find(({ agent }) => agent === "b");
  for (const changed of [other, task]) {
    const said = await refusal(colibri, await shown(), "Choose", () => reply(changed, "write: c.txt c"));
    expect(said).toContain(`Task ${changed.id} has changed since revision 1`);
  }
  expect((await colibri.task(task.id)).agent).toBe("a");
});

test("a schedule whose task was changed is left alone, and so is a pause that Resume did not list", async () => {
  const { colibri, repo } = await morning();
  const task = { title: "Old", agent: "test" };
  const { schedule } = await colibri.call("schedule.create", { name: "nightly", every: "1d", task });
  const actions = scheduleActions(schedule, ["test"]);
  const { schedule: changed } = await colibri.call("schedule.update", {
    name: "nightly",
    task: { ...task, title: "New" },
  });
  for (const label of ["Change", "Run now", "Remove"])
    expect(await refusal(colibri, actions, label)).toContain("was changed meanwhile");
  expect(await refusal(colibri, scheduleActions(changed, []), "Remove")).toBe("It was done.");

  const resume = async () => holdUpsOf(await colibri.call("status"))[0].actions;
  await colibri.call("dispatch.pause");
  const pause = () => colibri.call("dispatch.pause", { repo });
  expect(await refusal(colibri, await resume(), "Resume", pause)).toContain(`${repo} was paused meanwhile`);
  expect(await refusal(colibri, await resume(), "Resume")).toBe("It was done.");
  expect((await colibri.call("status")).pauses).toEqual([]);
});
