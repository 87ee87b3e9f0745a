import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { askGit, git, tryGit } from "../../../ground/host/git.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";

/** A clone without trees lacks first those, and then the files in them. */
const ROUNDS = 3;
const FETCH_DEADLINE_MS = 10 * 60_000;

const lines = (words: string[]): Buffer => Buffer.from(words.map((word) => `${word}\n`).join(""));

/** The remote from which a partial clone gets what it left out. */
export async function promisorOf(source: string): Promise<string | undefined> {
  const found = await askGit(source, [
    "config",
    "--get-regexp",
    "^(remote\\..*\\.promisor|extensions\\.partialclone)$",
  ]);
  return /(?<=^remote\.).*(?=\.promisor true$)|(?<=^extensions\.partialclone ).*/m.exec(found ?? "")?.[0];
}

/** Has a partial clone fetch the files of one commit, as checking it out there would. */
export async function completeCommit(source: string, remote: string, commit: string): Promise<void> {
  for (let round = 0; round < ROUNDS; round++) {
    const listed = await git(source, ["rev-list", "--objects", "--no-walk", "--missing=print", commit]);
    const missing = listed.match(/(?<=^\?)\w+/gm);
    if (!missing) return;
    const flags = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"];
    const args = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", ...flags, "--", remote];
    if ((await tryGit(source, args, { stdin: lines(missing), timeoutMs: FETCH_DEADLINE_MS })).exitCode !== 0) break;
  }
  throw new ColibriError(
    "INVALID_REPO",
    `${source} is a partial clone that lacks files of ${commit.slice(0, 8)}, and ${remote} did not give them. ` +
      `Once that can be reached, run there: git archive ${commit.slice(0, 8)} > /dev/null`,
  );
}

/** Copies what a partial clone has of these commits and their history. A fetch would insist on every old file. */
export async function copyPartial(mirror: string, source: string, wanted: string[]): Promise<void> {
  const common = await git(source, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(common, "objects")) };
  // This is how git knows that objects are missing on purpose. The remote leads nowhere.
  await git(mirror, ["config", "remote.checkout.promisor", "true"]);
  if (existsSync(join(common, "shallow")))
    appendFileSync(join(mirror, "shallow"), readFileSync(join(common, "shallow")));
  const list = ["rev-list", "--objects", "--missing=allow-any", "--stdin"];
  const known = await git(mirror, ["for-each-ref", "--format=^%(objectname)"]);
  const history = await git(mirror, list, { env, stdin: lines([...wanted, ...known.split("\n").filter(Boolean)]) });
  // The first may be an old commit, whose files the mirror has never had.
  const files = await git(mirror, [...list, "--no-walk"], { env, stdin: lines(wanted.slice(0, 1)) });
  const all = [...new Set(`${history}\n${files}`.match(/^\w+/gm))];
  const here = await git(mirror, ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"]);
  const present = new Set(here.split("\n"));
  const lacking = all.filter((oid) => !present.has(oid));
  if (lacking.length === 0) return;
  const pack = join(mirror, "objects", "pack", "pack");
  const name = await git(mirror, ["pack-objects", "--quiet", pack], { env, stdin: lines(lacking) });
  writeFileSync(`${pack}-${name}.promisor`, "");
}
