import { expect, test } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commit, git } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { filesOn, morning, read, subjectsOn, tip } from "./morning.ts";

const TWO_COMMITS = (name) => [
  `run: echo 1 > ${name}1 && git add . && git commit -qm ${name}1 && echo 2 > ${name}2 && git add . && git commit -qm ${name}2`,
];

test.each([
  ["squash", ["B", "A", "Change", "Start"], 0],
  ["rebase", ["b2", "b1", "a2", "a1", "Change", "Start"], 0],
  ["merge", ["Merge branch B", "Merge branch A", "Change", "Start"], 2],
])("history = %s", async (history, firstParents, merges) => {
  const { repo, done, land } = await morning({ settings: `history = "${history}"` });
  await done(TWO_COMMITS("a"), { title: "A" });
  await done(TWO_COMMITS("b"), { title: "B" });
  commit(repo, { mine: "" });
  await land("--ready");
  expect(
    git(repo, "log", "--first-parent", "--format=%s")
      .replace(/'.*': /g, "")
      .split("\n"),
  ).toEqual(firstParents);
  expect(Number(git(repo, "rev-list", "--count", "--merges", "main"))).toBe(merges);
  expect(filesOn(repo)).toEqual(["README.md", "a1", "a2", "b1", "b2", "mine"]);
});

test.each(["squash", "rebase", "merge"])("with %s, an amended base does not come back", async (history) => {
  const { repo, done, land } = await morning({ settings: `history = "${history}"` });
  const old = commit(repo, { "key.pem": "made up", kept: "" });
  const task = await done(["write: a a"]);
  git(repo, "rm", "--quiet", "key.pem");
  git(repo, "commit", "--quiet", "--amend", "--no-edit");
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
  expect(filesOn(repo)).toEqual(["README.md", "a", "kept"]);
  expect(git(repo, "rev-list", "main")).not.toContain(old);
});

test("a task lands with its agent's message, or with the user's", async () => {
  const { colibri, repo, done, land } = await morning();
  const own = await done([
    "write: a a",
    String.raw`end: finished Done.\nCommit message: feat: add a\n\nIt was missing.`,
  ]);
  const [edited, named] = [await done(["write: b b"]), await done(["write: c c"])];
  await colibri.cli("accept", edited.id, "-m", "fix: b");
  await land(own.id, edited.id);
  await land(named.id, "-m", "chore: c");
  expect(subjectsOn(repo)).toEqual(["chore: c", "fix: b", "feat: add a", "Start"]);
  expect(git(repo, "log", "-1", "--format=%b", "main~2").trim()).toBe(`It was missing.\n\nColibri-Task: ${own.id}`);
});

test.each([
  ["rebase", ["fix: b", "fix: a", "Start"]],
  ["merge", ["Merge branch fix: b", "b2", "b1", "fix: a", "Start"]],
])("the user's message is not lost with history = %s", async (history, subjects) => {
  const { repo, done, land } = await morning({ settings: `history = "${history}"` });
  await land((await done(["write: a a"])).id, "-m", "fix: a");
  await land((await done(TWO_COMMITS("b"))).id, "-m", "fix: b");
  const log = git(repo, "log", "--topo-order", "--format=%s");
  expect(log.replace(/'.*': /, "").split("\n")).toEqual(subjects);
});

test.each(["squash", "rebase", "merge"])("with %s, every commit is signed as the user's git says", async (history) => {
  const { repo, done, land } = await morning({ settings: `history = "${history}"` });
  const key = join(scratch(), "key");
  await Bun.$`ssh-keygen -q -t ed25519 -N "" -f ${key}`;
  writeFileSync(`${key}.allowed`, `* ${read("/", `${key}.pub`)}`);
  const settings = {
    "commit.gpgSign": "true",
    "gpg.format": "ssh",
    "user.signingKey": key,
    "gpg.ssh.allowedSignersFile": `${key}.allowed`,
  };
  for (const [name, value] of Object.entries(settings)) git(repo, "config", name, value);
  const start = tip(repo);
  await done(TWO_COMMITS("a"));
  await land("--ready");
  expect(git(repo, "log", "--format=%G?", `${start}..main`)).toMatch(/^G(\nG)*$/);

  const later = await done(["write: b b"]);
  rmSync(key);
  expect(await land(later.id)).toMatchObject([{ state: "refused" }]);
});

test.each(["squash", "rebase"])("no control character reaches a commit message, with %s", async (history) => {
  const { repo, done, land } = await morning({ settings: `history = "${history}"\nstaging = false` });
  const own = await done(["run: touch a; git add a; git commit -qm \"$(printf 'Own\\033[2J')\""]);
  const titled = await done(["write: b b"], { title: "Fix \u202egnp.exe\x07 שלום" });
  const given = await done(["write: c c"]);
  await land(own.id, titled.id);
  await land(given.id, "-m", "Mine\u2066\r\n\r\nWhy");
  const log = git(repo, "log", "--format=%B", "main", titled.branch);
  expect(log).not.toMatch(/[^\P{Cc}\n]|[\u202e\u2066]/u);
  expect(log).toContain("Fix \\u202egnp.exe\\u0007 שלום");
  expect(log).toContain("Own\\e[2J");
});
