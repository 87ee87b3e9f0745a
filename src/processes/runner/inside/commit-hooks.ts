import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { plainLines } from "../../../ground/protocol/plain-text.ts";
import { git, listed, succeeds } from "./git.ts";
import type { Clone } from "./repository.ts";
import { repair } from "./save.ts";
import { stageEverything, whileReadable } from "./stage.ts";

const DEADLINE_MS = 10 * 60_000;
const COMPLAINT_LENGTH = 4000;

interface Request extends Clone {
  base: string;
  firstHead: string;
  /** Where the task's own change starts. */
  from: string;
  message?: string;
  title: string;
  taskId: string;
  /** The agent's own commits will land, so their messages count too. */
  everyCommit: boolean;
  messageOnly?: boolean;
  /** What the hooks do to the files will be thrown away, so mending a file is no way for them to pass. */
  unkept?: boolean;
}

interface HookVerdict {
  /** The message to land with, as the hooks left it. */
  message?: string;
  complaint?: string;
}

/** Links the workspace's files in around the hooks, for those that find their tools by their own path. */
function surround(tree: string, place: string): void {
  const names = place.split("/");
  for (const level of names.map((_, depth) => join(".", ...names.slice(0, depth))).filter(existsSync)) {
    // The scripts beside husky's `_` are hooks too, and the agent may not add one.
    if (join(level, "_") === place) break;
    for (const name of readdirSync(level)) {
      if (!existsSync(join(tree, level, name))) symlinkSync(resolve(level, name), join(tree, level, name));
    }
  }
}

/** Runs git as a person would, hooks and all. Gives what it said if it failed. */
function complaintOf(hooks: string, args: string[]): string | undefined {
  const settings = [`core.hooksPath=${hooks}`, "commit.gpgSign=false", "gc.auto=0"].flatMap((one) => ["-c", one]);
  const { success, stdout, stderr, exitedDueToTimeout } = Bun.spawnSync(["git", ...settings, ...args], {
    env: { ...process.env, NO_COLOR: "1" },
    timeout: DEADLINE_MS,
  });
  if (success) return undefined;
  const said = exitedDueToTimeout ? "The hooks did not end in time." : Bun.stripANSI(`${stdout}${stderr}`).trim();
  return clipStart(said, COMPLAINT_LENGTH) || "A hook failed, and printed nothing.";
}

/** Commits the whole change on trial, and then puts HEAD back. What the hooks did to the files stays. */
export function commitHooks(request: Request): HookVerdict {
  const { from, message, title, taskId, everyCommit, messageOnly, unkept } = request;
  const place = readFileSync(join(tmpdir(), "place"), "utf8");
  repair(request);
  const own = git(["rev-parse", "--verify", "HEAD"]);
  const stage = (): string => {
    whileReadable(() => stageEverything({ base: from, start: from }));
    return git(["write-tree"]);
  };
  const staged = stage();
  if (staged === git(["rev-parse", `${from}^{tree}`])) return {};
  const [hooks, file] = [join(tmpdir(), "tree", place), join(tmpdir(), "message")];
  surround(join(tmpdir(), "tree"), place);
  if (messageOnly) rmSync(join(hooks, "pre-commit"), { force: true });

  const trailer = `\n\nColibri-Task: ${taskId}`;
  const messages = listed(["log", "-z", "--no-merges", "--format=%B", `${from}..${own}`]).map((text) => text.trim());
  const [only, other] = messages;
  const given = plainLines(message ?? (other === undefined ? only : undefined) ?? title);
  writeFileSync(file, given.includes(trailer.trim()) ? given : given + trailer);
  const commit = (): string | undefined =>
    complaintOf(hooks, ["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", `--file=${file}`]);
  succeeds(["merge", "--quit"]);
  git(["update-ref", "HEAD", from]);
  try {
    let complaint = commit();
    // Some formatters fail when they have changed a file, and pass the next time.
    if (complaint && !unkept && stage() !== staged) complaint = commit();
    if (complaint) return { complaint: `${complaint}\n\nThe commit message was:\n${readFileSync(file, "utf8")}` };
    const passed = git(["log", "--max-count=1", "--format=%B"]).trim();
    for (const text of everyCommit ? messages : []) {
      writeFileSync(file, `${text}\n`);
      complaint ??= complaintOf(hooks, ["hook", "run", "--ignore-missing", "commit-msg", "--", file]);
    }
    return {
      message: passed.endsWith(trailer) ? passed.slice(0, -trailer.length) : passed,
      complaint: complaint && `Each of your commits lands as it is, so reword this one:\n${complaint}`,
    };
  } finally {
    git(["update-ref", "HEAD", own]);
  }
}
