import { cpSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { tryGit } from "../../../ground/host/git.ts";
import { decryptedFiles } from "../../../ground/host/given.ts";
import { givenSecrets, searchFor } from "../../../ground/host/secret-values.ts";
import { stripKnown } from "../../../ground/host/secrets.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { operate } from "./operate.ts";

/** Colibri's own copy of the files that it put in the task's workspace, by which it knows them when saving. */
export const copiesOf = (attempt: Attempt): string => join(attempt.task.root, "copied");

/** Takes the files named by `copy` from the user's checkout. */
export function takeCopies(attempt: Attempt, repo: RepoSpec): void {
  for (const path of repo.copy) {
    const source = join(repo.source, path);
    if (existsSync(source)) cpSync(source, join(copiesOf(attempt), path), { recursive: true, dereference: true });
    else attempt.emit({ type: "note", text: `${source} does not exist, so it was not copied.` });
  }
}

function copiedFiles(attempt: Attempt): string[] {
  const root = copiesOf(attempt);
  if (!existsSync(root)) return [];
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(root, path)).isFile())
    .sort();
}

export function digestOfCopies(attempt: Attempt): string[] {
  return copiedFiles(attempt).map((path) => path + Bun.SHA256.hash(readFileSync(join(copiesOf(attempt), path)), "hex"));
}

export async function placeCopies(attempt: Attempt, box: Box, site: Site): Promise<void> {
  const from = copiesOf(attempt);
  const paths = copiedFiles(attempt);
  if (paths.length > 0) await operate(box, "copyIn", { from, paths }, { site, readOnly: [from] });
}

/** Takes the secrets of copied and decrypted files out of words that may be published, such as a commit message. */
export async function withoutSecrets<Value>(attempt: Attempt, words: Value): Promise<Value> {
  const { repo } = attempt.spec;
  if (!repo) return words;
  const all = JSON.stringify(words);
  const secrets: string[] = [];
  for (const [value, secret] of givenSecrets([copiesOf(attempt)].find(existsSync), join(repo.mirror, "objects"))) {
    if (!all.includes(JSON.stringify(value).slice(1, -1))) continue;
    const [search, stdin] = searchFor(secret, [repo.base]);
    if ((await tryGit(repo.mirror, search, { stdin })).exitCode !== 0) secrets.push(value);
  }
  return JSON.parse(all, (_, field) => (typeof field === "string" ? stripKnown(field, secrets) : field));
}

/** Whether a push that was caught in `outbox`, which is in `temp`, holds a copied file or a secret. */
export async function pushesCopies(attempt: Attempt, box: Box, outbox: string, temp: string): Promise<boolean> {
  const { repo } = attempt.spec;
  const { objects = "" } = box.places;
  const copied = [copiesOf(attempt)].filter(existsSync);
  if (!repo || copied.length + decryptedFiles(join(repo.mirror, "objects")).length === 0) return false;
  const request = { outbox, copied: copied[0], objects, base: repo.base, start: repo.head ?? repo.base };
  const env = { GIT_OBJECT_DIRECTORY: join(outbox, "objects") };
  return operate(box, "pushesCopies", request, { temp, env, readOnly: copied });
}
