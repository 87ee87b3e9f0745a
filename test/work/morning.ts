import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

export const read = (repo, file) => readFileSync(join(repo, file), "utf8");
export const tip = (repo, branch = "main") => git(repo, "rev-parse", branch);
export const filesOn = (repo, branch = "main") => git(repo, "ls-tree", "-r", "--name-only", branch).split("\n");
export const subjectsOn = (repo, branch = "main") => git(repo, "log", "--format=%s", branch).split("\n");

/** What a model ends with. */
export const closing = (outcome = "finished", summary = "It is done.", message = "Do it") => ({
  text: `Outcome: ${outcome}\nSummary: ${summary}\nCommit message: ${message}`,
});

/** Commits to a branch as a user would in a second worktree, which is gone again afterwards. */
export function commitOn(repo, branch, files, message = "By hand") {
  const tree = join(scratch(), "tree");
  git(repo, "worktree", "add", "--quiet", tree, branch);
  const made = commit(tree, files, message);
  git(repo, "worktree", "remove", tree);
  return made;
}

/** A daemon and a repository whose check passes, with the things that a user does in the morning. */
export async function morning({ files, settings = "", top = "", ...options } = {}) {
  const repo = makeRepo(files);
  const colibri = await startColibri({
    config: `${top}\n[repos.shop]\npath = "${repo}"\n${settings}`,
    files: options.home,
  });
  return { repo, ...actionsOn(colibri, repo) };
}

export function actionsOn(colibri, repo) {
  const start = (steps, params) => colibri.script(steps, { repo, verify: "true", ...params });
  return {
    colibri,
    start,
    async done(steps, params) {
      const task = await colibri.finished(start(steps, params));
      expect(task).toMatchObject({ status: "done" });
      return task;
    },
    async reply({ id }, text) {
      await colibri.call("task.reply", { id, text });
      return colibri.finished({ id });
    },
    land: async (...args) => (await colibri.json("land", ...args, { cwd: repo })).landings,
    prompts: async ({ id }) => (await colibri.events(id)).flatMap(({ type, text }) => (type === "prompt" ? text : [])),
    whyNot: async ({ id }) => (await colibri.task(id)).notReady?.reason,
    /** Waits until nothing runs, waits to run, or is being staged. */
    settled: () =>
      until(async () => {
        const { seq } = await colibri.call("status");
        const { stagings } = await colibri.call("staging.list", { wait: true });
        const { tasks } = await colibri.call("task.list", { limit: 1000 });
        const moving = ({ status, reason, notReady }) =>
          ["queued", "claimed", "started"].includes(status) ||
          reason === "merging" ||
          /newer revision/.test(notReady?.detail);
        return !tasks.some(moving) && (await colibri.call("status")).seq === seq && stagings;
      }, "the work to settle"),
    /** How often a check has been started for anything. */
    checksRun() {
      using ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"), { readonly: true });
      return ledger.query("SELECT count(*) AS count FROM attempts WHERE spec ->> '$.check.purpose' != 'marks'").get()
        .count;
    },
  };
}
