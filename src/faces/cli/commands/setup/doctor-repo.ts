import { existsSync, lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative } from "node:path";
import type { Command } from "commander";
import type { Client } from "../../../../ground/client/client.ts";
import { loadConfig } from "../../../../ground/config/load.ts";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { isWithin } from "../../../../ground/host/files.ts";
import { git } from "../../../../ground/host/git.ts";
import { randomId } from "../../../../ground/host/ids.ts";
import type { TranscriptEvent } from "../../../../ground/protocol/attempt-event.ts";
import type { SystemCheck } from "../../../../ground/protocol/methods/system.ts";
import { isFinished } from "../../../../ground/protocol/statuses.ts";
import type { TaskDetail } from "../../../../ground/protocol/task.ts";
import { mountFor } from "../../../../processes/runner/programs.ts";
import { connect } from "../../connect.ts";
import { dim, onTerminal, print, wantsJson } from "../../output.ts";
import { cancelOnInterrupt } from "../tasks/interrupt.ts";
import { checkContext } from "./doctor-context.ts";

const MISSING_TOOL =
  /(?:^|[\s:])([\w.+-]+): (?:command )?not found$|^(?:\/usr\/bin\/)?env: .([\w.+-]+).: No such file/gm;
const ABOUT_MISSING_FILE = /^.*(?:no such file|ENOENT|cannot (?:find|open)|can't open|not found|does not exist).*$/gim;
const REFUSED_PORT =
  /(?:ECONNREFUSED|connect to|Connection refused|connection to server).*?(?:127\.0\.0\.1|localhost|::1)\D+(\d{2,5})\b/gi;
const PRIVATE_HOME = "/sandbox/home";
const WORKSPACE = "/workspace";

/** The trial's approvals end with it, so the advice is to make the host a standing one. */
async function hostAdvice(client: Client, id: string): Promise<string | undefined> {
  const { approvals } = await client.call("approval.list", {});
  const hosts = approvals.filter(({ taskId, kind }) => taskId === id && kind === "host").map(({ summary }) => summary);
  if (hosts.length === 0) return undefined;
  return `It needs to reach ${hosts.join(" and ")}. To let it, add that to \`allow_hosts\` under [gate].`;
}

/** Follows the trial to its end. One that waits, as for a host that needs approval, has shown what it had to. */
async function watch(client: Client, id: string): Promise<{ events: TranscriptEvent[]; held?: string }> {
  const events: TranscriptEvent[] = [];
  let held: string | undefined;
  for (let after = 0, wait = false; ; wait = true) {
    const { task, entries, more } = await client.call("task.log", { id, after, wait });
    events.push(...entries.map(({ event }) => event));
    after = entries.at(-1)?.no ?? after;
    if (!more && isFinished(task.status)) return { events, held };
    if (
      held === undefined &&
      task.reason &&
      !["capacity", "screening"].includes(task.reason) &&
      !isFinished(task.status)
    ) {
      held = (await hostAdvice(client, id)) ?? task.detail;
      await client.call("task.cancel", { id });
    }
  }
}

/** Which of the files that the output complains of are there on the host, and how to show each to the sandbox. */
async function hiddenFiles(output: string, repo: string): Promise<string[]> {
  const words = (output.match(ABOUT_MISSING_FILE) ?? []).flatMap(
    (line) => line.match(/[\w.@/-]*[./][\w.@/-]*\w/g) ?? [],
  );
  const advice = await Promise.all(
    [...new Set(words)].map(async (word) => {
      if (isWithin(word, PRIVATE_HOME)) {
        const own = join(homedir(), relative(PRIVATE_HOME, word));
        return (
          existsSync(own) && `${own} is in your home, which is hidden. If setup needs it, add it to \`setup_files\`.`
        );
      }
      if (isAbsolute(word) && !isWithin(word, WORKSPACE)) {
        const shownAnyway = /^\/(usr|bin|lib|sbin|dev|proc)\b/.test(word);
        return (
          !shownAnyway && existsSync(word) && `${word} is hidden from the sandbox. To show it, add it to \`mounts\`.`
        );
      }
      const path = isAbsolute(word) ? relative(WORKSPACE, word) : word;
      const isUntracked =
        path !== "" &&
        isWithin(join(repo, path), repo) &&
        existsSync(join(repo, path)) &&
        (await git(repo, ["ls-files", "--", path])) === "";
      return isUntracked && `${path} is not tracked by git. Commit it, or add it to \`copy\`.`;
    }),
  );
  return advice.filter((line) => line !== false);
}

function toolAdvice(tool: string): string {
  const found = Bun.which(tool);
  if (!found) return `${tool} is not installed. Install it, or have \`setup\` do so.`;
  const otherwise = lstatSync(found).isSymbolicLink()
    ? `If you have, the link ${found} leads out of the sandbox: add ${mountFor(realpathSync(found))} to \`mounts\`.`
    : "Or install it with `setup`.";
  return `${tool} is on your PATH, and not in the sandbox. Restart the daemon from this shell. ${otherwise}`;
}

async function explain(task: TaskDetail, events: TranscriptEvent[]): Promise<string[]> {
  const output = events.map((event) => (event.type === "output" ? event.text : "")).join("");
  const tools = [...output.matchAll(MISSING_TOOL)].map(([, name, viaEnv]) => name ?? viaEnv ?? "");
  const causes = [
    ...tools.map(toolAdvice),
    ...[...output.matchAll(REFUSED_PORT)].map(
      ([, port]) => `Nothing listens on port ${port} in the sandbox. Add it to \`services\` or \`forward\`.`,
    ),
    ...events.flatMap((event) => (event.type === "note" ? [event.text] : [])),
    ...events.flatMap((event) => (event.type === "verdict" && event.decision !== "allow" ? [event.reason] : [])),
    ...(await hiddenFiles(output, task.repo ?? "")),
  ];
  const ending = output.trimEnd().split("\n").slice(-12).join("\n");
  return [...new Set(causes), ...(ending ? [`The output ended with:\n${ending}`] : [])];
}

/** Runs a repository's setup and check as a task that does nothing else, and explains a failure. */
export async function checkRepo(command: Command, repo: string): Promise<SystemCheck[]> {
  const client = await connect(command);
  const trial = { title: "Doctor: setup and check on the untouched base", repo, command: ["true"], priority: 1000 };
  const intake = await cancelOnInterrupt(client)(
    client.call("task.intake", { ...trial, key: `colibri:doctor:${randomId(12)}` }),
  );
  const {
    task: { id },
    warnings = [],
  } = intake;
  if (onTerminal && !wantsJson(command)) print(dim(`Running setup and the check. To watch: colibri logs -f ${id}`));
  const { events, held } = await watch(client, id);
  const { task } = await client.call("task.get", { id });
  const reachedCheck = events.some((event) => event.type === "phase" && event.phase === "verify");
  const setup = { name: "setup", ok: true, detail: `The workspace was made in ${task.confinement}` };
  const config = loadConfig(resolvePaths().config);
  const context = [
    ...warnings.map((detail) => ({ name: "checkout", ok: true, detail })),
    // Behind a gateway, the checkout is on another machine.
    ...(task.repo && existsSync(task.repo) ? await checkContext(config, task.repo, task.directory) : []),
  ];
  if (task.status === "done") {
    const unchecked = {
      ok: false,
      detail: "No `verify` is configured, so tasks would finish unchecked. Run: colibri init",
    };
    return [
      setup,
      { name: "verify", ...(task.verify ? { ok: true, detail: `${task.verify} passes` } : unchecked) },
      ...context,
    ];
  }
  const verdict =
    held ?? (task.check ? `${task.verify} exited with code ${task.check.exitCode}.` : task.detail?.split("\n")[0]);
  const failed = {
    ok: false,
    detail: [verdict, ...(await explain(task, events)), `All of it: colibri logs ${id}`].join("\n"),
  };
  return reachedCheck ? [setup, { name: "verify", ...failed }, ...context] : [{ name: "setup", ...failed }, ...context];
}
