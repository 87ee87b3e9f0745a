import { expect, test } from "bun:test";
import { attentionOf } from "../../src/faces/dashboard/attention.ts";
import { amountIn } from "../../src/faces/dashboard/budgets.ts";
import { Dashboard } from "../../src/faces/dashboard/dashboard.ts";
import { Feed } from "../../src/faces/dashboard/feed.ts";
import { callParts } from "../../src/faces/dashboard/held-call.ts";
import { costQuery } from "../../src/faces/dashboard/spending.ts";
import { move } from "../../src/subjects/tasks/move.ts";
import { retry } from "../../src/subjects/tasks/steering.ts";
import { openBooks } from "../cost/books.ts";
import { daemonAt } from "../schedules/timed-daemon.ts";
import { onCleanup } from "../support/scratch.ts";
import { until } from "../support/until.ts";

test("a failure asks for attention and stays in the report until it is handled, however much ends after it", async () => {
  const { start, subjects, ledger, clock } = openBooks("");
  const fail = async (title) => {
    const task = await start({ title, maxAttempts: 1 });
    await task.report({ type: "ended", outcome: { kind: "failed", reason: "agent_error", detail: "No" } });
    clock.sleep(1000);
    return task.id;
  };
  const dismiss = (id) => ledger.write((tx) => subjects.panes.handlers["pane.dismiss"].write(tx, { id }));
  const early = [await fail("One"), await fail("Two"), await fail("Three")];
  for (let index = 0; index < 25; index++) await dismiss(await fail("Seen"));
  const summary = () => attentionOf(subjects.panes.handlers.snapshot.read().panes).summary;
  expect(summary()).toBe("3 need attention: 3 failures");

  const { handlers } = subjects.report;
  const failed = async () => (await handlers["report.get"].read({})).failed.map(({ task }) => task.title);
  clock.sleep(30 * 86_400_000);
  expect(await failed()).toHaveLength(28);
  await ledger.write((tx) => handlers["report.clear"].write(tx, {}, { name: "me" }));
  await dismiss(early[0]);
  expect(await failed()).toEqual(["Two", "Three"]);
  expect(summary()).toBe("2 need attention: 2 failures");
});

test("a task that fails before any attempt asks for attention too, until it is retried", async () => {
  const { start, subjects, ledger, cost } = openBooks("");
  const task = await start({ capabilities: ["nobody has this"] });
  const panes = () => subjects.panes.handlers.snapshot.read().panes;
  await ledger.write((tx) => move(cost.tasks, tx, task.row(), { status: "failed", reason: "blocked", detail: "No" }));
  expect(panes()).toMatchObject([{ id: task.id, state: "error", needsAttention: true }]);
  await ledger.write((tx) => retry(cost.tasks, tx, task.row()));
  expect(panes()).toEqual([]);
});

test("figures are read again at midnight, which sends no event", async () => {
  const daemon = await daemonAt("2027-01-04T12:00Z");
  const dashboard = new Dashboard(async () => daemon.client);
  dashboard.follow().catch(() => {});
  onCleanup(() => dashboard.close());
  const feed = new Feed(dashboard, costQuery("1", "day"), () => {});
  onCleanup(() => feed.stop());
  const { to } = await until(() => feed.value);
  daemon.clock.sleep(86_400_000);
  await until(() => feed.value.to > to);
});

test.each([
  ["$2.50", "usd", 2.5],
  [".5", "usd", 0.5],
  ["1,000", "usd", 1000],
  ["2M", "tokens", 2_000_000],
  ["1.5 k", "tokens", 1500],
])("%s is an amount in %s", (text, unit, amount) => expect(amountIn(text, unit)).toBe(amount));

test.each(["2,50", "0", "-1", "2k", "0x10", "1e3", "$"])("%s is no amount of dollars", (text) => {
  expect(() => amountIn(text, "usd")).toThrow("must be in dollars");
});

test("a held call is shown by its arguments, all of them, and a command as itself", () => {
  const input = { edits: [{ oldText: "a\nb", newText: "" }], all: true, rest: [], path: "/etc/x" };
  const summary = JSON.stringify(input);
  expect(callParts({ kind: "call", tool: "edit", summary })).toEqual([
    { name: "path", text: "/etc/x" },
    { name: "edits › 0 › oldText", text: "a\nb" },
    { name: "edits › 0 › newText", text: "" },
    { name: "all", text: "true" },
    { name: "rest", text: "[]" },
  ]);
  for (const held of [
    { kind: "call", tool: "Bash" },
    { kind: "prompt", tool: "prompt" },
  ]) {
    expect(callParts({ ...held, summary })).toEqual([{ text: summary }]);
  }
});
