import { relative } from "node:path";
import { agentNamed } from "../../ground/config/agent-named.ts";
import { inDirectory, repoConfig } from "../../ground/config/repo-config.ts";
import type { Config } from "../../ground/config/schema.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptSpec, PlanSpec, RepoSpec } from "../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { isApart } from "../tasks/candidates.ts";
import { laneOf, promptOf, requestOf, rootOf, type TaskRow, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { leastGradeOf, verifyOf } from "../tasks/view.ts";
import { contestFor } from "../work/candidates/comparing.ts";
import type { CheckRow } from "../work/checks/queue.ts";
import { flakyTests } from "../work/evidence/flaky.ts";
import { markingMsOf } from "../work/evidence/marks.ts";
import { branchOf } from "../work/heads/branches.ts";
import { mirrorOf } from "../work/mirror/mirror.ts";
import { caseFor, earlierTestsOf } from "../work/reviews/telling.ts";
import { checkOn, newestRevision, reviewOn } from "../work/revisions/row.ts";
import { describeAgent } from "./agent-spec.ts";

/** Fixes what an attempt will do from the task and the config in force. Later changes of config do not reach it. */
export function buildSpec(
  tasks: Tasks,
  tx: Tx,
  task: TaskRow,
  agentName: string,
  request = requestOf(task),
): AttemptSpec {
  const { paths } = tasks;
  const config = tasks.config.current;
  const source = laneOf(task).repo;
  const repo = repoConfig(config, source, request.directory ?? "");
  const agent = agentNamed(config, agentName);
  const agentSpec = describeAgent(config, task, agentName, request);
  const longLived = task.kind === "session";
  const scripted = agentSpec.harness === "command" || agentSpec.harness === "test";
  const { memory, processes, disk, min_free_disk } = config.limits;
  const usualTimeout = longLived ? undefined : (agent?.timeout ?? config.timeout);
  return {
    taskId: task.id,
    title: task.title,
    number: task.attempts + 1,
    prompt: promptOf(tx, task),
    longLived,
    conversation: (task.agent === agentName && task.conversation) || undefined,
    agent: agentSpec,
    repo: source === undefined ? undefined : describeRepo(tasks, tx, task, source),
    verify: verifyOf(tasks, task),
    require: leastGradeOf(tasks, task),
    plan: request.plans ? describePlan(config, task) : undefined,
    limits: { memory, processes, disk, diskFloor: min_free_disk / 2 },
    timeoutMs: request.timeoutSeconds === undefined ? usualTimeout : request.timeoutSeconds * 1000,
    sandbox: (agent?.sandbox ?? config.sandbox) === "none" ? "none" : scripted ? "preferred" : "required",
    hidden: [paths.state, paths.configDirectory, paths.socket, ...(source === undefined ? [] : [source])],
    mounts: [...(agent?.mounts ?? []), ...(repo?.mounts ?? [])],
    env: { ...agent?.env, ...repo?.env },
  };
}

/** A check has its task's tools and confinement, and none of its agent. */
export function checkSpec(tasks: Tasks, tx: Tx, task: TaskRow, check: CheckRow): AttemptSpec {
  const { repo, agent, timeoutMs, ...spec } = buildSpec(tasks, tx, task, task.agent ?? "");
  const { command, purpose, root, base, head } = check;
  const suspects = JSON.parse(check.suspects ?? "[]");
  const hooks = JSON.parse(check.hooks ?? "null") ?? undefined;
  const deadline = timeoutMs ?? tasks.config.current.timeout;
  const { tests = [] } = repoConfig(tasks.config.current, laneOf(task).repo) ?? {};
  const contest = purpose === "candidates" ? contestFor(tx, task) : undefined;
  const others = contest?.entrants.flatMap((entrant) => [entrant.base, entrant.head]);
  const commits = root && base && head && { base: root, from: base, head, checkpoint: undefined };
  return {
    ...spec,
    number: task.attempts,
    prompt: "",
    longLived: false,
    conversation: undefined,
    agent: { name: agent.name, harness: "command" },
    repo: repo && { ...repo, ...commits, ...(others && { others, apart: false }), hooks, directory: undefined },
    check: { command, purpose, timeoutMs: deadline, tests, markingMs: markingMsOf(tasks, task), suspects, contest },
    timeoutMs: repo ? undefined : deadline,
  };
}

/** A reviewer has its own tools and confinement, and nothing of what the task asked of its author. */
export function reviewSpec(tasks: Tasks, tx: Tx, task: TaskRow, reviewer: string): AttemptSpec {
  const config = tasks.config.current;
  const { directory, timeoutSeconds } = requestOf(task);
  const { repo, ...spec } = buildSpec(tasks, tx, task, reviewer, { directory });
  const revision = newestRevision(tx, task.no);
  const { reviewing } = workOf(task);
  if (!repo || !revision || !reviewing) throw new ColibriError("INTERNAL", `Task ${task.id} has nothing to review.`);
  const { site, conversation } = reviewing;
  const { root, base, head } = revision;
  return {
    ...spec,
    number: task.attempts,
    prompt: caseFor(tx, task, revision),
    longLived: false,
    conversation: conversation?.agent === reviewer ? conversation.id : undefined,
    repo: { ...repo, base: root, from: base, head, checkpoint: undefined, generation: 0 },
    verify: checkOn(revision)?.command,
    review: {
      site,
      earlierTests: earlierTestsOf(tx, revision),
      round: reviewOn(revision)?.round ?? 1,
      timeoutMs: timeoutSeconds === undefined ? config.timeout : timeoutSeconds * 1000,
      tests: repoConfig(config, laneOf(task).repo)?.tests ?? [],
      markingMs: markingMsOf(tasks, task),
    },
    timeoutMs: spec.timeoutMs ?? config.timeout,
  };
}

function describePlan(config: Config, task: TaskRow): PlanSpec {
  const { verify, directory = "" } = requestOf(task);
  const earlier = workOf(task).plan?.tasks;
  if (verify !== undefined) return { check: { command: verify, inherited: false }, earlier };
  const section = repoConfig(config, laneOf(task).repo, directory);
  const configured = section && config.repos[section.name]?.verify;
  if (!configured) return { earlier };
  // A task's own check starts in its package, and the section may be for a directory above that.
  const up = relative(`/${directory}`, `/${section.directory}`);
  return { check: { command: up ? `(${inDirectory(up, configured)})` : configured, inherited: true }, earlier };
}

function describeRepo(tasks: Tasks, tx: Tx, task: TaskRow, source: string): RepoSpec | undefined {
  const { base, author, target, directory } = requestOf(task);
  if (!base || !author) return undefined;
  const work = workOf(task);
  const repo = repoConfig(tasks.config.current, source, directory ?? "");
  return {
    mirror: mirrorOf(tasks.paths, source),
    base: rootOf(task),
    from: work.base,
    head: work.head ?? work.base,
    checkpoint: work.checkpoint,
    generation: work.generation,
    branch: branchOf(task),
    target,
    directory,
    apart: isApart(task) || undefined,
    flaky: flakyTests(tx, source),
    author,
    setup: repo?.setup
      ? { command: repo.setup, inputs: repo.setup_inputs, env: repo.setup_env, files: repo.setup_files }
      : undefined,
    source,
    copy: repo?.copy ?? [],
    forward: repo?.forward ?? {},
    services: repo?.services ?? {},
  };
}
