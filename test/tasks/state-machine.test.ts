import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { verifyChain } from "../../src/ground/ledger/audit.ts";
import { Ledger } from "../../src/ground/ledger/ledger.ts";
import { boardDraft } from "../../src/subjects/board/drafts.ts";
import { claim } from "../../src/subjects/board/leases.ts";
import { startAttempts } from "../../src/subjects/dispatch/starting.ts";
import { intakeDraft } from "../../src/subjects/intake/drafts.ts";
import { currentLoad } from "../../src/subjects/tasks/attempt-row.ts";
import { countTasks } from "../../src/subjects/tasks/counts.ts";
import { recordEvent } from "../../src/subjects/tasks/reports.ts";
import { taskByNo } from "../../src/subjects/tasks/row.ts";
import { cancel, park, resume, retry } from "../../src/subjects/tasks/steering.ts";
import { submit } from "../../src/subjects/tasks/submit.ts";
import { ManualClock, strictLog } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";
import { subjectsOn } from "../support/subjects.ts";
import { until } from "../support/until.ts";

const SLOTS = 2;
const TRIES = 2;
const BACKOFF_MS = 1000;
const OUTCOMES = {
  done: { kind: "done" },
  stopped: { kind: "stopped" },
  lost: { kind: "failed", reason: "lost", detail: "" },
  passing: { kind: "failed", reason: "model_error", detail: "", passing: true },
  lasting: { kind: "failed", reason: "agent_error", detail: "" },
};

/** The real subject on a real ledger, with no runners: the test reports in their place. */
function realTasks(home) {
  const clock = new ManualClock();
  return subjectsOn(home, new Ledger(":memory:", clock, strictLog), clock).tasks;
}

/** What the docs promise, written without the subject's code. Statuses carry their reason after a colon. */
class Model {
  tasks = [];

  ready(task) {
    task.status = task.needs && task.needs.status !== "done" ? "waiting:dependency" : "queued";
  }

  submit(isCommand, priority, needs) {
    const task = { no: this.tasks.length + 1, isCommand, priority, needs, attempts: 0, failures: 0 };
    this.ready(task);
    this.tasks.push(task);
  }

  dispatch() {
    const free = SLOTS - this.tasks.filter(({ status }) => status === "claimed").length;
    const line = this.tasks.filter(({ status }) => status === "queued").sort((a, b) => b.priority - a.priority);
    for (const task of line.slice(0, free))
      Object.assign(task, { status: "claimed", attempts: task.attempts + 1, order: undefined });
  }

  end(task, outcome) {
    if (task.status !== "claimed") return;
    if (task.order === "cancelled" || (task.order && outcome !== "done")) task.status = task.order;
    else if (outcome === "done") task.status = "done";
    else if (task.isCommand) task.status = "failed";
    else if (outcome === "lost" || outcome === "stopped") task.status = "queued";
    else task.status = ++task.failures < TRIES && outcome === "passing" ? "waiting:backoff" : "failed";
    for (const other of this.tasks)
      if (other.needs === task && other.status === "waiting:dependency") this.ready(other);
  }

  stop(task, status) {
    if (["done", "failed", "cancelled"].includes(task.status)) return;
    if (task.status !== "claimed") task.status = status;
    else if (task.order !== "cancelled") task.order = status;
  }

  resume(task) {
    if (task.status === "claimed" && task.order === "waiting:budget") task.order = "queued";
    if (task.status === "waiting:budget") this.ready(task);
  }

  retry(task) {
    if (!/^(failed|cancelled|waiting)/.test(task.status)) return;
    task.failures = 0;
    this.ready(task);
  }
}

const action = fc.record({
  verb: fc.constantFrom(
    "submit",
    "submit",
    "dispatch",
    "dispatch",
    "end",
    "end",
    "end",
    "cancel",
    "park",
    "resume",
    "retry",
    "wait",
  ),
  pick: fc.nat(),
  flag: fc.boolean(),
  outcome: fc.constantFrom(...Object.keys(OUTCOMES)),
});

