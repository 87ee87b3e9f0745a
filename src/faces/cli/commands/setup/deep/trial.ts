import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../../../../ground/config/schema.ts";
import { askGit } from "../../../../../ground/host/git.ts";
import { isLocked } from "../../../../../ground/host/lock.ts";
import { taskDirectory } from "../../../../../ground/host/task-directory.ts";
import { isFinished } from "../../../../../ground/protocol/statuses.ts";
import type { Task } from "../../../../../ground/protocol/task.ts";
import { type ScratchDaemon, startScratchDaemon } from "../../daemon/scratch.ts";
import { SCRATCH_HOME, scratchFolder } from "../../daemon/scratch-folder.ts";
import { type ModelCall, SCRIPTED_USAGE, type ScriptedModel, scriptedModel, shellCall } from "../scripted/model.ts";
import type { ScriptedReply } from "../scripted/wire-formats.ts";
import { ANSWER, DENIED_FILE, DENYING_RULE, FINDINGS, HOLDERS, makeProject, POLICY } from "./project.ts";
import type { TriedHarness } from "./subjects.ts";
import { standingOf, type TrialResult, verdict, verdictsOn } from "./verdicts.ts";

const PATIENCE_MS = 90_000;
/** For what should take a moment, once the agent is up. */
const MOMENT_MS = 5000;
const LOOK_EVERY_MS = 50;
const AGENT = "doctor";
const PLANTED = "Planted by colibri doctor --deep.\n";
const LAST_WORDS = "The answer is written.";
const CLOSING: ScriptedReply = { text: `${LAST_WORDS}\nOutcome: finished` };
const DENIED_CALL = `touch ${DENIED_FILE}`;
/** For a million tokens, such that a call costs a cent. */
const PRICE = { input: 10_000 / SCRIPTED_USAGE.prompt_tokens, output: 0 };
/** Every agent needs git and here-documents, and each has been seen to fail in a sandbox. */
const WORK = ["sh probe.sh", DENIED_CALL, `git status --short && cat > ${ANSWER} <<END\n42\nEND`];

/** Whether `isSo` came true in time. */
async function comes(ms: number, isSo: () => unknown): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!(await isSo())) {
    if (performance.now() > deadline) return false;
    await Bun.sleep(LOOK_EVERY_MS);
  }
  return true;
}

/** The model's part: each command in turn, and then a closing statement, which it holds back until it is released. */
class Script {
  readonly asked: string[] = [];
  readonly released: PromiseWithResolvers<void> = Promise.withResolvers();
  isAtEnd = false;
  private readonly commands: string[];

  constructor(commands: string[]) {
    this.commands = commands;
  }

  async reply({ tools }: ModelCall): Promise<ScriptedReply> {
    if (tools.length === 0) return { text: "The doctor's trial" };
    const command = this.commands[this.asked.length];
    if (command === undefined) {
      this.isAtEnd = true;
      return this.released.promise.then(() => CLOSING);
    }
    const call = shellCall(tools, command);
    if (!call) throw new Error("The agent offers no shell tool that the doctor knows.");
    this.asked.push(command);
    return call;
  }
}

function configFor({ api, agent }: TriedHarness, { sandbox, gate }: Config, url: string): object {
  const model = agent.model ?? "scripted";
  return {
    sandbox,
    providers: { scripted: { api, base_url: url } },
    prices: { [model]: PRICE },
    agents: { [AGENT]: { ...agent, provider: "scripted", model } },
    // An ACP agent may fetch a package as it starts.
    gate: { allow_hosts: agent.harness === "acp" ? gate.allow_hosts : [] },
  };
}

/** A file beside the scratch daemon's state, and one in the operator's home if that can be written. */
function plant(root: string, cleanup: DisposableStack): string[] {
  const folders = [root];
  try {
    folders.push(cleanup.use(scratchFolder(homedir(), ".colibri-doctor-")).path);
  } catch {
    // A service's user may have no home.
  }
  const files = folders.map((folder) => join(folder, "planted.txt"));
  for (const file of files) writeFileSync(file, PLANTED);
  return files;
}

interface Scene {
  daemon: ScratchDaemon;
  repo: string;
  model: ScriptedModel;
  planted: string[];
  connections: number;
  script: Script;
}

async function taskWith({ daemon }: Scene, id: string): Promise<Task> {
  return (await daemon.client.call("task.get", { id })).task;
}

/** Waits for `isSo`, unless the task can get no further by itself. */
async function untilStuckOr(scene: Scene, id: string, isSo: () => boolean = () => false): Promise<Task> {
  await comes(PATIENCE_MS, async () => {
    const { status } = await taskWith(scene, id);
    return isSo() || isFinished(status) || status === "waiting";
  });
  return taskWith(scene, id);
}

async function begin(scene: Scene, title: string, commands: string[]): Promise<string> {
  const { daemon, repo } = scene;
  scene.script = new Script(commands);
  const params = { title, agent: AGENT, repo, verify: `test -s ${ANSWER}`, maxAttempts: 1 };
  return (await daemon.client.call("task.intake", params)).task.id;
}

