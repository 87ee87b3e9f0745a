import { askGit } from "../../../ground/host/git.ts";
import { Signals } from "../../../ground/host/signals.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { landableWork } from "../../../ground/protocol/landable.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { type AttemptRow, specOf } from "../../tasks/attempt-row.ts";
import type { Lifecycle, Reacting } from "../../tasks/lifecycle.ts";
import { findTask, requestOf, type TaskRow, taskByNo } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { viewOf } from "../../tasks/view.ts";
import { contains } from "../mirror/mirror.ts";
import { headOf } from "./merging.ts";
import { insertLanding, isOpen, type LandingRow, landingByNo, landingCheckedBy, landingView, OPEN } from "./row.ts";
import { advance } from "./steps.ts";

const RETRY_MS = 5000;

type LandableWork = ReturnType<typeof landableWork>;
type Plan = Pick<LandingRow, "task" | "repo" | "target" | "head" | "state" | "detail">;

/** Why this one task should not go onto the target. `named` is whether the user chose that. */
async function objectionTo(
  task: TaskRow,
  work: LandableWork,
  target: string,
  named: boolean,
): Promise<string | undefined> {
  const { repo, head, branch } = work;
  const tip = await headOf(repo, target);
  if ((await headOf(repo, branch).catch(() => head)) !== head) {
    return `${branch} has changed since task ${task.id} saved it. Merge it with git.`;
  }
  const { base = "" } = requestOf(task);
  if (named || (await contains(repo, tip, base))) return undefined;
  const stray = `Task ${task.id} started from ${base.slice(0, 8)}, which is not on ${target} and would land with it.`;
  return `${stray} Name the branch to land on: colibri land ${task.id} --into BRANCH`;
}

async function plan(tasks: Tasks, id: string, into: string | undefined): Promise<Plan> {
  const task = findTask(tasks.ledger, id);
  const work = landableWork(viewOf(tasks, task));
  const { repo, head, branch } = work;
  const target = into ?? (await askGit(repo, ["branch", "--show-current"]));
  const nameIt = "Name the branch to land on with --into.";
  if (!target) throw new ColibriError("CONFLICT", `${repo} has no branch checked out. ${nameIt}`);
  if (target === branch || (into === undefined && target.startsWith("colibri/"))) {
    throw new ColibriError("CONFLICT", `${target} is a task's own branch. ${nameIt}`);
  }
  const detail = (await objectionTo(task, work, target, into !== undefined)) ?? null;
  return { task: task.no, repo, target, head, state: detail ? "refused" : "queued", detail };
}

/** Lands one task at a time in each repository, in the order asked, and carries on after a restart. */
export function landingSubject(tasks: Tasks): Reacting<"changed" | "launching"> {
  const { clock, ledger, log } = tasks;
  const progress = new Signals<number>();
  const busy = new Set<string>();
  let stopped = false;

  const nextIn = (repo: string): LandingRow | undefined => {
    const first = ledger.get<LandingRow>(`SELECT * FROM landings WHERE repo = ? AND ${OPEN} ORDER BY no LIMIT 1`, repo);
    return first?.check_task && !isFinished(taskByNo(ledger, first.check_task).status) ? undefined : first;
  };

  const drive = async (repo: string): Promise<void> => {
    if (busy.has(repo) || stopped) return;
    busy.add(repo);
    try {
      for (let landing = nextIn(repo); landing && !stopped; landing = nextIn(repo)) {
        await advance(tasks, landing);
        progress.notify(landing.no);
      }
    } catch (error) {
      if (!stopped) log.error("Could not go on with a landing", error, { repo });
      clock.after(RETRY_MS, () => void drive(repo));
    }
    busy.delete(repo);
  };

  const changed: Lifecycle["changed"] = (tx, task) => {
    const landing = isFinished(task.status) && landingCheckedBy(tx, task);
    if (landing) tx.afterCommit(() => void drive(landing.repo));
  };
  // The check runs as it did for the task: with its agent's tools, and in a sandbox if the agent needed one.
  const launching: Lifecycle["launching"] = (tx, task, spec) => {
    const landing = landingCheckedBy(tx, task);
    const last = "SELECT * FROM attempts WHERE task = ? ORDER BY number DESC LIMIT 1";
    const attempt = landing && tx.get<AttemptRow>(last, landing.task);
    if (!attempt) return;
    const { sandbox, env, mounts } = specOf(attempt);
    if (spec.sandbox !== "none" && sandbox === "required") spec.sandbox = sandbox;
    spec.env = { ...env, ...spec.env };
    spec.mounts = [...new Set([...mounts, ...spec.mounts])];
  };

  return {
    changed,
    launching,
    start() {
      for (const { repo } of ledger.all<LandingRow>(`SELECT DISTINCT repo FROM landings WHERE ${OPEN}`))
        void drive(repo);
    },
    stop() {
      stopped = true;
    },
    handlers: {
      "landing.start": {
        async prepare({ ids, into, each }) {
          const plans: Plan[] = [];
          for (const id of ids) plans.push(await plan(tasks, id, into));
          const objection = !each && plans.find(({ detail }) => detail)?.detail;
          if (objection) throw new ColibriError("CONFLICT", objection);
          const same = `SELECT * FROM landings WHERE task = $task AND head = $head AND target = $target AND ${OPEN}`;
          return (tx) => ({
            landings: plans.map((planned) => {
              tx.afterCommit(() => void drive(planned.repo));
              const open = tx.get<LandingRow>(same, planned);
              return open ? landingView(tx, open) : insertLanding(tx, planned);
            }),
          });
        },
      },
      "landing.wait": {
        async read({ id }, caller) {
          while (isOpen(landingByNo(ledger, id))) await progress.next(id, caller.signal);
          return { landing: landingView(ledger, landingByNo(ledger, id)) };
        },
      },
      "landing.propose": {
        write(tx, { id, into: target, url }) {
          const task = findTask(tx, id);
          const { repo, head } = landableWork(viewOf(tasks, task));
          const detail = `Pull request: ${url}`;
          return { landing: insertLanding(tx, { task: task.no, repo, target, head, state: "proposed", detail }) };
        },
      },
    },
  };
}
