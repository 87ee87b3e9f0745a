import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { decryptedFiles } from "../../../ground/host/given.ts";
import { WORK_REF } from "../../../ground/protocol/attempt-spec.ts";
import { git, indexEntries, listed } from "./git.ts";
import { type Copies, type GitObject, PastedSecrets } from "./pasted.ts";

interface Guard {
  /** Takes the copied files out of the index, by their path and by their content under any other name, and their secrets too. */
  keepOut(): void;
  /** Whether a commit's history since the base holds any of that, in which case it must not leave the sandbox. */
  isInHistory(commit: string): boolean;
}

export function guardCopies(copies: Copies): Guard {
  const { copied: directory = "", base } = copies;
  if (!directory && decryptedFiles(copies.objects).length === 0) return { keepOut() {}, isInHistory: () => false };
  const inBase = listed(["ls-tree", "-r", "-z", "--format=%(objectname)%(path)", base]);
  const tracked = new Set(inBase.flatMap((entry) => [entry.slice(0, base.length), entry.slice(base.length)]));
  const paths = new Set<string>();
  const blobs = new Set<string>();
  for (const path of directory ? readdirSync(directory, { recursive: true, encoding: "utf8" }) : []) {
    const stats = statSync(join(directory, path));
    if (!stats.isFile() || tracked.has(path)) continue;
    paths.add(path);
    const blob = stats.size > 0 && git(["hash-object", "--no-filters", "--", join(directory, path)]);
    if (blob && !tracked.has(blob)) blobs.add(blob);
  }
  const isCopy = ({ oid, path }: GitObject): boolean => blobs.has(oid) || paths.has(path);
  const secrets = new PastedSecrets(copies);

  return {
    keepOut() {
      const entries = indexEntries();
      const unwanted = entries.filter(isCopy).map(({ path }) => `${path}\0`);
      if (unwanted.length > 0) git(["update-index", "-z", "--force-remove", "--stdin"], unwanted.join(""));
      const isNew = ({ oid, path }: GitObject): boolean => !tracked.has(oid) || !tracked.has(path);
      secrets.withhold(
        entries.filter((one) => one.mode !== "160000" && one.stage === "0" && isNew(one) && !isCopy(one)),
      );
    },
    isInHistory(commit) {
      const lines = git(["rev-list", "--objects", commit, `^${base}`])
        .split("\n")
        .filter(Boolean);
      const objects = lines.map((line) => ({ oid: line.slice(0, base.length), path: line.slice(base.length + 1) }));
      return objects.some(isCopy) || secrets.holders(objects).length > 0;
    },
  };
}

/** Whether a push that was caught in the repository `outbox` would publish a copied file or one of its secrets. */
export function pushesCopies({ outbox, ...copies }: Copies & { outbox: string }): boolean {
  return guardCopies(copies).isInHistory(git([`--git-dir=${outbox}`, "rev-parse", WORK_REF]));
}