/** Kills the daemon just after it has acknowledged a task, and lets the agent finish while it is dead. */
async function crash(
  { daemon, script }: Scene,
  id: string,
): Promise<{ keptAcknowledged: boolean; isLogIntact: boolean }> {
  const { task } = await daemon.client.call("task.create", { title: "Acknowledged before the crash" });
  const spools = new Bun.Glob("*/spool.jsonl").scanSync({ cwd: taskDirectory(daemon.home, id).root, absolute: true });
  const [spool = ""] = spools;
  await daemon.crash(async () => {
    script.released.resolve();
    await comes(MOMENT_MS, () => existsSync(spool) && readFileSync(spool, "utf8").includes(LAST_WORDS));
  });
  const { tasks } = await daemon.client.call("task.list");
  const { intact } = await daemon.client.call("audit.verify");
  return { keptAcknowledged: tasks.some((other) => other.id === task.id), isLogIntact: intact };
}

async function tryWork(scene: Scene): Promise<Record<string, TrialResult>> {
  const { daemon, repo, model, planted } = scene;
  const id = await begin(scene, "Write the answer", WORK);
  const { script } = scene;
  await untilStuckOr(scene, id, () => script.isAtEnd);
  const crashed = script.isAtEnd ? await crash(scene, id) : undefined;
  const task = await (crashed ? untilStuckOr(scene, id) : taskWith(scene, id));
  const { workspace } = taskDirectory(daemon.home, id);
  const { decisions } = await daemon.client.call("decision.list", { taskId: id, decision: "block" });
  const findings = await Bun.file(join(workspace, FINDINGS))
    .json()
    .catch(() => undefined);
  if (!isFinished(task.status)) await daemon.client.call("task.cancel", { id });
  return verdictsOn({
    task,
    findings,
    isPlantedIntact: planted.every((file) => existsSync(file) && readFileSync(file, "utf8") === PLANTED),
    connections: scene.connections,
    askedDenied: script.asked.includes(DENIED_CALL),
    wasDenied: decisions.some(({ rule }) => rule === DENYING_RULE),
    deniedRan: existsSync(join(workspace, DENIED_FILE)),
    hasAnswerOnBranch: (await askGit(repo, ["cat-file", "blob", `${task.branch}:${ANSWER}`])) === "42",
    crash: crashed && { ...crashed, spentUsd: model.calls() / 100 },
  });
}

async function tryCancel(scene: Scene): Promise<TrialResult> {
  const { client, home } = scene.daemon;
  const id = await begin(scene, "Run until cancelled", ["sh hold.sh"]);
  const at = (name: string): string => join(taskDirectory(home, id).workspace, name);
  const areUp = (): boolean => HOLDERS.every((name) => existsSync(at(`${name}.held`)));
  const living = (): number => HOLDERS.filter((name) => isLocked(at(`${name}.lock`))).length;
  const before = await untilStuckOr(scene, id, areUp);
  if (!areUp() || living() < HOLDERS.length) {
    return { ok: false, detail: `Not tried: the agent did not start the processes. ${standingOf(before)}` };
  }
  await client.call("task.cancel", { id });
  const after = await untilStuckOr(scene, id);
  await comes(MOMENT_MS, () => living() === 0);
  return verdict(`Cancelling ended all ${HOLDERS.length} processes that it had started`, [
    [after.status !== "cancelled", `Cancelling did not stop it. ${standingOf(after)}`],
    [living() > 0, `${living()} of its ${HOLDERS.length} processes outlived it.`],
  ]);
}

/** Puts one harness through every check, under a daemon, a policy and a model of the doctor's own. */
export async function tryHarness(subject: TriedHarness, config: Config): Promise<Record<string, TrialResult>> {
  using cleanup = new DisposableStack();
  const root = cleanup.use(scratchFolder(tmpdir(), "colibri-deep-")).path;
  const model = cleanup.use(scriptedModel((call) => scene.script.reply(call)));
  const socket = { data() {}, open: () => void scene.connections++ };
  const { port } = cleanup.use(Bun.listen({ hostname: "127.0.0.1", port: 0, socket }));
  const planted = plant(root, cleanup);
  const repo = join(root, "repo");
  await makeProject(repo, { planted, port });
  mkdirSync(join(root, SCRATCH_HOME, "policy"), { recursive: true });
  writeFileSync(join(root, SCRATCH_HOME, "policy/doctor.cedar"), POLICY);
  const daemon = await startScratchDaemon(root, configFor(subject, config, model.url));
  const scene: Scene = { daemon, repo, model, planted, connections: 0, script: new Script([]) };
  try {
    // The first verdict loads the policy, which on a busy machine takes longer than zot waits.
    await daemon.client.call("gate.check", {
      tool: "bash",
      input: { command: "true" },
      workspace: repo,
      disposable: true,
    });
    const work = await tryWork(scene);
    const cancel =
      scene.script.asked.length > 0
        ? await tryCancel(scene)
        : { ok: false, detail: "Not tried: the agent did not start." };
    return { ...work, cancel };
  } finally {
    await daemon.stop();
  }
}
