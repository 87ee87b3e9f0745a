import type { ChangedFile } from "./methods/reading.ts";

export interface DiffQuestion {
  base: string;
  /** Only list the files. */
  stat?: boolean;
  /** List the files for a program first, and leave out what is in binary ones. */
  byFile?: boolean;
  /** One character a byte, so that text which is not UTF-8 survives. */
  raw?: boolean;
}

export interface Diff {
  diff: string;
  truncated: boolean;
}

/** Git's arguments for a diff that runs none of the repository's own programs. */
export const PLAIN_DIFF = ["-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color"];

const PREFIXES = ["--src-prefix=a/", "--dst-prefix=b/"];

const BY_FILE = [...PLAIN_DIFF, "--find-renames", "--raw", "--no-abbrev", "-z"];

/** Lists each file with its modes and objects, and then each with its counts. */
export const FILE_LISTING = [...BY_FILE, "--numstat"];
/** The same list, and then each file's patch. */
export const FILE_PATCHES = [...BY_FILE, "--patch", "--unified=3", "--submodule=short", ...PREFIXES];

export function diffArguments({ stat, byFile }: Pick<DiffQuestion, "stat" | "byFile">): string[] {
  if (byFile) return [...FILE_PATCHES, "--numstat"];
  return [...PLAIN_DIFF, "--find-renames", ...(stat ? ["--stat=100"] : ["--binary", ...PREFIXES])];
}

export const namesOf = ({ path, oldPath }: ChangedFile): string[] => (oldPath === undefined ? [path] : [oldPath, path]);

export const lacksPatch = ({ binary, patch }: ChangedFile): boolean => !binary && patch === undefined;
