import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "./entries.ts";

/**
 * What a workspace is given of its checkout beyond commits. It lies among the mirror's objects, which sandboxes can
 * read: `refs` as in git's `packed-refs`, `config`, `exclude`, `attributes`, and the content of LFS files.
 */
export const givenIn = (objects: string): string => join(objects, "info", "given");

/** The objects that a mirror's given refs point to. */
export function givenTips(mirror: string): string[] {
  const file = join(givenIn(join(mirror, "objects")), "refs");
  return existsSync(file) ? [...new Set(readFileSync(file, "utf8").match(/^\w+/gm))] : [];
}

/**
 * The files that the user's filters have decrypted or otherwise made, and the `.config` through which a workspace gets
 * them. They lie apart from the rest, so that they go to no other machine.
 */
export const FILTERED = "info/filtered";

/** Git stores a file as it is when its filter is not set up. For these, that would publish a secret. */
export const encrypts = (filter: string): boolean => /crypt|secret|sops|vault|strongbox|\bage(box)?\b/i.test(filter);

/** The plain text that workspaces are shown of encrypted files. */
export const decryptedFiles = (objects: string): string[] =>
  entriesOf(join(objects, FILTERED))
    .filter(encrypts)
    .flatMap((filter) =>
      entriesOf(join(objects, FILTERED, filter)).map((name) => join(objects, FILTERED, filter, name)),
    )
    .filter((file) => /\/[0-9a-f]+$/.test(file));

/** Where git-lfs keeps an object, beneath a git directory. */
export const lfsPath = (directory: string, oid: string): string =>
  join(directory, "lfs", "objects", oid.slice(0, 2), oid.slice(2, 4), oid);

/** No pointer is longer. */
export const POINTER_BYTES = 1024;

/** The object that the text of an LFS pointer names. */
export const lfsOidIn = (text: string): string | undefined =>
  /^version https:\/\/git-lfs\S+\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\r?\n$/.exec(text)?.[1];

/** In a bundle of work, a commit whose files are the LFS objects that the work added, by their names. */
export const LFS_REF = "refs/colibri/lfs";
