import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { scratch, writeFiles } from "./scratch.ts";

const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

export function git(directory, ...args) {
  const settings = ["user.name=Test", "user.email=test@localhost", "gc.auto=0"].flatMap((setting) => ["-c", setting]);
  const { success, stdout, stderr } = Bun.spawnSync(["git", "-C", directory, ...settings, ...args], { env: ENV });
  if (!success) throw new Error(`git ${args.join(" ")}: ${stderr}`);
  return stdout.toString().replace(/\n$/, "");
}

export function commit(repo, files, message = "Change") {
  writeFiles(repo, files);
  git(repo, "add", "--all");
  git(repo, "commit", "--quiet", "--allow-empty", "--message", message);
  return git(repo, "rev-parse", "HEAD");
}

/** A checkout on branch `main` with one commit. */
export function makeRepo(files = { "README.md": "hello\n" }, name = "repo") {
  const repo = join(scratch(), name);
  mkdirSync(repo);
  git(repo, "init", "--quiet", "--initial-branch=main");
  commit(repo, files, "Start");
  return repo;
}