async function play(tasks, model, { verb, pick, flag, outcome }) {
  const running = model.tasks.filter(({ status }) => status === "claimed");
  const pool = running.length > 0 && (verb === "end" || flag) ? running : model.tasks;
  const expected = pool[pick % pool.length];
  const onReal = (change) =>
    tasks.ledger
      .write((tx) => change(tx, expected && taskByNo(tx, expected.no)))
      .catch((error) => {
        if (error.code !== "CONFLICT") throw error;
      });
  if (verb === "submit" || !expected) {
    const needs = pick % 3 === 0 ? expected : undefined;
    const draft = await intakeDraft(tasks, {
      title: "t",
      priority: pick % 2,
      ...(flag ? { command: ["true"] } : { agent: "test" }),
    });
    model.submit(flag, pick % 2, needs);
    return onReal((tx, task) => submit(tasks, tx, { ...draft, dependsOn: needs && [task.id] }));
  }
  const endLatest = (tx, task) => {
    // An attempt that has ended reports again too, which must change nothing.
    const attempt = tx.get("SELECT id FROM attempts WHERE task = ? ORDER BY number DESC", task.no);
    if (attempt)
      recordEvent(tasks, tx, attempt.id, { type: "ended", outcome: OUTCOMES[outcome], bundled: false }, tx.now);
  };
  const [onModel, change] = {
    dispatch: [() => model.dispatch(), (tx) => startAttempts(tasks, tx)],
    end: [() => model.end(expected, outcome), endLatest],
    cancel: [() => model.stop(expected, "cancelled"), (tx, task) => cancel(tasks, tx, task)],
    park: [
      () => model.stop(expected, "waiting:budget"),
      (tx, task) => park(tasks, tx, task, { reason: "budget", detail: "" }),
    ],
    resume: [() => model.resume(expected), (tx, task) => resume(tasks, tx, task, "budget")],
    retry: [() => model.retry(expected), (tx, task) => retry(tasks, tx, task)],
    wait: [
      () => {
        for (const task of model.tasks) if (task.status === "waiting:backoff") model.ready(task);
        tasks.clock.advance(BACKOFF_MS);
      },
      () => {},
    ],
  }[verb];
  onModel();
  return onReal(change);
}

test("the task state machine agrees with its model after every step", async () => {
  const home = scratch({
    "config.toml": `max_running = ${SLOTS}\nmax_attempts = ${TRIES}\nretry_delay = "${BACKOFF_MS}ms"`,
  });
  const reached = new Set();
  const property = fc.asyncProperty(fc.array(action, { minLength: 30, maxLength: 60 }), async (actions) => {
    const tasks = realTasks(home);
    const model = new Model();
    for (const step of actions) {
      await play(tasks, model, step);
      const rows = tasks.ledger.all("SELECT * FROM tasks ORDER BY no");
      const statuses = rows.map(({ status, reason }) => (status === "waiting" ? `${status}:${reason}` : status));
      expect(rows.map(({ attempts }, index) => [statuses[index], attempts])).toEqual(
        model.tasks.map(({ status, attempts }) => [status, attempts]),
      );
      const counts = countTasks(tasks.ledger);
      for (const [status, count] of Object.entries(counts))
        expect(rows.filter((row) => row.status === status)).toHaveLength(count);
      expect(
        currentLoad(tasks.ledger)
          .values()
          .reduce((sum, count) => sum + count, 0),
      ).toBe(counts.claimed);
      for (const status of statuses) reached.add(status);
    }
    expect((await verifyChain(tasks.ledger)).intact).toBe(true);
    tasks.ledger.close();
  });
  await fc.assert(property, { seed: 3, numRuns: 100 });
  expect(reached.size).toBe(8);
});

test("a lease counts only time awake", async () => {
  const tasks = realTasks(scratch());
  const { ledger, clock } = tasks;
  await ledger.write((tx) => submit(tasks, tx, boardDraft(tx, { title: "t" })));
  await ledger.write((tx) => claim(tasks, tx, { worker: "first", leaseSeconds: 10 }));
  await ledger.write((tx) => submit(tasks, tx, boardDraft(tx, { title: "t" })));
  await ledger.write((tx) => claim(tasks, tx, { worker: "second", leaseSeconds: 60 }));
  clock.sleep(3_600_000);
  clock.advance(10_000);
  await until(() => taskByNo(ledger, 1).status === "queued");
  expect(taskByNo(ledger, 2).status).toBe("claimed");
  clock.advance(50_000);
  await until(() => taskByNo(ledger, 2).status === "queued");
  ledger.close();
});

test("a sleep before a lease began does not lengthen it", async () => {
  const tasks = realTasks(scratch());
  const { ledger, clock } = tasks;
  clock.sleep(3_600_000);
  await ledger.write((tx) => submit(tasks, tx, boardDraft(tx, { title: "t" })));
  await ledger.write((tx) => claim(tasks, tx, { worker: "first", leaseSeconds: 10 }));
  clock.advance(10_000);
  await until(() => taskByNo(ledger, 1).status === "queued");
  ledger.close();
});
